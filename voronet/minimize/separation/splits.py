"""Every linear dichotomy (split) of a few rows, by Bareiss elimination."""

from math import comb

import numpy as np

from voronet.support.bareiss import as_integers, eliminate
from voronet.support.cancellation import checkpoint


def n_steps(n: int, d: int) -> int:
    """About how many eliminations `all_splits` makes, and splits it finds, for n rows in d-d."""
    return sum(comb(n, size) for size in range(min(d, n) + 1))


def all_splits(rows: np.ndarray) -> np.ndarray:
    """The on/off patterns (splits, n) that planes give `rows`, with the first row off."""
    n = len(rows)
    whole = np.array([as_integers(column) for column in rows.T]).T
    lifted = np.c_[np.ones(n, dtype=object), whole - whole[0]]
    masks = sorted(mask for mask in _patterns(lifted, n, 1) if not mask & 1)
    packed = b"".join(mask.to_bytes(n // 8 + 1, "little") for mask in masks)
    table = np.frombuffer(packed, dtype=np.uint8).reshape(len(masks), -1)
    return np.unpackbits(table, axis=1, count=n, bitorder="little").astype(bool)


def _patterns(vectors: np.ndarray, first: int, last_pivot: int) -> set[int]:
    """Masks of ``vectors @ w > 0``, for some w in each region that the `first` vectors bound.

    Each vector is the normal of a wall in the space of w, and zero vectors count as off. Take a
    region's last wall. Within that wall, the earlier ones bound a region of one dimension less,
    and from any point of that, a small step off the wall leads into the region. A step of
    elimination restricts the vectors to a wall.
    """
    checkpoint()
    nonzero = vectors != 0
    columns = nonzero.argmax(axis=1)
    live = _mask(nonzero.any(axis=1))
    on = _mask(vectors[np.arange(len(vectors)), columns] > 0)  # at w = (1, e, e^2, ...)
    found = {on, live ^ on}
    left = live
    for wall in range(first if vectors.shape[1] > 1 else 0):
        if left >> wall & 1:
            column = vectors[:, columns[wall]]
            rest = vectors[:, np.arange(vectors.shape[1]) != columns[wall]]
            within = eliminate(rest, column, wall, last_pivot)
            parallel = live & ~_mask((within != 0).any(axis=1))
            left &= ~parallel
            step = parallel & _mask(column > 0)
            for mask in _patterns(within, wall, column[wall]):
                found |= {mask | step, mask | (parallel ^ step)}
    return found


def _mask(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
