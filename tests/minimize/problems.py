"""Small seeded problems, and random networks to try changes on."""

import numpy as np

from voronet.minimize.state.working import WorkingNetwork
from voronet.support.arrays import LabelledRows


def polygon(sides, n=300, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (n, 2))
    turns = np.arange(sides) * 2 * np.pi / sides
    return X, np.where((X @ [np.cos(turns), np.sin(turns)] < 0.45).all(axis=1), "in", "out")


def islands(n=300, d=3, classes=3, noise=0.0, seed=0):
    """Each class is two Voronoi cells; a share `noise` of the labels is random."""
    rng = np.random.default_rng(seed)
    X, centres = rng.normal(size=(n, d)), np.random.default_rng(d).normal(size=(2 * classes, d))
    y = np.square(X[:, None] - centres).sum(axis=2).argmin(axis=1) % classes
    return X, np.where(rng.random(n) < noise, rng.integers(classes, size=n), y)


def random_working(seed, planes=70, cells=6, n=150):
    rng = np.random.default_rng(seed)
    links = rng.choice([-1, 1], (cells, planes)) * (rng.random((cells, planes)) < 2.5 / planes)
    priorities = np.sort(rng.integers(3, size=cells)).astype(np.int32)
    weights, bias = rng.normal(size=(planes, 2)), rng.normal(size=planes)
    network = WorkingNetwork(weights, bias, links.astype(np.int8), priorities, rng.permutation(4))
    return network, LabelledRows(rng.normal(size=(n, 2)), rng.integers(4, size=n))


def run_working(network, points):
    on, answers = (
        points @ network.weights.T + network.bias >= 0,
        np.full(len(points), network.order[-1]),
    )
    for links, priority in zip(network.links[::-1], network.priorities[::-1], strict=True):
        answers[on[:, links > 0].all(axis=1) & ~on[:, links < 0].any(axis=1)] = network.order[
            priority
        ]
    return answers
