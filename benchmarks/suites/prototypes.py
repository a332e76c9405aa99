"""Size, accuracy and speed of LVQ beside 1-NN, Hart's condensing and k-means.

Every method's points are compiled by voronet, so the times differ only by the points.
"""

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

import voronet
from benchmarks import contenders
from benchmarks.data import Data
from benchmarks.race import OURS, cells, race, timed
from benchmarks.report import Report, figure
from benchmarks.truth import Truth

DATA_SETS = ("banana", "phoneme", "pendigits", "letter", "satimage", "optdigits")
ROWS_A_PROTOTYPE, MOST_PROTOTYPES = 50, 400

Points = tuple[np.ndarray, np.ndarray]


def run(data: Data, report: Report, effort: float) -> None:
    n = max(len(np.unique(data.y)), min(len(data.X) // ROWS_A_PROTOTYPE, MOST_PROTOTYPES))
    _lvq(data.X[:50], data.y[:50], len(np.unique(data.y[:50])))  # loads the kernels
    methods = {
        "1-NN": lambda X, y: (X, y),
        "Hart": condense,
        "k-means": lambda X, y: _kmeans(X, y, n),
        "LVQ": lambda X, y: _lvq(X, y, n),
    }
    Q = data.queries()
    for method, fit in methods.items():
        with threadpool_limits(1):
            (points, labels), seconds = timed(fit, data.X, data.y)
        model = voronet.compile(points.astype(np.float32), labels)
        ours = contenders.ours(lambda model=model: model)
        results = race([ours], Q, Truth(points, labels, Q), effort)
        row = {
            "Set": data.name,
            "Method": method,
            "Points": f"{len(points):,}",
            "Their kB": figure(4 * points.size / 1e3),
            "Accuracy": f"{np.mean(model.predict(data.X_test) == data.y_test):.4f}",
            "Fit s": f"{seconds:.2f}",
            "ns a row": cells(results, report, data.name)[OURS],
        }
        report.add("Test accuracy and `predict` time of each method's points, one core", row)


def condense(X: np.ndarray, y: np.ndarray) -> Points:
    """Hart's rule: pass over the rows, keeping each that the kept ones get wrong, until none is."""
    order = np.random.default_rng(0).permutation(len(X))
    X, y = X[order], y[order]
    kept, right = np.zeros(len(X), bool), np.zeros(len(X), bool)
    nearest, row = np.full(len(X), np.inf), 0
    while len(missed := np.flatnonzero(~right & ~kept)):
        row = missed[np.searchsorted(missed, row) % len(missed)]
        gaps = X - X[row]
        squares = np.einsum("ij,ij->i", gaps, gaps)
        closer = squares < nearest
        kept[row], nearest[closer], right[closer] = True, squares[closer], y[closer] == y[row]
    return X[kept], y[kept]


def _kmeans(X: np.ndarray, y: np.ndarray, n: int) -> Points:
    """About `n` centres in all: one for each class, and the rest in proportion to its rows."""
    classes, sizes = np.unique(y, return_counts=True)
    counts = 1 + np.round((n - len(classes)) * sizes / len(y)).astype(int)
    centres = [
        KMeans(count, random_state=0).fit(X[y == label]).cluster_centers_
        for label, count in zip(classes, counts, strict=True)
    ]
    return np.vstack(centres), np.repeat(classes, counts)


def _lvq(X: np.ndarray, y: np.ndarray, n: int) -> Points:
    lvq = voronet.LVQ(n_prototypes=n, random_state=0).fit(X, y)
    return lvq.prototypes_, lvq.prototype_labels_
