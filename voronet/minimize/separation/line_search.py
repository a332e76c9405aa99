"""Exact line searches for one plane.

Along ``plane + t * direction`` each row changes sides once, so one sweep over the sorted changes
gives the weight of the pairs that are cut, for every t.
"""

from typing import NamedTuple

import numpy as np

from voronet.minimize.separation.settings import PLATEAU
from voronet.support.tiers import inlined, when_compiled


class PairTable(NamedTuple):
    """The pairs that one plane is to cut or spare, and their rows. The first few are in use."""

    columns: np.ndarray  # (width, rows): the rows, transposed
    ends: np.ndarray  # (pairs, 2): indices into `columns`
    gains: np.ndarray  # (pairs,): what it is worth to cut each


@inlined
def orthogonalise(vector: np.ndarray, unit: np.ndarray) -> None:
    """Take from `vector` its part along `unit`."""
    share = 0.0
    for i in range(len(vector)):
        share += vector[i] * unit[i]
    for i in range(len(vector)):
        vector[i] -= share * unit[i]


@inlined
def normalise(vector: np.ndarray) -> None:
    square = 1e-300
    for i in range(len(vector)):
        square += vector[i] * vector[i]
    scale = 1 / np.sqrt(square)
    for i in range(len(vector)):
        vector[i] *= scale


@inlined
def project(columns: np.ndarray, plane: np.ndarray, values: np.ndarray) -> None:
    """Fill `values` with the dot products of `plane` and the first of `columns`."""
    for row in range(len(values)):
        values[row] = 0.0
    for i in range(len(plane)):
        factor = plane[i]
        for row in range(len(values)):
            values[row] += factor * columns[i, row]


@inlined
def total_gain(table: PairTable, n_pairs: int, values: np.ndarray) -> float:
    """The gain of a plane that gives the rows these `values`."""
    total = 0.0
    for pair in range(n_pairs):
        cut = (values[table.ends[pair, 0]] > 0) != (values[table.ends[pair, 1]] > 0)
        total += table.gains[pair] if cut else 0.0
    return total


@inlined
def choose_direction(
    table: PairTable,
    values: np.ndarray,
    basis: np.ndarray,
    keys: np.ndarray,
    rng: np.random.Generator,
) -> int:
    """Set ``basis[0]`` to a random direction, and return the operations spent.

    It leaves the values of some near rows alone. Pivoting about them, the plane can travel along
    the narrow gaps in which good planes lie.
    """
    width, count = len(table.columns), len(values)
    held = min(width - 2, count - 1)
    if rng.random() > 0.3:
        held = int(rng.random() * (held + 1))
    for row in range(count):
        keys[row] = abs(values[row]) * (0.5 + rng.random())
    target = int(rng.random() * count)
    keys[target] = np.inf
    for i in range(width):
        basis[0, i] = table.columns[i, target] + 2 * rng.random() - 1
    for at in range(1, held + 1):
        nearest = 0
        for row in range(count):
            if keys[row] < keys[nearest]:
                nearest = row
        keys[nearest] = np.inf
        for i in range(width):
            basis[at, i] = table.columns[i, nearest]
        for earlier in range(1, at):
            orthogonalise(basis[at], basis[earlier])
        normalise(basis[at])
        orthogonalise(basis[0], basis[at])
    normalise(basis[0])
    return held * (4 * count + 2 * (held + 8) * width)


@when_compiled(allocates=True)
def sweep(
    table: PairTable,
    n_pairs: int,
    values: np.ndarray,
    rates: np.ndarray,
    scratch: np.ndarray,
    rng: np.random.Generator,
) -> float:
    """A t at which ``values + t * rates`` gains most, well inside its interval."""
    count = len(values)
    keys, changes = scratch[0, :count], scratch[1, :count]
    for row in range(count):  # t / (1 + |t|) at the change: finite, and in the same order as t
        key = values[row] / (abs(values[row]) + abs(rates[row]) + 1e-300)
        keys[row] = -key if rates[row] > 0 else key
        changes[row] = 0.0
    for pair in range(n_pairs):
        a, b = table.ends[pair, 0], table.ends[pair, 1]
        cut_at_a = ((rates[a] > 0) == (rates[b] > 0)) == (keys[a] < keys[b])
        gain = table.gains[pair] if cut_at_a else -table.gains[pair]
        changes[a] += gain
        changes[b] -= gain
    order = np.argsort(keys)
    best = -np.inf
    low = high = gain = 0.0
    last = -1.0
    for at in range(count + 1):
        key = keys[order[at]] if at < count else 1.0
        if key - last > 1e-6 and gain + PLATEAU > best:
            score = gain + PLATEAU * rng.random()
            if score > best:
                best = score
                low, high = last, key
        if at < count:
            gain += changes[order[at]]
        last = key
    key = low + (high - low) * (0.25 + 0.5 * rng.random())
    return key / (1 - abs(key))
