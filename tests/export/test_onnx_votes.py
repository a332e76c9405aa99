"""Votes, outliers and the optional outputs. `test_chain` runs them over the hard tables."""

from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import compose
from onnx.reference import ReferenceEvaluator

import voronet
from tests.backends import leading_axes
from tests.export.onnx_run import prefilter_of, run
from tests.export.test_onnx_hosts import rounded_product
from tests.oracle import VoteOracle
from tests.tables import hard_table, wide_table
from voronet.core.vote import Calibration, Vote
from voronet.export.onnx import scores
from voronet.export.onnx.prefilters.int8 import Int8Prefilter
from voronet.export.onnx.reader import OnnxFile
from voronet.export.onnx.runner import OnnxModel
from voronet.support.choices import ONNX_OUTPUTS

LINE = np.array([[0.0], [1], [2], [6], [7]])


def assert_all_right(oracle, Q, results, epsilon=1e-6):
    labels, _, shares, by_class, rows, distances = results
    assert oracle.wrong(Q, labels, epsilon) == []
    assert oracle.wrong_shares(Q, shares, epsilon) == []
    assert oracle.wrong_class_distances(Q, by_class, epsilon) == []
    assert oracle.wrong_neighbours(Q, (distances, rows), epsilon) == []


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize(("k", "classes"), [(1, 3), (2, 40), (6, 3), (45, 7), (300, 2)])
def test_ties_on_a_lattice_fall_as_in_python(k, classes, weights, metric):
    rng = np.random.default_rng(k)
    X, Q = (rng.integers(-3, 4, (n, 3)).astype(float) for n in (300, 200))
    y = rng.integers(classes, size=300)
    model = voronet.compile(X, y, n_neighbors=k, weights=weights, metric=metric, condense=False)
    labels, _, shares, by_class, rows, distances = run(model.to_onnx(outputs=ONNX_OUTPUTS), Q)
    assert np.array_equal(labels, model.predict(Q))
    assert np.array_equal(labels, run(model.to_onnx(), Q)[0])
    assert np.array_equal(labels, model.classes[shares.argmax(axis=1)])
    assert np.allclose(shares, model.predict_proba(Q), rtol=1e-12)
    assert np.array_equal(by_class, model.class_distances(Q))
    assert np.array_equal((distances, rows), model.kneighbors(Q))


@pytest.mark.parametrize(("bits", "half"), [(23, 0), (10, 0.5), (7, 0)])
@pytest.mark.parametrize("kind", ["axes", "bytes"])
def test_wide_votes_under_prefilters_and_rounded_products(kind, bits, half, monkeypatch):
    choose = leading_axes if kind == "axes" else lambda frame, *_: Int8Prefilter(frame)
    monkeypatch.setattr(scores, "choose_prefilter", choose)
    X, y, Q = wide_table(kind)
    Q = Q[::6]
    model, oracle = voronet.compile(X, y, n_neighbors=5, prepare=False), VoteOracle(X, y, 5)
    protos = model.to_onnx(), model.to_onnx(outputs=ONNX_OUTPUTS)
    assert prefilter_of(protos[0]) == kind
    labels, everything = (
        ReferenceEvaluator(proto, new_ops=[rounded_product(bits, half)]).run(None, {"X": Q})
        for proto in protos
    )
    assert oracle.wrong(Q, labels[0], 1e-9) == []
    assert_all_right(oracle, Q, everything, 1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("k", [3, 58])
def test_no_data_cells_can_be_neighbours_and_a_whole_class(k, metric, monkeypatch):
    monkeypatch.setattr(scores, "choose_prefilter", lambda frame, *_: Int8Prefilter(frame))
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 4)), np.r_[[2] * 6, np.arange(54) % 2]
    X[range(6), [0, 1, 2, 3, 0, 1]] = -3.4e38, 1e20, 1e25, 1e18, 1e60, -1e17
    Q = np.vstack([X + 0.01, 0.51 * X[:6], 0.49 * X[:6], 1e-5 * X[:6]])
    model = voronet.compile(X, y, n_neighbors=k, metric=metric)
    oracle = VoteOracle(X, y, k, metric=metric)
    assert oracle.wrong(Q, run(model.to_onnx(), Q)[0], 1e-6) == []
    assert_all_right(oracle, Q, run(model.to_onnx(outputs=ONNX_OUTPUTS), Q))


