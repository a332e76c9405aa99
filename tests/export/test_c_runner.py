import numpy as np
import pytest

import voronet
from tests.export.c_build import needs_gcc
from voronet.export.c.runner import HeaderFile

X = np.array([[0, 0], [4, 0], [0, 4]], "float32")
Q = np.array([[3, 0], [0, 3], [9, 9], [np.nan, 0]], "float32")


def header(y=("a", "*/ é??/", "c"), **options):
    return voronet.compile(X, list(y), max_distance=2, **options).to_c(prefix="m").text.encode()


def test_opening_needs_no_compiler_and_running_names_the_cure(monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    file = HeaderFile(header(), "m.h")
    assert file.answers.tolist() == ["*/ é??/", "a", "c", "unknown"]
    assert (file.n_features, file.dtype, file.summary().max_distance) == (2, "float32", 2)
    with pytest.raises(ValueError, match=r"needs a C compiler.*CC"):
        file.run(Q)


@needs_gcc
@pytest.mark.parametrize(
    ("y", "label", "texts"),
    [
        (["*/ é??/", "a", "c"], None, ["*/ é??/", "a", "c", "unknown"]),
        ([0, 1, 2], -7, ["0", "1", "2", "-7"]),
        ([-3, 5, 2**40], None, ["-3", "5", str(2**40), "-1"]),
        ([0, 1, 2], "far", ["0", "1", "2", "far"]),
    ],
)
def test_rows_and_labels_come_from_the_built_code(y, label, texts):
    file = HeaderFile(header(y, outlier_label=label), "m.h")
    assert file.run(Q).tolist() == [1, 2, -2, -1]
    assert file.labels() == texts


@needs_gcc
@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        (b"For voronet verify", b"", "not a header as"),
        (b'"prefix": "m"', b'"prefix": "m m"', "description is damaged"),
        (b"return best;", b"return worst;", "(?s)does not build.*worst"),
        (b"m_FEATURES 2", b"m_FEATURES 4", "not of the width"),
    ],
)
def test_damage_is_named(old, new, problem):
    with pytest.raises(ValueError, match=problem):
        HeaderFile(header().replace(old, new), "m.h").run(Q)
