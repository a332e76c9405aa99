import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import voronet
from voronet.core.inputs import Categorical, InputStage, Numeric
from voronet.minimize.strategies import pruning_path
from voronet.minimize.transfer_set import RELABELLED

pytestmark = pytest.mark.filterwarnings("ignore:the minimised network misses")
QUICK = {"keep": "accuracy", "max_units": 4, "n_jobs": 1}


def halves(n, seed=0):
    rows = np.random.default_rng(seed).uniform(-1, 1, (n, 2))
    return rows, np.where(rows[:, 0] > 0, "right", "left")


def orders(n, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": np.arange(n),
            "count": rng.integers(10, size=n).astype(np.uint8),
            "plan": rng.choice(["basic", "plus", "pro"], n),
            "age": np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n)),
        }
    )
    parts = [
        Categorical.one_hot(0, ["basic", "plus", "pro"]),
        Numeric(1, fill=0.25),
        Categorical.indicator(1),
        Numeric(2),
    ]
    stage = InputStage(parts, 3, ["plan", "age", "count"])
    return voronet.compile(stage.transform(frame), rule(frame)).with_inputs(stage), frame


def rule(frame):
    return (frame["count"] + 4 * (frame["plan"] == "pro") > 6).to_numpy().astype(int)


def test_a_worse_teacher_is_followed_and_neither_swapped_nor_flattered():
    def slanted(rows):
        return np.where(rows.sum(axis=1) > 0, "right", "left")

    X, y = halves(100)
    fresh, due = halves(500, seed=1)
    model = voronet.convert(voronet.compile(X, y).network)
    small = model.minimize(X, y, teacher=slanted, validation=(fresh, due), **QUICK)
    assert RELABELLED not in small.report.notes
    assert small.report.source_accuracy == np.mean(slanted(fresh) == due)
    assert small.report.agreement == np.mean(small.predict(fresh) == slanted(fresh))
    assert small.report.agreement > np.mean(model.predict(fresh) == slanted(fresh)) + 0.1
    assert f"teacher is {small.report.agreement:.4f}" in str(small.report)


def test_a_classifier_teaches_within_a_tolerance_and_along_a_frontier():
    X, y = halves(100)
    teacher = LogisticRegression(C=100).fit(X, y)
    model = voronet.compile(X, np.roll(y, 1))
    small = model.minimize(X, y, "accuracy", tolerance=0.1, teacher=teacher, n_jobs=1)
    assert small.report.optimistic and small.report.agreement > 0.9
    frontier = model.frontier(X, y, teacher=teacher, n_jobs=1)
    assert frontier.as_dict()["points"][-1]["agreement"] > 0.9
    assert "agreement" in str(frontier)


def test_a_teacher_of_raw_columns_is_asked_about_valid_rows():
    asked = []

    def teacher(table):
        asked.append(table)
        return rule(table)

    model, frame = orders(120)
    fresh = orders(200, seed=1)[1].assign(plan=["pro", "new"] * 100)
    held = fresh, rule(fresh)
    small = model.minimize(frame, rule(frame), teacher=teacher, validation=held, **QUICK)
    assert small.report.source_accuracy == 1
    assert np.mean(small.predict(frame) == rule(frame)) > 0.95
    synthetic = max(asked, key=len)
    assert synthetic.dtypes.equals(frame.dtypes)
    assert synthetic["age"].nunique() > len(frame)
    assert 0.1 < synthetic["age"].isna().mean() < 0.3
    assert set(synthetic["count"]) == set(range(10))


def test_a_model_of_raw_columns_is_itself_asked_about_valid_rows(monkeypatch):
    asked = []
    make = pruning_path.make_transfer_set

    def recording(table, frame, predict, snap, accuracy, *rest):
        def noting(rows):
            asked.append(rows)
            return predict(rows)

        return make(table, frame, noting, snap, 1, *rest)

    monkeypatch.setattr(pruning_path, "make_transfer_set", recording)
    model, frame = orders(120)
    model.minimize(frame, rule(frame), keep_classes=False, **QUICK)
    rows = np.vstack(asked)
    assert set(rows[:, [0, 1, 2, 4]].ravel()) == {0, 1}
    assert (rows[:, :3].sum(axis=1) == 1).all()
    assert set(rows[rows[:, 4] == 1, 3]) == {0.25}
    assert len(np.unique(rows[:, 3])) > len(frame)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "training"}, "a teacher is for keep='accuracy'"),
        ({"passes": ["drop_links"], "validation": halves(9)}, "without passes"),
        ({"teacher": "forest"}, "a fitted classifier or a function"),
        ({"teacher": lambda X: np.full(len(X), "up")}, "'up' is not one of the model's"),
        ({"teacher": voronet.compile([[0, 0], [1, 1]], ["left", "up"])}, "teacher's class 'up'"),
    ],
)
def test_bad_teachers_are_refused(options, message):
    X, y = halves(20)
    with pytest.raises(ValueError, match=message):
        voronet.compile(X, y).minimize(X, y, **(QUICK | {"teacher": len} | options))
