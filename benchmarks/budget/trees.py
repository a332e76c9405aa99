"""Random forests for emlearn, and LightGBM's trees as a compact table, at every number of trees."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from benchmarks.budget.chips import table
from benchmarks.data import Data

MOST_SPLITS = 8000  # about 64 kB of emlearn's code, and half as much of LightGBM's table
FOREST_LEAVES = (16, 32, 64, 128, 256, 512, 1024)
MOST_TREES = 64
BOOSTED_LEAVES = (4, 8, 16)
BOOSTING = {"learning_rate": 0.4, "max_delta_step": 2, "min_data_in_leaf": 10, "lambda_l2": 0.1}
BOOSTING |= {"objective": "multiclass", "feature_fraction": 0.5, "num_threads": 1, "verbose": -1}


class Ensemble(NamedTuple):
    shape: str
    splits: int
    accuracy: float  # on the test rows
    to_c: Callable[[], str]


def forests(data: Data) -> Iterator[Ensemble]:
    from benchmarks.budget import emlearn_c

    for leaves in FOREST_LEAVES:
        count = min(MOST_TREES, MOST_SPLITS // leaves)
        forest = RandomForestClassifier(count, max_leaf_nodes=leaves, random_state=0)
        forest.set_params(criterion="entropy", bootstrap=False).fit(data.X, data.y)
        votes = np.zeros((len(data.y_test), forest.n_classes_), int)
        splits = 0
        for n, tree in enumerate(forest.estimators_, 1):
            votes[np.arange(len(votes)), tree.predict(data.X_test).astype(int)] += 1
            splits += tree.get_n_leaves() - 1
            accuracy = float(np.mean(votes.argmax(axis=1) == data.y_test))
            shape = f"{n} trees of up to {leaves} leaves"
            yield Ensemble(shape, splits, accuracy, partial(emlearn_c.forest, forest, n))


def boosted(data: Data) -> Iterator[Ensemble]:
    import lightgbm

    n_classes = int(data.y.max()) + 1
    for leaves in BOOSTED_LEAVES:
        rounds = max(1, MOST_SPLITS // (n_classes * (leaves - 1)))
        options = BOOSTING | {"num_class": n_classes, "num_leaves": leaves}
        booster = lightgbm.train(options, lightgbm.Dataset(data.X, data.y), rounds)
        trees = booster.dump_model()["tree_info"]
        scores = np.zeros((len(data.y_test), n_classes))
        for n in range(1, len(trees) // n_classes + 1):
            scores += booster.predict(data.X_test, n - 1, 1, raw_score=True, num_threads=1)
            used = trees[: n * n_classes]
            splits = sum(tree["num_leaves"] - 1 for tree in used)
            accuracy = float(np.mean(scores.argmax(axis=1) == data.y_test))
            to_c = partial(boosted_c, used, data.X, n_classes)
            yield Ensemble(f"{n} rounds of up to {leaves} leaves", splits, accuracy, to_c)


def boosted_c(trees: list[dict[str, Any]], X: np.ndarray, n_classes: int) -> str:
    """Each tree is its length and its nodes, depth first, in bytes if the features allow.

    A split is three cells: feature, threshold, and the length of its left branch. A leaf is one:
    its rounded score, moved above the features' numbers, which moves all classes alike.
    """
    features = X.shape[1]
    low = int(X.min())
    cell = np.uint8 if features <= 128 and X.max() - low < 256 else np.uint16
    roots = [tree["tree_structure"] for tree in trees]
    scores = [score for root in roots for score in _scores(root)]
    least = min(scores)
    step = np.ptp(scores) / (np.iinfo(cell).max - features)

    def cells(node: dict[str, Any]) -> list[int]:
        if "leaf_value" in node:
            return [features + round((node["leaf_value"] - least) / step)]
        left = cells(node["left_child"])
        threshold = int(np.floor(node["threshold"])) - low
        return [node["split_feature"], threshold, len(left), *left, *cells(node["right_child"])]

    stream = [value for tree in map(cells, roots) for value in (len(tree), *tree)]
    sizes = f"enum {{ FEATURES = {features}, CLASSES = {n_classes}, LOW = {low} }};\n"
    return sizes + table("cells", np.array(stream, cell)) + _BOOSTED


def _scores(node: dict[str, Any]) -> list[float]:
    if "leaf_value" in node:
        return [node["leaf_value"]]
    return _scores(node["left_child"]) + _scores(node["right_child"])


_BOOSTED = """
int32_t classify(const int16_t *x)
{
    int32_t scores[CLASSES];
    for (int c = 0; c < CLASSES; c++) scores[c] = 0;
    for (unsigned tree = 0; tree < sizeof cells / sizeof *cells;)
        for (int c = 0; c < CLASSES; c++, tree += 1 + cells[tree]) {
            unsigned at = tree + 1;
            while (cells[at] < FEATURES)
                at += x[cells[at]] - LOW <= cells[at + 1] ? 3 : 3 + cells[at + 2];
            scores[c] += cells[at];
        }
    int best = 0;
    for (int c = 1; c < CLASSES; c++)
        if (scores[c] > scores[best]) best = c;
    return best;
}
"""
