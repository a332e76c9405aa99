import itertools

import numpy as np
import pytest
from scipy.optimize import linprog, minimize
from scipy.special import expit

from tests.minimize.problems import random_working, run_working
from voronet import Network
from voronet.minimize.checking import surely_right
from voronet.minimize.gradient.training import Optimiser, train
from voronet.minimize.passes.repairing import repair
from voronet.minimize.state.coverage import Coverage
from voronet.minimize.state.frames import in_float32
from voronet.support.max_margin import max_margin_plane


def hits(network, rows):
    return np.sum(run_working(network, rows.rows) == rows.codes)


@pytest.mark.parametrize("seed", range(4))
def test_move_gains_price_every_change_as_a_recount_does(seed):
    network, rows = random_working(seed)
    coverage, cell = Coverage(network, rows), seed
    assert np.array_equal(coverage.right(), run_working(network, rows.rows) == rows.codes)
    planes, _, dropping, adding = coverage.move_gains(cell)

    def gain(dropped, plane=None, sign=0):
        links = network.links.copy()
        links[cell, dropped] = 0
        if sign:
            links[cell, plane] = sign
        return hits(network._replace(links=links), rows) - hits(network, rows)

    assert dropping.tolist() == [gain([k]) for k in planes]
    for place, side, k in itertools.product(range(1 + len(planes)), (0, 1), range(0, 70, 3)):
        if k not in planes:
            assert adding[place, side, k] == gain(planes[:place][-1:], k, 1 - 2 * side)


@pytest.mark.parametrize("seed", range(6))
def test_repair_makes_random_labels_right(seed):
    network, rows = random_working(seed, planes=3 + 12 * seed)
    coverage = Coverage(network, rows)
    repair(coverage)
    assert hits(coverage.network(), rows) == len(rows.codes) > hits(network, rows)


@pytest.mark.parametrize("seed", range(30))
def test_max_margin_plane_agrees_with_linear_and_quadratic_programs(seed):
    rng = np.random.default_rng(seed)
    d = 1 + seed % 4
    on, off = rng.normal(size=(25, d)) + 3.5 / d**0.5, rng.normal(size=(25, d))
    system = np.vstack([np.c_[on, np.ones(25)], -np.c_[off, np.ones(25)]])
    some = linprog(np.zeros(d + 1), -system, -np.ones(50), bounds=(None, None))
    plane = max_margin_plane(on, off)
    assert (plane is not None) == some.success
    if plane:
        margins = system @ np.append(*plane) / np.linalg.norm(plane[0])
        limits = {"type": "ineq", "fun": lambda v: system @ v - 1}
        best = minimize(lambda v: v[:d] @ v[:d], some.x, constraints=limits).fun ** -0.5
        assert margins[:25].min() == pytest.approx(margins[25:].min())
        assert margins.min() == pytest.approx(best, rel=0.02)


def test_training_raises_the_soft_likelihood():
    network, rows = random_working(1, planes=6, n=512)
    rows = in_float32(rows._replace(codes=run_working(network, rows.rows)))
    start = network._replace(bias=network.bias + 0.8)

    def likelihood(network):
        sums = rows.rows @ network.weights.T + network.bias
        left, right = np.ones(512), np.zeros(512)
        for links, priority in zip(network.links, network.priorities, strict=True):
            p = expit(sums[:, links != 0] * links[links != 0]).prod(axis=1)
            right, left = right + left * p * (rows.codes == network.order[priority]), left * (1 - p)
        return np.mean(right + left * (rows.codes == network.order[-1]))

    trained = train(start, rows, np.tile(np.arange(512), 100), Optimiser())
    assert likelihood(start) < 0.7 < 0.9 < likelihood(trained)


def test_a_row_on_a_plane_that_decides_it_is_not_sure():
    quadrant = Network(np.eye(2), [-0.5, -0.5], [[1, 1]], [0], 1)
    rows = np.array([[1, 1], [0.5, 1], [0.5, 0], [0.5 - 1e-16, 1], [0.5 - 1e-9, 1]])
    sure = surely_right(quadrant, rows, np.array([0, 0, 1, 1, 1]))
    assert sure.tolist() == [True, False, True, False, True]
