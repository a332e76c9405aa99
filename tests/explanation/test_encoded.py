"""Explanations in the user's own columns."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import voronet
from voronet.core.embedding import Embedding
from voronet.core.inputs import Categorical, Encoded, InputStage, Normalisation, Numeric
from voronet.explanation import explain

PARTS = [Numeric(0, fill=30), Categorical.one_hot(1, ["free", "pro"])]
STAGE = InputStage(PARTS, 3, ("age", "plan", "id"))


def test_points_are_shown_in_raw_columns():
    book = voronet.Codebook([[20, 1, 0], [60, 0, 1]], ["stay", "go"], matrix=[0.1, 1, 1])
    source = Encoded(STAGE, book)
    why = voronet.Model(source).explain({"plan": "pro", "id": "x", "age": 50})
    assert why == explain(source, [50, "pro", 7])
    assert why == explain(source, pd.DataFrame({"id": [0], "age": [50], "plan": ["pro"]}))
    assert (why.row, why.rival.values) == ({"age": 50, "plan": "pro"}, {"age": 20, "plan": "free"})
    assert why.radius == pytest.approx(12.5, rel=1e-4)  # at 37.5, 2.25² = 1.75² + 2
    lines = str(why).splitlines()
    assert lines[0].endswith("12.49 of this one with the same categories and missing cells.")
    assert lines[-1].split() == ["plan", "'pro'", "'pro'", "'free'"]
    missing = explain(source, [np.nan, "new", 7])
    assert json.loads(json.dumps(missing.as_dict()))["row"] == {"age": None, "plan": "new"}
    with pytest.raises(ValueError, match="one row"):
        explain(source, [[50, "pro", 7]] * 2)


def test_planes_name_the_categories():
    net = voronet.Network([[1, 0, 100]], [-140], [[1]], [1], 0)
    why = explain(Encoded(STAGE, net), [50, "pro", None])
    assert "1 * age + 100 * plan=pro >= 140" in str(why)
    assert why.radius == pytest.approx(10)


def test_the_radius_stops_short_of_a_number_that_stands_for_missing():
    stage = InputStage([Numeric(0, replaced=((-1, 100),))], 1)
    why = explain(Encoded(stage, voronet.Codebook([[0], [100]])), [2])
    assert (why.label, why.radius) == (0, 3)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("norm", [None, "l1", "l2", "max"])
def test_the_radius_holds_through_copied_and_normalised_columns(norm, metric):
    rng = np.random.default_rng(0)
    parts = [Numeric(0), Numeric(0), Numeric(1), Categorical.one_hot(2, ["a", "b"])]
    scaling = Embedding(matrix=np.array([3.0, 1, 2, 1, 1]))
    stage = InputStage(
        parts, 3, normalisations=[Normalisation(scaling, norm, 0, 4)] if norm else []
    )

    def table(numbers):
        return [[*row, "a"] for row in numbers.tolist()]

    points = stage.transform(table(rng.normal(size=(12, 2))))
    source = Encoded(stage, voronet.Codebook(points, metric=metric))
    steps = rng.normal(size=(200, 2))
    steps /= np.linalg.norm(steps, 1 if metric == "manhattan" else 2, axis=1, keepdims=True)
    for x in rng.normal(size=(15, 2)):
        why = explain(source, [*x, "a"])
        near = stage.transform(table(x + why.radius * steps))
        nearest = cdist(near, points, metric.replace("manhattan", "cityblock")).argmin(axis=1)
        assert why.radius > 0 and (nearest == why.label).all()
        assert "nearest rival" in str(why)
