"""Local search over a fixed number of planes. Plain Python, which `compiled` also hands to numba.

Each pair of rows has a weight: positive if it must be cut, negative if it must stay whole. One
plane at a time moves so as to cut the most weight among the pairs that no other plane cuts. Pairs
that stay wrong grow heavier, which lifts the search out of local optima.
"""

import numpy as np

from voronet.minimize.separation.lines import SLACK, Task, aim, normalise, project, sweep, worth

SWEEPS = 4  # line searches in a move
JUMPS = 0.05  # the share of moves that start afresh, between the rows of a wrong pair
GROWTH = 0.3  # what a wrong pair gains after a move that gained nothing


def mark(values: np.ndarray, pairs: np.ndarray, cut: np.ndarray, cuts: np.ndarray) -> None:
    """Update which pairs a plane with these `values` has `cut`, and how many `cuts` each has."""
    for p in range(len(pairs)):
        now = int((values[pairs[p, 0]] > 0) != (values[pairs[p, 1]] > 0))
        cuts[p] += now - cut[p]
        cut[p] = now


def reweigh(weights: np.ndarray, wrong: np.ndarray, k: int) -> None:
    """Make the `wrong` pairs heavier, and let all fade towards 1.

    More planes come round less often and need a longer memory: weights settle at a mean of
    about ``1 + (k / 3)^2``.
    """
    for p in wrong:
        weights[p] += GROWTH if weights[p] > 0 else -GROWTH
    fading = min(GROWTH * len(wrong) / (len(weights) * (k * k / 9 + 0.2)), 0.5)
    for p in range(len(weights)):
        weights[p] += fading * ((1.0 if weights[p] > 0 else -1.0) - weights[p])


def improve(
    columns: np.ndarray,
    margins: np.ndarray,
    pairs: np.ndarray,
    weights: np.ndarray,
    planes: np.ndarray,
    effort: float,
    rng: np.random.Generator,
) -> float:
    """Move `planes` until no pair is wrong or `effort` is spent. Return the effort left.

    `columns` (width, n) holds the rows, and no plane moves to within their `margins`.
    """
    (width, n), k, m = columns.shape, len(planes), len(pairs)
    task = Task(np.empty((width, n)), np.empty((m, 2), np.int64), np.empty(m))
    basis, scratch, plane = np.empty((width, width)), np.empty((4, n)), np.empty(width)
    place, wrong, everywhere = np.empty(n, np.int64), np.empty(m, np.int64), np.empty(n)
    cut, cuts = np.zeros((k, m), np.int64), np.zeros(m, np.int64)
    for j in range(k):
        project(columns, planes[j], everywhere)
        mark(everywhere, pairs, cut[j], cuts)
    while effort > 0:
        j = int(rng.random() * k)
        count = n_pairs = n_wrong = 0
        for row in range(n):
            place[row] = -1
        for p in range(m):
            if cuts[p] == cut[j, p] or weights[p] < 0:
                for end in range(2):
                    row = pairs[p, end]
                    if place[row] < 0:
                        place[row] = count
                        for i in range(width):
                            task.columns[i, count] = columns[i, row]
                        count += 1
                    task.ends[n_pairs, end] = place[row]
                task.gains[n_pairs] = weights[p]
                n_pairs += 1
                if (cuts[p] == 0) == (weights[p] > 0):
                    wrong[n_wrong] = p
                    n_wrong += 1
        if n_wrong == 0:
            break

        values, slopes = scratch[2, :count], scratch[3, :count]
        project(task.columns, planes[j], values)
        before = worth(task, n_pairs, values)
        jump, p = rng.random() < JUMPS, wrong[int(rng.random() * n_wrong)]
        for i in range(width):
            plane[i] = columns[i, pairs[p, 0]] - columns[i, pairs[p, 1]] if jump else planes[j, i]
        for turn in range(SWEEPS + 1):
            normalise(plane)
            project(task.columns, plane, values)
            if turn < SWEEPS:
                effort -= aim(task, values, basis, slopes, rng)
                project(task.columns, basis[0], slopes)
                t = sweep(task, n_pairs, values, slopes, scratch, rng)
                for i in range(width):
                    plane[i] += t * basis[0, i]
        gain = worth(task, n_pairs, values) - before

        if gain >= -SLACK:
            project(columns, plane, everywhere)
            too_near = 0
            for row in range(n):
                too_near += abs(everywhere[row]) <= margins[row]
            if not too_near:
                for i in range(width):
                    planes[j, i] = plane[i]
                mark(everywhere, pairs, cut[j], cuts)
            else:
                gain = 0.0
        if gain <= SLACK:
            reweigh(weights, wrong[:n_wrong], k)
        effort -= SWEEPS * (count * (2 * width + 150) + 20 * n_pairs + 500)
        effort -= n * (width + 2) + 15 * m
    return effort
