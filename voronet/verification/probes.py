"""Inputs that show a misplaced boundary: pairs that straddle it, found by bisection.

Wherever the artefact draws a boundary that the reference lacks, one of such a pair is wrong. A
region that the artefact lacks altogether shows at the rows and the stored base points instead.
"""

import numpy as np
from scipy.spatial.distance import cdist

from voronet.core.precision import LARGEST_VALUE
from voronet.support.arrays import chunks
from voronet.verification.artefacts import Artefact

# Enough to end well inside the band that each input type allows, even on a long segment.
_HALVINGS = {"float32": 20, "float64": 34}
_PARTNERS = 1000


def make_probes(
    artefact: Artefact,
    rows: np.ndarray,
    answers: np.ndarray,
    points: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """At most `count` inputs: pairs across the boundary, midpoints, and points near and far.

    They start from `rows`, whose classes are `answers`, and from `points` if there are any.
    """
    n = max(count // 4, 1)
    # Each class is as likely as any other, so that rare ones are probed too.
    _, group, sizes = np.unique(answers, return_inverse=True, return_counts=True)
    seeds = rows[rng.choice(len(rows), n, p=1 / (len(sizes) * sizes[group]))].astype(np.float64)
    spread = _spread(seeds)
    columns = artefact.columns
    if len(points) and columns.stage is None:
        seeds[::2] = points[rng.integers(len(points), size=len(seeds[::2]))]
        spread = np.maximum(spread, _spread(seeds))
    spread[spread == 0] = spread.max() or 1
    # Many facets lie only outside the data, and in several dimensions most do.
    reach = rng.choice([0, 0.03, 0.3, 1, 3, 30], size=(n, 1), p=[0.3, 0.1, 0.15, 0.2, 0.15, 0.1])
    limit = min(LARGEST_VALUE, float(np.finfo(artefact.dtype).max)) / 2
    # Cells are round in the model's metric, which may or may not follow the features' spreads.
    shape = np.where(rng.random((n, 1)) < 0.4, spread.max(), spread)
    moved = (seeds + reach * shape * rng.normal(size=seeds.shape)).clip(-limit, limit)
    seeds = artefact.as_input(columns.vary(seeds, moved, rng))

    codes = artefact.answer(seeds)
    partners = _partners(np.nan_to_num(seeds) / spread, codes, rng)
    paired = codes != codes[partners]
    near, far, codes = seeds[paired], seeds[partners[paired]], codes[paired]
    midpoints = columns.between(near, far, rng)
    for _ in range(_HALVINGS[artefact.dtype.name] if len(near) else 0):
        middle = columns.between(near, far, rng)
        same = (artefact.answer(middle) == codes)[:, None]
        near, far = np.where(same, middle, near), np.where(same, far, middle)
    return artefact.as_input(np.concatenate([near, far, midpoints, seeds])[:count])


def _spread(seeds: np.ndarray) -> np.ndarray:
    """Each column's standard deviation, without its missing cells."""
    return np.ma.masked_invalid(seeds).std(axis=0).filled(0)


def _partners(seeds: np.ndarray, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each seed, one of another class if there is any: by turns the nearest, and any."""
    partners = np.empty(len(seeds), dtype=np.int64)
    for part in chunks(len(seeds), 1, _PARTNERS):
        gaps = cdist(seeds[part], seeds[part])
        gaps[::2] = rng.random(gaps[::2].shape)
        gaps[codes[part, None] == codes[part]] = np.inf
        partners[part] = part.start + gaps.argmin(axis=1)
    return partners
