"""Move the prototypes that decide least to where most rows are misclassified."""

import numpy as np

from voronet.prototypes.data import Labelled


def relocate(
    data: Labelled, prototypes: Labelled, index: np.ndarray, squares: np.ndarray
) -> tuple[Labelled, np.ndarray]:
    """New prototypes, and the numbers of those that moved. Every class keeps one.

    `index` and `squares` are the rows' `contenders`, to two places. Misclassified rows are grouped
    by their class and by the prototype that took them. A group gets a prototype if it is clearly
    larger than the number of rows that this prototype's removal would lose.
    """
    points, codes = prototypes.points.copy(), prototypes.codes.copy()
    n = len(codes)
    (own, heir), (rival, _) = index
    (first, second), (threat, _) = squares
    correct = first < threat
    costs = np.bincount(own[correct & (second >= threat)], minlength=n)
    wrong = np.flatnonzero(~correct)
    keys = data.codes[wrong].astype(np.int64) * n + rival[wrong]
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    largest = np.argsort(-sizes, kind="stable")[: n // 10 + 1]
    counts = np.bincount(codes)
    needed = np.zeros(n, dtype=bool)
    moved: list[int] = []
    for k in np.lexsort((np.bincount(own, minlength=n), costs)):
        if len(moved) == len(largest) or sizes[largest[len(moved)]] < 2 * costs[k] + 2:
            break
        if needed[k] or counts[codes[k]] == 1:
            continue
        # Its cost was counted with its heirs in place, so they must stay.
        needed[heir[correct & (own == k) & (second < threat)]] = True
        rows = data.take(wrong[group == largest[len(moved)]])
        counts[codes[k]] -= 1
        points[k], codes[k] = np.median(rows.points, axis=0), rows.codes[0]
        moved.append(k)
    return Labelled(points, codes), np.array(moved, dtype=int)
