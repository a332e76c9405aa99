import numpy as np
import pytest

import voronet
from tests.export.c_build import answers, needs_gcc
from tests.oracle import probes, run_network
from tests.tables import random_network
from voronet.export.c.branches import make_program

pytestmark = needs_gcc


def assert_same(folder, pairs):
    found = answers(folder, [(voronet.convert(network), Q) for network, Q in pairs])
    for (network, Q), codes in zip(pairs, found, strict=True):
        assert codes.min() >= 0
        assert np.array_equal(network.classes[codes], run_network(network, Q.astype(float)))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_networks_of_every_shape_with_rows_on_their_planes(tmp_path, dtype):
    rng, networks = np.random.default_rng(0), map(random_network, range(20))
    assert_same(
        tmp_path, [(n, rng.integers(-4, 5, (300, n.n_features)).astype(dtype)) for n in networks]
    )


def test_more_planes_than_are_remembered(tmp_path):
    rng = np.random.default_rng(0)
    links = rng.choice([-1, 1], (400, 900)) * (rng.random((400, 900)) < 0.012)
    weights, bias = rng.normal(size=(900, 9)), rng.normal(size=900)
    network = voronet.Network(weights, bias, links, np.arange(400)[::-1] // 2, 7)
    assert voronet.convert(network).to_c().ram_bytes < 900
    assert_same(tmp_path, [(network, probes(weights, 100).astype(t)) for t in ("f4", "f8")])


@pytest.mark.parametrize("size", [1e-30, 1, 1e15, 1e36])
def test_float_sums_never_decide_a_close_call(tmp_path, size):
    rng, pairs = np.random.default_rng(0), []
    for d, origin in [(3, 0), (10, 0.1 * size), (16, float(np.float32(5 * size)))]:
        weights = rng.normal(size=(1, d)).astype("float32") * 512
        network = voronet.Network(weights, [0.3 * size], [[1]], [0], 1, origin=[origin] * d)
        Q, w = size * rng.normal(size=(400, d)), network.weights[0]
        Q -= np.outer(Q @ w + network.bias, w) / (w @ w)
        pairs.append((network, (Q + origin).astype("float32")))
        assert "float estimate" in voronet.convert(network).to_c(dtype="float32").text
    assert_same(tmp_path, pairs)


def test_rows_that_are_not_finite_get_no_class(tmp_path):
    networks = [voronet.Network([[1, 0]], [0], links, [0], 1) for links in ([[1]], [[0]])]
    Q = np.array([[1, np.nan], [np.inf, 0], [0, -np.inf], [1, 3e38]])
    cases = [(voronet.convert(n), Q.astype(t)) for n in networks for t in ("f4", "f8")]
    assert [codes.tolist() for codes in answers(tmp_path, cases)] == [[-1, -1, -1, 0]] * 4


def test_cells_that_start_alike_share_their_tests():
    links = [[1, 1, 0, 0], [1, 0, -1, 0], [1, -1, 1, 0]]
    program = make_program(voronet.Network(np.eye(4), [0] * 4, links, [0, 0, 0], 1))
    assert program.planes.tolist() == [0, 1, 2]
    assert program.tests.tolist().count(1) == 1
    assert program.tests[program.skips[0]] == 2 * 3 + 1  # plane 0 off: straight to the default
