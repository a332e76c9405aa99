"""Chooses the cheapest arithmetic, then the smallest table, that keep a codebook's guarantee.

Distances come from direct differences, so their sums have only a small relative error. What needs
care is rounding a row or a site *before* the subtraction. If that moves each by a share ``u`` of
its length, and no site is longer than ``R``, a distance ``D`` is off by ``u (D + 2 R)``. A wrong
class is at least half the gap ``g`` between rival sites away, so two distances compare to within
``8 u R / g``. That may use half of epsilon; the sums have the other half.
"""

from typing import NamedTuple

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import (
    EPSILON,
    ROUNDOFF32,
    ROUNDOFF64,
    narrowed,
    power_of_two,
    round_origin,
)
from voronet.core.validation import FLOAT32, FLOAT64

_MOST_FLOAT_TERMS = 2048  # keeps `sum_error` and twice the slack of ties within half of epsilon
# With sites, weights and scales within this factor of 1, a row whose distances overflow a float
# is so far away that every site is as good as the nearest.
_RANGE = 2.0**40
_LEAST_GAP = 2.0**-50  # its square is still a normal float


class Storage(NamedTuple):
    """A row ``z`` is ``|((z - origin) * scale - table[i]) * weights|`` away from site ``i``."""

    table: np.ndarray
    origin: np.ndarray  # of the type in which z is computed
    scale: float  # a power of two
    weights: np.ndarray | None
    work: np.dtype  # the type in which distances are summed
    embeds: bool  # whether z is the row after the codebook's map, or the row itself


def sum_error(terms: int) -> float:
    """A bound on the relative error of a float sum of `terms` products of rounded numbers."""
    return (terms + 8) * ROUNDOFF32


def choose_storage(book: Codebook, dtype: np.dtype) -> Storage:
    """How to hold `book` for rows of `dtype`."""
    embeds = not _keeps_axes(book)
    points, weights = (book.sites, None) if embeds else (book.points, book.matrix)
    origins = [np.zeros(points.shape[1])]
    if book.metric != "cosine":
        origins += [points.min(axis=0), round_origin(points)]
    affine = any(part is not None for part in (book.shift, book.matrix, book.offset))
    in_float = dtype == FLOAT32 and points.shape[1] <= _MOST_FLOAT_TERMS
    for work in (FLOAT32, FLOAT64) if in_float else (FLOAT64,):
        options = []
        for origin in origins:
            with np.errstate(over="ignore", invalid="ignore"):
                origin = origin.astype(FLOAT64 if embeds and affine else work)
                table, scale = _pack(points - origin, work)
            options.append(Storage(table, origin, scale, weights, work, embeds))
        options.sort(key=lambda s: s.table.nbytes + s.origin.nbytes * s.origin.any())
        for storage in options:
            if _suffices(storage, points, book.codes, EPSILON[dtype]):
                return storage
    raise AssertionError("doubles without an origin always suffice")


def _keeps_axes(book: Codebook) -> bool:
    """Whether the map only weighs features, so that points can stay in the user's units."""
    if book.metric == "cosine" or book.mapped or book.embedding.mixes_features:
        return book.is_plain
    return book.matrix is None or bool(
        1 / _RANGE <= abs(book.matrix).min() <= abs(book.matrix).max() <= _RANGE
    )


def _pack(values: np.ndarray, work: np.dtype) -> tuple[np.ndarray, float]:
    """`values` times a power of two: small integers if that is exact, or else of type `work`."""
    plain = narrowed(values)
    if plain.itemsize >= work.itemsize:
        plain = values.astype(work)
    fine = power_of_two(abs(values).max()) / 2**32
    if plain.itemsize > 1 and 1 / _RANGE <= fine * 2**32 <= _RANGE:
        steps = np.round(values / fine)
        if np.array_equal(steps * fine, values):
            bits = int(np.bitwise_or.reduce(steps.astype(np.int64), axis=None))
            scale = 1 / (fine * (bits & -bits))
            if (whole := narrowed(values * scale)).itemsize < plain.itemsize:
                return whole, scale
    return plain, 1.0


def _suffices(storage: Storage, points: np.ndarray, codes: np.ndarray, epsilon: float) -> bool:
    table, origin, scale, weights, work, embeds = storage
    if work == FLOAT64 and not origin.any():
        return True
    if not np.isfinite(table).all():
        return False
    values = (points - origin) * scale
    sites = values if weights is None else values * weights
    reach = float(np.linalg.norm(sites, axis=1).max())
    if work == FLOAT32 and reach > _RANGE:
        return False
    if embeds or origin.any() or not np.array_equal(table, values):
        # Normalising rounds twice. An error in the length itself keeps the order of unit sites.
        rounding = (ROUNDOFF32 if work == FLOAT32 else ROUNDOFF64) * (3 if embeds else 1)
        return _rivals_apart(sites, codes, max(16 * rounding * reach / epsilon, _LEAST_GAP))
    finest = ROUNDOFF32 * abs(sites).min(where=sites != 0, initial=1)
    return finest >= _LEAST_GAP or _rivals_apart(sites, codes, _LEAST_GAP)


def _rivals_apart(sites: np.ndarray, codes: np.ndarray, gap: float) -> bool:
    """Whether sites of different classes are all `gap` apart. Two classes differ in some bit."""
    from scipy.spatial import KDTree

    for bit in range(int(codes.max()).bit_length()):
        ones = (codes >> bit & 1).astype(bool)
        tree, others = KDTree(sites[ones]), sites[~ones]
        for at in range(0, len(others), 256):
            if tree.query(others[at : at + 256], distance_upper_bound=gap)[0].min() < gap:
                return False
    return True
