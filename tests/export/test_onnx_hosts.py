"""Files inside other graphs, in runtimes with rounded products, and read back."""

from functools import cache
from pathlib import Path
from typing import ClassVar

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import compose, helper
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

import voronet
from tests.export.onnx_run import prefilter_of, run
from tests.tables import assert_nearest, hard_table, wide_table
from voronet.export.onnx.reader import OnnxFile

KINDS = ["layers", "grid", "scores", "axes", "bytes"]


def table(kind):
    if kind in ("axes", "bytes"):
        X, y, Q = wide_table(kind)
    else:
        X, y, Q = hard_table("noise", *{"layers": (2, 20), "grid": (2, 300)}.get(kind, (8, 700)))
    return X.astype("float32"), y, Q.astype("float32")


@cache
def exported(kind):
    X, y, _ = table(kind)
    form = kind if kind in ("layers", "grid") else "scores"
    return voronet.compile(X, y, prepare=False).to_onnx(form=form)


@pytest.mark.parametrize("kind", KINDS)
def test_a_prefix_changes_no_answer(kind):
    head, Q = exported(kind), table(kind)[2]
    other = voronet.compile(-Q[:50], np.arange(50) % 4).to_onnx()
    onnx.checker.check_model(compose.add_prefix(head, "b_"), full_check=True)
    both = compose.merge_models(other, head, [], prefix2="b_").SerializeToString()
    found = onnxruntime.InferenceSession(both).run(["label", "b_label"], {"X": Q, "b_X": Q})
    assert np.array_equal(found, [run(other, Q)[0], run(head, Q)[0]])


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_runs_behind_another_graph_and_cut_down_to_one_output(kind):
    head, Q = exported(kind), table(kind)[2]
    given, negated = (helper.make_tensor_value_info(n, 1, ["N", Q.shape[1]]) for n in "ab")
    graph = helper.make_graph([helper.make_node("Neg", ["a"], ["b"])], "g", [given], [negated])
    encoder = helper.make_model(graph, opset_imports=head.opset_import, ir_version=head.ir_version)
    both = compose.merge_models(encoder, head, [("b", "X")], outputs=["label"])
    (found,) = onnxruntime.InferenceSession(both.SerializeToString()).run(None, {"a": -Q})
    assert np.array_equal(found, run(head, Q)[0])


def rounded_product(bits, half):
    """`MatMul` on float32 factors cut to `bits` bits, after adding `half` of the last."""
    unit = 1 << (23 - bits)

    def cut(values):
        if values.dtype != np.float32:
            return values
        return ((values.view(np.uint32) + int(half * unit)) // unit * unit).view(np.float32)

    class MatMul(OpRun):
        def _run(self, a, b):
            return (cut(a) @ cut(b),)

    return MatMul


@pytest.mark.parametrize(("bits", "half"), [(10, 0.5), (10, 0), (7, 0.5)])
@pytest.mark.parametrize("kind", KINDS[1:])
def test_rounded_products_change_no_answer(kind, bits, half):
    X, y, Q = table(kind)
    evaluator = ReferenceEvaluator(exported(kind), new_ops=[rounded_product(bits, half)])
    assert_nearest(X.astype(float), y, Q, evaluator.run(None, {"X": Q})[1], 1e-9)


def test_the_probe_is_not_folded_even_for_a_fixed_batch_size(tmp_path):
    options = onnxruntime.SessionOptions()
    options.add_free_dimension_override_by_name("N", 5)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(tmp_path / "folded.onnx")
    onnxruntime.InferenceSession(exported("scores").SerializeToString(), options)
    X, y, Q = table("scores")
    folded = ReferenceEvaluator(
        onnx.load(tmp_path / "folded.onnx"), new_ops=[rounded_product(7, 0)]
    )
    codes = np.concatenate([folded.run(None, {"X": rows})[1] for rows in np.split(Q[-60:], 12)])
    assert_nearest(X.astype(float), y, Q[-60:], codes, 1e-9)


class ReduceSumSquare(OpRun):
    """Counts the distances that are measured in float64."""

    counts: ClassVar[list[int]] = []

    def _run(self, values, axes=None, keepdims=1, noop_with_empty_axes=0):
        squares = np.square(values).sum(axis=tuple(axes), keepdims=bool(keepdims))
        self.counts.append(squares.size if values.dtype == np.float64 else 0)
        return (squares,)


@pytest.mark.parametrize("fill", [-3.4e38, 1e20, 1e9])
@pytest.mark.parametrize("kind", KINDS[2:])
def test_no_data_cells_leave_the_filters_their_work(kind, fill):
    X, y, _ = table(kind)
    X[range(6), range(6)] = fill
    proto = voronet.compile(X, y, prepare=False).to_onnx()
    assert prefilter_of(proto) == prefilter_of(exported(kind))
    ReduceSumSquare.counts.clear()
    Q = X[6:206] + np.float32(0.01)
    with np.errstate(all="ignore"):
        codes = ReferenceEvaluator(proto, new_ops=[ReduceSumSquare]).run(None, {"X": Q})[1]
    assert np.array_equal(codes, y[6:206])
    assert sum(ReduceSumSquare.counts) < len(X)
    far = np.vstack([X[:6] * np.float32(share) for share in (1, 0.51, 0.49, 1e-5, 1e-22)])
    assert_nearest(X.astype(float), y, far, run(proto, far)[1], 1e-9)


@pytest.mark.parametrize("form", ["scores", "grid"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"matrix": [1 + 1e-9]},
        {"matrix": [3], "shift": [2], "mapped": True},
        {"matrix": [[3, 1]], "offset": [0, 5], "metric": "cosine"},
    ],
)
def test_the_base_points_read_back(form, options):
    book = voronet.Codebook([[1], [2.5], [7], [9]], list("abab"), **options)
    proto = voronet.Model(book).to_onnx(form=form)
    read = OnnxFile(proto.SerializeToString(), "m").codebook()
    assert {*zip(read.points[:, 0], read.labels, strict=True)} == {
        *zip(book.points[:, 0], book.labels, strict=True)
    }
    assert (read.mapped, read.metric) == (book.mapped, book.metric)
    assert np.array_equal(read.matrix, book.matrix)


@pytest.mark.parametrize("name", ["plain", "accuracy"])
def test_a_released_file_still_verifies(name):
    folder = Path(__file__).parents[1] / "io" / "v1"
    with np.load(folder / "answers.npz") as frozen:
        rows, labels = frozen[f"{name}.rows"], frozen[f"{name}.labels"]
    # Without a source, a file is held to the base points that are read back from it.
    source = None if name == "plain" else voronet.load(folder / f"{name}.vnet")
    assert voronet.verify(folder / f"{name}.onnx", rows, labels, source=source).ok
