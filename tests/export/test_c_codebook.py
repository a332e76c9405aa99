import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import voronet
from tests.export.c_build import SANITIZED, answers, needs_gcc
from tests.oracle import lattices, nearest_classes, probes
from tests.tables import SHAPES, assert_nearest, hard_table

pytestmark = needs_gcc
EPSILON = {"float32": 1e-3, "float64": 1e-6}
DTYPES = list(EPSILON)
FUSED = ["-O3", "-march=native", "-ffp-contract=fast"]


def whole(points, labels, **options):
    """A model that keeps interior points too, so that no test waits for a triangulation."""
    return voronet.Model(voronet.Codebook(points, labels, **options))


@pytest.mark.parametrize("dtype", DTYPES)
def test_hard_tables_get_the_nearest_class(tmp_path, dtype):
    tables = []
    for shape in sorted(SHAPES.keys() - ({"tiny", "huge"} if dtype == "float32" else set())):
        for d, n in [(1, 61), (2, 300), (9, 70)]:
            X, y, Q = hard_table(shape, d, n)
            X, rows = np.unique(X.astype(dtype), axis=0, return_index=True)
            tables.append((X, y[rows], Q.astype(dtype)))
    found = answers(tmp_path, [(whole(X, y, classes=range(3)), Q) for X, y, Q in tables])
    for (X, y, Q), codes in zip(tables, found, strict=True):
        assert_nearest(X.astype(float), y, Q, codes, EPSILON[dtype])


@pytest.mark.parametrize("flags", [SANITIZED, FUSED])
def test_lattices_agree_with_predict_on_every_tie(tmp_path, flags):
    rng, cases = np.random.default_rng(0), []
    for dtype, d, n, side, step, offset in [
        ("float32", 1, 1, 2, 1, 0),
        ("float32", 2, 400, 30, 1, -300),
        ("float32", 5, 1500, 5, 0.5, 0),
        ("float32", 16, 40, 3, 64, 1e6),
        ("float64", 3, 500, 9, 0.5, 1.7e9),
        ("float64", 4, 23, 4, 1, -2),
    ]:
        X = np.unique(rng.integers(side, size=(n, d)), axis=0)
        Q = rng.integers(-3, 2 * side + 3, size=(400, d)) / 2
        X, Q = ((rows * step + offset).astype(dtype) for rows in (rng.permutation(X), Q))
        cases.append((whole(X, rng.integers(300, size=len(X))), Q))
    for (model, Q), codes in zip(cases, answers(tmp_path, cases, flags), strict=True):
        assert np.array_equal(model.classes[codes], model.predict(Q))


@settings(max_examples=4)
@given(st.lists(lattices(), min_size=6, max_size=6))
def test_the_oracle_the_codebook_and_its_network_agree(tmp_path_factory, tables):
    cases, allowed = [], []
    for X, y, Q in tables:
        Q = Q.astype("float32" if X.max() < 1e6 else "float64")
        model, tied = voronet.compile(X, y), [nearest_classes(X, y, q) for q in Q]
        cases += [(model, Q), (voronet.convert(model.network), Q)]
        allowed += [[classes[:1] for classes in tied], tied]
    found = answers(tmp_path_factory.mktemp("c"), cases)
    for (model, _), codes, right in zip(cases, found, allowed, strict=True):
        assert all(label in r for label, r in zip(model.classes[codes], right, strict=True))


def test_ties_hold_where_a_float_cannot_hold_the_sum(tmp_path):
    rng = np.random.default_rng(0)
    points = rng.integers(3000, 9000, size=(12, 6)).astype("float32")
    cases = [(whole(rng.permuted([p] * 6, axis=1), range(6)), 0 * points[:1]) for p in points]
    assert np.concatenate(answers(tmp_path, cases)).tolist() == [0] * 12


def test_points_are_rounded_to_float_only_where_rivals_are_far_apart(tmp_path):
    X = np.array([[0.1], [1000.1], [1000.1007], [2000.1], [3000.1]])
    y, far = np.array([0, 1, 0, 1, 1]), [0, 1, 3]
    close, apart = whole(X, y), whole(X[far], [0, 1, 0])
    assert "needs a 64-bit double" not in apart.to_c(dtype="float32").text
    assert "needs a 64-bit double" in close.to_c(dtype="float32").text
    Q = np.float32(1000.1) + np.arange(-5, 20, dtype="float32")[:, None] / 2**14
    assert_nearest(X, y, Q, answers(tmp_path, [(close, Q)])[0], 1e-3)


