import numpy as np
import onnx
import onnxruntime
import pytest

import voronet
from tests.raw_tables import every_part, model_of
from voronet.core.inputs import stage as stage_module
from voronet.export.onnx.runner import OnnxModel


def run(proto, rows, dtype, output="class_index"):
    onnx.checker.check_model(proto, full_check=True)
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    names = [given.name for given in session.get_inputs()]
    if names == ["X"]:
        return session.run([output], {"X": rows.astype(dtype)})[0]
    columns = [*(rows[:, [j]].astype(dtype) for j in range(4)), rows[:, [4]]]
    return session.run([output], dict(zip(names, columns, strict=True)))[0]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("norm", [None, "l1", "l2", "max"])
@pytest.mark.parametrize("text", [False, True])
def test_the_file_takes_raw_columns(text, norm, dtype):
    stage, rows = every_part(text, norm)
    model = model_of(stage, rows, dtype)
    expected = np.searchsorted(model.classes, model.predict(rows[:-3]))
    proto = model.to_onnx(opset=13 if text else 18)
    assert run(proto, rows, dtype).tolist() == [*expected, -1, -1, -1]
    assert run(proto, rows[:0], dtype).shape == (0,)


def test_inputs_have_safe_names_that_clash_with_nothing():
    stage, rows = every_part()
    inputs = model_of(stage, rows).to_onnx().graph.input
    assert [given.name for given in inputs] == ["label_2", "income", "income_2", "x1", "city"]


@pytest.mark.parametrize("norm", [None, "l2"])
@pytest.mark.parametrize("text", [False, True])
def test_a_file_is_read_back_and_runs_a_raw_table(text, norm, tmp_path, monkeypatch):
    monkeypatch.setattr(stage_module, "_PIECE_VALUES", 1000)
    stage, rows = every_part(text, norm)
    model = model_of(stage, rows, n_neighbors=3, reject_rate=0.3)
    model.to_onnx(tmp_path / "m.onnx", outputs=["probabilities"])
    file = OnnxModel(tmp_path / "m.onnx")
    with pytest.raises(ValueError, match=r"row 197, column 'income \(€\)': the cell is missing"):
        file.predict(rows)
    assert file.run(rows[-3:], "class_index")[0].tolist() == [-1, -1, -1]
    rows = rows[:-3]
    assert (file.feature_names, file.n_features) == (stage.names, stage.n_columns)
    assert np.array_equal(file.inputs.transform(rows), stage.transform(rows))
    assert np.array_equal(file.predict(rows), model.predict(rows))
    np.testing.assert_allclose(file.predict_proba(rows), model.predict_proba(rows), atol=1e-6)
    assert voronet.verify(
        tmp_path / "m.onnx", rows, model.predict(rows), source=model, probes=50
    ).ok
