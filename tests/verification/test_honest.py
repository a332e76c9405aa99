"""Models that keep their word pass."""

import datetime
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import voronet
from tests.oracle import lattices
from tests.verification.models import altered, nudge, table
from voronet.explanation import distances
from voronet.verification import audit
from voronet.verification.artefacts import open_artefact


def verify(*args, **options):
    return voronet.verify(*args, **{"probes": 300} | options)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "options", [{}, {"scale": True}, {"metric": "cosine"}, {"metric": "cosine", "scale": True}]
)
@pytest.mark.parametrize("d", [2, 7])
def test_every_form_is_held_to_the_table(d, options, dtype, tmp_path):
    X, y = table(d, 24, dtype=dtype)
    model = voronet.compile(X, y, **options)
    model.save(tmp_path / "m.vnet")
    model.to_onnx(tmp_path / "m.onnx")
    forms = [model.to_onnx(form=form) for form in ["layers", "grid"][: 1 + (d == 2)]]
    for artefact in (model, tmp_path / "m.vnet", str(tmp_path / "m.onnx"), *forms):
        found = verify(artefact, X[::-1], y[::-1])
        assert found.ok and found.agreement == 1 and not found.notes, found
        assert "table's rows" in found.reference
        assert ("standardised" in found.reference) == ("scale" in options)
        assert [
            check.checked >= least for check, least in zip(found.checks, (24, 200), strict=True)
        ] == [True] * 2


@settings(max_examples=25)
@given(lattices(max_features=3, max_rows=14))
def test_ties_repeats_and_offsets(case):
    X, y, _ = case
    model = voronet.compile(X, y)
    for artefact in (model, model.to_onnx(), model.to_onnx(form="layers")):
        assert verify(artefact, X, y, probes=100)


def test_other_rows_are_held_to_the_stored_points():
    model = voronet.compile(*table(4), scale=True)
    for artefact in (model, model.to_onnx()):
        found = verify(artefact, *table(4, 45, seed=1))
        assert found.ok and found.agreement < 1
        assert "stored in the artefact" in found.reference and "on trust" in found.notes[0]


def test_other_rows_of_the_same_number_are_not_called_a_fault():
    model, other = voronet.compile(*table(4)), table(4, seed=1)
    with pytest.raises(ValueError, match="--against"):
        verify(model, *other)
    assert verify(model, *other, against="model")
    assert verify(model.to_onnx(form="layers"), *other, source=model)
    assert not verify(model, *other, against="table")


@pytest.mark.parametrize("form", ["scores", "layers"])
def test_a_table_with_one_edited_value_is_not_the_model_s(form):
    X, y = table(4)
    proto = voronet.compile(X, y, scale=True).to_onnx(form=form)
    X[17, 2] += 0.001
    with pytest.raises(ValueError, match="but not from these"):
        verify(proto, X, y)


def test_a_minimised_model_on_rows_that_it_never_promised():
    X, y = table(2, 40)
    small = voronet.compile(X, y).minimize(X, y, n_jobs=1)
    assert verify(small, X[::-1], y[::-1]).checks[0].name == "labels"
    edited = X.copy()
    edited[0] = X[np.argmax(y != y[0])] + 1e-4
    for rows, labels in (table(2, 300, seed=1), (edited, y)):
        found = verify(small, rows, labels)
        assert found.ok and found.agreement < 1 and "not the table" in found.notes[0]
        assert not verify(small, rows, labels, against="table")


def test_prototypes():
    X, y = table(3)
    model = voronet.convert(voronet.Codebook([X[y == c].mean(axis=0) for c in "abc"], list("abc")))
    assert verify(model, X, y) and verify(model.to_onnx(), X, y)
    layers = model.to_onnx(form="layers")
    with pytest.raises(ValueError, match=r"nothing to verify against.*--source"):
        verify(layers, X, y)
    assert "source" in verify(layers, X, y, source=model).reference


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_pipeline_s_map_is_trusted_and_that_is_said(dtype):
    X, y = table(5, dtype=dtype)
    steps = StandardScaler(), PCA(2), KNeighborsClassifier(1)
    model = voronet.convert(make_pipeline(*steps).fit(X, y))
    for artefact in (model, model.to_onnx(), model.to_onnx(dtype="float64")):
        assert "stored in the artefact" in verify(artefact, X, y).reference
        found = verify(artefact, X, y, against="table")
        assert found.ok and "table's rows" in found.reference and "on trust" in found.notes[0]
    found = verify(model.to_onnx(form="layers"), X, y, against="table")
    assert not found and "affine map of its own" in found.notes[0]
    assert verify(model.to_onnx(form="layers"), X, y, source=model)


def test_cosine_layers_where_a_row_lies_at_the_mean():
    X, y = [[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]], [0, 1, 0]
    assert verify(voronet.compile(X, y, metric="cosine").to_onnx(form="layers"), X, y)


