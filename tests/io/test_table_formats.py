"""ARFF, KEEL, libsvm and R's tables."""

import gzip
import re
from pathlib import Path

import pytest

from voronet.io.tables import ReadOptions, arff, columns, open_table
from voronet.io.tables.dataset import read_raw_dataset

ARFF = """% a comment
@RELATION 'two words'

@ATTRIBUTE\t'size (m)'\tINTEGER
@attribute town {Köln, 'San José', "a,b"}
@attribute seen date "yyyy-MM-dd"
@attribute class {007,1.0x}
@data
1.5, Köln, 2020-01-02, 007
% another

?,'San José',?,1.0x
{1 "a,b", 2 'x\\ny', 3 1.0x}
"""
KEEL = """@relation t
@attribute Class{yes,no}
@attribute A1 real [0.0, 9.5]
@attribute A2 integer[1,3]
@inputs A1, A2
@outputs Class
@data
yes, 0.5, 1
no, <null>, 3
"""
LIBSVM = "# a comment\n+1 1:0.5 3:2\n\n-1 2:7 # another\n+1\n"


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(content, name="t", **options):
    Path(name).write_bytes(gzip.compress(content.encode()) if "gz" in name else content.encode())
    with open_table(name, ReadOptions(**options)) as table:
        return read_raw_dataset(table, *columns.for_training(table, None, ()), ["NA"])


@pytest.mark.parametrize("name", ["t.arff", "t.arff.gz"])
@pytest.mark.parametrize("block", [1, 1000])
def test_arff(monkeypatch, name, block):
    monkeypatch.setattr(arff, "BLOCK_VALUES", block)
    data = read(ARFF, name)
    assert data.values.to_pydict() == {
        "size (m)": [1.5, None, 0],
        "town": ["Köln", "San José", "a,b"],
        "seen": ["2020-01-02", None, "x\ny"],
    }
    assert (data.labels.tolist(), data.rows.tolist()) == (["007", "1.0x", "1.0x"], [9, 12, 13])
    assert data.table.categorical == [1, 3]


def test_keel():
    data = read(KEEL, "t.dat")
    assert data.values.to_pydict() == {"A1": [0.5, None], "A2": [1, 3]}
    assert data.labels.tolist() == ["yes", "no"]


def test_libsvm_columns_go_by_their_indices():
    data = read(LIBSVM)
    assert data.values.to_pydict() == {"1": [0.5, 0, 0], "2": [0, 7, 0], "3": [2, 0, 0]}
    assert (data.labels.tolist(), data.rows.tolist()) == ([1, -1, 1], [2, 4, 5])
    assert read("2 0:4 1:5\n").values.to_pydict() == {"0": [4], "1": [5]}
    narrow = read("2 1:5\n", likely_names=("0", "1", "2"))
    assert narrow.values.to_pydict() == {"0": [0], "1": [5], "2": [0]}


@pytest.mark.parametrize(
    "content",
    [
        '"x" "town" "k"\n"7" 1.5 "San José" "a"\n"3" NA "Rome" "b"\n',
        '"x"\t"town"\t"k"\n"Fiat 128"\t1,5\t"San José"\t"a"\n"Volvo"\tNA\t"Rome"\t"b"\n',
        "x,town,k\n1,1.5,San José,a\n2,NA,Rome,b\n",
        '"x" "town" "k"\n1.5 "San José" "a"\nNA "Rome" "b"\n',
    ],
)
def test_r_tables_with_and_without_row_names(content):
    data = read(content)
    assert data.values.to_pydict() == {"x": [1.5, None], "town": ["San José", "Rome"]}
    assert data.labels.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARFF + "1,Rome,?,007\n", "row 14: a value is none of those"),
        (ARFF + "1,Köln,?\n", "row 14: the row must have 4 values"),
        (ARFF.replace("INTEGER", "relational"), "row 4: this is no declaration"),
        (KEEL.split("@data")[0], "row 6: this is no declaration"),
        (LIBSVM + "1 2:x\n", "row 6: not libsvm's format"),
        (LIBSVM + "1 2000000000:1\n", "features are over the limit"),
        ("x,y\n5,1,a\n3,2,b\n", "row 1: cannot tell whether"),  # the last name may be lacking
    ],
)
def test_a_fault_is_named_by_its_place(content, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        read(content)


def test_the_commoner_of_unicodes_two_spellings_stands_for_both():
    towns = ["Ko\u0308ln", "Köln", "Köln", *["Oslo"] * 5, "oslo."]
    with pytest.warns(match="row 10, column 'town': 'oslo.' looks like 'Oslo'"):
        data = read("x,town,k\n" + "".join(f"1,{town},a\n" for town in towns))
    assert data.values["town"].to_pylist() == ["Köln", *towns[1:]]


def test_a_table_of_words_with_a_space_after_each_comma():
    assert read("x, y, k\nA, G, a\nT, C, b\n").values.to_pydict() == {"x": [*"AT"], "y": [*"GC"]}
