from dataclasses import replace

import numpy as np
import pytest

import voronet
from tests.minimize.problems import polygon
from tests.oracle import run_network
from tests.tables import random_network
from voronet import Network
from voronet.minimize import passes

KEEPING = [name for name in passes.__all__ if name != "repair"]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("name", KEEPING)
def test_a_pass_keeps_what_was_right_and_adds_no_unit(name, seed):
    network, rng = random_network(seed), np.random.default_rng(seed)
    X = rng.normal(size=(80, network.n_features)) * 2
    before = run_network(network, X)
    y = np.where(rng.random(80) < 0.1, "a", before)
    result = getattr(passes, name)(network, X, y)
    assert (run_network(result, X) == y)[before == y].all()
    assert result.n_units <= network.n_units


@pytest.mark.parametrize("seed", range(12))
def test_repair(seed):
    network, rng = random_network(seed), np.random.default_rng(seed)
    X, y = rng.normal(size=(40, network.n_features)), rng.choice(network.classes, 40)
    assert np.array_equal(run_network(passes.repair(network, X, y), X), y)


LINE, INNER = np.arange(6.0)[:, None], [0, 1, 1, 1, 1, 0]
CUTS = np.ones((4, 1)), [-0.9, -2.5, -4.1, -4.2]


@pytest.mark.parametrize(
    ("name", "links", "size"),
    [
        ("drop_links", [[1, 0, -1, -1]], (2, 1, 2)),
        ("drop_cells", [[1, 0, -1, 0], [1, -1, 0, 0]], (2, 1, 2)),
        ("merge_cells", [[1, -1, 0, 0], [0, 1, -1, 0]], (2, 1, 2)),
        ("merge_planes", [[1, 0, -1, 0], [1, 0, 0, -1]], (2, 2, 4)),
    ],
)
def test_each_pass_removes_what_it_names(name, links, size):
    result = getattr(passes, name)(Network(*CUTS, links, [1] * len(links), 0), LINE, INNER)
    assert (result.n_planes, result.n_cells, result.n_links) == size


def test_centring_puts_planes_midway():
    result = passes.centre_planes(Network(*CUTS, [[1, 0, -1, 0]], [1], 0), LINE, INNER)
    assert result.origin - result.bias / result.weights[:, 0] == pytest.approx([0.5, 4.5])


def test_own_passes_run_in_order_and_a_harmful_one_is_undone():
    def flip(network, X, y):
        return replace(network, bias=network.bias + 5)

    X, y = polygon(3, 100)
    exact = voronet.compile(X, y)
    small = exact.minimize(X, y, passes=[flip, "merge_cells", passes.merge_planes])
    assert [step.name for step in small.report.passes[1:4]] == [
        "flip",
        "merge_cells",
        "merge_planes",
    ]
    assert "flip was undone" in str(small.report)
    assert small.network.n_units < exact.network.n_units / 2
    assert np.array_equal(small.predict(X), y)