def test_only_the_copies_that_can_vote_are_stored():
    X, y = np.vstack([LINE, [[4.0]] * 1500]), np.r_[0, 0, 0, 1, 1, [2] * 1498, 1, 1]
    model = voronet.compile(X, y, n_neighbors=3, prepare=False)
    proto = model.to_onnx(outputs=["neighbors"])
    assert len(OnnxFile(proto.SerializeToString(), "m").codebook().points) == 8
    labels, _, rows, _ = run(proto, X[5:6])
    assert (labels.tolist(), rows.tolist()) == ([1], [[1503, 1504, 5]])
    model = voronet.compile(X, np.r_[y[:-3], 1, 1, 1], n_neighbors=3, prepare=False)
    assert run(model.to_onnx(outputs=["class_distances"]), X[5:6])[2].tolist() == [[2, 0, 0]]


@pytest.mark.parametrize(
    ("y", "label", "options", "expected"),
    [
        (list("aabbb"), None, {}, ["a", "b", "unknown", ""]),
        (list("aabbb"), None, {"string_labels": False}, [0, 1, -2, -(2**63)]),
        ([3, 3, 5, 5, 5], -7, {}, [3, 5, -7, -(2**63)]),
        ([3, 3, 5, 5, 5], "far", {}, ["3", "5", "far", ""]),
    ],
)
def test_outliers_and_invalid_rows(y, label, options, expected):
    model = voronet.compile(LINE, y, n_neighbors=3, max_distance=2, outlier_label=label)
    Q = np.array([[0.0], [9], [9.01], [np.nan]])
    for outputs in ((), ONNX_OUTPUTS):
        proto = model.to_onnx(outputs=outputs, **options)
        labels, index, *rest = run(proto, Q)
        assert (labels.tolist(), index.tolist()) == (expected, [0, 1, -2, -1])
    shares, by_class, rows, distances = rest
    np.testing.assert_equal(shares, [[2 / 3, 1 / 3], [0, 1], [0, 0], [np.nan] * 2])
    assert rows.tolist() == [[0, 1, 2], [4, 3, 2], [4, 3, 2], [-1] * 3]
    assert np.isnan(by_class[3]).all() and np.isnan(distances[3]).all()
    assert [r.shape for r in run(proto, Q[:0])] == [(0,), (0,), (0, 2), (0, 2), (0, 3), (0, 3)]
    assert run(proto, Q[3:])[1].tolist() == [-1]


@pytest.mark.parametrize(
    "vote", [Vote(3, "distance"), Vote(2, max_distance=9), Vote(calibration=Calibration(1, 1, 1))]
)
def test_rows_whose_squares_overflow_are_valid(vote):
    model = voronet.Model(voronet.Codebook(LINE, [0, 0, 0, 1, 1], vote=vote))
    Q = np.array([[-1e200], [-1.7e308]])
    _, index, shares, rows, _ = run(model.to_onnx(outputs=["probabilities", "neighbors"]), Q)
    assert (
        index.tolist()
        == run(model.to_onnx(), Q)[1].tolist()
        == [-2 if vote.max_distance else 0] * 2
    )
    assert shares.sum(axis=1).tolist() == [0 if vote.max_distance else 1] * 2
    assert rows.tolist() == [list(range(vote.n_neighbors))] * 2


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("terms", [(0.7, 0, 1), (0, 2, 0.1), (1, 1, 1e-40)])
def test_calibrated_probabilities_and_a_class_without_points(terms, metric):
    X, y, Q = hard_table("noise", 4, n=70)
    vote = Vote(calibration=Calibration(*terms))
    model = voronet.Model(voronet.Codebook(X, 2 * y, classes=range(5), metric=metric, vote=vote))
    proto = model.to_onnx(outputs=["class_distances", "probabilities"])
    _, _, probabilities, by_class = run(proto, Q)
    assert np.allclose(probabilities, model.predict_proba(Q), atol=1e-9)
    assert np.allclose(by_class, model.class_distances(Q)) and np.isinf(by_class[:, 1]).all()
    assert OnnxFile(proto.SerializeToString(), "m").codebook().vote == vote


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_batches_that_span_several_chunks(metric):
    X, y, Q = hard_table("lattice", 4, n=3000)
    model = voronet.compile(X, y, n_neighbors=5, metric=metric, prepare=False)
    Q = np.vstack([Q, np.full((3, 4), 1e30)])  # for these, every group is a candidate
    for outputs in ((), ONNX_OUTPUTS):
        results = run(model.to_onnx(outputs=outputs), np.tile(Q, (7, 1)))
        assert all(np.array_equal(r, np.concatenate([r[: len(Q)]] * 7)) for r in results)
        assert VoteOracle(X, y, 5, metric=metric).wrong(Q, results[0][: len(Q)], 1e-6) == []