@pytest.mark.parametrize("size", [1e-42, 1e-25, 1e-12, 1e12, 1e25, 1e36])
def test_floats_whose_squares_leave_the_range(tmp_path, size):
    X, y, Q = hard_table("noise", 4, 64)
    tables = [
        ((rows * size).astype("float32"), (Q.clip(-99, 99) * size).astype("float32"))
        for rows in (X, np.round(40 * X) / 32)
    ]
    found = answers(tmp_path, [(whole(X, y), Q) for X, Q in tables])
    for (X, Q), codes in zip(tables, found, strict=True):
        assert_nearest(X.astype(float), y, Q + 0.0, codes, 1e-3)


@pytest.mark.parametrize("dtype", DTYPES)
def test_maps_and_cosine(tmp_path, dtype):
    rng = np.random.default_rng(1)
    X, y = np.round(20 * rng.normal(size=(600, 4))) + 1000, rng.integers(3, size=600)
    shift, wide, units = X.mean(axis=0), rng.normal(size=(4, 3)), np.array([0.03, -7, 1, 0.4])
    maps = [
        {"shift": shift},
        {"shift": shift, "matrix": units},
        {"matrix": units * [1, 1, 0, 1e-30]},
        {"matrix": units, "offset": shift, "mapped": True},
        {"shift": shift, "matrix": wide, "offset": np.ones(3)},
        {"matrix": wide, "mapped": True},
        {"metric": "cosine"},
        {"metric": "cosine", "shift": shift, "matrix": wide},
    ]

    def embed(rows, shift=0, matrix=(1,), offset=0, metric=None, mapped=False):
        rows = rows - shift
        rows = (rows @ matrix if np.ndim(matrix) == 2 else rows * matrix) + offset
        return rows / np.linalg.norm(rows, axis=1, keepdims=True) if metric else rows

    Q, cases, tables = probes(X, 40).astype(dtype), [], []
    for options in maps:
        for n in (7, 600):
            sites = embed(X[:n], **options)
            points = sites if "mapped" in options else X[:n]
            cases.append((whole(points, y[:n], dtype=dtype, classes=range(3), **options), Q))
            tables.append((sites, y[:n], embed(Q.astype(float), **options)))
    for (sites, labels, rows), codes in zip(tables, answers(tmp_path, cases), strict=True):
        squares = np.square(rows[:, None] - sites).sum(axis=2)
        given = np.where(labels == codes[:, None], squares, np.inf).min(axis=1)
        assert (given <= squares.min(axis=1) * (1 + EPSILON[dtype]) ** 2 + 1e-24).all()


@pytest.mark.parametrize("dtype", DTYPES)
def test_only_invalid_rows_get_no_class(tmp_path, dtype):
    X, y = np.array([[1, 0.25], [-4, 0], [0, 4]], dtype), [1, 2, 3]
    most, least = np.finfo(dtype).max, np.finfo(dtype).smallest_subnormal
    invalid = [[np.nan, 0], [0, np.inf], [-np.inf, np.inf], [1, np.nan]]
    Q = np.array([*invalid, [0, 0], [-least, 0], [-most, 0], [least, most], [-1e18, 1]], dtype)
    models = [whole(X, y, classes=range(4), metric=m) for m in ("euclidean", "cosine")]
    plain, cosine = answers(tmp_path, [(model, Q) for model in models])
    assert plain[:4].tolist() == [-1] * 4
    assert all(c in nearest_classes(X, y, q, 1e-6) for q, c in zip(Q[4:], plain[4:], strict=True))
    assert cosine.tolist() == [-1] * 5 + [2, 2, 3, 2]


def test_a_row_that_overflows_the_map_gets_no_class(tmp_path):
    model = whole(np.eye(2), [0, 1], matrix=[[4, 1], [-4, 1]])
    assert answers(tmp_path, [(model, np.array([[1e308, 1e308], [0, 2]]))])[0].tolist() == [-1, 1]


@pytest.mark.parametrize(
    ("step", "offset", "options", "stored"),
    [
        (1, 0, {}, "uint8_t"),
        (1 / 64, 0, {}, "uint8_t"),
        (1, 1.7e9, {}, "uint8_t"),
        (1, 0, {"matrix": np.linspace(0.1, 3, 20)}, "uint8_t"),
        (3, 0, {}, "uint16_t"),
        (1 + 2**-10, 0, {}, "float"),
        (0.1, 0, {}, "double"),
    ],
)
def test_tables_take_the_narrowest_exact_type(step, offset, options, stored):
    X = np.random.default_rng(0).integers(256, size=(400, 20)) * step + offset
    text = whole(X, np.arange(400) % 3, **options).to_c().text
    assert f"static const {stored} model_points[8000]" in text
