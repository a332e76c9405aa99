import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from scipy.spatial.distance import cdist

import voronet
from tests.oracle import lattices, nearest_classes, run_network
from voronet.explanation import explain

ANGLES = np.linspace(0, 2 * np.pi, 720, endpoint=False)
CIRCLE = np.c_[np.cos(ANGLES), np.sin(ANGLES)]
DISC = np.concatenate([CIRCLE * share for share in (1, 0.8, 0.5, 0.2)])

MAPS = {
    "plain": {},
    "scaled": {"matrix": [30.0, 0.2], "shift": [1.0, -2.0]},
    "sheared": {"matrix": [[2.0, 1.0], [0.0, 0.3]], "offset": [5.0, 1.0]},
    "projected": {"matrix": [[1.0], [-3.0]]},
    "cosine": {"metric": "cosine"},
    "mapped cosine": {
        "metric": "cosine",
        "matrix": [[1.0, 0, 2], [0, 5, 1]],
        "offset": [0, 0, 3.0],
    },
}


def distances(X, Q, matrix=None, shift=0, offset=0, metric="euclidean"):
    matrix = np.eye(2) if matrix is None else np.diag(matrix) if np.ndim(matrix) == 1 else matrix
    X, Q = ((rows - np.array(shift)) @ matrix + offset for rows in (X, Q))
    if metric == "cosine":
        X, Q = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (X, Q))
    return cdist(Q, X)


@pytest.mark.parametrize(("dtype", "epsilon"), [("float64", 1e-6), ("float32", 1e-3)])
@pytest.mark.parametrize("name", MAPS)
def test_no_rival_comes_within_the_band_inside_the_radius_and_it_is_not_timid(name, dtype, epsilon):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(25, 2))
    y = (X[:, 0] > 0.3) + 1 * (X[:, 1] > 0)
    model = voronet.convert(voronet.Codebook(X, y, dtype=dtype, **MAPS[name]))
    tight = []
    for x in 1.5 * rng.normal(size=(20, 2)):
        found = model.explain(x)
        assert found.label == y[distances(X, x[None], **MAPS[name]).argmin()]
        apart = distances(X, x + found.radius * DISC, **MAPS[name])
        own, other = (apart[:, side].min(axis=1) for side in (y == found.label, y != found.label))
        assert not found.radius or (other > (1 + epsilon) * own).all()
        beyond = y[distances(X, x + 1.5 * found.radius * DISC, **MAPS[name]).argmin(axis=1)]
        tight.append((beyond != found.label).any())
    assert np.mean(tight) >= (0.7 if dtype == "float64" else 0.25)


@settings(max_examples=30)
@given(lattices(max_rows=10))
def test_against_exact_arithmetic(case):
    X, y, Q = case
    model = voronet.compile(X, y)
    for x in Q[-4:]:
        found = model.explain(x)
        tied = nearest_classes(X, y, x)
        assert found.label == tied[0] and (found.radius == 0) == (len(tied) > 1)
        if found.rival and found.radius:
            step = np.subtract(*(list(p.values.values()) for p in (found.rival, found.base_point)))
            moved = x + (found.radius - 1e-6) * step / np.linalg.norm(step)
            assert nearest_classes(X, y, moved) == tied


@pytest.mark.parametrize("seed", range(12))
def test_networks(seed):
    rng = np.random.default_rng(seed)
    weights = rng.normal(size=(7, 2)) * rng.choice([0, 0.01, 1, 1, 50], size=(7, 1))
    links = rng.choice([-1, 0, 0, 0, 1], size=(6, 7))
    net = voronet.Network(
        weights,
        rng.normal(size=7) * abs(weights[:, 0]),
        links,
        [2, 2, 0, 1, 1, 1],
        seed % 3,
        origin=[3, -1],
    )
    for x in net.origin + rng.normal(size=(12, 2)):
        found = voronet.convert(net).explain(x)
        assert found.radius > 0
        assert (run_network(net, x + min(found.radius, 1e6) * DISC) == found.label).all()
        planes = (
            [] if found.cell is None else np.flatnonzero(links[found.cell] * weights[:, 0]).tolist()
        )
        assert sorted(each.plane for each in found.inequalities) == planes
        for each in found.inequalities + found.exclusions:
            assert eval(each.text(found.row), {}, found.row)


def test_an_earlier_cell_limits_the_radius():
    net = voronet.Network(
        [[2, 0], [0, -1]],
        [-8, 10],
        np.eye(2),
        [1, 0],
        2,
        classes=list("abc"),
        feature_names=["length", "width"],
    )
    found = voronet.convert(net).explain({"width": 0, "length": 1, "id": "x"})
    assert found.radius == pytest.approx(3) and found.radius <= 3
    assert str(found).splitlines() == [
        "The label is 'a', as is every row within 2.999 of this one.",
        "Cell 1 fires:",
        "  -1 * width >= -10  (10 away)",
        "No earlier class's cell fires:",
        "  2 * length < 8  (3 away)",
    ]
    assert "default class" in str(voronet.convert(net).explain([0, 11]))


def test_printed_inequalities_hold_far_from_zero():
    net = voronet.Network([[1 / 3, 0.7]], [0.1], [[1]], [0], 1, origin=[1.7e9, 5])
    for shift in (-0.4, -0.2):
        found = voronet.convert(net).explain([1.7e9 + shift, 5])
        assert eval((found.inequalities + found.exclusions)[0].text(found.row), {}, found.row)


def test_rows_by_name_and_the_report():
    frame = pd.DataFrame({"age": [20.0, 60.0], "pay": [1000.0, 9000.0]})
    model = voronet.compile(frame, ["low", "high"], scale=True)
    row = pd.DataFrame({"pay": [2000], "age": [25]})
    found = model.explain([25, 2000])
    assert found == model.explain(row) == model.explain(row.iloc[0]) == model.explain([[25, 2000]])
    assert found.base_point.values == {"age": 20, "pay": 1000} and found.rival.label == "high"
    assert str(found).splitlines()[-1].split() == ["pay", "2000", "1000", "9000"]
    alone = voronet.compile(frame, [1, 1]).explain(row)
    assert alone.radius == np.inf
    assert json.loads(json.dumps(alone.as_dict(), allow_nan=False))["radius"] is None


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([0, 0], "zero vector"),
        ([1, np.nan], "'b'.*NaN"),
        ([[1, 2]] * 2, "one row"),
        ([1], "takes 2"),
        ({"a": 1}, "missing: 'b'"),
        ([1, "x"], "not a number"),
    ],
)
def test_refusals(x, message):
    model = voronet.compile(pd.DataFrame(np.eye(2), columns=["a", "b"]), [0, 1], metric="cosine")
    with pytest.raises(ValueError, match=message):
        model.explain(x)


def test_a_series_whose_names_are_numbers_goes_by_name():
    frame = pd.DataFrame({400: [0.0, 9.0], 410: [9.0, 0.0]})
    found = voronet.compile(frame, ["a", "b"]).explain(pd.Series({410: 8.0, 400: 1.0}))
    assert (found.label, found.row) == ("a", {"400": 1, "410": 8})


def test_far_clusters_under_a_scale_round_nothing_away():
    X = [[0.0], [0.001], [1e14], [1e14 + 1], [1e14 + 2]]
    book = voronet.Codebook(X, [0, 1, 0, 0, 0], shift=[1e14], matrix=[3e-14])
    found = explain(book, [0.0009])
    assert (found.label, found.base_point.distance) == (1, pytest.approx(3e-18, rel=1e-9, abs=0))
