"""Seeded tables that are hard on rounding, each large enough to need an index."""

import numpy as np

from tests.oracle import Oracle, probes
from voronet import Network
from voronet.core.precision import distinct_points

SHAPES = {
    "noise": lambda X, rng: X,
    "lattice": lambda X, rng: np.round(2 * X),
    "far offset": lambda X, rng: X + 1.7e9,
    "outliers": lambda X, rng: np.vstack([X[:-2], 1e9 * X[-2:]]),
    "heavy tails": lambda X, rng: X / rng.normal(size=X.shape),
    "tight clusters": lambda X, rng: 1e-7 * X + np.sign(X[:, :1]),
    "flat": lambda X, rng: X[:, :1] * np.arange(1, X.shape[1] + 1),
    "uneven units": lambda X, rng: X * 10.0 ** rng.integers(-4, 5, X.shape[1]),
    "tiny": lambda X, rng: X * 1e-60,
    "huge": lambda X, rng: X * 1e60,
}


def hard_table(shape, d, n=700, classes=3):
    """Distinct rows, class indices that follow them with some noise, and rows to ask about."""
    rng = np.random.default_rng([d, n])
    X = rng.normal(size=(n, d))
    y = np.argsort(np.argsort(X[:, 0] + 0.2 * rng.normal(size=n))) * classes // n
    X = SHAPES[shape](X, rng)
    rows, y, _ = distinct_points(X, y)
    X = X[rows]
    # Beside the boundary: just short of, on and just past the middle of neighbouring rows.
    gaps = np.square(X[:60, None] - X).sum(axis=2) + np.where(y[:60, None] == y, np.inf, 0)
    step = X[gaps.argmin(axis=1)] - X[:60]
    beside = [X[:60] + share * step for share in (0.49999, 0.5, 0.50001)]
    return X, y, np.vstack([probes(X, 60), *beside])


def assert_nearest(X, y, Q, answers, epsilon=1e-12):
    """Each answer's class has a row within 1 + epsilon of the nearest; exact ties go first."""
    assert Oracle(X, y).wrong(Q, answers, epsilon) == []


def random_network(seed):
    """A network on whole numbers, which may lack planes, cells, links or a layer."""
    rng = np.random.default_rng(seed)
    planes, cells, d = [0, 1, 9, 30][seed % 4], [7, 0, 1, 25, 2][seed % 5], 1 + seed % 3
    links = rng.choice([-1, 1], (cells, planes)) * (rng.random((cells, planes)) < 3 / (planes + 3))
    cell_class = rng.permutation(4)[np.sort(rng.integers(4, size=cells))]
    weights, bias = rng.integers(-3, 4, (planes, d)), rng.integers(-3, 4, planes)
    return Network(weights, bias, links, cell_class, 2, origin=np.ones(d), classes=list("abcd"))


def wide_table(screen, d=128, n=1200):
    """Clusters that suit an ONNX screen, and rows between them, on them and far outside."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=n)
    if screen == "axes":
        X = rng.normal(size=(n, 5)) @ rng.normal(size=(5, d)) + 0.05 * rng.normal(size=(n, d))
    else:
        X = 0.8 * rng.normal(size=(3, d))[y] + rng.normal(size=(n, d))
    # Between a point and its nearest rival, from well within the screen's doubt to beyond it.
    a = np.arange(300)
    squares = (X**2).sum(axis=1) - 2 * X[a] @ X.T
    b = np.where(y[a, None] == y, np.inf, squares).argmin(axis=1)
    share = 0.5 + rng.normal(size=(300, 1)) * 10 ** rng.uniform(-4, -1, (300, 1))
    between = share * X[a] + (1 - share) * X[b]
    Q = [between, between[:100] + 3 * rng.normal(size=(100, d)), X[:20], 1e4 * X[:20]]
    return X + 100, y, np.vstack(Q) + 100