@pytest.mark.parametrize("keep", ["training", "accuracy"])
def test_minimised_models(keep, tmp_path):
    X, y = table(2, 80)
    small = voronet.compile(X, y).minimize(X, y, keep=keep, n_jobs=1)
    small.save(tmp_path / "m.vnet")
    layers = small.to_onnx()
    for artefact in (small, tmp_path / "m.vnet", layers):
        assert verify(artefact, X, y)
        assert not verify(artefact, X, y[::-1])
    assert "not probed" in verify(layers, X, y).notes[0]
    moved = altered(layers, "bias", nudge(..., 1e-5))
    assert verify(layers, X, y, source=small) and not verify(moved, X, y, source=small)


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("matrix", [[3.0], [1 + 1e-8], [[2.0]]])
def test_the_codebook_is_read_back_from_onnx(matrix, mapped):
    parts = {"shift": [2.0], "matrix": matrix, "offset": [0.5], "mapped": mapped}
    book = voronet.Codebook([[0.0], [1.0], [5.0]], list("abc"), **parts)
    for form in ("scores", "grid"):
        stored = open_artefact(voronet.convert(book).to_onnx(form=form)).stored
        assert stored.labels.tolist() == list("abc")
        # A shift and an offset that change no distance may be left out.
        read, due = (each.sites - each.embedding.apply(np.ones((1, 1))) for each in (stored, book))
        assert read == pytest.approx(due, abs=1e-14)


def test_points_with_a_bias():
    X, y = table(3)
    model = voronet.convert(NearestCentroid(priors=[0.7, 0.2, 0.1]).fit(X, y))
    assert verify(model, X, y) and verify(model.to_onnx(), X, y)


def test_float32_rows_that_went_through_text():
    X, y = table(2, dtype="float32")
    X += 20_000
    model, printed = voronet.compile(X, y), X.astype(str).astype(float)
    assert verify(model.to_onnx(), printed, y) and verify(model.to_onnx(form="layers"), printed, y)


@pytest.mark.parametrize(
    "labels",
    [
        [True, False],
        [1.5, 2.0],
        [b"x", b"y"],
        ["007", "é"],
        [7, -1],
        np.array([datetime.date(2020, 1, d) for d in (1, 2)], "M8[D]"),
    ],
)
def test_label_types_and_json(labels):
    X, y = [[0.0], [1.0]], np.array(labels)
    model = voronet.compile(X, y)
    for artefact in (model, model.to_onnx(), model.to_onnx(string_labels=False)):
        assert verify(artefact, X, y).agreement == 1
        wrong = json.loads(json.dumps(verify(artefact, X, y[::-1]).as_dict(), allow_nan=False))
        assert not wrong["ok"] and wrong["checks"][0]["faults"] == 2


def test_columns_go_by_name():
    X, y = table(3)
    frame = pd.DataFrame(X, columns=["u", "v", "w"])
    assert verify(voronet.compile(frame, y).to_onnx(), frame[["w", "u", "v"]], y)


def test_work_is_bounded_and_the_sample_is_reported(monkeypatch):
    X, y = table(6, 900)
    proto, pairs, cdist = voronet.compile(X, y).to_onnx(), [], distances.cdist
    monkeypatch.setattr(audit, "ARTEFACT_WORK", 900 * 6 * 200)
    monkeypatch.setattr(audit, "ORACLE_WORK", 900 * 9 * 100)
    monkeypatch.setattr(
        distances, "cdist", lambda a, *rest, w: pairs.append(len(a)) or cdist(a, *rest, w=w)
    )
    found = voronet.verify(proto, X, y)
    assert found.ok and found.checks[0].checked == 200 and "sample of 200" in found.notes[0]
    assert sum(pairs) <= 100
    pairs.clear()
    assert not voronet.verify(proto, X, y[::-1]) and sum(pairs) <= 200
    assert voronet.verify(proto, X, y, max_rows=900).checks[0].checked == 900


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"artefact": 3}, "not a int"),
        ({"against": "data"}, "against must be"),
        ({"probes": 0}, "probes must be"),
        ({"X": np.empty((0, 2)), "y": []}, "at least one row"),
        ({"X": [[0, np.nan]], "y": ["a"]}, "row 0, column 1"),
        ({"source": voronet.compile([[0]], [1])}, "source is another model"),
    ],
)
def test_refusals(change, message):
    X, y = table(2)
    with pytest.raises(ValueError, match=message):
        voronet.verify(**{"artefact": voronet.compile(X, y), "X": X, "y": y} | change)


def test_agreement_with_the_labels_is_never_called_an_accuracy():
    X, y = table(2)
    for model in (voronet.compile(X, y), voronet.convert(KNeighborsClassifier(1).fit(X, y))):
        found = verify(model, X, y)
        assert "agreement  100.00%" in str(found) and found.as_dict()["agreement"] == 1
        assert "accura" not in str(found) + json.dumps(found.as_dict())
