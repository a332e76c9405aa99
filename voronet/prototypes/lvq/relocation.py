"""Move the prototypes that decide least to where most rows are misclassified."""

import numpy as np

from voronet.support.arrays import LabelledRows


def relocate(
    data: LabelledRows, prototypes: LabelledRows, index: np.ndarray, squares: np.ndarray
) -> tuple[LabelledRows, np.ndarray]:
    """New prototypes, and the numbers of those that moved. Every class keeps one.

    `index` and `squares` are the rows' `like_and_unlike`, for k = 2. Misclassified rows are grouped
    by their class and by the prototype that took them. A group gets a prototype if it is clearly
    larger than the number of rows that this prototype's removal would lose.
    """
    points, codes = prototypes.rows.copy(), prototypes.codes.copy()
    n = len(codes)
    (like, substitute), (unlike, _) = index
    (to_like, to_substitute), (to_unlike, _) = squares
    right = to_like < to_unlike
    right_without = to_substitute < to_unlike
    losses = np.bincount(like[right & ~right_without], minlength=n)
    wrong = np.flatnonzero(~right)
    keys = data.codes[wrong].astype(np.int64) * n + unlike[wrong]
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    largest = np.argsort(-sizes, kind="stable")[: n // 10 + 1]
    counts = np.bincount(codes)
    needed = np.zeros(n, dtype=bool)
    moved: list[int] = []
    for k in np.lexsort((np.bincount(like, minlength=n), losses)):
        if len(moved) == len(largest) or sizes[largest[len(moved)]] < 2 * losses[k] + 2:
            break
        if needed[k] or counts[codes[k]] == 1:
            continue
        # Its loss was counted with its substitutes in place, so they must stay.
        needed[substitute[right_without & (like == k)]] = True
        missed = data.take(wrong[group == largest[len(moved)]])
        counts[codes[k]] -= 1
        points[k], codes[k] = np.median(missed.rows, axis=0), missed.codes[0]
        moved.append(k)
    return LabelledRows(points, codes), np.array(moved, dtype=int)
