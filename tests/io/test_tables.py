"""Tables in every format come back as the values that were written, or are refused by place."""

import csv
import gzip
import io
import re
import tracemalloc
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from voronet.io.tables import ReadOptions, columns, dat, delimited, npz, open_table, parquet, text
from voronet.io.tables.dataset import read_dataset

pytestmark = pytest.mark.usefixtures("in_tmp_path")
with_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

VALUES = [[1.5, -2.0], [3.25, 4.0], [5.0, 0.1], [7.0, 8.0]]
LABELS = ["a", "b", "a", "b"]
BODY = "1.5,-2,a\n3.25,4,b\n5,0.1,a\n7,8,b\n"
PLAIN = "x,y,kind\n" + BODY
EUROPEAN = PLAIN.replace(",", ";").replace(".", ",")


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small_blocks(monkeypatch):
    """Let a few rows reach the code that reads long files."""
    monkeypatch.setattr(text, "_HEAD_ROWS", 4)
    monkeypatch.setattr(delimited, "_FEWEST_CHARACTERS", 60)
    monkeypatch.setattr(delimited, "_MOST_CHARACTERS", 60)


def read(content, name="t.csv", label=None, ignore=(), **options):
    if content is not None:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    with open_table(name, ReadOptions(**options)) as table:
        return read_dataset(table, *columns.for_training(table, label, ignore))


def assert_sample(data, names=("x", "y")):
    assert (data.values.tolist(), data.labels.tolist(), data.columns) == (VALUES, LABELS, names)


def refused(message):
    return pytest.raises(ValueError, match=re.escape(message))


SPELLINGS = {
    "plain": PLAIN,
    "byte-order mark": "\ufeff" + PLAIN,
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last newline": PLAIN.strip(),
    "blank rows": "\n" + PLAIN.replace("a\n", "a\n\n  \n,,\n"),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas in quotes": re.sub(r"(\d)\.(\d+)", r'"\1,\2"', PLAIN),
    "semicolons and points": PLAIN.replace(",", ";"),
    "spaces": PLAIN.replace(",", "  ").replace("\n", " \n "),
    "savetxt's header": "# " + PLAIN,
    "savetxt's header and spaces": "# " + PLAIN.replace(",", " "),
    "quoted empty last cells": PLAIN.replace("\n", ',""\n'),
    "bars": PLAIN.replace(",", "|"),
    "spaces around": PLAIN.replace(",", " , "),
    "all quoted": re.sub(r"([^,\n]+)", r' "\1"', PLAIN),
    "title": "Results, 2024\n\n" + PLAIN,
    "padded notes": "Results,,\nRows,4,\n,,\n" + PLAIN,
    "sep line": "sep=;\n" + EUROPEAN,
    "trailing separator": PLAIN.replace("\n", ",\n"),
    "empty first column": re.sub(r"(?m)^(?=.)", ",", PLAIN),
    "other spellings": PLAIN.replace("-2", "\u22122").replace("0.1", "+1E-1"),
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_text_as_people_save_it(content):
    assert_sample(read(content))


@pytest.mark.parametrize("content", [BODY, "Results\n" + BODY, EUROPEAN.split("\n", 1)[1]])
def test_a_table_without_a_header_keeps_its_first_row(content):
    assert_sample(read(content), names=())


@pytest.mark.parametrize("name", ["t[1].csv", "t*.csv", "it's.csv", "~", "t?.CSV"])
def test_a_path_is_only_a_path(name):
    Path("t1.csv").write_text("x,y,kind\n9,9,z\n")
    assert_sample(read(PLAIN, name))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "t.csv: the table is empty"),
        ("x,y,kind\n", "t.csv: there are no rows"),
        ("x^k\n1^a\n", "name the --separator"),
        ("kind\na\nb\n", "no column of features"),
        (PLAIN + "1,oops,a\n", "t.csv, row 6, column 'y': 'oops' is not a number"),
        (PLAIN + "\n\n1,,a\n", "row 8, column 'y': the cell is empty"),
        (PLAIN + "1,nan,a\n", "row 6, column 'y': NaN"),
        (PLAIN + "1e999,1,a\n", "row 6, column 'x': infinity"),
        (PLAIN + "1_0,1,a\n", "'1_0' is not a number"),
        (PLAIN + "1,2,\n", "row 6, column 'kind': the label is missing"),
        (PLAIN + "1,a\n", "row 6: the table has 3 columns, but this row has 2"),
        (PLAIN + "1,2,3,a\n", "row 6: the table has 3 columns, but this row has 4"),
        (PLAIN + '1,2,"a\n3,4,b\n', "row 6: a quote is open"),
        (PLAIN + PLAIN, "row 6, column 'x': 'x' is not a number"),
        (BODY + "1,oops,a\n", "row 5, column 2: 'oops'"),
        ("1,a\n" + BODY, "row 1: cannot tell whether"),
        ("NA,2,a\n" + BODY, "row 1, column 1: 'NA' is not a number"),
        ("NA,NA,a\n" + BODY, "row 1: cannot tell whether"),
        ("x,y,kind\ncm,kg,\n" + BODY, "row 2, column 'x': 'cm' is not a number"),
        (",y,kind\n" + BODY, "column 1: the column has no name"),
        ("x,x,kind\n" + BODY, "another column has this name"),
        (EUROPEAN + "1.5;2;a\n", "row 6, column 'x': '1.5' is not a number as the others"),
        ("x,who,kind\n1,Ann,a\n2,Bo,b\n", "leave it out with --ignore"),
        (PLAIN.encode() + b"1,2,\xe9\n", "row 6: a byte is NUL or not utf-8"),
        (gzip.compress(PLAIN.encode(), mtime=0), "give it its format's suffix"),
        (PLAIN + BODY * 2 + "50.25,30.3,Total\n", "row 14: this row is the total"),
    ],
)
def test_a_fault_is_named_by_its_place(content, message):
    with refused(message):
        read(content)


