"""Predicting on a Dask cluster. This needs the `dask` extra."""

from voronet.dask.frames import deployed
from voronet.dask.parquet import predict_parquet

__all__ = ["deployed", "predict_parquet"]
