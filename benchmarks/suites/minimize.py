"""Minimised networks beside full CART, and the smallest tree, MLP and LVQ that are as accurate.

Those three are sized on the test rows, which favours them. Bytes count floats as float32 and
indices in the narrowest type, with no search index and no code.
"""

import warnings
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import voronet
from benchmarks.data import Data
from benchmarks.race import ROUNDS, timed
from benchmarks.report import Report, figure

DATA_SETS = ("banana", "pendigits", "optdigits")
TIME_LIMIT = 120  # seconds for one search, at an effort of 1
WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256)
LEAVES = tuple(round(2 ** (k / 2)) for k in range(2, 25))
PROTOTYPES_A_CLASS = (1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)


class Fitted(NamedTuple):
    name: str
    units: int  # planes and cells, splits and leaves, hidden units, or points
    bytes: int
    predict: Callable[[np.ndarray], np.ndarray]
    seconds: float

    def accuracy(self, data: Data) -> float:
        return float(np.mean(self.predict(data.X_test) == data.y_test))


def run(data: Data, report: Report, effort: float) -> None:
    Q = data.queries()
    for fitted in _models(data, report, effort):
        with threadpool_limits(1):
            seconds = min(timed(fitted.predict, Q)[1] for _ in range(ROUNDS))
        row = {
            "Set": data.name,
            "Model": fitted.name,
            "Units": f"{fitted.units:,}",
            "Bytes": f"{fitted.bytes:,}",
            "Accuracy": f"{fitted.accuracy(data):.4f}",
            "ns a row": figure(1e9 * seconds / len(Q)),
            "Fit s": figure(fitted.seconds),
        }
        report.add("Size, test accuracy, and time on one core in each model's own library", row)


def _models(data: Data, report: Report, effort: float) -> Iterator[Fitted]:
    exact, seconds = timed(voronet.compile, data.X, data.y)
    yield _points("exact 1-NN", exact, seconds)
    yield _cart(data)
    yield (whole := _network(exact, data, "training", effort))
    if missed := np.sum(whole.predict(data.X) != exact.predict(data.X)):
        report.fail(f"{data.name}: keep='training' lost {missed} training rows")
    yield (small := _network(exact, data, "accuracy", effort))
    goal = small.accuracy(data)
    yield _pruned_cart(data, goal)
    yield smallest(_mlp, WIDTHS, data, goal)
    counts = [round(share * len(exact.classes)) for share in PROTOTYPES_A_CLASS]
    yield smallest(_lvq, tuple(n for n in counts if n <= len(data.X)), data, goal)


def smallest(
    fit: Callable[[Data, int], Fitted], sizes: tuple[int, ...], data: Data, goal: float
) -> Fitted:
    """The first size that bisection finds to reach `goal`, or else the most accurate one tried."""
    tried: dict[int, Fitted] = {}

    def reaches(size: int) -> bool:
        tried[size] = fit(data, size)
        return tried[size].accuracy(data) >= goal

    if (place := bisect_left(sizes, True, key=reaches)) < len(sizes):
        return tried[sizes[place]]
    return _nearest_miss(tried.values(), data)


def _nearest_miss(tried: Iterable[Fitted], data: Data) -> Fitted:
    best = max(tried, key=lambda fitted: fitted.accuracy(data))
    return best._replace(name=f"{best.name} (none was as accurate)")


def _network(exact: "voronet.Model", data: Data, keep: str, effort: float) -> Fitted:
    limit = TIME_LIMIT * effort
    small, seconds = timed(lambda: exact.minimize(data.X, data.y, keep, time_limit=limit))
    name, net = f'`keep="{keep}"`' + " (cut short)" * small.report.cut_short, small.network
    size = 4 * net.n_planes * (net.n_features + 1) + _indices(net.n_links, 2 * net.n_planes)
    size += _indices(net.n_cells, net.n_links + 1) + _indices(net.n_cells, len(net.classes))
    return Fitted(name, net.n_units, size, _on_one_core(small), seconds)


def _pruned_cart(data: Data, goal: float) -> Fitted:
    """Large trees overfit, which would mislead a bisection, so every size is tried."""
    trees = [_cart(data, "pruned CART", leaves) for leaves in LEAVES]
    return next((t for t in trees if t.accuracy(data) >= goal), None) or _nearest_miss(trees, data)


def _cart(data: Data, name: str = "CART", most_leaves: int | None = None) -> Fitted:
    tree = DecisionTreeClassifier(max_leaf_nodes=most_leaves, random_state=0)
    seconds = timed(tree.fit, data.X, data.y)[1]
    nodes, leaves = tree.tree_.node_count, tree.get_n_leaves()
    # In depth-first order a split needs its threshold, its feature and its second child.
    splits = nodes - leaves
    size = 4 * splits + _indices(splits, data.X.shape[1]) + _indices(splits, nodes)
    return Fitted(name, nodes, size + _indices(leaves, tree.n_classes_), tree.predict, seconds)


def _mlp(data: Data, width: int) -> Fitted:
    mlp = MLPClassifier((width,), learning_rate_init=0.01, max_iter=300, random_state=0)
    chain = make_pipeline(StandardScaler(), mlp)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        seconds = timed(chain.fit, data.X, data.y)[1]
    # The scaler folds into the first layer, so it costs neither bytes nor time.
    scaler, first = chain[0], mlp.coefs_[0]
    first /= scaler.scale_[:, None]
    mlp.intercepts_[0] -= scaler.mean_ @ first
    size = 4 * sum(part.size for part in mlp.coefs_ + mlp.intercepts_)
    return Fitted("MLP", width, size, mlp.predict, seconds)


def _lvq(data: Data, n: int) -> Fitted:
    lvq, seconds = timed(voronet.LVQ(n).fit, data.X, data.y)
    return _points("LVQ prototypes", voronet.convert(lvq), seconds)


def _points(name: str, model: "voronet.Model", seconds: float) -> Fitted:
    n = model.summary().relevant_points or 0
    size = 4 * n * model.n_features + _indices(n, len(model.classes))
    return Fitted(name, n, size, _on_one_core(model), seconds)


def _on_one_core(model: "voronet.Model") -> Callable[[np.ndarray], np.ndarray]:
    model.prepare(np.float32)
    return lambda Q: model.predict(Q, n_jobs=1)


def _indices(count: int, choices: int) -> int:
    """The bytes of `count` indices, each to one of `choices` things."""
    return count * np.min_scalar_type(max(choices - 1, 0)).itemsize
