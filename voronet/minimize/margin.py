"""The plane midway between two sets of rows."""

import numpy as np
from scipy.optimize import nnls

Plane = tuple[np.ndarray, float]

_SUM_AT_MARGIN = 3.0  # a plane of this scale is sure, yet still feels its nearest rows in training
_LEVER = 8.0  # makes the bias cheap beside the weights, so that it hardly counts in the norm
_ROUNDS = 40


def widest(on: np.ndarray, off: np.ndarray, hint: np.ndarray | None = None) -> Plane | None:
    """The plane with the widest margin that has the rows `on` on and `off` off, if one is found.

    This is the least-distance problem min |w| subject to ±(w·x + b) >= 1, solved by non-negative
    least squares (Lawson and Hanson 1974, chapter 23) on the few rows that bind. `hint` is a
    guess at the normal.
    """
    rows, d = np.vstack([on, off], dtype=float), on.shape[1]
    signs = np.repeat([1.0, -1.0], [len(on), len(off)])
    normal = on.mean(axis=0) - off.mean(axis=0) if hint is None else hint
    heights, batch = signs * (rows @ normal), d + 8
    sides = np.arange(len(on)), np.arange(len(on), len(rows))
    active = np.concatenate([side[_lowest(heights[side], batch)] for side in sides])
    best = None
    for _ in range(_ROUNDS):
        some = rows[active]
        centre = some[len(some) // 2]
        reach = np.sort(abs(some - centre).max(axis=1))
        scale = reach[len(some) // 2] or reach[-1] or 1.0
        system = np.ones((d + 2, len(active)))
        system[:d], system[d] = (some - centre).T / scale, _LEVER
        system[:-1] *= signs[active]
        try:
            shares, miss = nnls(system, np.eye(d + 2)[-1], maxiter=30 * len(active))
        except RuntimeError:
            break
        if miss < 1e-9:
            break
        solution = system[:-1] @ shares / miss**2
        sums = (rows - centre) @ solution[:d] / scale
        low, high = sums[: len(on)].min(), sums[len(on) :].max()
        if low > high:
            weights = solution[:d] * (2 * _SUM_AT_MARGIN / scale / (low - high))
            best = weights, float(-weights @ centre - _SUM_AT_MARGIN * (low + high) / (low - high))
        margins = signs * (sums + _LEVER * solution[d])
        margins[active] = 1
        if margins.min() > 0.999:
            break
        worst = _lowest(margins, batch)
        active = np.append(active[shares > 0], worst[margins[worst] < 1])
    return best


def _lowest(values: np.ndarray, n: int) -> np.ndarray:
    return np.arange(len(values)) if len(values) <= n else np.argpartition(values, n)[:n]
