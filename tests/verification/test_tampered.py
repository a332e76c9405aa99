"""Models that were altered fail, and each difference gets the right name."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import voronet
from tests.oracle import nearest_classes
from tests.verification.models import altered, nudge, swap_first_two, table
from voronet.verification import audit
from voronet.verification.artefacts import open_artefact


@pytest.fixture(autouse=True)
def few_probes(monkeypatch):
    monkeypatch.setattr(audit, "PROBES", 2000)


def faults(found):
    return {check.name: check.faults for check in found.checks}


def test_a_moved_point_shows_only_on_probes_and_each_fault_is_real():
    X, y = table(2, 20)
    found = voronet.verify(altered(voronet.compile(X, y).to_onnx(), "points", nudge(0, 1e-3)), X, y)
    assert not found and faults(found)["rows"] == 0 < faults(found)["probes"]
    assert "FAILED" in str(found)
    for each in found.differences:
        assert each.expected == nearest_classes(X, y, each.point)[0]
        assert (each.got in nearest_classes(X, y, each.point, 1e-6)) == (each.kind != "fault")


@pytest.mark.parametrize(
    ("options", "form", "name", "change"),
    [
        ({}, "scores", "labels", swap_first_two),
        ({}, "grid", "grid", lambda values: values.fill(0)),
        ({}, "layers", "bias", nudge(0, 0.01)),
        ({"scale": True}, "layers", "weights", nudge((0, 0), 0.01)),
        ({"scale": True}, "scores", "matrix", nudge(0, 0.01)),
        ({"metric": "cosine"}, "scores", "points", nudge((0, 0), 0.05)),
    ],
)
def test_altered_onnx(options, form, name, change):
    X, y = table(2, 20)
    proto = voronet.compile(X, y, **options).to_onnx(form=form)
    assert voronet.verify(proto, X, y, probes=4000)
    assert not voronet.verify(altered(proto, name, change), X, y, probes=4000)


def test_moving_every_point_does_not_pass():
    X, y = table(2, 20)
    proto = altered(voronet.compile(X, y).to_onnx(), "points", nudge(..., 0.1))
    assert not voronet.verify(proto, X, y)


def test_a_file_that_fails_its_checksum_is_a_fault_though_it_answers_well(tmp_path):
    (X, y), path = table(2, 20), tmp_path / "m.onnx"
    voronet.compile(X, y).to_onnx(path)
    path.write_bytes(path.read_bytes().replace(b"voronet_scores", b"voronet_scored"))
    assert faults(voronet.verify(path, X, y)) == {"rows": 0, "probes": 0, "checksum": 1}
    with pytest.raises(ValueError, match="source has been altered"):
        voronet.verify(voronet.compile(X, y), X, y, source=path)


def test_a_vnet_with_one_label_changed(tmp_path):
    X, y = table(5)
    wrong = y.copy()
    wrong[7] = "a" if y[7] != "a" else "b"
    voronet.compile(X, wrong).save(tmp_path / "m.vnet")
    first = voronet.verify(tmp_path / "m.vnet", X, y).differences[0]
    assert (first.kind, first.row, first.got, first.expected) == ("fault", 7, wrong[7], y[7])


def test_one_altered_point_is_found_even_if_the_sample_misses_its_row():
    X, y = table(6, 900)
    wrong = np.where(np.arange(900) == 500, "a" if y[500] != "a" else "b", y)
    found = voronet.verify(voronet.compile(X, wrong).to_onnx(), X, y, max_rows=20, probes=64)
    assert faults(found)["rows"] == 0 < faults(found)["probes"]


def test_without_the_table_the_graph_is_checked_and_with_a_source_the_points_too():
    model, (X, y) = voronet.compile(*table(2, 20)), table(2, 30, seed=1)
    proto = model.to_onnx(form="grid")
    assert not voronet.verify(altered(proto, "grid", lambda values: values.fill(0)), X, y)
    moved = altered(model.to_onnx(), "points", nudge(0, 0.01))
    assert not voronet.verify(moved, X, y, source=model)


def running(model, rule):
    return replace(open_artefact(model), run=rule)


def test_ties_and_rounding_are_told_from_faults():
    X, y = [[0.0], [2.0]], [0, 1]
    model = voronet.compile(X, y)

    def kinds(threshold, rows, network=False):
        artefact = replace(running(model, lambda q: 1 * (q[:, 0] >= threshold)), is_network=network)
        found = voronet.verify(artefact, rows, [0] * len(rows), against="model")
        return [each.kind for each in found.differences if each.row is not None], found.ok

    assert kinds(1, [[1.0]]) == (["fault"], False)  # the first class must win here
    assert kinds(1, [[1.0]], network=True) == (["tie"], True)
    assert kinds(1 + 2e-7, [[1 + 1e-7]]) == (["rounding"], True)
    assert kinds(1 + 2e-5, [[1 + 1e-5]]) == (["fault"], False)


def test_a_difference_that_recurs_is_printed_once():
    late = running(voronet.compile([[0.0], [2.0]], [0, 1]), lambda q: 1 * (q[:, 0] >= 1))
    lines = str(voronet.verify(late, [[0.0], [2.0]], [0, 1])).splitlines()
    assert sum(line.startswith("fault at (1.0)") for line in lines) == 1


def test_a_network_is_held_to_its_arrays():
    quadrant = voronet.convert(voronet.Network(np.eye(2), [-1, -1], [[1, 1]], [0], 1))
    X = np.array([[1, 2], [1 + 2e-16, 2], [0, 0], [3, 3], [2, 0], [2, 2]])

    def kinds(edge):
        found = voronet.verify(running(quadrant, lambda q: 1 - (q > edge).all(axis=1)), X, [0] * 6)
        return {each.row: each.kind for each in found.differences if each.row is not None}, found.ok

    assert kinds(1) == ({0: "tie"}, True)
    assert kinds(1 + 2e-16) == ({0: "tie", 1: "rounding"}, True)
    assert kinds(2.5) == ({0: "tie", 1: "rounding", 5: "fault"}, False)
    proto = quadrant.to_onnx()
    assert voronet.verify(proto, X, [0] * 6, source=quadrant)
    assert not voronet.verify(altered(proto, "bias", nudge(1, 1e-6)), X, [0] * 6, source=quadrant)


def claiming(model, **claim):
    artefact = open_artefact(model)
    return replace(artefact, summary=replace(artefact.summary, **claim))


def test_the_claims_of_minimised_models():
    half = voronet.convert(voronet.Network([[1.0]], [0], [[1]], [1], 0))
    X = np.linspace(-1, 1, 400)[:, None]
    y = 1 * (X[:, 0] > 0)
    training = claiming(half, keeps="every training row")
    assert voronet.verify(
        training, np.r_[X, X[:1], X[:1]], np.r_[y, 0, 1], against="table"
    )  # outvoted
    y[::50] ^= 1
    assert faults(voronet.verify(training, X, y, against="table"))["labels"] == 8
    assert voronet.verify(training, X, y, against="model")

    def measured(rows):
        return claiming(half, keeps="a measured accuracy", accuracy=1.0, judged_rows=rows)

    assert voronet.verify(measured(100), X, y)
    assert faults(voronet.verify(measured(5000), X, y))["claim"] == 1


def test_a_file_that_is_no_model(tmp_path):
    (tmp_path / "m.onnx").write_bytes(
        voronet.compile([[0], [1]], [0, 1]).to_onnx().SerializeToString()[:-40]
    )
    with pytest.raises(ValueError, match=r"m\.onnx: damaged"):
        voronet.verify(tmp_path / "m.onnx", [[0]], [0])


def searching(model, X, y, transform):
    """`model`, but it answers by the nearest of `X` after a `transform` that rounds."""

    def run(rows):
        return y[cdist(transform(rows), transform(X)).argmin(axis=1)]

    return running(model, run)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("far", [1e14, 1e20])
def test_rounding_beside_far_rows_is_a_fault(far, scale):
    rng = np.random.default_rng(0)
    X = np.r_[rng.normal(size=(30, 1)), far * (1 + 1e-14 * np.arange(40)[:, None])]
    y = np.arange(70) % 2
    model = voronet.compile(X, y, scale=scale)
    blurred = searching(model, X, y, lambda rows: (rows - far) / X.std())
    assert faults(voronet.verify(blurred, X, y))["probes"] > 0
    assert voronet.verify(searching(model, X, y, lambda rows: rows), X, y)


def test_a_row_that_a_fill_value_hides_is_a_fault():
    X, y = np.array([[-1e20], [5], [99.99], [100.01], [1e20]]), np.array([0, 0, 0, 1, 1])
    model = voronet.compile(X, y)
    found = voronet.verify(searching(model, X, y, lambda rows: rows + 1e20), X, y)
    assert [each.row for each in found.differences if each.row is not None] == [3]
    assert faults(found)["rows"] == 1
