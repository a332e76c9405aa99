"""Hard-margin planes, by least-distance programming (Lawson and Hanson 1974, chapter 23)."""

import numpy as np
from scipy.optimize import nnls

Plane = tuple[np.ndarray, float]

_SUM_AT_MARGIN = 3.0  # a plane of this scale is sure, yet still feels its nearest rows in training
_BIAS_INPUT = 8.0  # makes the bias cheap beside the weights, so that it hardly counts in the norm
_ROUNDS = 40


def least_distance(signed: np.ndarray, iterations: int = 0) -> tuple[np.ndarray, float]:
    """The multipliers m of "least |w| with ``signed @ w >= 1``", and the residual r.

    The solution is ``m @ signed / r**2``, and r is 0 if there is none. Both are 0 if the
    `iterations` run out.
    """
    system = np.r_[signed.T, np.ones((1, len(signed)))]
    target = np.append(np.zeros(signed.shape[1]), 1)
    try:
        return nnls(system, target, maxiter=iterations or 10 * len(system) + 100)
    except RuntimeError:
        return np.zeros(len(signed)), 0.0


def max_margin_normal(units: np.ndarray, on: np.ndarray) -> np.ndarray | None:
    """The plane through 0 furthest from all `units` that has just the mask `on` on, if found."""
    signed = np.where(on[:, None], units, -units)
    # Solving for the support vectors loses fewer digits than summing them does.
    support = signed[least_distance(signed)[0] > 0]
    normal = np.linalg.lstsq(support, np.ones(len(support)))[0]
    return normal / np.linalg.norm(normal) if (signed @ normal > 0.5).all() else None


def max_margin_plane(
    on: np.ndarray, off: np.ndarray, hint: np.ndarray | None = None
) -> Plane | None:
    """The plane with the widest margin that has the rows `on` on and `off` off, if one is found.

    An active-set method solves for the few rows that bind. `hint` is a guess at the normal.
    """
    rows = np.vstack([on, off], dtype=float)
    signs = np.repeat([1.0, -1.0], [len(on), len(off)])
    normal = on.mean(axis=0) - off.mean(axis=0) if hint is None else hint
    heights = signs * (rows @ normal)
    batch = on.shape[1] + 8
    sides = np.arange(len(on)), np.arange(len(on), len(rows))
    active = np.concatenate([side[_lowest(heights[side], batch)] for side in sides])
    best = None
    for _ in range(_ROUNDS):
        some = rows[active]
        centre = some[len(some) // 2]
        distances = np.sort(abs(some - centre).max(axis=1))
        scale = distances[len(some) // 2] or distances[-1] or 1.0
        signed = np.full((len(active), len(centre) + 1), _BIAS_INPUT, order="F")
        signed[:, :-1] = (some - centre) / scale
        signed *= signs[active, None]
        multipliers, residual = least_distance(signed, 30 * len(active))
        if residual < 1e-9:
            break
        solution = signed.T @ multipliers / residual**2
        sums = (rows - centre) @ solution[:-1] / scale
        low, high = sums[: len(on)].min(), sums[len(on) :].max()
        if low > high:
            weights = solution[:-1] * (2 * _SUM_AT_MARGIN / scale / (low - high))
            best = weights, float(-weights @ centre - _SUM_AT_MARGIN * (low + high) / (low - high))
        margins = signs * (sums + _BIAS_INPUT * solution[-1])
        margins[active] = 1
        if margins.min() > 0.999:
            break
        worst = _lowest(margins, batch)
        active = np.append(active[multipliers > 0], worst[margins[worst] < 1])
    return best


def _lowest(values: np.ndarray, n: int) -> np.ndarray:
    return np.arange(len(values)) if len(values) <= n else np.argpartition(values, n)[:n]
