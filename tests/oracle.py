"""The nearest-neighbour rule by brute force, sharing no code with the package."""

from collections import Counter, defaultdict
from fractions import Fraction
from functools import partial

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


class Oracle:
    """Judges answers against a whole table, whose repeated points vote.

    Distances come from float64 differences, so each is right to a few units in its last place,
    and exact for modest whole and half numbers. A 1-d `matrix` weighs the differences. A full one
    and the cosine metric apply to the rows, and then the rounding of the mapped rows is allowed.
    """

    def __init__(self, X, y, matrix=None, cosine=False):
        X = np.asarray(X, float) + 0.0
        if cosine:
            X = X / abs(X).max(axis=1, keepdims=True)  # rows on one ray are repeats
        self.points, group = np.unique(X, axis=0, return_inverse=True)
        self.classes, codes = np.unique(y, return_inverse=True)
        votes = np.zeros((len(self.points), len(self.classes)), int)
        np.add.at(votes, (group.ravel(), codes), 1)
        self.labels = self.classes[votes.argmax(axis=1)]
        self.matrix, self.cosine = matrix, cosine

    def _mapped(self, rows):
        """The rows where differences are taken, and how far rounding may have moved each."""
        rounding = 4 * rows.shape[1] * 2.0**-53
        if self.cosine:
            return rows / np.linalg.norm(rows, axis=1, keepdims=True), np.full(len(rows), rounding)
        if np.ndim(self.matrix) == 2:
            sizes = np.linalg.norm(abs(rows) @ abs(self.matrix), axis=1)
            return rows @ self.matrix, rounding * sizes
        return rows, np.zeros(len(rows))

    def _squares(self, Q):
        """The squared distances (rows, points), and the rounding allowed in their roots."""
        points, points_error = self._mapped(self.points)
        rows, rows_error = self._mapped(np.asarray(Q, float))
        weights = self.matrix**2 if np.ndim(self.matrix) == 1 else None
        return cdist(rows, points, "sqeuclidean", w=weights), rows_error[:, None] + points_error

    def admissible(self, Q, epsilon, first_of_ties=True):
        """A mask (rows, classes) of the classes with a point within 1 + epsilon of the nearest.

        With `first_of_ties`, a row whose distances are exact admits the first nearest class alone.
        """
        Q = np.asarray(Q, float)
        squares, error = self._squares(Q)
        reach = (np.sqrt(squares) + error).min(axis=1, keepdims=True) * (1 + epsilon)
        members = self.labels[:, None] == self.classes
        allowed = (np.sqrt(squares) - error <= reach) @ members
        if first_of_ties:
            exact = self._is_exact(Q)
            tied = (squares == squares.min(axis=1, keepdims=True))[exact] @ members
            allowed[exact] = np.arange(len(self.classes)) == tied.argmax(axis=1)[:, None]
        return allowed

    def _is_exact(self, Q):
        points = self.points
        if self.cosine or self.matrix is not None or (points % 1).any() or np.ptp(points) >= 1e4:
            return np.zeros(len(Q), bool)
        return ~(2 * Q % 1).any(axis=1) & (abs(Q - points[0]).max(axis=1) < 1e4)

    def wrong(self, Q, answers, epsilon, first_of_ties=True):
        """The numbers of the rows whose answer is not admissible."""
        assert np.shape(answers) == (len(Q),)
        given = np.asarray(answers)[:, None] == self.classes
        allowed = self.admissible(Q, epsilon, first_of_ties)
        return np.flatnonzero(~(allowed & given).any(axis=1)).tolist()

    def wrong_distances(self, Q, distances, epsilon, **_):
        """The numbers of the rows whose `distances` (rows, k) are not the k least."""
        squares, error = self._squares(Q)
        k = distances.shape[1]
        low = np.sort(np.sqrt(squares) - error)[:, :k] / (1 + epsilon)
        high = np.sort(np.sqrt(squares) + error)[:, :k] * (1 + epsilon)
        return np.flatnonzero(~((low <= distances) & (distances <= high)).all(axis=1)).tolist()


