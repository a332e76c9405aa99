"""Problems with known minima, and a brute-force search that shares no code with the package."""

import itertools

import numpy as np
import pytest


def alternating(*sides):
    rows = np.array(list(itertools.product(*map(range, sides))))
    return rows.astype(float), rows.sum(axis=1) % 2


def ring(k):
    angles = np.arange(2 * k) * np.pi / k
    return np.c_[np.cos(angles), np.sin(angles)], np.arange(2 * k) % 2


def polygon(sides, n):
    rows = np.random.default_rng(sides).uniform(-1, 1, (n, 2))
    angles = np.arange(sides) * 2 * np.pi / sides
    return rows, (rows @ [np.cos(angles), np.sin(angles)] < 0.6).all(axis=1).astype(int)


def tiny(seed):
    """A few points of a small grid, so that many are collinear or coplanar."""
    rng = np.random.default_rng(seed)
    grid, _ = alternating(*[(7,), (4, 4), (4, 4), (3, 2, 2)][seed % 4])
    rows = rng.permutation(grid)[: rng.integers(4, 10)]
    return rows, rng.permutation(np.arange(len(rows)) % rng.choice([2, 2, 3, 5]))


def brute_splits(rows):
    """Every on/off pattern of `tiny` rows, with the first row off.

    The sum of d normals through d rows each lies inside any region of normals that they bound,
    and on these grids has no entry beyond 12.
    """
    normals = alternating(*[25] * rows.shape[1])[0] - 12
    values = normals @ rows.T
    masks = (values[:, None, :] >= values[:, :, None]) @ (1 << np.arange(len(rows)))
    masks = np.unique(np.where(masks & 1, ~masks, masks))
    return np.unique(masks[:, None] >> np.arange(len(rows)) & 1, axis=0).astype(bool)


def brute_fewest(rows, codes, convex=False):
    """The fewest separating planes; with `convex`, of those that spare class 1, or None."""
    splits = brute_splits(rows)
    if convex:
        splits = splits[np.ptp(splits[:, codes == 1].astype(int), axis=1) == 0]
    pairs = np.argwhere(codes[:, None] < codes)
    cuts = (splits[:, pairs[:, 0]] != splits[:, pairs[:, 1]]) @ (1 << np.arange(len(pairs)))
    left = np.array([2 ** len(pairs) - 1])
    for planes in range(len(rows)):
        if not left.all():
            return planes
        left = np.unique(left[:, None] & ~cuts)
    return None


@pytest.mark.parametrize(
    ("problem", "planes"),
    [(alternating(2, 2), 2), (alternating(2, 2, 2), 3), (alternating(3, 3), 4)],
)
def test_brute_force_finds_known_minima(problem, planes):
    assert brute_fewest(*problem) == planes
