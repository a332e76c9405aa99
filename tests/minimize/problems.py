"""Small seeded problems, and random drafts to try changes on."""

import numpy as np

from voronet.minimize.draft import Draft, Rows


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


def random_draft(seed, planes=70, cells=6, n=150):
    rng = np.random.default_rng(seed)
    links = rng.choice([-1, 1], (cells, planes)) * (rng.random((cells, planes)) < 2.5 / planes)
    ranks = np.sort(rng.integers(3, size=cells)).astype(np.int32)
    weights, bias = rng.normal(size=(planes, 2)), rng.normal(size=planes)
    draft = Draft(weights, bias, links.astype(np.int8), ranks, rng.permutation(4))
    return draft, Rows(rng.normal(size=(n, 2)), rng.integers(4, size=n))


def run_draft(draft, points):
    on, answers = points @ draft.weights.T + draft.bias >= 0, np.full(len(points), draft.order[-1])
    for links, rank in zip(draft.links[::-1], draft.ranks[::-1], strict=True):
        answers[on[:, links > 0].all(axis=1) & ~on[:, links < 0].any(axis=1)] = draft.order[rank]
    return answers
