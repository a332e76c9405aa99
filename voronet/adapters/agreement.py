"""Differential testing of a converted model against its source, beside the class boundary.

A codebook computes a source's formula in float64, after centring. The source may round far more:
a float32 `MinMaxScaler` multiplies before it subtracts, `PCA` projects before it centres, and
k-means expands the square. No affine map reproduces that, so it is measured here, and refused
where it decides answers.

A vote is judged by its nearest neighbour: rounding that keeps that ranking keeps the later ones
about as well. Its own label would also differ at ties, which scikit-learn breaks by row order.
"""

import warnings
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

from voronet.core.codebook import Codebook
from voronet.core.precision import round_origin
from voronet.support.arrays import chunks, lengths, thinned

_NEAR_TIE = 1e-3  # distances that differ by less than this share may trade places
_ULPS = 4  # so may those within this many roundings of a centred row, as in the best source
_CLOSE = 0.05  # probes further from a tie than this tell little
_MOST_DIFFERENT = 0.01  # of the close probes; a few meet unlike points that nearly coincide

_PROBES = 16, 512  # the fewest and the most
_WORK = 2e8  # multiplications for one search of all the probes
_JITTER = 1.5  # how far a probe's segment may stray from its two points, beside their distance
_BISECTIONS = 20


def reproduces(book: Codebook, stages: list[Any], own: Codebook, dtype: np.dtype) -> bool:
    """Whether `book` answers as the fitted `stages` do for rows of `dtype`, but for near-ties.

    `own` is the codebook of the last stage alone.
    """
    if (book.codes == book.codes[0]).all():
        return True
    if book.mapped and not _is_resolved(book):
        return False
    with np.errstate(all="ignore"):
        rows = _boundary_rows(book).astype(dtype)
    mapped = book.embedding.apply(rows.astype(np.float64))
    valid = np.isfinite(mapped).all(axis=1) & np.isfinite(rows).all(axis=1)
    rows, mapped = rows[valid], mapped[valid]
    nearest, unlike = _nearest_and_unlike(book, mapped)
    near = _distances(book, mapped, book.sites[nearest])
    far = _distances(book, mapped, book.sites[unlike])
    rounding = _ULPS * np.finfo(dtype).eps * _distances(book, mapped, round_origin(book.sites))
    clear = far > (1 + _NEAR_TIE) * near + rounding
    if not clear.any():
        return True
    differs = _run(stages, own, rows[clear]) != book.labels[nearest[clear]]
    return bool(differs.sum() <= _MOST_DIFFERENT * np.sum(far < (1 + _CLOSE) * near))


def _is_resolved(book: Codebook) -> bool:
    """Whether the points have preimages. A map that magnifies rounding loses its other axes."""
    numbers = thinned(np.arange(len(book.points)), _PROBES[1])
    reached = np.atleast_2d(book.matrix).any(axis=0)  # type: ignore[arg-type]
    points = book.points[numbers][:, reached]
    images = book.embedding.affine(book.decode(numbers))[:, reached]
    return bool(np.linalg.norm(images - points) <= np.linalg.norm(points - points.mean(axis=0)) / 2)


def _boundary_rows(book: Codebook) -> np.ndarray:
    """Rows just beside the bisectors of neighbouring points of different classes."""
    rng = np.random.default_rng(0)
    count = int(np.clip(_WORK / book.sites.size, *_PROBES))
    first = rng.integers(len(book.sites), size=count)
    # The cells of a nearest unlike neighbour and of its own mostly touch. Half go that step on.
    first[::2] = _nearest_and_unlike(book, book.sites[first[::2]])[1]
    second = _nearest_and_unlike(book, book.sites[first])[1]
    second[1::4] = rng.integers(len(book.sites), size=len(second[1::4]))  # of few, any may touch

    embedding = book.embedding
    start, stop = book.decode(first), book.decode(second)
    jitter = rng.normal(size=start.shape) * np.r_[start, stop].std(axis=0)
    share = lengths(embedding.linear(stop - start)) / lengths(embedding.linear(jitter))
    jitter *= (rng.uniform(0, _JITTER, count) * share)[:, None]
    start, stop = start + jitter, stop + jitter

    ends = embedding.affine(start), embedding.affine(stop)
    crossing = _crossing(book, *ends, book.sites[first], book.sites[second])
    aside = rng.choice([-1, 1], count) * np.geomspace(_NEAR_TIE, 10 * _NEAR_TIE, count)
    return start + (crossing + aside)[:, None] * (stop - start)


def _crossing(
    book: Codebook, start: np.ndarray, stop: np.ndarray, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """How far along each mapped segment the points `first` and `second` are equally near."""
    if book.embedding.metric.has_planar_bisectors:
        middles = (first + second) / 2
        before, after = (((end - middles) * (first - second)).sum(axis=1) for end in (start, stop))
        return before / (before - after)
    share = np.full(len(start), 0.5)
    for step in 0.5 ** np.arange(2, _BISECTIONS):
        rows = start + share[:, None] * (stop - start)
        share += step * np.sign(_distances(book, rows, second) - _distances(book, rows, first))
    return share


def _distances(book: Codebook, rows: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.linalg.norm(rows - points, book.embedding.metric.power, axis=1)


def _nearest_and_unlike(book: Codebook, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each mapped row, its nearest base point, and the nearest of another class than that."""
    nearest, unlike = np.empty((2, len(rows)), np.int64)
    measure = "sqeuclidean" if book.embedding.metric.power == 2 else "cityblock"
    for part in chunks(len(rows), len(book.sites), 1 << 21):
        distances = cdist(rows[part], book.sites, measure)
        nearest[part] = distances.argmin(axis=1)
        distances[book.codes[nearest[part], None] == book.codes] = np.inf
        unlike[part] = distances.argmin(axis=1)
    return nearest, unlike


def _run(stages: list[Any], own: Codebook, rows: np.ndarray) -> np.ndarray:
    """The label of the base point that the source finds nearest to each row."""
    *steps, last = stages
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        for step in steps:
            rows = np.asarray(step.transform(rows))
        rows = rows.astype(own.dtype)
        if own.vote.is_nearest_label:
            return np.asarray(last.predict(rows))
        if isinstance(last, KNeighborsClassifier):
            return own.labels[last.kneighbors(rows, 1, return_distance=False)[:, 0]]
        return own.labels[_nearest_and_unlike(own, own.embedding.apply(rows))[0]]