@pytest.mark.parametrize(
    ("content", "option", "choices"),
    [
        ("x;k\n1,500;a\n", "decimal", {",": [[1.5]], ".": [[1500]]}),
        ("x;k\n1.500;a\n", "decimal", {".": [[1.5]], ",": [[1500]]}),
        ('x,k\n"1,500",a\n', "decimal", {",": [[1.5]], ".": [[1500]]}),
        ("1,5\ta;b\n2,5\ta;b\n", "separator", {"\t": [[1.5], [2.5]], ",": [[1], [2]]}),
        ("400,class\n1,a\n2,a\n", "header", {1: [[1], [2]], 0: [[400], [1], [2]]}),
        ("0,1,2\n5,6,7\n", "header", {1: [[5, 6]], 0: [[0, 1], [5, 6]]}),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(content, option, choices):
    with refused(f"--{option}"):
        read(content)
    for choice, values in choices.items():
        assert read(content, **{option: choice}).values.tolist() == values


def test_thousands_marks_beside_a_decimal_mark():
    assert read("x;k\n1.234.567,5;a\n1\u00a0000,25;b\n").values.tolist() == [[1234567.5], [1000.25]]


def test_the_label_name_settles_a_header_of_numbers():
    assert read("400,410,class\n" + BODY, likely_names=("Class",)).columns == ("400", "410")


def test_a_column_may_share_its_name_with_a_label():
    assert_sample(read("x,y,b\n" + BODY))


def test_a_known_name_is_not_taken_for_a_title():
    with refused("row 1: cannot tell whether"):
        read("x\n1,5\n2,5\n", likely_names=("x",))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding(encoding):
    content = "x,k\n1,é\n".encode(encoding)
    with refused(f"--encoding {encoding}"):
        read(content)
    assert read(content, encoding=encoding).labels.tolist() == ["é"]


def test_gzip():
    assert_sample(read(gzip.compress(EUROPEAN.encode()), "t.CSV.GZ"))
    for content in (gzip.compress(PLAIN.encode())[:-9], PLAIN):
        with refused("t.csv.gz: not a readable text file"):
            read(content, "t.csv.gz")


def test_columns_go_by_name_in_any_case_or_by_number():
    content = "ID,Kind Of,x,n,y\n" + "".join(
        f"r{x},{kind},{x},0,{y}\n" for (x, y), kind in zip(VALUES, LABELS, strict=True)
    )
    assert_sample(read(content, label="kind_of", ignore=["id,n"]))
    assert_sample(read(content, label="2", ignore=["1", "N"]))
    with refused("--label 'sort' is no column; the table has 'ID', 'Kind Of'"):
        read(content, label="sort")


def test_a_model_finds_its_columns():
    def chosen(content, names=("x", "y")):
        model = SimpleNamespace(
            feature_names=names, n_features=2, classes=np.array([7, 8]), inputs=None
        )
        Path("t.csv").write_text(content)
        with open_table("t.csv") as table:
            return columns.for_model(table, model)

    assert chosen("note,Y,x\nhello,1,2\n") == [2, 1]
    assert chosen("x,X\n1,2\n", names=("X", "x")) == [1, 0]
    assert chosen("3,4\n") == chosen("3,4,7\n") == chosen(PLAIN, names=None) == [0, 1]
    for content, message in {
        "x,z\n1,2\n": "columns are missing: 'y'",
        "x,y,y\n1,2,3\n": "cannot tell which column is 'y'",
        "3,4,5\n": "the table has 3 columns, but the model takes 2",
        "nan,nan\n1,2\n": "cannot tell whether",
    }.items():
        with refused(message):
            chosen(content)


@with_fixtures
@given(
    rows=st.lists(
        st.tuples(
            st.floats(allow_nan=False, allow_infinity=False),
            st.from_regex(r"-?[0-9]{1,25}\.[0-9]{4,25}", fullmatch=True),
            st.text('ab é,;"\n\t', max_size=5).map("<{}>".format),
        ),
        min_size=1,
        max_size=30,
    ),
    separator=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_what_is_written_comes_back_exactly(small_blocks, rows, separator, mark, quoting):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, quoting=quoting)
    writer.writerow(["x", "y", "kind"])
    writer.writerows([repr(x).replace(".", mark), y.replace(".", mark), k] for x, y, k in rows)
    data = read(file.getvalue(), separator=separator, decimal=mark, header=1)
    assert data.values.tolist() == [[x, float(Fraction(y))] for x, y, _ in rows]
    assert data.labels.tolist() == [kind for _, _, kind in rows]


CELLS = ["1", "2.5", " 3 ", '"4"', ' "5"', '"6"7', "", "a", '"a,b"', '"', "nan", "0x1", "1e", "\t"]
CELLS += ['"a""b"', 'a"b', '""', '"a\n\nb"', "+1", "1d2", "é"]


def read_by_the_standard_library(content, separator):
    """Each row's line, numbers and label; or None if the table has a fault."""
    reader = csv.reader(
        io.StringIO(content), delimiter=separator, skipinitialspace=True, strict=True
    )
    found, line = [], 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if line > 1 and any(cells):
                x, y, label, *more = cells
                if any(more) or not label or not np.isfinite([float(x), float(y)]).all():
                    return None
                found.append((line, [float(x), float(y)], label))
            line = reader.line_num + 1
    except (csv.Error, ValueError):
        return None
    return found


@settings(with_fixtures, max_examples=300)
@given(
    rows=st.lists(
        st.lists(st.sampled_from(CELLS + ["8"] * 30), min_size=3, max_size=3)
        | st.lists(st.sampled_from(CELLS), max_size=4),
        max_size=4,
    ),
    separator=st.sampled_from(",;"),
)
def test_odd_cells_read_as_the_standard_library_reads_them(small_blocks, rows, separator):
    content = (PLAIN + "1,2,a\n" + "\n".join(map(",".join, rows))).replace(",", separator)
    expected = read_by_the_standard_library(content, separator)
    try:
        data = read(content, separator=separator)
    except ValueError:
        assert expected is None
    else:
        found = zip(data.rows.tolist(), data.values.tolist(), data.labels.tolist(), strict=True)
        assert list(found) == expected


def test_a_long_file_is_a_stream(small_blocks):
    Path("t.csv").write_text(PLAIN + (BODY + "\n").replace("a", '"a"') * 50 + "1,oops,a\n")
    rows = []
    with open_table("t.csv") as table, refused("row 256, column 'y'"):
        for block in table.blocks([0, 1], [2]):
            rows += block.rows.tolist()
    assert rows == [2, 3, 4, 5, *(row for row in range(6, rows[-1] + 1) if row % 5)]
    assert rows[-1] > 230


def test_columns_come_typed_with_their_text_and_their_gaps():
    Path("t.csv").write_text("x;town;on;k\n1,5;Bern;TRUE;007\n;;false;\n2; Rome ;True;7\n")
    with open_table("t.csv") as table:
        (batch,) = table.batches([0, 1, 2], [3])
    typed = [column.to_pylist() for column in batch.typed]
    assert typed == [[1.5, None, 2], ["Bern", None, "Rome"], [1, 0, 1]]
    assert batch.stored[-1].to_pylist() == ["007", None, "7"]


def test_a_dat_file_may_be_a_plain_table():
    assert_sample(read(PLAIN, "t.dat"))
    assert_sample(read(BODY.replace(",", " "), "t.dat"), names=())
    assert read("5 a\n6 a\n", "t.dat").values.tolist() == [[5], [6]]


def save_workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("t.xlsx")


def test_a_workbook(small_blocks):
    rows = [["x", "y", "kind"], *([*row, kind] for row, kind in zip(VALUES, LABELS, strict=True))]
    moved = [[], [None, "Title"], *([None, *row] for row in rows)]
    save_workbook(notes=[["About"]], empty=[], data=moved)
    assert_sample(read(None, "t.xlsx"))
    assert_sample(read(None, "t.xlsx", label="4"))
    save_workbook(one=rows, two=[*moved, [None, 1, "#DIV/0!", "a"]])
    with refused("choose a sheet with --part: 'one', 'two'"):
        read(None, "t.xlsx")
    assert_sample(read(None, "t.xlsx", part="one"))
    with refused("t.xlsx, row 8, column 'y': '#DIV/0!' is not a number"):
        read(None, "t.xlsx", part="two")
    save_workbook(data=[["x\ny", "k"], [1, 'a\t"b"\nc'], [True, "d"]])
    data = read(None, "t.xlsx")
    assert (data.columns, data.labels.tolist()) == (("x\ny",), ['a\t"b"\nc', "d"])
    assert (data.values.tolist(), data.rows.tolist()) == ([[1], [1]], [2, 3])
    save_workbook(data=[["x", "k"], [1.234, 1], ["2,5", 2.0]])
    with refused("--decimal ,"):
        read(None, "t.xlsx")
    data = read(None, "t.xlsx", decimal=",")
    assert (data.values.tolist(), data.labels.tolist()) == ([[1.234], [2.5]], [1, 2])


def test_parquet():
    def saved(**fields):
        pq.write_table(pa.table(fields), "t[1].parquet", row_group_size=3)
        return read(None, "t[1].parquet")

    x, y = np.transpose(VALUES)
    kinds = pa.array(LABELS).dictionary_encode()
    assert_sample(saved(x=x, y=[Decimal(str(v)) for v in y], k=kinds, __index_level_0__=range(4)))
    assert saved(x=x.astype("f4"), k=kinds).values.dtype == np.float32
    assert saved(x=[1, 2], on=[True, False], k=[3, 4]).values.tolist() == [[1, 1], [2, 0]]
    with refused("row 4, column 'x': the cell is empty"):
        saved(x=[1, 2, 3, None], k=kinds)
    with refused("row 2, column 'k': the label is missing"):
        saved(x=[1, 2], k=["a", None])
    with refused("row 2, column 'k': the label is missing"):
        saved(x=[1, 2, 3], k=[1.5, np.nan, 1.5])
    for labels in ([True, False], [0.5, 2.0], [7, 1]):
        assert saved(x=[1, 2], k=np.array(labels)).labels.tolist() == np.array(labels).tolist()
    with refused("row 1, column 'k': the label is missing"):
        saved(x=[1, 2], k=[None, None])
    with refused("column 'x': its type is string"):
        saved(x=LABELS, k=kinds)


def test_npz():
    np.savez("t.npz", X=VALUES, y=LABELS)
    assert_sample(read(None, "t.npz"), names=())
    np.savez("t.npz", X_train=np.float32([[1, 2]]), y_train=[3], X_test=VALUES, y_test=LABELS)
    assert read(None, "t.npz", likely_part="train").values.dtype == np.float32
    assert_sample(read(None, "t.npz", part="test"), names=())
    with refused("--part: 'X_train'"):
        read(None, "t.npz")
    for message, arrays in {
        "not a readable .npz": {"X": VALUES, "y": np.array(LABELS, object)},  # a pickle
        "y has shape (3,) for 4 rows": {"X": VALUES, "y": LABELS[1:]},
        "there are no labels": {"X": VALUES},
        "row 1, column 2: NaN": {"X": [[1, np.nan]], "y": [1]},
    }.items():
        np.savez("t.npz", **arrays)
        with refused(message):
            read(None, "t.npz")


def test_lvq_pak_data():
    content = "2\n# note\n" + BODY.replace(",", " ")
    assert_sample(read(content, "t.dat"), names=())
    with refused("t.dat, row 7, column 3: the label is missing"):
        read(content + "1 2\n", "t.dat")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_archive_of_several_blocks(monkeypatch, order, save):
    monkeypatch.setattr(npz, "BLOCK_VALUES", 5)
    save("t.npz", X=np.array(VALUES, ">f8", order=order), y=np.array(LABELS, "S")[:, None])
    assert_sample(read(None, "t.npz"), names=())
    assert read(None, "t.npz", label="1").labels.tolist() == [x for x, _ in VALUES]


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.dat", "t.npz", "t.parquet"])
def test_memory_does_not_grow_with_a_streamed_file(monkeypatch, name):
    for module in (dat, npz, parquet):
        monkeypatch.setattr(module, "BLOCK_VALUES", 4096)
    monkeypatch.setattr(delimited, "_FEWEST_CHARACTERS", 8192)
    monkeypatch.setattr(delimited, "_MOST_CHARACTERS", 8192)
    monkeypatch.setattr(text, "_HEAD_ROWS", 40)
    X = np.tile(np.arange(8.0), (30_000, 1))
    lines = "0,1,2,3,4,5,6,7\n" * len(X)
    if name == "t.npz":
        np.savez_compressed(name, X=X)
    elif name == "t.parquet":
        pq.write_table(pa.table(list(X.T), list("abcdefgh")), name)
    else:
        content = ("8\n" + lines.replace(",", " ") if name == "t.dat" else lines).encode()
        Path(name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    with open_table(name, ReadOptions(header=0)) as table:
        tracemalloc.start()
        sizes = [len(block.rows) for block in table.blocks(table.columns)]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert sum(sizes) == len(X)
    assert max(sizes) < 1100
    assert peak < X.nbytes / 4


@pytest.mark.parametrize("name", ["t.npz", "t.parquet", "t.xlsx"])
def test_a_cut_file_is_refused(name):
    np.savez("t.npz", X=VALUES, y=LABELS)
    pq.write_table(pa.table({"x": [1.0], "k": ["a"]}), "t.parquet")
    save_workbook(data=[["x", "k"], [1, "a"]])
    whole = Path(name).read_bytes()
    for size in (0, 3, len(whole) // 2, len(whole) - 30):
        with refused(f"{name}: not a readable"):
            read(whole[:size], name)
