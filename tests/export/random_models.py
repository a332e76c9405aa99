"""Small models that between them take every path of the C writer."""

import numpy as np

import voronet
from voronet.core.vote import Vote


def random_model(seed, dtype=None, most_features=20, most_points=900):
    rng = np.random.default_rng(seed)

    def pick(*options):
        return options[rng.integers(len(options))]

    dtype = dtype or pick("float32", "float32", "float64")
    d = min(pick(1, 2, 3, 6, 20), most_features)
    n = min(pick(7, 40, 300, 900), most_points)
    X = rng.normal(size=(n, d))
    whole = np.round(20 * X)
    X = pick(X, X, whole, whole + 1000, abs(whole) / 8, np.round(900 * X)).astype(dtype)
    y = np.arange(n) % pick(2, 5, 300)
    if seed % 4 == 0:
        planes = min(n, pick(1, 3, 12, 40))
        links = rng.choice([-1, 1], (10, planes)) * (rng.random((10, planes)) < 3 / planes)
        links[:, 0] = rng.choice([-1, 1], 10)
        weights = pick(X[:planes], rng.normal(size=(planes, d)))
        origin = pick(None, X[0], X.mean(axis=0, dtype=float))
        bias = weights[::-1, 0] / 4
        cells = np.arange(10) // 4
        return voronet.Model(
            voronet.Network(weights, bias, links, cells, 3, origin=origin, dtype=dtype)
        )
    units = rng.uniform(0.5, 2, d)
    options = pick({}, {}, {}, {"matrix": units, "shift": units})
    if seed % 4 == 1 and d <= 3:
        points = pick(X, X + rng.random(X.shape))
        return voronet.Model(voronet.Codebook(points, y, condensed=True, dtype=dtype, **options))
    if seed % 16 == 2:
        options = {"matrix": rng.normal(size=(d, 3)), "shift": units, "offset": np.ones(3)}
    metric = pick("euclidean", "euclidean", "manhattan", "cosine" if d > 1 else "euclidean")
    if metric == "cosine":
        X += 1 / 16
    reach = 0.1 if metric == "cosine" else float(X.std())
    vote = Vote(pick(1, 1, 2, 5), pick("uniform", "distance"), pick(None, None, reach))
    return voronet.Model(voronet.Codebook(X, y, metric=metric, vote=vote, **options))
