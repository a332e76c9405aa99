"""Local search over a fixed number of planes. Plain Python, which `compiled` also hands to numba.

Each pair of rows has a weight: positive if it must be cut, negative if it must stay whole. One
plane at a time moves so as to cut the most weight among the pairs that no other plane cuts. Pairs
that stay wrong grow heavier, which lifts the search out of local optima.
"""

import numpy as np


def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


def remove(vector: np.ndarray, unit: np.ndarray) -> None:
    """Take from `vector` its part along `unit`."""
    share = dot(vector, unit)
    for i in range(len(vector)):
        vector[i] -= share * unit[i]


def normalise(vector: np.ndarray) -> None:
    scale = 1 / (dot(vector, vector) ** 0.5 + 1e-300)
    for i in range(len(vector)):
        vector[i] *= scale


def project(columns: np.ndarray, count: int, plane: np.ndarray, values: np.ndarray) -> None:
    """Set `values` to the dot products of `plane` with the first `count` of `columns`."""
    for row in range(count):
        values[row] = 0.0
    for i in range(len(plane)):
        factor = plane[i]
        for row in range(count):
            values[row] += factor * columns[i, row]


def aim(columns, count, values, target, basis, keys, rng, P):
    """Set ``basis[0]`` to a direction in which to turn the plane; return the operations spent.

    It leaves the values of some near rows as they are, so that the plane pivots about them.
    """
    width = len(columns)
    held = min(width - 2, count - 1)
    if rng.random() > P[0]:
        held = int(rng.random() * (held + 1))
    for row in range(count):
        keys[row] = abs(values[row]) * (P[1] + rng.random())
    keys[target] = np.inf
    for i in range(width):
        basis[0, i] = columns[i, target] + (rng.random() - 0.5) * P[2]
    for at in range(1, held + 1):
        nearest = 0
        for row in range(count):
            if keys[row] < keys[nearest]:
                nearest = row
        keys[nearest] = np.inf
        for i in range(width):
            basis[at, i] = columns[i, nearest]
        for earlier in range(1, at):
            remove(basis[at], basis[earlier])
        normalise(basis[at])
        remove(basis[0], basis[at])
    return held * (2 * count + (held + 8) * width)


def turn(values, slopes, count, ends, gains, n_pairs, keys, changes, rng, P):
    """The best t for ``values + t * slopes``, by sweeping over the t at which rows change sides."""
    for row in range(count):  # t / (1 + |t|), which is finite and in the same order
        key = values[row] / (abs(values[row]) + abs(slopes[row]) + 1e-300)
        keys[row] = -key if slopes[row] > 0 else key
        changes[row] = 0.0
    for pair in range(n_pairs):
        a, b = ends[pair, 0], ends[pair, 1]
        gain = (
            gains[pair]
            if ((slopes[a] > 0) == (slopes[b] > 0)) == (keys[a] < keys[b])
            else -gains[pair]
        )
        changes[a] += gain
        changes[b] -= gain
    order = np.argsort(keys[:count])
    best, low, high, gain, last = -np.inf, 0.0, 0.0, 0.0, -1.0
    for at in range(count + 1):
        key = keys[order[at]] if at < count else 1.0
        if key - last > 1e-6 and gain + 0.5 > best:
            score = gain + 0.5 * rng.random()
            if score > best:
                best, low, high = score, last, key
        if at < count:
            gain += changes[order[at]]
        last = key
    key = low + (high - low) * (0.25 + 0.5 * rng.random())
    return key / (1 - abs(key))


def worth(values, ends, gains, n_pairs):
    total = 0.0
    for pair in range(n_pairs):
        if (values[ends[pair, 0]] > 0) != (values[ends[pair, 1]] > 0):
            total += gains[pair]
    return total


def improve(units, margins, pairs, weights, planes, effort, rng, P):
    """Move `planes` until no pair is wrong or `effort` is spent. Return the effort left."""
    width, n = units.shape
    k, m = len(planes), len(pairs)
    columns, basis = np.empty((width, n)), np.empty((width + 1, width))
    values, slopes, keys, changes = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    gains, plane = np.empty(m), np.empty(width)
    ends, place = np.empty((m, 2), np.int64), np.empty(n, np.int64)
    cuts, wrong, open_ = np.zeros(m, np.int64), np.empty(m, np.int64), np.empty(m, np.int64)
    cut = np.empty((k, m), np.bool_)
    for j in range(k):
        project(units, n, planes[j], values)
        for p in range(m):
            cut[j, p] = (values[pairs[p, 0]] > 0) != (values[pairs[p, 1]] > 0)
            cuts[p] += cut[j, p]
    effort -= k * (n * width + 4 * m)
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
                            columns[i, count] = units[i, row]
                        count += 1
                    ends[n_pairs, end] = place[row]
                if (cuts[p] == 0) == (weights[p] > 0):
                    wrong[n_wrong] = n_pairs
                    n_wrong += 1
                gains[n_pairs], open_[n_pairs] = weights[p], p
                n_pairs += 1
        if n_wrong == 0:
            break
        for i in range(width):
            plane[i] = planes[j, i]
        project(columns, count, plane, values)
        before = worth(values, ends, gains, n_pairs)
        if rng.random() < P[3]:
            pair = wrong[int(rng.random() * n_wrong)]
            for i in range(width):
                plane[i] = columns[i, ends[pair, 0]] - columns[i, ends[pair, 1]]
            normalise(plane)
            project(columns, count, plane, values)
        for _ in range(int(P[4])):
            target = int(rng.random() * count)
            if rng.random() < P[7]:
                target = ends[wrong[int(rng.random() * n_wrong)], int(rng.random() * 2)]
            effort -= aim(columns, count, values, target, basis, keys, rng, P)
            normalise(basis[0])
            project(columns, count, basis[0], slopes)
            t = turn(values, slopes, count, ends, gains, n_pairs, keys, changes, rng, P)
            for i in range(width):
                plane[i] += t * basis[0, i]
            normalise(plane)
            project(columns, count, plane, values)
            effort -= count * (2 * width + 150) + 20 * n_pairs + 500
        after = worth(values, ends, gains, n_pairs)
        if after >= before:
            project(units, n, plane, values)
            clear = True
            for row in range(n):
                clear &= abs(values[row]) > margins[row]
            if clear:
                for i in range(width):
                    planes[j, i] = plane[i]
                for p in range(m):
                    cuts[p] -= cut[j, p]
                    cut[j, p] = (values[pairs[p, 0]] > 0) != (values[pairs[p, 1]] > 0)
                    cuts[p] += cut[j, p]
        effort -= n * (width + 2) + 10 * m
        if after <= before and rng.random() < P[5]:
            for at in range(n_wrong):
                p = open_[wrong[at]]
                weights[p] += 1 if weights[p] > 0 else -1
            if rng.random() < P[6] * n_wrong / m:
                for p in range(m):
                    weights[p] = (
                        np.ceil(weights[p] * 0.7) if weights[p] > 0 else np.floor(weights[p] * 0.7)
                    )
    return effort
