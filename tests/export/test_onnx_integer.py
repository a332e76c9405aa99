from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest

from tests.integer.books import hard_floats, hard_inputs, random_book, summary_of
from voronet.core.integer_codebook import INT16
from voronet.export.onnx.integer import integer_to_onnx
from voronet.export.onnx.options import OnnxOptions


def run(book, rows):
    proto = integer_to_onnx(book, rows.dtype, summary_of(book), OnnxOptions())
    onnx.checker.check_model(proto, full_check=True)
    assert [(opset.domain, opset.version) for opset in proto.opset_import] == [("", 13)]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(proto.SerializeToString(), options)
    return session.run(["class_index"], {"X": rows})[0]


@pytest.mark.parametrize("seed", range(30))
def test_int16_rows_get_the_same_classes(seed):
    book = replace(random_book(seed), rounding=None)
    rows = hard_inputs(book)
    np.testing.assert_array_equal(run(book, rows), book.classify(rows))


@pytest.mark.parametrize("seed", range(30))
def test_floats_are_rounded_in_the_same_way_and_the_invalid_get_no_class(seed):
    book = random_book(seed)
    rows = hard_floats(book)
    if seed % 2:
        rows = np.vstack([rows * np.float64(1 + 1e-9), np.full_like(rows[:1], 1e300, np.float64)])
    due = book.classify(book.as_input(rows))
    rows[:3, 0] = np.nan, np.inf, -np.inf
    due[:3] = -1
    np.testing.assert_array_equal(run(book, rows), due)


@pytest.mark.parametrize("count", [0, 1, 20_001])
def test_batches_of_any_length(count):
    book = replace(random_book(3), rounding=None)
    rows = np.resize(hard_inputs(book), (count, book.n_features))
    np.testing.assert_array_equal(run(book, rows), book.classify(rows))


def test_other_forms_are_refused():
    book = random_book(0)
    with pytest.raises(ValueError, match="form='auto', not 'grid'"):
        integer_to_onnx(book, INT16, summary_of(book), OnnxOptions("grid"))
