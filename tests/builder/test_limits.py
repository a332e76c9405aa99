"""What the builder takes, what it refuses, and what it costs."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_iris

import voronet
from tests.builder.judge import hard_queries, noise, wrong_answers
from voronet.builder import build_network, priority, wiring
from voronet.builder.bsp import partition
from voronet.core.embedding import METRICS, Metric
from voronet.support.cancellation import Cancelled, cancel_when
from voronet.tessellation import lp
from voronet.tessellation.delaunay import triangulation


def test_a_model_a_codebook_and_a_table_give_the_same_network():
    X, y = noise(20, 2)
    book = voronet.Codebook(X.astype("float32"), np.array(list("abc"))[y], feature_names=["u", "v"])
    model = voronet.convert(book)
    for network in map(build_network, (book, model)):
        assert np.array_equal(network.weights, model.network.weights)
        assert (network.links != model.network.links).nnz == 0
        assert (network.feature_names, network.dtype) == (("u", "v"), "float32")
        assert network.classes.tolist() == list("abc")
    assert np.array_equal(build_network(book.points, book.labels).bias, model.network.bias)


def test_wrong_arguments_are_named():
    X, y = noise(6, 2)
    for arguments in [(X,), (voronet.Codebook(X, y), y)]:
        with pytest.raises(ValueError, match="or a table with its labels y"):
            build_network(*arguments)
    with pytest.raises(ValueError, match="no base points"):
        build_network(voronet.convert(build_network(X, y)))


@pytest.mark.parametrize(
    ("n", "d", "size"),
    [(3000, 6, "3,000,000"), (1200, 784, "480,000"), (21_000, 5, "147,000,000")],
)
def test_too_many_planes_are_refused_before_any_work(monkeypatch, n, d, size):
    monkeypatch.setattr(priority, "FacetTests", None)
    monkeypatch.setattr(triangulation, "grow", None)
    with pytest.raises(ValueError, match=f"up to {size} planes.*minimize.*LVQ"):
        build_network(*noise(n, d))


def test_too_many_facets_are_refused_before_space_is_partitioned(monkeypatch):
    monkeypatch.setattr(partition, "MOST_FACETS", {2: 10})
    monkeypatch.setattr(partition, "_wire", None)
    with pytest.raises(ValueError, match=r"up to \d+ planes for \d+ points.*minimize"):
        build_network(*noise(30, 2))


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [(partition, "MOST_LINKS", 256), (partition, "MOST_STEPS", -1), (wiring, "MOST_WEIGHTS", 10)],
)
def test_the_other_limits_are_refusals_too(route, monkeypatch, module, limit, value):
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(ValueError, match=r"too big: \d+ planes"):
        build_network(*noise(60, 2))


def test_points_too_close_for_float64_planes_are_named():
    X = [[0, 0], [1e-9, 1e-9], [1e6, 1e6], [1e6 + 1e-9, 1e6 + 1e-9]]
    with pytest.raises(
        ValueError, match=r"base points \d and \d differ in class, but are too close"
    ):
        build_network(X, [0, 1, 0, 1])


@pytest.mark.parametrize("steps", [0, 3e5])
def test_links_stay_once_the_steps_are_spent(monkeypatch, steps):
    X, y = noise(40, 6)
    pruned = build_network(X, y)
    monkeypatch.setattr(priority, "LINK_LP_STEPS", steps)
    network = build_network(X, y)
    assert network.n_links > pruned.n_links
    assert wrong_answers(network, X, y, hard_queries(X, y)) == []


def test_looking_for_convex_classes_does_not_test_every_pair(monkeypatch):
    X, y = noise(200, 8, 2)
    X[:, 0] += 100 * y
    programs, program = [], lp._program
    monkeypatch.setattr(priority, "LINK_LP_STEPS", 0)
    monkeypatch.setattr(lp, "_program", lambda *args: programs.append(1) or program(*args))
    assert build_network(X, y).depth == 2
    assert 0 < len(programs) < 60


def test_iris_does_not_wait_for_a_compiler(tmp_path):
    np.savez(tmp_path / "iris.npz", *load_iris(return_X_y=True))
    script = """
import sys, numpy, voronet
X, y = numpy.load(sys.argv[1]).values()
for columns in (2, 4):
    assert voronet.compile(X[:, -columns:], y).network.depth == 2
sys.exit("numba" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "iris.npz"], check=True)


def test_a_metric_without_planar_bisectors_is_refused(monkeypatch):
    monkeypatch.setitem(METRICS, "cosine", Metric("taxicab", normalises=False, power=1))
    with pytest.raises(ValueError, match="taxicab metric has bisectors that are not planes"):
        build_network(voronet.Codebook(*noise(6, 2), metric="cosine"))


@pytest.mark.parametrize("d", [2, 3, 4, 8])
def test_a_build_can_be_cancelled(d):
    with cancel_when(lambda: True), pytest.raises(Cancelled):
        build_network(*noise(20, d))