class VoteOracle:
    """Judges votes, shares and distances against a table whose every row counts.

    Rows within 1 + epsilon of the k-th distance may trade places, unless distances are exact.
    """

    def __init__(self, X, y, k, weights="uniform", metric="euclidean", scales=None, reach=np.inf):
        self.X, self.k, self.weights, self.metric = np.asarray(X, float), k, weights, metric
        self.classes, self.codes = np.unique(y, return_inverse=True)
        self.scales, self.reach = scales, reach

    def distances(self, Q):
        """(rows, points), in scikit-learn's units."""
        Q = np.asarray(Q, float)
        if self.metric == "cosine":
            Q, X = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (Q, self.X))
            return cdist(Q, X, "sqeuclidean") / 2
        if self.metric == "manhattan":
            return cdist(Q, self.X, "cityblock", w=self.scales)
        return cdist(Q, self.X, w=None if self.scales is None else self.scales**2)

    def _votes(self, Q, epsilon):
        """The least and most votes (rows, classes), and the distances to the k nearest."""
        Q, d = np.asarray(Q, float), self.distances(Q)
        floor = 1e-14 * (self.metric == "cosine")
        order = np.lexsort((np.broadcast_to(self.codes, d.shape), d))[:, : self.k]
        near = np.take_along_axis(d, order, 1)
        chosen = np.zeros(d.shape, bool)
        np.put_along_axis(chosen, order, True, 1)
        first_out = np.where(chosen, np.inf, d).min(axis=1, keepdims=True)
        sure = chosen & (d * (1 + 2 * epsilon) + floor < first_out)
        possible = d <= near[:, -1:] * (1 + 2 * epsilon) + floor
        exact = self._is_exact(Q)
        sure[exact] = possible[exact] = chosen[exact]
        votes = np.ones(d.shape)
        if self.weights == "distance":
            with np.errstate(all="ignore"):
                votes = np.where(d > near[:, :1] + floor, near[:, :1] / d, 1)
        members = self.codes[:, None] == np.arange(len(self.classes))
        return (votes * sure) @ members, (votes * possible) @ members, near

    def _is_exact(self, Q):
        X = self.X
        if self.metric == "cosine" or self.scales is not None or (X % 1).any() or np.ptp(X) > 500:
            return np.zeros(len(Q), bool)
        return ~(2 * Q % 1).any(axis=1) & (abs(Q - X[0]).max(axis=1) < 500)

    def wrong(self, Q, answers, epsilon, **_):
        """The numbers of the rows whose answer cannot be the vote's; any stranger is an outlier."""
        least, most, near = self._votes(Q, epsilon)
        slack = 8 * epsilon * (self.weights == "distance")
        allowed = most * (1 + slack) >= least.max(axis=1, keepdims=True)
        if not slack:
            settled = (least == most).all(axis=1)
            allowed[settled] = np.arange(len(self.classes)) == least[settled].argmax(1)[:, None]
        given = np.asarray(answers)[:, None] == self.classes
        inside = (allowed & given).any(axis=1) & (near[:, 0] <= self.reach * (1 + 2 * epsilon))
        outside = ~given.any(axis=1) & (near[:, 0] * (1 + 2 * epsilon) > self.reach)
        return np.flatnonzero(~(inside | outside)).tolist()

    def wrong_shares(self, Q, shares, epsilon, **_):
        least, most, near = self._votes(Q, epsilon)
        with np.errstate(invalid="ignore"):
            low = least / (least + most.sum(axis=1, keepdims=True) - most)
            high = np.nan_to_num(most / (most + least.sum(axis=1, keepdims=True) - least))
        inside = (
            (np.nan_to_num(low) - 8 * epsilon <= shares) & (shares <= high + 8 * epsilon)
        ).all(1)
        inside &= abs(shares.sum(axis=1) - 1) < 1e-5
        inside &= near[:, 0] <= self.reach * (1 + 2 * epsilon)
        outside = ~shares.any(axis=1) & (near[:, 0] * (1 + 2 * epsilon) > self.reach)
        return np.flatnonzero(~(inside | outside)).tolist()

    def wrong_neighbours(self, Q, found, epsilon, **_):
        """`found` is the distances and the rows of the table."""
        distances, rows = found
        d = self.distances(Q)
        close = partial(np.isclose, rtol=2 * epsilon, atol=1e-14 * (self.metric == "cosine"))
        right = close(distances, np.sort(d)[:, : self.k])
        right &= close(distances, np.take_along_axis(d, rows, 1))
        return np.flatnonzero(~(right.all(axis=1) & np.diff(np.sort(rows)).all(axis=1))).tolist()

    def wrong_class_distances(self, Q, distances, epsilon, **_):
        d = self.distances(Q)
        least = np.column_stack([d[:, self.codes == c].min(axis=1) for c in np.unique(self.codes)])
        floor = 1e-14 * (self.metric == "cosine")
        return np.flatnonzero(~np.isclose(distances, least, 2 * epsilon, floor).all(1)).tolist()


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
