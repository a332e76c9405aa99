"""The files in models/ still load, and answer as their tables say they should."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.cli.conftest import MODELS
from tests.cli.reference import nearest, read_csv, write_queries
from tests.export.c_build import C99, call, needs_gcc

EXACT = {
    "iris.vnet": ("iris.csv", lambda X: 1),
    "iris.onnx": ("iris.csv", lambda X: 1),
    "wine.vnet": ("wine.csv", lambda X: 1 / X.std(axis=0)),
    "wine.onnx": ("wine.csv", lambda X: 1 / X.std(axis=0)),
    "iris-petals-layers.onnx": ("iris.csv", lambda X: [0, 0, 1, 1]),
}


@pytest.mark.parametrize("name", EXACT)
def test_exact_models(cli, name):
    table, weigh = EXACT[name]
    shutil.copy(MODELS / name, ".")
    X, y = read_csv(table)
    Q = write_queries("q.csv", table)
    # Of rows that coincide, the commonest label counts, and then the first.
    sites, where = np.unique(X * weigh(X), axis=0, return_inverse=True)
    votes = [sorted(y[where == site]) for site in range(len(sites))]
    labels = [max(vote, key=vote.count) for vote in votes]
    assert cli.labels(f"{name} q.csv") == nearest(sites, labels, Q * weigh(X))


@pytest.mark.parametrize("name", ["digits-lvq.vnet", "digits-lvq.onnx"])
def test_prototypes(cli, name):
    shutil.copy(MODELS / name, ".")
    assert np.mean(cli.labels(f"{name} digits-test.csv") == read_csv("digits-test.csv")[1]) > 0.9


def test_the_minimised_network(cli):
    shutil.copy(MODELS / "iris-small.vnet", ".")
    assert cli.labels("iris-small.vnet iris.csv") == read_csv("iris.csv")[1].tolist()


@needs_gcc
def test_the_header_keeps_every_row(cli):
    shutil.copy(MODELS / "iris-small.h", ".")
    Path("main.c").write_text(
        '#include <stdio.h>\n#include "iris-small.h"\n'
        "int main(void) { iris_input x[iris_FEATURES];"
        'while (fread(x, sizeof x, 1, stdin)) printf("%d ", (int)iris_predict(x)); return 0; }\n'
    )
    call(*C99, "main.c", "-o", "main")
    X, y = read_csv("iris.csv")
    printed = call("./main", input=X.tobytes())
    assert np.unique(y)[np.array(printed.split(), int)].tolist() == y.tolist()
