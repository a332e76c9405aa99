import itertools

import numpy as np
import pytest
from scipy.optimize import linprog, minimize
from scipy.special import expit

from tests.minimize.problems import random_draft, run_draft
from voronet import Network
from voronet.minimize.board import Board
from voronet.minimize.checking import surely_right
from voronet.minimize.margin import widest
from voronet.minimize.repair import repair
from voronet.minimize.source import held_out
from voronet.minimize.training import Style, train


def hits(draft, rows):
    return np.sum(run_draft(draft, rows.points) == rows.codes)


@pytest.mark.parametrize("seed", range(4))
def test_a_survey_prices_every_change_as_a_recount_does(seed):
    draft, rows = random_draft(seed)
    board, cell = Board(draft, rows), seed
    assert np.array_equal(board.right(), run_draft(draft, rows.points) == rows.codes)
    planes, _, dropping, adding = board.survey(cell)

    def gain(dropped, plane=None, sign=0):
        links = draft.links.copy()
        links[cell, dropped] = 0
        if sign:
            links[cell, plane] = sign
        return hits(draft._replace(links=links), rows) - hits(draft, rows)

    assert dropping.tolist() == [gain([k]) for k in planes]
    for place, side, k in itertools.product(range(1 + len(planes)), (0, 1), range(0, 70, 3)):
        if k not in planes:
            assert adding[place, side, k] == gain(planes[:place][-1:], k, 1 - 2 * side)


@pytest.mark.parametrize("seed", range(6))
def test_repair_makes_random_labels_right(seed):
    draft, rows = random_draft(seed, planes=3 + 12 * seed)
    board = Board(draft, rows)
    repair(board)
    assert hits(board.draft(), rows) == len(rows.codes) > hits(draft, rows)


@pytest.mark.parametrize("seed", range(30))
def test_widest_agrees_with_linear_and_quadratic_programs(seed):
    rng = np.random.default_rng(seed)
    d = 1 + seed % 4
    on, off = rng.normal(size=(25, d)) + 3.5 / d**0.5, rng.normal(size=(25, d))
    system = np.vstack([np.c_[on, np.ones(25)], -np.c_[off, np.ones(25)]])
    some = linprog(np.zeros(d + 1), -system, -np.ones(50), bounds=(None, None))
    plane = widest(on, off)
    assert (plane is not None) == some.success
    if plane:
        margins = system @ np.append(*plane) / np.linalg.norm(plane[0])
        limits = {"type": "ineq", "fun": lambda v: system @ v - 1}
        best = minimize(lambda v: v[:d] @ v[:d], some.x, constraints=limits).fun ** -0.5
        assert margins[:25].min() == pytest.approx(margins[25:].min())
        assert margins.min() == pytest.approx(best, rel=0.02)


def test_training_raises_the_soft_likelihood():
    draft, rows = random_draft(1, planes=6, n=512)
    rows = rows._replace(codes=run_draft(draft, rows.points)).narrow()
    start = draft._replace(bias=draft.bias + 0.8)

    def likelihood(draft):
        sums = rows.points @ draft.weights.T + draft.bias
        left, right = np.ones(512), np.zeros(512)
        for links, rank in zip(draft.links, draft.ranks, strict=True):
            p = expit(sums[:, links != 0] * links[links != 0]).prod(axis=1)
            right, left = right + left * p * (rows.codes == draft.order[rank]), left * (1 - p)
        return np.mean(right + left * (rows.codes == draft.order[-1]))

    trained = train(start, rows, np.tile(np.arange(512), 100), Style())
    assert likelihood(start) < 0.7 < 0.9 < likelihood(trained)


def test_a_row_on_a_plane_that_decides_it_is_not_sure():
    quadrant = Network(np.eye(2), [-0.5, -0.5], [[1, 1]], [0], 1)
    rows = np.array([[1, 1], [0.5, 1], [0.5, 0], [0.5 - 1e-16, 1], [0.5 - 1e-9, 1]])
    sure = surely_right(quadrant, rows, np.array([0, 0, 1, 1, 1]))
    assert sure.tolist() == [True, False, True, False, True]


def test_rows_are_left_out_of_each_class_but_never_its_last():
    codes = np.repeat([0, 1, 2], [1, 1000, 8000])
    apart = held_out(codes, 0.1, np.random.default_rng(0))
    assert np.allclose(np.bincount(codes[apart]), [0, 100, 800], atol=1)
    assert not apart[0]
