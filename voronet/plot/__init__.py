"""Pictures of models. Each function returns a matplotlib figure."""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ModuleNotFoundError(
        "pictures need matplotlib, which is voronet's 'plot' extra: pip install matplotlib",
        name="matplotlib",
    )

from voronet.plot.charts import confusion, frontier, u_matrix
from voronet.plot.class_regions import compare, regions
from voronet.plot.layers import wiring

__all__ = ["compare", "confusion", "frontier", "regions", "u_matrix", "wiring"]
