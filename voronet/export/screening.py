"""How the scores form lays out its sites: their groups, and the axes of a cheaper first look."""

from typing import NamedTuple

import numpy as np

from voronet.precision import ROUNDOFF32
from voronet.search import layout

_SIZES = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256])
_DIMENSIONS = range(24, 1537)  # fewer leave nothing to save; more round too much
_FEWEST_SITES = 1000
_TRIAL_ROWS, _TRIAL_SITES = 256, 20_000
_SITE_COST = 10  # beyond its width, in multiplications


class Screen(NamedTuple):
    """Leading principal axes, which decide most rows."""

    basis: np.ndarray  # (d, k) float32
    unread: np.ndarray  # (sites,): at least each centred site's length along the other axes


def in_groups(codes: np.ndarray, d: int, screen: Screen | None) -> np.ndarray:
    """Site numbers (groups, size), by class; a class's last group repeats its last site."""
    counts = np.bincount(codes)
    # In multiplications: a site costs its width and a store, and a group its later checks.
    checks = 150 if len(codes) < _FEWEST_SITES else 400
    costs = [(-(-counts // size)).sum() * (size * (d + _SITE_COST) + checks) for size in _SIZES]
    size = _SIZES[np.argmin(costs)]
    padded = -(-counts // size) * size
    code = np.repeat(np.arange(len(counts)), padded)
    rank = np.arange(len(code)) - (padded.cumsum() - padded)[code]
    places = (counts.cumsum() - counts)[code] + np.minimum(rank, counts[code] - 1)
    # A group is bounded by its longest unread part, so like ones go together.
    order = np.lexsort((codes,) if screen is None else (screen.unread, codes))
    return order[places].reshape(-1, size)


def rounding(d: int, k: int = 0) -> float:
    """The relative error of a float32 score in `d` dimensions, taken along `k` axes if any.

    Turning a vector onto the axes moves it by at most (d + 4)u√k of its length.
    """
    return (1 + 3 * k**0.5) * (d + 8) * ROUNDOFF32


def _unread(centred: np.ndarray, read: np.ndarray) -> np.ndarray:
    squares = layout.lengths(centred) ** 2
    return np.sqrt((squares - layout.lengths(read) ** 2).clip(min=0) + 1e-9 * squares)


def choose_screen(
    sites: np.ndarray, codes: np.ndarray, origin: np.ndarray, scale: float
) -> Screen | None:
    """The axes that save the most work on some of the sites as rows, if any save enough."""
    n, d = sites.shape
    if d not in _DIMENSIONS or n < _FEWEST_SITES:
        return None
    basis = layout.principal_axes(sites, origin)
    picks = np.random.default_rng(0).permutation(n)[:_TRIAL_SITES]
    turned = (sites[picks] - origin) * scale @ basis
    rows, rest = turned[:_TRIAL_ROWS], turned[_TRIAL_ROWS:]
    classes, scores = codes[picks[_TRIAL_ROWS:]], -0.5 * layout.lengths(rest) ** 2
    costs, read = {0: 0.9}, 0
    for k in np.unique((d * np.array([0.1, 0.17, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75])).astype(int)):
        scores, read = scores + rows[:, read:k] @ rest[:, read:k].T, k
        blur = rounding(d, k) * layout.lengths(rows)[:, None] ** 2
        unread = np.sqrt(layout.lengths(rows[:, k:])[:, None] ** 2 + blur)
        doubt = unread * layout.lengths(rest[:, k:]) + 3 * blur
        best = (scores - doubt).argmax(axis=1)[:, None]
        near = scores + doubt >= np.take_along_axis(scores - doubt, best, axis=1)
        unsure = (near & (classes != classes[best])).any(axis=1).mean()
        costs[k] = (k * (1 + d / n) + _SITE_COST) / (d + _SITE_COST) + unsure
    if not (k := min(costs, key=costs.__getitem__)):
        return None
    parts = ((sites[slab] - origin) * scale for slab in layout.slabs(sites))
    unread = np.concatenate([_unread(part, part @ basis[:, :k]) for part in parts])
    return Screen(basis[:, :k].astype(np.float32), unread * (1 + 1e-6))
