"""Files that released versions wrote still open whole. Never write them again: add new ones."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest

import voronet
from voronet.export.onnx.runner import OnnxModel

V1 = Path(__file__).parent / "v1"  # written by commit 27c4b7a, with its answers and summaries
SUMMARIES = json.loads((V1 / "summaries.json").read_text())


def assert_as_frozen(model, name):
    with np.load(V1 / "answers.npz") as answers:
        rows, labels = answers[f"{name}.rows"], answers[f"{name}.labels"]
    found = model.predict(rows)
    assert found.dtype == labels.dtype
    assert np.array_equal(found, labels)
    summary = model.summary().as_dict()
    assert {key: summary[key] for key in SUMMARIES[name]} == SUMMARIES[name]


@pytest.mark.parametrize("name", SUMMARIES)
def test_a_version_1_file_opens_and_saves_again(name, tmp_path):
    model = voronet.load(V1 / f"{name}.vnet")
    assert_as_frozen(model, name)
    assert_as_frozen(model.prepare("float32"), name)
    model.save(tmp_path / "again.vnet")
    assert_as_frozen(voronet.load(tmp_path / "again.vnet"), name)


@pytest.mark.parametrize("name", ["plain", "accuracy"])
def test_an_onnx_file_of_that_release_runs(name):
    assert_as_frozen(OnnxModel(V1 / f"{name}.onnx"), name)


@pytest.mark.parametrize("name", ["accuracy.vnet", "accuracy.onnx"])
def test_the_count_of_validation_rows_becomes_a_number(name):
    model = OnnxModel(V1 / name) if name.endswith("onnx") else voronet.load(V1 / name)
    assert model.summary().judged_rows == 50


def test_onnx_metadata_of_a_later_version_reads(tmp_path):
    proto = onnx.load(V1 / "plain.onnx")
    metadata = {entry.key: entry.value for entry in proto.metadata_props}
    later = json.dumps(json.loads(metadata["summary"]) | {"novelty": 1})
    del metadata["crc32"]
    onnx.helper.set_model_props(proto, metadata | {"summary": later, "novelty": "1"})
    onnx.save(proto, tmp_path / "later.onnx")
    assert_as_frozen(OnnxModel(tmp_path / "later.onnx"), "plain")