def test_what_a_model_or_form_lacks_is_refused():
    condensed = voronet.compile(LINE, list("aaabb"))
    assert run(condensed.to_onnx(outputs=["probabilities"]), LINE[2:4])[2].tolist() == [
        [1, 0],
        [0, 1],
    ]
    for model, options, cause in [
        (condensed, {"outputs": ["neighbors"]}, "condense=False"),
        (condensed, {"outputs": ["class_distances"]}, "condense=False"),
        (condensed, {"outputs": ["probabilities"], "form": "layers"}, "labels only"),
        (condensed, {"outputs": ["probabilities"], "form": "grid"}, "use 'auto'"),
        (condensed, {"outputs": "neighbors"}, "a list"),
        (condensed, {"outputs": ["scores"]}, "'scores'"),
        (condensed, {"opset": 12}, "at least 13"),
        (condensed, {"opset": 99}, "up to"),
        (voronet.convert(condensed.network), {"outputs": ["probabilities"]}, "labels only"),
        (voronet.compile(LINE, range(5), max_distance=1), {"form": "layers"}, "max_distance"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.to_onnx(**options)


@pytest.mark.parametrize("opset", range(13, 29))
def test_every_opset(opset):
    X, y, Q = hard_table("noise", 2, n=70)
    voting = voronet.compile(X, y, n_neighbors=3, weights="distance", metric="cosine")
    oracle = VoteOracle(X, y, 3, "distance", "cosine")
    assert_all_right(oracle, Q, run(voting.to_onnx(outputs=ONNX_OUTPUTS, opset=opset), Q, opset))
    form = ["scores", "grid", "layers"][opset % 3]
    labels = run(voronet.compile(X, y).to_onnx(form=form, opset=opset), Q[:60], opset)[0]
    assert VoteOracle(X, y, 1).wrong(Q[:60], labels, 1e-6) == []


@pytest.mark.parametrize("opset", [13, 18])
def test_two_saved_heads_merge(opset, tmp_path):
    X, y, Q = hard_table("noise", 5, n=200)
    for k in (3, 4):
        model = voronet.compile(X, y, n_neighbors=k)
        model.to_onnx(tmp_path / f"{k}.onnx", outputs=ONNX_OUTPUTS, opset=opset)
    heads = [onnx.load(tmp_path / f"{k}.onnx") for k in (3, 4)]
    both = compose.merge_models(*heads, [], prefix1="a_", prefix2="b_").SerializeToString()
    results = onnxruntime.InferenceSession(both).run(None, {"a_X": Q, "b_X": Q})
    assert_all_right(VoteOracle(X, y, 3), Q, results[:6])
    assert_all_right(VoteOracle(X, y, 4), Q, results[6:])


def test_a_vote_reads_back_and_runs(tmp_path):
    X, y, Q = hard_table("noise", 5, n=2000)
    model = voronet.compile(X, y, n_neighbors=4, max_distance=1, outlier_label="far", prepare=False)
    model.to_onnx(tmp_path / "all.onnx", outputs=ONNX_OUTPUTS)
    file = OnnxModel(tmp_path / "all.onnx")
    book = file.codebook()
    assert book.vote == replace(Vote(4), max_distance=1, outlier_label="far")
    assert sorted(book.table_rows) == list(range(len(X)))
    assert np.array_equal(book.points, X[book.table_rows])
    assert VoteOracle(X, y, 4, reach=1).wrong(Q, file.predict(Q), 1e-9) == []
    assert "far" in file.predict(Q)
    assert np.allclose(file.predict_proba(Q[:60]), model.predict_proba(Q[:60]))
    assert np.allclose(file.class_distances(Q), model.class_distances(Q))
    assert np.allclose(file.kneighbors(Q[:60], 2), model.kneighbors(Q[:60], 2))
    with pytest.raises(ValueError, match="gives 4"):
        file.kneighbors(Q, 5)
    model.to_onnx(tmp_path / "labels.onnx")
    with pytest.raises(ValueError, match=r"outputs=\['probabilities'\]"):
        OnnxModel(tmp_path / "labels.onnx").predict_proba(Q)
