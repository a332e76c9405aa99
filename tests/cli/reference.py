"""A reader and a classifier that share nothing with the package."""

from pathlib import Path

import numpy as np

from tests.oracle import brute_force


def read_csv(path):
    cells = np.loadtxt(path, str, delimiter=",", skiprows=1)
    return cells[:, :-1].astype(float), cells[:, -1]


def write_queries(path, like, n=200):
    """Write random rows near those of the table `like`, with its column names, and return them."""
    X, _ = read_csv(like)
    rng = np.random.default_rng(0)
    Q = rng.choice(X, n) + rng.normal(size=(n, X.shape[1])) * X.std(axis=0)
    names = Path(like).read_text().splitlines()[0].rsplit(",", 1)[0]
    np.savetxt(path, Q, delimiter=",", header=names, comments="")
    return Q


def nearest(X, y, Q):
    return brute_force(X, y, Q).tolist()
