import tracemalloc

import numpy as np
import pytest

import voronet
from tests.export.onnx_run import prefilter_of, run
from tests.tables import assert_nearest, wide_table
from voronet.export.onnx import scores
from voronet.export.onnx.frame import FilterFrame
from voronet.export.onnx.prefilters.int8 import Int8Prefilter


def indices(proto, Q):
    return run(proto, Q)[1]


@pytest.fixture
def always_bytes(monkeypatch):
    monkeypatch.setattr(scores, "choose_prefilter", lambda frame, *_: Int8Prefilter(frame))


@pytest.mark.parametrize("scale", [1, 1e-9, 1e30])
@pytest.mark.parametrize("prefilter", ["axes", "bytes"])
def test_a_prefilter_changes_no_answer(prefilter, scale):
    X, y, Q = wide_table(prefilter)
    X, Q = X * scale, Q * scale
    proto = voronet.compile(X, y, prepare=False).to_onnx()
    assert prefilter_of(proto) == prefilter
    assert_nearest(X, y, Q, indices(proto, Q))
    Q[3, 7], Q[4, 0] = np.nan, -np.inf
    assert indices(proto, Q)[3:5].tolist() == [-1, -1]


def test_bytes_serve_the_cosine_metric():
    X, y, Q = wide_table("bytes")
    X, Q = X - 100, Q - 100
    proto = voronet.compile(X, y, metric="cosine", prepare=False).to_onnx()
    assert prefilter_of(proto) == "bytes"
    X1, Q1 = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (X, Q))
    assert_nearest(X1, y, Q1, indices(proto, Q))
    assert indices(proto, 0 * Q[:1]).tolist() == [-1]


@pytest.mark.parametrize(
    ("rival", "nearest", "row"),
    [((101.1, 101.1), (105.1, 107.1), (104, 104)), ((100, 100), (108, 108), (104.45, 103.45))],
    ids=["points", "rows"],
)
def test_bytes_allow_for_rounding_that_favours_a_rival(always_bytes, rival, nearest, row):
    # The corners make the grid's step 1, so rows go to whole numbers and points to even ones.
    X = np.repeat([(0, 0), (254, 254), rival, nearest], [24, 8], axis=1)
    Q, y = np.repeat([row], [24, 8], axis=1).astype(float), [0, 0, 0, 1]
    assert np.linalg.norm(X - Q, axis=1).argmin() == 3
    assert indices(voronet.compile(X, y).to_onnx(), Q).tolist() == [1]


@pytest.mark.parametrize("d", [24, 4096])
def test_bytes_keep_ties_and_do_not_overflow_at_the_corners(always_bytes, d):
    rng = np.random.default_rng(d)
    X, Q = (255.0 * (rng.random((n, d)) < rng.random((n, 1))) for n in (300, 100))
    X, y = np.unique(X, axis=0), rng.integers(4, size=300)
    y = y[: len(X)]
    squares = (X**2).sum(axis=1) - 2 * Q @ X.T  # whole numbers, so exact
    first = np.where(squares == squares.min(axis=1, keepdims=True), y, 4).min(axis=1)
    assert np.array_equal(indices(voronet.compile(X, y).to_onnx(), Q), first)


def test_choosing_a_prefilter_copies_no_large_share_of_a_wide_table():
    rng = np.random.default_rng(0)
    points, codes = rng.normal(size=(12_000, 2000)), rng.integers(3, size=12_000)
    tracemalloc.start()
    scores.choose_prefilter(FilterFrame(points, None), codes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < points.nbytes
