"""An ONNX file's probabilities, class distances and neighbours."""

from dataclasses import replace

import numpy as np
import pytest

import voronet
from tests.verification.models import altered, swap_first_two, table
from tests.verification.test_votes import VOTES
from voronet.core.vote import Calibration, Vote
from voronet.verification.artefacts import open_artefact

ALL = ["probabilities", "class_distances", "neighbors"]
X, y = table(3, 30)


def faults(artefact, *table, **options):
    found = voronet.verify(artefact, *(table or (X, y)), probes=100, **options)
    return {check.name for check in found.checks if check.faults}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("options", [*VOTES, {"condense": False}], ids=str)
def test_honest_files_pass(options, dtype):
    rows, labels = np.r_[X, X[:6]].astype(dtype), np.r_[y, y[3:9]]
    proto = voronet.compile(rows, labels, **options).to_onnx(outputs=ALL)
    found = voronet.verify(proto, rows, labels, probes=100)
    assert found.ok and not found.notes and len(found.checks) == 6, found
    assert not faults(proto, rows, labels, against="model")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("probabilities", lambda values: 0.999 * values + 0.001 / 3),
        ("probabilities", np.zeros_like),
        ("class_distances", lambda values: values * 1.0001),
        ("neighbor_distances", lambda values: values + 1e-5),
        ("neighbors", lambda values: values[:, ::-1]),
        ("neighbors", lambda values: values[:, [0, 1, 1]]),
    ],
)
def test_each_output_is_held_on_its_own(name, change):
    model = voronet.compile(X, y, n_neighbors=3, weights="distance")
    file = open_artefact(model.to_onnx(outputs=ALL))
    outputs = {**file.outputs, name: lambda rows: change(file.outputs[name](rows))}
    assert faults(replace(file, outputs=outputs)) == {name}


def test_row_numbers_are_held_to_the_table_only_in_its_order():
    proto = voronet.compile(X, y, n_neighbors=2).to_onnx(outputs=["neighbors"])
    assert faults(altered(proto, "table_rows", swap_first_two)) == {"neighbors"}
    found = voronet.verify(proto, X[::-1], y[::-1], probes=100)
    assert found.ok and "row numbers" in found.notes[0]


def test_calibrated_probabilities():
    def prototypes(quadratic):
        vote = Vote(calibration=Calibration(quadratic, 0.5, 0.1), max_distance=20)
        return voronet.Model(voronet.Codebook(X[:9], y[:9], classes=list("abcd"), vote=vote))

    proto = prototypes(0.02).to_onnx(outputs=ALL)
    assert not faults(proto)
    assert faults(proto, source=prototypes(0.0201)) == {"probabilities"}


@pytest.mark.parametrize("label", [None, "far", np.nan, 1, 2.5])
@pytest.mark.parametrize("string_labels", [True, False])
def test_the_outlier_s_label_is_checked(label, string_labels):
    rows, labels = [[0], [3]], [0, 1]
    model = voronet.compile(rows, labels, max_distance=1, outlier_label=label)
    proto = model.to_onnx(string_labels=string_labels)
    assert not faults(proto, rows, labels)
    assert faults(altered(proto, "labels", lambda v: v.put(2, v[0])), rows, labels) == {"probes"}


@pytest.mark.parametrize("form", ["grid", "layers"])
def test_the_other_forms_of_a_vote(form):
    rows, labels = table(2, 16)
    proto = voronet.compile(rows, labels, n_neighbors=3).to_onnx(form=form)
    assert not faults(proto, rows, labels)
    assert faults(proto, rows, np.roll(labels, 1))


def test_a_source_without_the_row_numbers_is_refused():
    model = voronet.compile(X, y, n_neighbors=2)
    with pytest.raises(ValueError, match="source lacks the output"):
        faults(model.to_onnx(outputs=ALL), source=model.to_onnx())
