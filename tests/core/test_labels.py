import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import voronet
from voronet.core.labels import class_indices, find_classes

X = np.eye(2)
IDS = pa.array([uuid.UUID(int=1).bytes, uuid.UUID(int=2).bytes], pa.uuid())


def test_a_label_finds_its_class_across_types():
    assert find_classes(np.array(["7", "x", "2"]), np.array([2, 7])).tolist() == [1, -1, 0]
    assert find_classes(np.array([7.0, 2.5]), np.array(["007", "7"])).tolist() == [1, -1]
    assert find_classes(np.array([1, 0]), np.array([False, True])).tolist() == [1, 0]
    with pytest.raises(ValueError, match="'x' is not one of"):
        class_indices(np.array(["x"]), np.array([2, 7]))


def test_measurements_are_no_labels():
    rows = np.arange(40.0)[:, None]
    with pytest.raises(ValueError, match="measurements, not classes: 40 of 40"):
        voronet.compile(rows, np.sqrt(rows[:, 0]))
    assert voronet.compile(rows, rows[:, 0] % 4 / 2).classes.tolist() == [0, 0.5, 1, 1.5]
    assert len(voronet.compile(rows, rows[:, 0]).classes) == 40


@pytest.mark.parametrize(
    ("y", "cause"), [(["a", "caf\udce9"], "not valid text"), ([b"a", b"a\0"], "ends in NUL")]
)
def test_text_that_would_not_survive_is_refused(y, cause):
    with pytest.raises(ValueError, match=cause):
        voronet.compile(X, y)


@pytest.mark.parametrize(
    "y",
    [
        [b"a", b"caf\xe9"],
        [1, 2**63 + 1],
        np.array([2**63, 2**63 + 1], np.uint64),
        IDS,
        pd.Series(IDS, dtype=pd.ArrowDtype(IDS.type)),
    ],
)
@pytest.mark.parametrize(("write", "file"), [("save", "m.vnet"), ("to_onnx", "m.onnx")])
def test_odd_labels_work_or_are_refused_before_anything_is_written(y, write, file, tmp_path):
    model = voronet.compile(X, y)
    assert len(set(model.predict(X).tolist())) == 2
    try:
        getattr(model, write)(tmp_path / file)
    except ValueError as error:
        assert "label" in str(error)
        assert not list(tmp_path.iterdir())
    else:
        assert voronet.verify(tmp_path / file, X, y)
