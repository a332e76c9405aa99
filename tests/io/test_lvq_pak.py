import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from voronet.core.codebook import Codebook
from voronet.io.lvq_pak import read_codebook, read_data, write_codebook, write_data


@pytest.fixture
def file(tmp_path):
    def make(content):
        path = tmp_path / "rows.dat"
        path.write_bytes(content)
        return path

    return make


def test_a_hash_is_a_comment_only_in_the_first_column(file):
    text = b"\xef\xbb\xbf# h\xe4\r\n2\r\n#1 2 a\r\n1 2 #\r\n\r\n -3e1\t.5 weight=2 b c\r\n0 0 x"
    X, y = read_data(file(text))
    assert X.tolist() == [[1, 2], [-30, 0.5], [0, 0]]
    assert y.tolist() == ["#", "b", "x"]


@pytest.mark.parametrize(
    ("words", "labels"),
    [
        (b"7 -2", [7, -2]),
        (b"07 2", ["07", "2"]),
        (b"-0 1", ["-0", "1"]),
        (b"1.0 2", ["1.0", "2"]),
        (b"9223372036854775808 1", ["9223372036854775808", "1"]),
    ],
)
def test_labels_are_integers_only_if_they_print_back(file, words, labels):
    text = b"1\n" + b"".join(b"0 %s\n" % word for word in words.split())
    assert read_data(file(text))[1].tolist() == labels


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "holds no rows"),
        (b"2\n# nothing\n", "holds no rows"),
        (b"a,b\n1,2\n", "line 1: .* number of features"),
        (b"0\n1\n", "line 1: .* number of features"),
        (b"1 2 a\n3 4 b\n", "line 1: .* number of features"),
        (b"2\n1 2 a\n3\n", "line 3: there are 1 values for 2"),
        (b"2\n1 x a\n", "line 2, column 2: 'x' marks a missing value"),
        (b"2\n1 a\n", "line 2, column 2: 'a' is not"),
        (b"2\nnan 1\n", "line 2, column 1: 'nan' is not"),
        (b"2\n1_0 1\n", "line 2, column 1: '1_0' is not"),
        (b"1\n1 a\n#\n2\n", "line 4: the label is missing"),
        (b"1\n1 \xe4\n", "line 2: the label is not UTF-8"),
    ],
)
def test_bad_files_are_refused_with_the_place(file, text, message):
    with pytest.raises(ValueError, match=f"rows.dat.*{message}"):
        read_data(file(text))


def test_a_map_drops_unlabelled_units(file):
    with pytest.warns(UserWarning, match="1 of 3 points have no label"):
        book = read_codebook(file(b"1 hexa 3 1 bubble\n0 a\n1\n2 b\n"))
    assert (book.points.tolist(), book.labels.tolist()) == ([[0], [2]], ["a", "b"])


def test_an_unlabelled_map_is_an_encoder(file):
    assert read_codebook(file(b"1 rect 1 2 gaussian\n5\n6\n")).labels.tolist() == [0, 1]


def test_a_truncated_map_is_refused(file):
    with pytest.raises(ValueError, match="4 units, but the file holds 1"):
        read_codebook(file(b"1 rect 2 2 gaussian\n5\n"))


@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2),
        elements={"min_value": -1e100, "max_value": 1e100},
    )
)
def test_every_digit_comes_back(tmp_path_factory, X):
    path = tmp_path_factory.getbasetemp() / "round.cod"
    y = np.resize(["#", "ä", "x"], len(X))
    write_data(path, X)
    rows, labels = read_data(path)
    assert np.array_equal(rows, X) and labels is None
    write_codebook(path, Codebook(X, y))
    book = read_codebook(path)
    assert np.array_equal(book.points, X) and np.array_equal(book.labels, y)


def test_the_text_written(tmp_path):
    write_codebook(tmp_path / "a.cod", Codebook([[1, 0.25]], [3]))
    assert (tmp_path / "a.cod").read_text() == "2 lvq\n1.0 0.25 3\n"


@pytest.mark.parametrize("label", ["", "two words", "line\n", "weight=1"])
def test_labels_that_would_not_come_back_are_refused(file, label):
    path = file(b"old")
    with pytest.raises(ValueError, match="cannot hold the label"):
        write_data(path, [[1], [2]], ["a", label])
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize(
    ("options", "cause"), [({"metric": "cosine"}, "cosine"), ({"matrix": [2]}, "affine map")]
)
def test_other_distances_are_refused(tmp_path, options, cause):
    with pytest.raises(ValueError, match=cause):
        write_codebook(tmp_path / "a.cod", Codebook([[1]], **options))
