"""C headers are built and run."""

import numpy as np
import pytest

import voronet
from tests.export.c_build import needs_gcc
from tests.verification import test_encoded
from tests.verification.models import table
from tests.verification.test_integer import BOOK

pytestmark = needs_gcc


@pytest.fixture
def verify(tmp_path):
    def run(text, X, y, **options):
        (tmp_path / "m.h").write_text(text)
        return voronet.verify(tmp_path / "m.h", X, y, probes=200, **options)

    return run


def test_a_vote_and_its_edited_copies(verify):
    X, y = table(3, 30, dtype="float32")
    model = voronet.compile(X, y, n_neighbors=3, scale=True, reject_rate=0.1)
    text = model.to_c().text
    assert verify(text, X, y)
    assert not verify(text, X, np.roll(y, 1))
    assert "disagree" in str(verify(text.replace('return "unknown"', 'return "a"'), X, y))
    with pytest.raises(ValueError, match="nothing to verify against"):
        verify(text, X[1:], y[1:])
    assert verify(text, X[1:], y[1:], source=model)


@pytest.mark.parametrize("labels", [[False, True], np.float32([0.1, 2]), [b"x", b"\xff"], [-7, 3]])
def test_label_types(verify, labels):
    X = [[0.0], [1.0]]
    assert verify(voronet.compile(X, labels).to_c().text, X, labels).agreement == 1


def test_integer_inputs(verify):
    model = voronet.Model(BOOK)
    assert verify(model.to_c().text, [[-1000, 0], [1000, 1000]], [0, 1], source=model)


def test_rows_of_bytes(verify):
    X = np.random.default_rng(0).integers(256, size=(8, 4))
    quantiser = voronet.convert(voronet.Codebook(X))
    assert verify(quantiser.to_c(dtype="uint8").text, X, range(8), source=quantiser)


def test_raw_columns(verify):
    model = test_encoded.converted()
    assert verify(model.to_c().text, test_encoded.X, test_encoded.y, source=model)


def test_a_network(verify):
    model = voronet.Model(voronet.Network(np.eye(2), [-1, -1], [[1, 1]], [0], 1))
    assert verify(model.to_c().text, [[0, 0], [2, 2]], [1, 0], source=model)
