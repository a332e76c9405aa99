import numpy as np
import pytest

from tests.export import chips
from tests.export.c_build import C99, SANITIZED, needs_gcc
from tests.integer.books import hard_floats, hard_inputs, random_book, summary_of
from voronet.core.integer_codebook import INT16, IntegerCodebook
from voronet.core.validation import FLOAT32, FLOAT64
from voronet.export.c.integer import integer_header, pack


def header_of(book, dtype, prefix="model"):
    return integer_header(book, dtype, prefix, summary_of(book))


def make_cases(books, every=1):
    """Headers with their rows, of both input types, and the answers that are due."""
    cases, due = [], []
    for i, book in enumerate(books):
        if book.rounding or i % 4 == 0:
            rows = hard_floats(book)[::every].copy()
            codes = book.classify(book.as_input(rows))
            rows[:3, -1] = np.nan, np.inf, -np.inf
            codes[:3] = -1
        else:
            rows = hard_inputs(book)[::every].copy()
            codes = book.classify(rows)
        cases.append((header_of(book, rows.dtype, f"m{i}").text, rows))
        due.append(codes)
    assert sum(len(set(codes[3:])) > 1 for codes in due) >= len(due) / 3
    return cases, due


def assert_all_equal(found, due):
    assert [codes.tolist() for codes in found] == [codes.tolist() for codes in due]


def test_numbers_are_packed_from_the_highest_bit():
    assert pack(np.array([-4, 3, -1]), 3).tolist() == [0b100_011_11, 0b1_0000000, 0]
    assert pack(np.array([-8, 7]), 4).tolist() == [0x87]


@needs_gcc
def test_the_host_gives_the_same_classes_without_overflow(tmp_path):
    cases, due = make_cases([random_book(seed) for seed in range(40)])
    found = chips.on_host(tmp_path, cases, [*C99, *SANITIZED])
    assert_all_equal(found, due)


@chips.needs("arm-none-eabi-gcc", "qemu-system-arm")
def test_a_cortex_m0_gives_the_same_classes(tmp_path):
    cases, due = make_cases([random_book(seed) for seed in range(40, 60)], every=2)
    assert_all_equal(chips.on_cortex(tmp_path, cases), due)


@chips.needs("avr-gcc", "avr-g++", "simavr")
@pytest.mark.parametrize(
    ("compiler", "first"), [("avr-gcc -std=c99", 60), ("avr-g++ -std=gnu++11 -x c++", 72)]
)
def test_an_avr_gives_the_same_classes_from_tables_in_flash(tmp_path, compiler, first):
    books = [random_book(seed, most_features=12) for seed in range(first, first + 12)]
    cases, due = make_cases(books, every=5)
    found, static_ram = chips.on_avr(tmp_path, cases, compiler.split())
    assert_all_equal(found, due)
    assert static_ram == 0


@chips.needs("avr-gcc", "simavr")
def test_an_avr_reads_more_bits_than_its_int_can_count(tmp_path):
    rng = np.random.default_rng(0)
    points = rng.integers(-64, 64, (2600, 4))
    book = IntegerCodebook(points, 7, np.arange(2600) // 260, np.arange(10), half_step=2)
    rows = (4 * points[::200]).astype(np.int16)
    cases = [(header_of(book, INT16, "m0").text, rows)]
    found, _ = chips.on_avr(tmp_path, cases, ["avr-gcc", "-std=c99"])
    assert_all_equal(found, [np.arange(0, 2600, 200) // 260])


@chips.needs("arm-none-eabi-gcc")
@pytest.mark.parametrize("seed", range(2000, 2060))
def test_the_stated_flash_is_never_less_than_the_linked_and_little_more(tmp_path, seed):
    book = random_book(seed, (40, 40, 1200)[seed % 3], (60, 3000)[seed % 2])
    header = header_of(book, FLOAT32 if seed % 5 == 0 else book.dtype)
    linked = chips.linked_bytes(tmp_path, header.text)
    assert linked <= header.flash_bytes
    if len(set(book.classify(hard_inputs(book)))) > 1:  # or the compiler may drop the model
        assert header.flash_bytes <= linked + 128


def test_double_input_is_refused():
    with pytest.raises(ValueError, match="'int16' or 'float32', not 'float64'"):
        header_of(random_book(0), FLOAT64)
