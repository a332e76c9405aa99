import numpy as np
import pytest

import voronet
from tests.export import chips
from tests.export.c_build import C99, answers, call, needs_gcc, outputs
from tests.integer.books import random_book
from tests.raw_tables import every_part, model_of
from voronet.core.inputs import Categorical, InputStage, Numeric

pytestmark = needs_gcc
NORMS = [None, "l1", "l2", "max"]


def case(norm, dtype, **options):
    """A model, its rows for C, and the raw rows that have a class."""
    stage, rows = every_part(norm=norm)
    return model_of(stage, rows, dtype, **options), stage.cells(rows).astype(dtype, "C"), rows[:-3]


def integer_case(numbers, words):
    width = numbers + 3 * words
    books = (random_book(seed, most_features=width) for seed in range(999))
    book = next(book for book in books if book.rounding and book.n_features == width)
    parts = [Numeric(j, fill=j + 0.1) for j in range(numbers)]
    parts += [Categorical.one_hot(numbers + j, "abc") for j in range(words)]
    stage = InputStage(parts, numbers + words)
    rng = np.random.default_rng(0)
    cells = rng.choice([np.nan, 0, 1, -70.5], (40, numbers)).astype(object)
    rows = np.c_[cells, rng.choice(["a", "b", "c", "d", ""], (40, words))]
    return voronet.Model(book).with_inputs(stage), stage.cells(rows).astype("float32", "C"), rows


def codes(model, rows):
    return np.searchsorted(model.classes, model.predict(rows)).tolist()


def test_every_function_takes_raw_rows(tmp_path):
    cases = [case(norm, dtype, n_neighbors=3) for norm in NORMS for dtype in ("float32", "float64")]
    found = outputs(tmp_path, [(model, cells) for model, cells, _ in cases])
    for (model, _, rows), given in zip(cases, found, strict=True):
        assert given.codes.tolist() == [*codes(model, rows), -1, -1, -1]
        assert (given.returned[-3:] == -1).all()
        np.testing.assert_allclose(given.probabilities[:-3], model.predict_proba(rows), atol=1e-6)
        distances = model.kneighbors(rows)[0]
        np.testing.assert_allclose(given.distances[:-3], distances, 1e-5, 1e-5)
        least = model.class_distances(rows)
        np.testing.assert_allclose(given.class_distances[:-3], least, 1e-5, 1e-5)


def test_an_integer_model_takes_raw_rows(tmp_path):
    model, cells, rows = integer_case(2, 1)
    assert answers(tmp_path, [(model, cells)])[0].tolist() == codes(model, rows)
    assert model.summary().bytes == model.to_c().flash_bytes
    with pytest.raises(ValueError, match="int16"):
        model.to_c(dtype="int16")


def test_the_enums_name_the_columns_and_categories(tmp_path):
    model, _, _ = case(None, "float64")
    model.to_c(tmp_path / "m.h")
    columns = ["label", "income", "income_2", "1", "city"]
    cities = ["a_b", "a_b_2", "007", "3", "4", "Koln", "z"]
    names = [f"COLUMN_{name}" for name in columns] + [f"CATEGORY_city_{name}" for name in cities]
    prints = "".join(f'printf("%d ", model_{name});' for name in [*names, "UNKNOWN"])
    source = f'#include <stdio.h>\n#include "m.h"\nint main(void) {{ {prints} }}\n'
    (tmp_path / "main.c").write_text(source)
    call(*C99, "main.c", "-o", "main", cwd=tmp_path)
    assert list(map(int, call(tmp_path / "main").split())) == [*range(5), *range(7), -1]


@chips.needs("arm-none-eabi-gcc")
@pytest.mark.parametrize(
    "make",
    [
        lambda: case(None, "float32"),
        lambda: case(None, "float64"),
        lambda: case("l2", "float32"),
        lambda: integer_case(1, 0),
        lambda: integer_case(0, 1),
        lambda: integer_case(40, 0),
        lambda: integer_case(1, 14),
    ],
    ids=range(7),
)
def test_the_stated_flash_is_never_less(make, tmp_path):
    header = make()[0].to_c()
    linked = chips.linked_bytes(tmp_path, header.text, ["-lc", "-lgcc"])
    assert linked <= header.flash_bytes


@chips.needs("avr-gcc", "simavr")
def test_an_avr_reads_the_stage_from_flash(tmp_path):
    model, cells, rows = case(None, "float32")
    (found,), _ = chips.on_avr(tmp_path, [(model.to_c(prefix="m0").text, cells[:20])], ["avr-gcc"])
    assert found.tolist() == codes(model, rows[:20])
