import json

import numpy as np
import onnx
import pandas as pd
import pytest

import voronet
from tests.export.onnx_run import run
from tests.oracle import run_network
from tests.tables import SHAPES, assert_nearest, hard_table, random_network
from voronet.export.onnx.runner import OnnxModel

FORMS = ["scores", "grid", "layers"]
X = np.array([[0.0, 0], [4, 0], [0, 4]])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("form", "d"), [("grid", 1), ("grid", 2), ("grid", 3), ("scores", 2), ("scores", 40)]
)
def test_tuned_forms_give_the_nearest_class(form, d, shape):
    points, y, Q = hard_table(shape, d)
    for dtype in ("float64", "float32")[: 1 if shape in ("tiny", "huge") else 2]:
        model = voronet.compile(points.astype(dtype), y)
        book, rows = model.codebook, Q.astype(dtype)
        labels, _ = run(model.to_onnx(form=form), rows)
        assert_nearest(
            *((points, y) if dtype == "float64" else (book.points, book.labels)), rows, labels
        )


@pytest.mark.parametrize(("d", "classes"), [(2, 3), (8, 3), (8, 5000)])
def test_batches_that_span_several_chunks(d, classes):
    points, y, Q = hard_table("lattice", d, n=5000, classes=classes)
    proto = voronet.compile(points, y, prepare=False).to_onnx()
    labels, _ = run(proto, np.tile(Q, (11, 1)))
    assert_nearest(points, y, Q, labels[: len(Q)])
    assert np.array_equal(labels, np.tile(labels[: len(Q)], 11))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("y", "none"),
    [
        (["a", "é", "007"], ""),
        ([5, -1, 2**40], -(2**63)),
        ([7] * 3, -(2**63)),
        ([0.5, 1, 2], np.nan),
    ],
)
def test_rows_that_are_not_finite_get_no_class(form, y, none):
    proto = voronet.compile(X, y).to_onnx(form=form)
    labels, index = run(proto, np.array([[np.nan, 0], [4, 1], [0, np.inf], [-np.inf, np.inf]]))
    np.testing.assert_equal(labels.tolist(), [none, y[1], none, none])
    assert index.tolist() == [-1, sorted(set(y)).index(y[1]), -1, -1]
    assert [output.shape for output in run(proto, X[:0])] == [(0,), (0,)]


@pytest.mark.parametrize("form", FORMS)
def test_the_largest_finite_rows_get_a_class(form):
    model = voronet.compile(X.astype("float32"), [0, 1, 2])
    assert (run(model.to_onnx(form=form), np.float32([[3e38, -3e38], [1e20, 0]]))[1] >= 0).all()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("options", [{"scale": True}, {"metric": "cosine"}])
def test_maps_are_folded_in(form, options):
    points, y, Q = hard_table("uneven units", 2, n=80)
    Q = Q[120:300]

    def mapped(rows):
        if "scale" in options:
            return rows / points.std(axis=0)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    proto = voronet.compile(points, y, **options).to_onnx(form=form)
    assert_nearest(mapped(points), y, mapped(Q), run(proto, Q)[0], 1e-6)
    assert (run(proto, 0 * Q[:1])[1][0] == -1) == ("metric" in options)


@pytest.mark.parametrize("seed", range(20))
def test_the_layers_form_is_the_network(seed):
    network = random_network(seed)
    Q = np.random.default_rng(seed).integers(-4, 5, (1100, network.n_features)).astype(float)
    proto = voronet.convert(network).to_onnx()
    assert run(proto, Q)[0].tolist() == run_network(network, Q).tolist()
    assert ("ReduceMin" in str(proto)) == network.needs_and_layer
    assert ("ReduceMax" in str(proto)) == network.needs_or_layer


def test_input_type_follows_the_data_unless_that_loses_points():
    def input_type(proto):
        return proto.graph.input[0].type.tensor_type.elem_type

    y = [0, 1, 2]
    assert input_type(voronet.compile(X.astype("float32"), y).to_onnx()) == onnx.TensorProto.FLOAT
    assert input_type(voronet.compile(X.astype("uint8"), y).to_onnx()) == onnx.TensorProto.DOUBLE
    assert input_type(voronet.compile(X, y).to_onnx(dtype="float32")) == onnx.TensorProto.FLOAT
    for scale in (False, True):
        with pytest.raises(ValueError, match="float32 cannot tell"):
            voronet.compile(X + 1.7e9, y, scale=scale).to_onnx(dtype="float32")


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"form": "fast"}, "'fast'"), ({"form": "grid"}, "not 4"), ({"dtype": "int8"}, "'int8'")],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        voronet.compile(np.eye(4), range(4)).to_onnx(**options)


def test_metadata_lets_a_file_be_run_by_column_name(tmp_path):
    model = voronet.compile(pd.DataFrame(X, columns=["u", "v"]), ["a", "b", "c"])
    proto = model.to_onnx(tmp_path / "m.onnx", string_labels=False)
    metadata = {entry.key.split(".")[2]: entry.value for entry in proto.metadata_props}
    assert json.loads(metadata["classes"]) == ["a", "b", "c"]
    assert "1e-06" in metadata["guarantee"]
    assert run(proto, X)[0].tolist() == [0, 1, 2]
    assert OnnxModel(tmp_path / "m.onnx").predict(pd.DataFrame({"v": [0], "u": [5]})) == ["b"]
    (tmp_path / "m.onnx").write_bytes(proto.SerializeToString()[:-200])
    with pytest.raises(ValueError, match=r"m\.onnx: damaged"):
        OnnxModel(tmp_path / "m.onnx")
