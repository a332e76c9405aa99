import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voronet.io.tables.labels import as_cell, as_typed, lookalikes, respelt


@pytest.mark.parametrize("odd", ["007", "NA", "1.0", "é", "+1", "-0", "1e3", "٣", str(2**63)])
def test_one_label_that_is_no_plain_integer_keeps_all_as_text(odd):
    assert as_typed(["2", odd]).tolist() == ["2", odd]


@pytest.mark.parametrize("other", ["7.0", "007", "+7", "0.7e1"])
def test_two_spellings_of_a_number_are_classes_only_among_words(other):
    with pytest.raises(ValueError, match=r"row 2: the labels .* and '7' are one number"):
        as_typed(["7", "7", other])
    assert as_typed(["7", other, "x"]).tolist() == ["7", other, "x"]


def test_another_file_may_spell_the_numbers_otherwise():
    assert respelt(np.array(["2.0", "1.0"]), np.array([1, 2])).tolist() == [2, 1]
    assert respelt(np.array([2, 3]), np.array(["1.0", "2.0"])).tolist() == ["2.0", "3"]
    assert respelt(np.array([7]), np.array(["007", "x"])).tolist() == [7]


def test_plain_integers_become_integers():
    assert as_typed(["10", "-1", "0", str(2**63 - 1)]).tolist() == [10, -1, 0, 2**63 - 1]


def test_equal_accents_take_the_commonest_spelling():
    assert as_typed(["\u00e9", "e\u0301", "e\u0301"]).tolist() == ["e\u0301"] * 3


def test_only_a_rare_lookalike_is_suspected():
    labels = np.array(["cat"] * 10 + ["Cat."] + ["a", "A"] * 10)
    assert lookalikes(labels) == [("Cat.", "cat")]


def cells(label, separator=","):
    (row,) = csv.reader(io.StringIO(as_cell(label), newline=""), delimiter=separator)
    return row


@pytest.mark.parametrize("label", ["=1+1", "+A1", "-1+2", "@SUM(A1)", "\t=1", "\r=1", " =1"])
def test_a_formula_is_defused(label):
    assert cells(label) == [f"'{label}"]


@pytest.mark.parametrize("label", [-1, "-1", "+1.5", "-1e-3", "+", "-", "007", "a=b", ""])
def test_what_cannot_run_is_unchanged(label):
    assert cells(label) == [str(label)]


@given(st.text('a1=+-@ ,;"\t\r\n'), st.sampled_from(",;\t"))
def test_a_label_stays_one_cell_whatever_the_spreadsheet_splits_at(label, separator):
    assert cells(label, separator) in ([label], [f"'{label}"])
