"""Each learning rule beside its definition, written in plain Python."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.prototypes.samples import blobs, by_distance, numerical_gradient, square
from voronet import LVQ
from voronet.prototypes.distances import like_and_unlike
from voronet.prototypes.frame import extent_of
from voronet.prototypes.lvq import gmlvq, online, soft
from voronet.prototypes.lvq.options import RULES, LVQOptions
from voronet.prototypes.settings import BATCH
from voronet.support.arrays import LabelledRows


def moves(rule, points, labels, row, label, rate, own_rates):
    """{prototype: its step towards the row}."""
    order = by_distance(points, row)
    first, second = order[:2]
    signs = {k: 1 if labels[k] == label else -1 for k in order}
    if rule == "lvq1":
        return {first: signs[first] * rate}
    if rule == "olvq1":
        rate = own_rates[first]
        own_rates[first] = min(0.1, rate / (1 + signs[first] * rate))
        return {first: signs[first] * rate}
    if rule == "glvq":
        own, rival = (next(k for k in order if signs[k] == sign) for sign in (1, -1))
        a, b = square(points[own], row), square(points[rival], row)
        cost = 1 / (1 + math.exp(-8 * (a - b) / (a + b)))
        size = 8 * rate * cost * (1 - cost) / (a + b)
        return {own: size * b, rival: -size * a}
    if signs[first] != signs[second]:
        ratio = math.dist(points[first], row) / math.dist(points[second], row)
        return {k: signs[k] * rate for k in (first, second)} if ratio > 0.8 / 1.2 else {}
    return {first: rate / 10, second: rate / 10} if rule == "lvq3" and signs[first] > 0 else {}


def replay(rule, points, labels, X, y, rates):
    points, own_rates = points.tolist(), [0.1] * len(points)
    for row, label, rate in zip(X.tolist(), y, rates, strict=True):
        for k, step in moves(rule, points, labels, row, label, rate, own_rates).items():
            points[k] = [w + step * (x - w) for w, x in zip(points[k], row, strict=True)]
    return np.array(points)


def labelled(n, seed, dtype=float, **options):
    X, y = blobs(n, seed, apart=1.5, **options)
    return LabelledRows(X.astype(dtype), y.astype(np.int32))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("n", "d", "dtype"), [(3, 3, "f8"), (33, 5, "f8"), (64, 1, "f4")])
def test_online_rules(rule, n, d, dtype):
    data, start = labelled(80, 0, dtype, d=d), labelled(n, 1, dtype, d=d)
    drawn, rates = np.random.default_rng(2).integers(80, size=150), np.linspace(0.1, 0, 150)
    extent = extent_of(data.rows, start.rows)
    end = online.follow(data, drawn, start, LVQOptions(rule, 0.1), rates, np.full(n, 0.1), extent)
    expected = replay(rule, *start, *data.take(drawn), rates)
    assert abs(expected - start.rows).max() > 0.01
    np.testing.assert_allclose(end.rows, expected, atol=1e-5 if dtype == "f4" else 1e-12)


def test_fit_draws_rows_evenly_at_a_falling_rate(monkeypatch):
    calls, follow = [], online.follow
    monkeypatch.setattr(online, "follow", lambda *args: calls.append(args) or follow(*args))
    X, y = blobs(30, apart=8)
    start = X[:9], y[:9]
    lvq = LVQ(method="lvq1", init=start, learning_rate=0.1, steps=3000).fit(X, y)
    # The runs that calibrate come after the one that trains.
    drawn, rates = (np.concatenate([call[k] for call in calls])[:3000] for k in (1, 4))
    assert len(rates) == 3000 and rates[0] == 0.1 and (np.diff(rates) < 0).all() and rates[-1] > 0
    assert abs(np.bincount(drawn) - 100).max() < 40
    expected = replay("lvq1", *start, X[drawn], y[drawn], rates)
    np.testing.assert_allclose(lvq.prototypes_, expected, atol=1e-4)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("batches", [1, 4, 60])
def test_partial_fit_follows_the_rule_however_the_rows_are_split(rule, batches):
    (X, y), start = labelled(60, 0), labelled(6, 1)
    lvq = LVQ(method=rule, init=tuple(start), learning_rate=0.1)
    for rows in np.array_split(np.arange(60), batches):
        lvq.partial_fit(X[rows], y[rows], classes=[0, 1, 2])
    expected = replay(rule, *start, X, y, 0.1 / (1 + np.arange(60) / 600))
    np.testing.assert_allclose(lvq.prototypes_, expected, atol=1e-12)


def test_gmlvq_descends_on_its_cost():
    batch, start = labelled(20, 0), labelled(6, 1)
    state = np.vstack([start.rows, np.random.default_rng(2).normal(size=(4, 4))])

    def cost(state):
        total = 0
        for row, label in zip(*batch, strict=True):
            squares = np.square((row - state[:6]) @ state[6:]).sum(axis=1)
            a, b = min(squares[start.codes == label]), min(squares[start.codes != label])
            total += 1 / (1 + math.exp(-8 * (a - b) / (a + b)))
        return total

    gradient = gmlvq.gradient(batch, start, state[6:])
    np.testing.assert_allclose(gradient, numerical_gradient(cost, state), atol=1e-6)


def test_the_soft_rule_descends_on_its_cost():
    data, start = labelled(40, 0, d=8), labelled(6, 1, d=8)
    drawn = np.random.default_rng(2).integers(40, size=(3, BATCH))
    rows = data.rows[drawn[0]] + 0.3 * (data.rows[drawn[1]] - data.rows[drawn[2]])

    def cost(points):
        total = 0
        for row, label in zip(rows.tolist(), data.codes[drawn[0]], strict=True):
            weights = np.array([square(point, row) ** -1.5 for point in points.tolist()])
            share = weights[start.codes == label].sum() / weights.sum()
            total += (1 - share**0.3) / 0.3
        return total

    # So low an inverse temperature drops no weight; so small a radius softens no distance.
    moments, radius = np.zeros((2, 6, 8)), 0.01
    end = soft.descend(data, drawn, start, np.full(6, radius), moments, np.ones(1), 1.5, 0.3)
    downhill = -numerical_gradient(cost, start.rows)
    np.testing.assert_allclose(moments[0] * 10 * 2 * 1.5 / radius, downhill, atol=1e-4)
    assert np.array_equal(np.sign(end.rows - start.rows), np.sign(downhill))


@given(st.integers(0, 2**32), st.integers(1, 70), st.integers(1, 5))
def test_like_and_unlike_prototypes_are_the_first_nearest_on_each_side(seed, n, d):
    rng = np.random.default_rng(seed)
    rows, points = (rng.integers(4, size=(size, d)).astype(float) for size in (5, n))
    codes, labels = rng.integers(3, size=5), rng.integers(3, size=n)
    index, squares = like_and_unlike(LabelledRows(rows, codes), LabelledRows(points, labels), k=2)
    for at, row in enumerate(rows):
        for side, own in enumerate([True, False]):
            best = [k for k in by_distance(points, row) if (labels[k] == codes[at]) == own][:2]
            assert index[side, : len(best), at].tolist() == best
            expected = [square(points[k], row) for k in best] + [np.inf] * (2 - len(best))
            assert squares[side, :, at].tolist() == expected
