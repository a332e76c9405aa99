import numpy as np
import pytest

import voronet
from tests.export import chips
from tests.export.c_build import answers, call, needs_gcc
from tests.export.random_models import random_model
from tests.oracle import brute_force

LIBRARIES = ["-lc", "-lgcc"]
NEEDS_DOUBLE = "needs a 64-bit double"


def make_case(model, i, n_rows):
    """A header and rows, and what `predict` gives for them."""
    rng = np.random.default_rng(i)
    X = np.ones((1, 1)) if model.codebook is None else model.codebook.points
    noise = rng.normal(size=(n_rows, model.n_features)) * (X.std() or 3)
    Q = (X[rng.integers(len(X), size=n_rows)] + rng.random((n_rows, 1)) * noise).astype(model.dtype)
    due = model.predict(Q, n_jobs=1)
    due[due < 0] = -2
    Q[0, -1] = np.nan
    due[0] = -1
    return (model.to_c(prefix=f"m{i}").text, Q), due.tolist()


def assert_same(run, models, n_rows):
    cases, due = zip(*(make_case(model, i, n_rows) for i, model in enumerate(models)), strict=True)
    assert [codes.tolist() for codes in run(cases)] == list(due)


@chips.needs("arm-none-eabi-gcc", "qemu-system-arm")
def test_a_cortex_m0_agrees_with_predict(tmp_path):
    models = [random_model(seed, most_points=300) for seed in range(16)]
    assert_same(lambda cases: chips.on_cortex(tmp_path, cases, LIBRARIES), models, 20)


@chips.needs("avr-gcc", "avr-g++", "simavr")
@pytest.mark.parametrize(
    ("compiler", "first"), [("avr-gcc -std=c99", 20), ("avr-g++ -std=gnu++11 -x c++", 28)]
)
def test_an_avr_agrees_with_predict_from_tables_in_flash(tmp_path, compiler, first):
    def run(cases):
        found, static_ram = chips.on_avr(tmp_path, cases, compiler.split())
        assert static_ram == 0
        return found

    models = [random_model(seed, "float32", 3, 100) for seed in range(first, first + 8)]
    models = [model for model in models if NEEDS_DOUBLE not in model.to_c().text]
    assert len(models) >= 6
    assert_same(run, models, 12)


@chips.needs("avr-gcc", "simavr")
def test_an_avr_settles_rows_on_the_planes_of_a_network_of_doubles(tmp_path):
    rng = np.random.default_rng(0)
    weights, origin = rng.normal(size=(2, 9))
    model = voronet.convert(voronet.Network([weights], [0.3], [[1]], [0], 1, origin=origin))
    Q = rng.normal(size=(40, 9))
    Q = (Q - np.outer(Q @ weights + 0.3, weights) / (weights @ weights) + origin).astype("float32")
    cases = [(model.to_c(prefix="m0", dtype="float32").text, Q)]
    (found,), _ = chips.on_avr(tmp_path, cases, ["avr-gcc", "-std=c99"])
    assert found.tolist() == model.predict(Q).tolist() and 10 < found.sum() < 30


@chips.needs("avr-gcc")
@pytest.mark.parametrize(
    ("shape", "dtype", "cure"),
    [((9, 4), "float64", "dtype float32"), ((2400, 8), "float32", "first 64 kB.*--max-bytes")],
)
def test_what_an_avr_cannot_run_names_its_cure(shape, dtype, cure):
    X = np.random.default_rng(0).normal(size=shape).astype(dtype)
    text = voronet.Model(voronet.Codebook(X, np.arange(len(X)) % 2)).to_c().text
    with pytest.raises(AssertionError, match=cure):
        call("avr-gcc", "-mmcu=atmega2560", "-E", "-x", "c", "-", input=text.encode())


@chips.needs("arm-none-eabi-gcc")
@pytest.mark.parametrize("seed", range(1000, 1024))
def test_the_stated_flash_is_never_less_than_the_linked_and_little_more(tmp_path, seed):
    header = random_model(seed).to_c()
    assert 0 <= header.flash_bytes - chips.linked_bytes(tmp_path, header.text, LIBRARIES) <= 1024


@needs_gcc
def test_a_quantiser_takes_bytes_and_has_no_table_of_codes(tmp_path):
    rng = np.random.default_rng(0)
    Q = rng.integers(256, size=(300, 9)).astype("uint8")
    books = [voronet.Codebook(points) for points in (Q[:64], 255 * rng.random((2000, 9)))]
    found = answers(tmp_path, [(voronet.Model(book), Q) for book in books])
    for book, codes in zip(books, found, strict=True):
        assert codes.tolist() == brute_force(book.points, book.codes, Q).tolist()
    text = (tmp_path / "m0.h").read_text()
    assert "typedef uint8_t m0_input" in text and text.count("static const ") == 1
