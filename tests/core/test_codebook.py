import numpy as np
import onnxruntime
import pytest
from scipy.spatial.distance import cdist

import voronet
from voronet import Codebook, Network


@pytest.mark.parametrize(("n", "dtype"), [(256, np.uint8), (257, np.uint16)])
def test_a_codebook_quantises_and_exports_as_an_encoder(n, dtype):
    rng = np.random.default_rng(n)
    points, X = rng.normal(size=(n, 6)), rng.normal(size=(1000, 6))
    book, squares = Codebook(points), cdist(X, points, "sqeuclidean")
    codes = book.encode(X)
    assert codes.dtype == dtype
    assert np.array_equal(book.decode(codes), points[squares.argmin(axis=1)])
    assert book.distortion(X) == pytest.approx(squares.min(axis=1).mean())
    assert book.compression(X) == X.nbytes / (codes.nbytes + points.nbytes)
    session = onnxruntime.InferenceSession(voronet.convert(book).to_onnx().SerializeToString())
    assert np.array_equal(session.run(["label"], {"X": X})[0], codes)


def test_mapped_points_decode_to_the_users_coordinates():
    points, matrix = np.array([[1.0, 2], [3, -1]]), np.array([[2.0, 1, 0], [0, 1e-9, 0]])
    mapped = (points - 5) @ matrix + 1
    book = Codebook(mapped, matrix=matrix, shift=[5, 5], offset=[1, 1, 1], mapped=True)
    assert book.encode(points).tolist() == [0, 1]
    np.testing.assert_allclose(book.decode([0, 1]), points, atol=1e-5)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Codebook(np.eye(2), matrix=np.eye(3)), "matrix has shape"),
        (lambda: Codebook(np.eye(2), shift=[0, np.nan]), "shift holds NaN"),
        (lambda: Codebook(np.eye(2), metric="chebyshev"), "chebyshev"),
        (lambda: Codebook(np.eye(2), ["a", "z"], classes=["a", "b"]), "every one of the labels"),
        (lambda: Codebook([[1, 0], [0, 0]], metric="cosine"), "row 1: a zero vector"),
        (lambda: Codebook(np.eye(2)).decode([-1]), "from 0 to 1"),
        (lambda: Network(np.eye(2), [0], [[1, 1]], [0], 1), "bias has shape"),
        (lambda: Network(np.eye(2), [0, 0], [[1, 2]], [0], 1), r"\+1, -1 or 0"),
        (lambda: Network(np.eye(2), [0, 0], [[1]], [0], 1), "links has shape"),
        (lambda: Network(np.eye(2), [0, 0], np.ones((3, 2)), [0, 1, 0], 1), "stand together"),
        (lambda: Network(np.eye(2), [0, 0], [[1, 1]], [2], 0, classes=[0, 1]), "index 2"),
    ],
)
def test_parts_that_do_not_fit_are_named(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


def test_a_network_knows_its_depth_and_wiring():
    def network(links, cell_class):
        return Network([[1, 0], [3, 2]], [0, 1], links, cell_class, 1, feature_names=["u", "v"])

    assert network([[1, 0]], [0]).depth == 0
    assert network([[1, 1]], [0]).depth == network([[1, 0], [0, 1]], [0, 0]).depth == 1
    assert network([[1, -1], [-1, 1]], [0, 0]).depth == 2
    assert sorted(network([[1, -1]], [0]).to_networkx().edges(data="weight")) == [
        (("cell", 0), ("class", 0), 1),
        (("input", 0), ("plane", 0), 1),
        (("input", 0), ("plane", 1), 3),
        (("input", 1), ("plane", 1), 2),
        (("plane", 0), ("cell", 0), 1),
        (("plane", 1), ("cell", 0), -1),
    ]
