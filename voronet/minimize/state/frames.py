"""Working coordinates: centred, in like units and, for wide rows, on principal axes."""

import numpy as np

from voronet.core.embedding import Embedding
from voronet.core.precision import round_origin
from voronet.support.arrays import LabelledRows, thinned
from voronet.support.pca import principal_components

_MANY_FEATURES = 32  # more are taken to be of one kind, as pixels are
_MOST_FEATURES = 64  # more are projected
_FEWEST_AXES = 48
_MOST_AXES = 128
_VARIANCE = 0.95  # that a projection should keep
_FAR = 1e12  # working coordinates stay well inside float32


def scaling_frame(rows: np.ndarray) -> Embedding:
    """Features of like spread keep one unit, and so their geometry; others get their own."""
    many = rows.shape[1] > _MANY_FEATURES
    tail = 0 if many else 0.005
    spreads = np.ptp(np.quantile(thinned(rows, 20_000), [tail, 1 - tail], axis=0), axis=0)
    spreads = np.where(spreads > 0, spreads, np.ptp(rows, axis=0))
    usual = np.median(spreads[spreads > 0]) if spreads.any() else 1.0
    # Among many features, a small spread is a nearly dead pixel rather than another unit.
    least = usual / (256 if many else 3)
    alike = (spreads == 0) | ((spreads >= least) & (spreads <= 3 * usual))
    units = np.where(alike, usual, spreads).clip(min=np.finfo(float).tiny)
    return Embedding(round_origin(rows).astype(float), 1 / units)


def projected_frame(scaling: Embedding, rows: np.ndarray) -> Embedding:
    """`scaling`, followed for wide rows by a projection onto their leading principal axes."""
    if rows.shape[1] <= _MOST_FEATURES:
        return scaling
    components = principal_components(to_working(scaling, thinned(rows, 10_000)), _MOST_AXES)
    variances = np.cumsum(components.deviations**2)
    enough = int(np.searchsorted(variances, _VARIANCE * components.total**2)) + 1
    return scaling.then(Embedding(matrix=components.axes[:, : max(enough, _FEWEST_AXES)]))


def to_working(frame: Embedding, rows: np.ndarray) -> np.ndarray:
    working = np.nan_to_num(frame.apply_as(rows, np.float64), copy=False)
    return working.clip(-_FAR, _FAR, out=working)


def working_rows(frame: Embedding, table: LabelledRows) -> LabelledRows:
    return LabelledRows(to_working(frame, table.rows), table.codes)


def in_float32(table: LabelledRows) -> LabelledRows:
    """Working rows as gradient descent takes them."""
    return LabelledRows(table.rows.astype(np.float32), table.codes)
