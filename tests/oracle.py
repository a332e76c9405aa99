"""The nearest-neighbour rule in exact rational arithmetic, and awkward tables to try it on."""

from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st
from scipy.spatial.distance import cdist


def nearest_classes(X, y, query, epsilon=0):
    """The sorted classes within 1 + epsilon of the nearest distance; repeated points vote."""
    votes = defaultdict(Counter)
    for point, label in zip(np.asarray(X).tolist(), np.asarray(y).tolist(), strict=True):
        votes[tuple(point)][label] += 1
    query = [Fraction(value) for value in np.asarray(query).tolist()]
    squares = {p: sum((Fraction(a) - b) ** 2 for a, b in zip(p, query, strict=True)) for p in votes}
    reach = min(squares.values()) * (1 + Fraction(epsilon)) ** 2
    return sorted({max(sorted(votes[p]), key=votes[p].get) for p in votes if squares[p] <= reach})


def brute_force(X, y, Q):
    """The first of the nearest classes, from float64 differences. X has no conflicting repeats."""
    order = np.argsort(y, kind="stable")
    parts = np.array_split(Q, len(Q) // 500 + 1)
    nearest = [cdist(part, np.asarray(X)[order], "sqeuclidean").argmin(axis=1) for part in parts]
    return np.asarray(y)[order][np.concatenate(nearest)]


def run_network(network, Q):
    """A network's labels, from its arrays alone."""
    on = (Q - network.origin) @ network.weights.T + network.bias >= 0
    answers = np.full(len(Q), network.default_class)
    for links, code in zip(network.links.toarray()[::-1], network.cell_class[::-1], strict=True):
        answers[on[:, links > 0].all(axis=1) & ~on[:, links < 0].any(axis=1)] = code
    return network.classes[answers]


def probes(X, n, seed=0):
    """Rows of X, midpoints of pairs of them, and rows near, around and far outside the data."""
    rng = np.random.default_rng(seed)
    a, b = (np.asarray(X, dtype=float)[rng.integers(len(X), size=n)] for _ in range(2))
    noise = rng.normal(size=a.shape) * (np.ptp(X, axis=0).max() or 1)
    return np.vstack([a, (a + b) / 2, a + 0.02 * noise, a + 0.3 * noise, a + 50 * noise])


@st.composite
def lattices(draw, max_features=5, max_rows=24):
    """X, y and Q on whole and half numbers: full of ties and repeats, often flat or far offset."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    d, n = draw(st.integers(1, max_features)), draw(st.integers(1, max_rows))
    side = draw(st.sampled_from([2, 4, 30]))
    X = rng.integers(side, size=(n, d)).astype(float)
    if d > 1 and draw(st.booleans()):
        X[:, -1] = draw(st.sampled_from([0, 1, 2])) * X[:, 0]
    Q = np.vstack([X, rng.integers(-3, 2 * side + 3, size=(20, d)) / 2])
    offset = draw(st.sampled_from([0, 0, -300, 1.7e9]))
    return X + offset, rng.integers(draw(st.integers(1, 4)), size=n), Q + offset
