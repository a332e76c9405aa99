"""Small seeded tables, and distances in plain Python."""

import numpy as np


def blobs(n, seed=0, classes=3, d=4, apart=4):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % classes)
    return rng.normal(size=(n, d)) + apart * np.eye(classes, d)[y], y


def rings(n, seed=0):
    """A disc inside a ring, which no straight boundary separates."""
    X = np.random.default_rng(seed).uniform(-1, 1, size=(n, 2))
    return X, (np.square(X).sum(axis=1) > 0.6).astype(int)


def square(a, b):
    return sum((u - v) ** 2 for u, v in zip(a, b, strict=True))


def by_distance(points, row):
    return sorted(range(len(points)), key=lambda k: square(points[k], row))


def numerical_gradient(cost, values, step=1e-6):
    """The gradient of `cost` at the array `values`, by central differences."""
    nudges = step * np.eye(values.size).reshape(-1, *values.shape)
    rises = [cost(values + nudge) - cost(values - nudge) for nudge in nudges]
    return np.reshape(rises, values.shape) / (2 * step)
