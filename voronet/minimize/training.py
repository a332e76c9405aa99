"""Moves a draft's planes, by descent on the softened network. Cells and links stay."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from voronet.minimize import slopes
from voronet.minimize.draft import Draft, Rows
from voronet.minimize.slopes import BATCH, BLOCK, Pulls, Soft, Steps

_F32 = np.float32
_FRAMING_ROWS = 8192
_ROWS_A_FRAME = 256
_VALUES_AT_ONCE = 1 << 19


class Style(NamedTuple):
    """How to train."""

    rate: float = 0.3  # the first step, as a change in the sums of the rows that pull
    q: float = 0.0  # see `slopes`
    decay: float = 0.0  # how fast planes soften unless rows hold them
    roundness: float = 0.3  # how far a plane's frame leans to the working metric


def train(draft: Draft, rows: Rows, picks: np.ndarray, style: Style) -> Draft:
    """Descend on the float32 `rows` numbered `picks`, in order, while the rate falls."""
    if not len(draft.bias):
        return draft
    (cells, planes), n_cells = np.nonzero(draft.links), len(draft.ranks)
    net = Soft(
        draft.weights.astype(_F32, order="C"),
        draft.bias.astype(_F32),
        np.searchsorted(cells, np.arange(n_cells + 1)),
        planes.copy(),
        draft.links[cells, planes].astype(_F32),
        draft.ranks,
        len(draft.order) - 1,
        float(style.q),
    )
    (k, d), most = draft.weights.shape, BLOCK * len(planes) + 1
    room = Pulls(
        np.empty((d, BLOCK), _F32),
        np.empty(BLOCK, np.int32),
        np.empty((k, BLOCK), _F32),
        np.empty((n_cells, BLOCK), _F32),
        np.empty((2, BLOCK)),
        *np.empty((2, most), np.int64),
        *np.empty((2, most)),
    )
    ranks = draft.ranks_of(rows.codes)
    frames = _frames(net, rows.points, ranks, picks[:_FRAMING_ROWS], room, style.roundness)
    pulled, speed = np.zeros((2, k, d + 1), _F32)
    steps = Steps(*frames, pulled, speed, np.zeros(k, _F32))
    rates = style.rate * np.linspace(1, 0.05, len(picks) // BATCH)
    slopes.descend(net, rows.points, ranks, picks, room, steps, rates, float(style.decay))
    sound = np.isfinite(net.bias) & np.isfinite(net.weights).all(axis=1)
    weights = np.where(sound[:, None], net.weights, draft.weights)
    return draft._replace(weights=weights, bias=np.where(sound, net.bias, draft.bias))


def _frames(
    net: Soft,
    points: np.ndarray,
    ranks: np.ndarray,
    picks: np.ndarray,
    room: Pulls,
    roundness: float,
) -> tuple[np.ndarray, np.ndarray]:
    """For each plane, the mean and inverse covariance of the rows that bear on it.

    Steps measured in this frame are alike for a small plane far from the origin and a large one
    amid it, whatever the features' scales.
    """
    blurred = net._replace(weights=net.weights / _F32(2), bias=net.bias / _F32(2))
    found = []
    for first in range(0, len(picks) - BLOCK + 1, BLOCK):
        n = slopes.pull(blurred, points, ranks, picks[first:], room)
        at = np.flatnonzero(abs(room.forces[:n]) > 0.01)
        found.append((picks[first + room.lanes[at]], room.planes[at], abs(room.forces[at])))
    row, plane, force = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(plane, kind="stable")
    (k, d), sizes = net.weights.shape, np.bincount(plane, minlength=len(net.bias))
    starts = sizes.cumsum() - sizes
    squares = np.square(net.weights, dtype=float).sum(axis=1) + 1e-6
    centres = -net.weights * (net.bias / squares)[:, None]
    inverses, counts = np.zeros((k, d, d), _F32), sizes.clip(max=_ROWS_A_FRAME + 4 * d)
    for i in _alike(counts, d):
        places, n = np.arange(counts[i].max()), counts[i, None]
        mine = order[starts[i, None] + np.minimum(places, n - 1)]
        # A plane with fewer rows than the others repeats its last, with no weight.
        weight = (np.sqrt(force[mine]) * (places < n))[:, None]
        weight /= weight.sum(axis=2, keepdims=True)
        some = points[row[mine]].astype(float)
        centres[i] = (weight @ some)[:, 0]
        some -= centres[i, None]
        spread, doubt = (some.mT * weight) @ some, d / n
        own = spread.diagonal(axis1=1, axis2=2)
        floor = (roundness + doubt) * np.sort(own)[:, (d - 1) // 2, None]
        floor += (1 + 10 * doubt) / d / squares[i, None]
        spread[:, range(d), range(d)] += (0.01 + doubt) * own + floor
        inverses[i] = np.linalg.inv(spread)
    return centres.astype(_F32), inverses


def _alike(counts: np.ndarray, d: int) -> Iterator[np.ndarray]:
    """The planes that have rows, in batches of bounded memory whose counts are within twofold."""
    bands = np.frexp(counts)[1]
    for band in np.unique(bands[counts > 0]).tolist():
        planes = np.flatnonzero(bands == band)
        batches = -(-len(planes) * d * (d + 2**band) // _VALUES_AT_ONCE)
        yield from np.array_split(planes, min(batches, len(planes)))
