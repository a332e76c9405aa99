"""Local search with constraint weighting, over a fixed number of planes.

Each pair of rows has a weight: positive if it must be cut, negative if it must stay whole. One
plane at a time moves so as to cut the most weight among the pairs that no other plane cuts. Pairs
that stay wrong grow heavier, which lifts the search out of local optima.
"""

import numpy as np

from voronet.minimize.separation.line_search import (
    PairTable,
    choose_direction,
    normalise,
    project,
    sweep,
    total_gain,
)
from voronet.minimize.separation.settings import GROWTH, JUMPS, PLATEAU, SWEEPS
from voronet.support.tiers import inlined


@inlined
def mark(values: np.ndarray, pairs: np.ndarray, cut: np.ndarray, cuts: np.ndarray) -> None:
    """Update which pairs a plane with these `values` has `cut`, and how many `cuts` each has."""
    for p in range(len(pairs)):
        now = int((values[pairs[p, 0]] > 0) != (values[pairs[p, 1]] > 0))
        cuts[p] += now - cut[p]
        cut[p] = now


@inlined
def reweigh(weights: np.ndarray, wrong: np.ndarray, k: int) -> None:
    """Make the `wrong` pairs heavier, and let all fade towards 1.

    More planes come round less often and need a longer memory: weights tend to a mean of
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
    width, n = columns.shape
    k, m = len(planes), len(pairs)
    table = PairTable(np.empty((width, n)), np.empty((m, 2), np.int64), np.empty(m))
    basis = np.empty((width, width))
    scratch = np.empty((4, n))
    plane = np.empty(width)
    place = np.empty(n, np.int64)
    wrong = np.empty(m, np.int64)
    everywhere = np.empty(n)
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
                            table.columns[i, count] = columns[i, row]
                        count += 1
                    table.ends[n_pairs, end] = place[row]
                table.gains[n_pairs] = weights[p]
                n_pairs += 1
                if (cuts[p] == 0) == (weights[p] > 0):
                    wrong[n_wrong] = p
                    n_wrong += 1
        if n_wrong == 0:
            break

        values, rates = scratch[2, :count], scratch[3, :count]
        project(table.columns, planes[j], values)
        before = total_gain(table, n_pairs, values)
        jump = rng.random() < JUMPS
        p = wrong[int(rng.random() * n_wrong)]
        for i in range(width):
            plane[i] = columns[i, pairs[p, 0]] - columns[i, pairs[p, 1]] if jump else planes[j, i]
        for turn in range(SWEEPS + 1):
            normalise(plane)
            project(table.columns, plane, values)
            if turn < SWEEPS:
                effort -= choose_direction(table, values, basis, rates, rng)
                project(table.columns, basis[0], rates)
                t = sweep(table, n_pairs, values, rates, scratch, rng)
                for i in range(width):
                    plane[i] += t * basis[0, i]
        gain = total_gain(table, n_pairs, values) - before

        if gain >= -PLATEAU:
            project(columns, plane, everywhere)
            too_near = False
            for row in range(n):
                too_near |= abs(everywhere[row]) <= margins[row]
            if not too_near:
                for i in range(width):
                    planes[j, i] = plane[i]
                mark(everywhere, pairs, cut[j], cuts)
            else:
                gain = 0.0
        if gain <= PLATEAU:
            reweigh(weights, wrong[:n_wrong], k)
        effort -= SWEEPS * (count * (2 * width + 150) + 20 * n_pairs + 500)
        effort -= n * (width + 2) + 15 * m
    return effort
