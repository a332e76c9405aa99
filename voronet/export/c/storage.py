"""Chooses the cheapest arithmetic, then the smallest table, that keep a codebook's guarantee.

Distances come from direct differences, so their sums have only a small relative error. What needs
care is rounding a row or a point *before* the subtraction. If that moves each by a share ``u`` of
its length, and no point is longer than ``R``, a distance ``D`` is off by ``u (D + 2 R)``. A wrong
class is at least half the gap ``g`` between rival points away, so two distances compare to within
``8 u R / g``. That may use half of epsilon; the sums have the other half.

The same holds for a vote of equal weights: rows that trade places at the k-th distance matter only
if they are rivals, and copies of one point round alike. A `max_distance` counts as one more gap.
But distances that are returned, or that weigh votes, must be right however small they are, so for
them nothing may be rounded before the subtraction.

For rows, this holds against dropped interior points too: a row that rounding moves across the
boundary is beside it, where the nearest points were kept. But rounding two points tilts their
bisector, and the tip of a narrow Voronoi cell then moves without bound. So a condensed table
keeps what was rounded off, for close calls.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from voronet.core.codebook import Codebook, SearchSpace
from voronet.core.embedding import Embedding
from voronet.core.precision import (
    EPSILON,
    ROUNDOFF32,
    ROUNDOFF64,
    narrowed,
    power_of_two,
    round_origin,
)
from voronet.core.validation import FLOAT32, FLOAT64
from voronet.export.codebooks import rival_gaps
from voronet.support.arrays import row_keys

_MOST_FLOAT_TERMS = 2048  # keeps `sum_error` and twice the slack of ties within half of epsilon
# With points, weights and scales within this factor of 1, a row whose distances overflow a float
# is so far away that only its direction counts.
_RANGE = 2.0**40
_LEAST_GAP = 2.0**-50  # its square is still a normal float


class Storage(NamedTuple):
    """With ``z = embedding.apply(x)``, a row is ``|((z - origin) * scale - table[i]) * weights|``
    away from point ``i``."""

    embedding: Embedding
    origin: np.ndarray  # of the type in which z is computed
    scale: float  # a power of two
    table: np.ndarray
    weights: np.ndarray | None
    work: np.dtype  # the type in which distances are summed
    remainders: np.ndarray | None = None  # what rounding took off the table, where that matters
    measures: bool = False  # whether even the least distances come out right


class _Need(NamedTuple):
    """What a storage must keep."""

    epsilon: float
    least_gap: Callable[[], float]  # which takes a search, and is often not needed
    radius: float | None  # the distance to outliers
    measures: bool  # whether every distance counts, and not only their order


def outlier_radius(book: Codebook) -> float | None:
    """`max_distance`, as measured between embedded rows."""
    limit = book.vote.max_distance
    return None if limit is None else book.embedding.metric.measured(limit)


def sum_error(terms: int) -> float:
    """A bound on the relative error of a float sum of `terms` products of rounded numbers."""
    return (terms + 8) * ROUNDOFF32


def choose_storage(book: Codebook, dtype: np.dtype, *, measures: bool) -> Storage:
    """How to hold `book` for rows of `dtype`, to find labels or, with `measures`, distances."""
    least_gap = cache(lambda: _least_gap(book, measures))
    need = _Need(EPSILON[dtype], least_gap, outlier_radius(book), measures)
    for space, work in _arithmetics(book, dtype, need):
        for storage in sorted(_layouts(space, work), key=_size):
            values = (space.points - storage.origin) * storage.scale
            if not _suffices(storage, values, need):
                continue
            is_rounded = not np.array_equal(storage.table, values)
            if book.condensed and is_rounded and values.shape[1] > 1:
                return storage._replace(remainders=(values - storage.table).astype(work))
            return storage._replace(measures=measures or _measures(book, storage, values, need))
    raise AssertionError("doubles without an origin always suffice")


def _measures(book: Codebook, storage: Storage, values: np.ndarray, need: _Need) -> bool:
    """Whether a storage that was chosen for labels happens to suffice for distances too."""
    is_inverted = storage.embedding.is_affine != book.search_space.embedding.is_affine
    if book.condensed or is_inverted:
        return False
    need = need._replace(least_gap=lambda: _least_gap(book, measures=True), measures=True)
    return _suffices(storage, values, need)


def _least_gap(book: Codebook, measures: bool) -> float:
    """The least distance that matters: between rivals, or with `measures` any two places."""
    radius = outlier_radius(book)
    if measures or book.vote.n_neighbors > 1:
        _, rows, places = np.unique(row_keys(book.points), return_index=True, return_inverse=True)
        # A place that holds several classes is a rival of every other.
        alone = np.full(len(rows), measures)
        alone[places[book.codes != book.codes[rows][places]]] = True
        labels = np.where(alone, -1 - rows, book.codes[rows])
        plain: dict[str, Any] = {"classes": None, "vote": None, "table_rows": None}
        book = replace(book, points=book.points[rows], labels=labels, **plain)
    return min(float(rival_gaps(book).min()), np.inf if radius is None else radius)


def _longest(rows: np.ndarray, embedding: Embedding) -> float:
    with np.errstate(over="ignore"):
        return float(np.linalg.norm(rows, embedding.metric.power, axis=1).max())


def _arithmetics(
    book: Codebook, dtype: np.dtype, need: _Need
) -> Iterator[tuple[SearchSpace, np.dtype]]:
    """Where to measure, and in which type; the cheapest first."""
    space = book.search_space
    embedding = space.embedding
    if dtype == FLOAT32 and space.points.shape[1] <= _MOST_FLOAT_TERMS:
        if book.mapped and not (embedding.mixes_features or embedding.metric.normalises):
            # Taken back to the user's units, the points need no map, and so no double.
            points = embedding.invert(book.points)
            moved = _longest(embedding.affine(points) - book.points, embedding)
            if moved <= (0 if need.measures else ROUNDOFF32 * need.least_gap()):
                weights = None if embedding.matrix is None else abs(embedding.matrix)
                yield SearchSpace(Embedding(metric=embedding.metric), points, weights), FLOAT32
        yield space, FLOAT32
    yield space, FLOAT64


def _layouts(space: SearchSpace, work: np.dtype) -> Iterator[Storage]:
    """The table about each origin that might make it smaller or finer."""
    embedding, points, weights = space
    origins = [np.zeros(points.shape[1])]
    if not embedding.metric.normalises:
        origins += [points.min(axis=0), round_origin(points)]
    for origin in origins:
        with np.errstate(over="ignore", invalid="ignore"):
            origin = origin.astype(FLOAT64 if embedding.is_affine else work)
            table, scale = _pack(points - origin, work)
        if np.isfinite(table).all():
            yield Storage(embedding, origin, scale, table, weights, work)


def _size(storage: Storage) -> int:
    return storage.table.nbytes + (storage.origin.nbytes if storage.origin.any() else 0)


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


def _suffices(storage: Storage, values: np.ndarray, need: _Need) -> bool:
    """Whether `storage` keeps the guarantee. `values` are its table before any rounding."""
    in_float = storage.work == FLOAT32
    if not (in_float or storage.origin.any()):
        return True
    points = values if storage.weights is None else values * storage.weights
    reach = _longest(points, storage.embedding)
    if in_float and not _is_in_range(storage, reach, need.radius):
        return False
    embeds = not storage.embedding.is_identity
    if embeds or storage.origin.any() or not np.array_equal(storage.table, values):
        if need.measures:
            return False
        # Normalising rounds twice. An error in the length itself keeps the order of unit points.
        rounding = (ROUNDOFF32 if in_float else ROUNDOFF64) * (3 if embeds else 1)
        resolved = max(16 * rounding * reach / need.epsilon, _LEAST_GAP)
        return need.least_gap() * storage.scale >= resolved
    finest = ROUNDOFF32 * abs(points).min(where=points != 0, initial=1)
    return finest >= _LEAST_GAP or need.least_gap() * storage.scale >= _LEAST_GAP


def _is_in_range(storage: Storage, reach: float, radius: float | None) -> bool:
    """Whether floats have room for the points and weights, and for any row less the origin."""
    if radius is not None and not _LEAST_GAP <= radius * storage.scale <= 1 / _LEAST_GAP:
        return False
    weights = np.ones(1) if storage.weights is None else storage.weights
    weights_fit = weights.min() >= 1 / _RANGE and weights.max() <= _RANGE
    return bool(weights_fit and reach <= _RANGE and abs(storage.origin).max() <= _RANGE**2)
