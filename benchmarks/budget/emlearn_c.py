"""emlearn's C for a forest and for a perceptron, with the headers that it includes written in."""

import re
from copy import deepcopy
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier

with np.errstate():  # importing emlearn turns every NumPy warning into an error
    import emlearn
    from emlearn.net import c_generate_net_loadable


def forest(fitted: RandomForestClassifier, n_trees: int) -> str:
    """The first `n_trees` as nested conditions on int16, with a majority vote."""
    part = deepcopy(fitted)
    del part.estimators_[n_trees:]
    for tree in part.estimators_:
        # emlearn truncates a threshold and tests with <, where scikit-learn tests with <=.
        tree.tree_.threshold[:] = np.floor(tree.tree_.threshold) + 1
    source = emlearn.convert(part, method="inline").save(name="model", include_proba=False)
    return source + _FOREST % part.n_features_in_


def network(weights: list[np.ndarray], biases: list[np.ndarray]) -> str:
    source = c_generate_net_loadable(["relu", "identity"], weights, biases, prefix="model")
    return _with_headers(source) + _NETWORK % len(weights[0])


def _with_headers(source: str) -> str:
    return re.sub(r'#include [<"](eml_\w+\.h)[>"]', _header, source)


def _header(include: re.Match[str]) -> str:
    return _with_headers(Path(emlearn.includedir, include[1]).read_text())


_FOREST = "\nint32_t classify(const int16_t *x) { return model_predict(x, %d); }\n"

_NETWORK = """
int32_t classify(const int16_t *x)
{
    enum { FEATURES = %d };
    float row[FEATURES];
    for (int j = 0; j < FEATURES; j++) row[j] = x[j];
    return model_predict(row, FEATURES);
}
"""
