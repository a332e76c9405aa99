"""Exact line searches for one plane. Plain Python, which `compiled` also hands to numba.

Along ``plane + t * direction`` each row changes sides once, so one sweep over the sorted changes
gives the weight of the pairs that are cut, for every t.
"""

from typing import NamedTuple

import numpy as np

# Weights that differ by less than this are about equal, so that the search wanders on plateaus.
SLACK = 0.3


class Task(NamedTuple):
    """The pairs that one plane is to cut or spare, and their rows. The first few are in use."""

    columns: np.ndarray  # (width, rows): the rows, transposed
    ends: np.ndarray  # (pairs, 2): indices into `columns`
    gains: np.ndarray  # (pairs,): what it is worth to cut each


def remove(vector: np.ndarray, unit: np.ndarray) -> None:
    """Take from `vector` its part along `unit`."""
    share = 0.0
    for i in range(len(vector)):
        share += vector[i] * unit[i]
    for i in range(len(vector)):
        vector[i] -= share * unit[i]


def normalise(vector: np.ndarray) -> None:
    square = 1e-300
    for i in range(len(vector)):
        square += vector[i] * vector[i]
    scale = 1 / np.sqrt(square)
    for i in range(len(vector)):
        vector[i] *= scale


def project(columns: np.ndarray, plane: np.ndarray, values: np.ndarray) -> None:
    """Fill `values` with the dot products of `plane` and the first of `columns`."""
    for row in range(len(values)):
        values[row] = 0.0
    for i in range(len(plane)):
        factor = plane[i]
        for row in range(len(values)):
            values[row] += factor * columns[i, row]


def worth(task: Task, n_pairs: int, values: np.ndarray) -> float:
    """The gain of a plane that gives the rows these `values`."""
    total = 0.0
    for pair in range(n_pairs):
        cut = (values[task.ends[pair, 0]] > 0) != (values[task.ends[pair, 1]] > 0)
        total += cut * task.gains[pair]
    return total


def aim(
    task: Task, values: np.ndarray, basis: np.ndarray, keys: np.ndarray, rng: np.random.Generator
) -> int:
    """Set ``basis[0]`` to a random direction, and return the operations spent.

    It leaves the values of some near rows alone. Pivoting about them, the plane can travel along
    the narrow gaps in which good planes lie.
    """
    width, count = len(task.columns), len(values)
    held = min(width - 2, count - 1)
    if rng.random() > 0.3:
        held = int(rng.random() * (held + 1))
    for row in range(count):
        keys[row] = abs(values[row]) * (0.5 + rng.random())
    target = int(rng.random() * count)
    keys[target] = np.inf
    for i in range(width):
        basis[0, i] = task.columns[i, target] + 2 * rng.random() - 1
    for at in range(1, held + 1):
        nearest = 0
        for row in range(count):
            if keys[row] < keys[nearest]:
                nearest = row
        keys[nearest] = np.inf
        for i in range(width):
            basis[at, i] = task.columns[i, nearest]
        for earlier in range(1, at):
            remove(basis[at], basis[earlier])
        normalise(basis[at])
        remove(basis[0], basis[at])
    normalise(basis[0])
    return held * (4 * count + 2 * (held + 8) * width)


def sweep(
    task: Task,
    n_pairs: int,
    values: np.ndarray,
    slopes: np.ndarray,
    scratch: np.ndarray,
    rng: np.random.Generator,
) -> float:
    """A t at which ``values + t * slopes`` gains most, well inside its interval."""
    count = len(values)
    keys, changes = scratch[0, :count], scratch[1, :count]
    for row in range(count):  # t / (1 + |t|) at the change: finite, and in the same order as t
        key = values[row] / (abs(values[row]) + abs(slopes[row]) + 1e-300)
        keys[row] = -key if slopes[row] > 0 else key
        changes[row] = 0.0
    for pair in range(n_pairs):
        a, b = task.ends[pair, 0], task.ends[pair, 1]
        cut_at_a = ((slopes[a] > 0) == (slopes[b] > 0)) == (keys[a] < keys[b])
        gain = task.gains[pair] if cut_at_a else -task.gains[pair]
        changes[a] += gain
        changes[b] -= gain
    order = np.argsort(keys)
    best, low, high, gain, last = -np.inf, 0.0, 0.0, 0.0, -1.0
    for at in range(count + 1):
        key = keys[order[at]] if at < count else 1.0
        if key - last > 1e-6 and gain + SLACK > best:
            score = gain + SLACK * rng.random()
            if score > best:
                best, low, high = score, last, key
        if at < count:
            gain += changes[order[at]]
        last = key
    key = low + (high - low) * (0.25 + 0.5 * rng.random())
    return key / (1 - abs(key))
