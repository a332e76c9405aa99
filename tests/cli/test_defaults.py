"""Files as they come, under default settings: the right result, or a stop that names the cure."""

import json
import subprocess
import sys
import uuid
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import voronet

RNG = np.random.default_rng(0)
KINDS = np.arange(120) % 3
FRAME = pd.DataFrame({"a": RNG.normal(size=120) + 9 * KINDS, "b": RNG.normal(size=120), "k": KINDS})


@pytest.fixture
def model(cli):
    Path("a.csv").write_text("x,y,k\n0,0,low\n9,1,high\n")
    cli.ok("compile a.csv -o m.vnet")
    return "m.vnet"


def save_workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for state, rows in sheets:
        sheet = book.create_sheet()
        sheet.sheet_state = state
        for row in rows:
            sheet.append(row)
    book.save("t.xlsx")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y\n0,0\n,\n9,1\n", "row 3: the row is empty"),
        ("x,y\n,\n9,1\n", "row 2: the row is empty"),
        (',\n9,1\n"",""\n', "row 1: the row is empty"),
        ("x,y\n0,0\n#N/A,#N/A\n9,1\n", "row 3, column 'x': '#N/A'"),
        ("0,1\n0.5,0.5\n9,1\n", "pass --header 1"),
    ],
)
def test_no_row_is_skipped_or_invented(cli, model, content, message):
    Path("q.csv").write_text(content)
    assert message in cli.refusal(f"predict {model} q.csv")


def test_blank_lines_and_empty_last_rows_are_no_rows(cli, model):
    assert cli.labels(f"{model} -", "x,y\n\n0,0\n\n9,1\n,\n,\n") == ["low", "high"]


def test_in_one_column_a_blank_line_is_an_empty_cell(cli):
    Path("a.csv").write_text("x,k\n0,low\n9,high\n")
    cli.ok("compile a.csv -o m.vnet")
    assert cli.labels("m.vnet -", "x\n1\n8\n\n") == ["low", "high"]
    for content, message in {
        "x\n1\n\n8\n": "row 3: the row is empty",
        "0\n1.5\n": "--header",
    }.items():
        Path("q.csv").write_text(content)
        assert message in cli.refusal("predict m.vnet q.csv")


def test_the_rows_of_a_workbook_stay_in_step(cli, model):
    many = [["x", "y"], [0, 0], [0, 0]]
    save_workbook(("visible", [["x", "y", "two\nlines"], [9, 1]]), ("hidden", many))
    assert cli.labels(f"{model} t.xlsx") == ["high"]
    for gap, message in [([], "row 4: the row is empty"), (["#N/A"] * 2, "row 4, column 'x'")]:
        save_workbook(("visible", [["x", "y", "two\nlines"], *many[1:], gap, [9, 1]]))
        assert message in cli.refusal(f"predict {model} t.xlsx")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
@pytest.mark.parametrize("column", [100, 16_384])  # within and beyond the reader's own limit
def test_a_stray_far_cell_is_refused_in_little_memory(cli, column):
    book = openpyxl.Workbook()
    for row in [["x", "k"], [0, "a"], [1, "b"]]:
        book.active.append(row)
    book.active.cell(990_000, column, "note")  # a rectangle of 3 GB or more
    book.save("t.xlsx")
    script = 'ulimit -c 0; ulimit -v 2000000; OPENBLAS_NUM_THREADS=1 "$0" -m voronet compile t.xlsx'
    done = subprocess.run(["sh", "-c", script, sys.executable], capture_output=True, text=True)
    assert done.returncode == 1
    assert "t.xlsx" in done.stderr and "stray cell" in done.stderr


def save(frame, name):
    if name.endswith(".npz"):
        np.savez(name, X=frame[["t"]].assign(x=0).to_numpy(), y=frame["k"].to_numpy(str))
    else:
        (frame.to_csv if name.endswith(".csv") else frame.to_parquet)(name, index=False)


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.npz"])
def test_large_integers_are_used_only_where_rounding_changes_no_label(cli, name):
    def table(steps):
        save(pd.DataFrame({"t": 2**60 + np.array(steps), "x": 0.5, "k": ["a", "b"]}), name)

    table([1, 11])
    assert f"{name}: float64 cannot tell" in cli.refusal(f"compile {name} -o m.vnet")
    table([1, 10_241])
    cli.ok(f"compile {name} -o m.vnet")
    assert cli.labels(f"m.vnet {name}") == ["a", "b"]
    table([1, 5_130])  # nearer to b, but as a float it is a tie
    assert "the label depends on digits" in cli.refusal(f"predict m.vnet {name}")


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (0, "is constant"),
        (RNG.normal(size=120).round(1) + 0, "looks like a measurement"),
        (RNG.permutation(120) * 7, "seldom repeats"),
        (RNG.integers(255, size=120) * (RNG.random(120) < 0.3), "looks like a measurement"),
    ],
)
def test_a_doubtful_last_column_is_not_taken_for_the_labels(cli, last, message):
    FRAME.assign(last=last).to_csv("t.csv", index=False)
    assert f"column 'last': the last column {message}" in cli.refusal("compile t.csv")
    assert "column 'k'" in cli.ok("compile t.csv --ignore last")


def test_a_column_named_as_labels_are_stops_the_guess(cli):
    FRAME.rename(columns={"k": "Class"}).assign(fold=KINDS[::-1]).to_csv("t.csv", index=False)
    assert "column 'Class': this may hold the labels" in cli.refusal("compile t.csv")
    assert json.loads(cli.ok("compile t.csv --label fold --json"))["label_column"] == "fold"


def test_measurements_are_no_labels_even_when_named(cli):
    FRAME.to_csv("t.csv", index=False)
    assert "column 'a': these are measurements" in cli.refusal("compile t.csv --label a")


def test_an_id_is_left_out_or_vouched_for(cli):
    FRAME.assign(n=np.delete(np.arange(121), 5))[["n", "a", "b", "k"]].to_csv("t.csv", index=False)
    assert "--ignore 1, or keep it with --use 1" in cli.refusal("compile t.csv")
    for option, names in {"--ignore n": ("a", "b"), "--use n": ("n", "a", "b")}.items():
        cli.ok(f"compile t.csv {option} -o m.vnet")
        assert voronet.load("m.vnet").feature_names == names
    assert "no feature" in cli.refusal("compile t.csv --use k")


def test_a_stored_index_is_no_feature_but_may_be_named(cli):
    FRAME.set_index("b").to_parquet("t.parquet")
    for option in ("", "--ignore b"):
        cli.ok(f"compile t.parquet {option} -o m.vnet")
        assert voronet.load("m.vnet").feature_names == ("a",)
    FRAME.set_index("k").to_parquet("t.parquet")
    cli.ok("compile t.parquet --label k -o m.vnet")
    assert voronet.load("m.vnet").classes.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("labels", "printed"),
    [
        (pa.array([1, 2**63 + 1], pa.uint64()), ["1", str(2**63 + 1)]),
        (pa.array([b"a", b"\xff"]), ["a", "\\xff"]),
        (pa.array(np.float16([0.5, 2])), ["0.5", "2.0"]),
    ],
)
def test_odd_label_types_work(cli, labels, printed):
    pq.write_table(pa.table({"x": [0, 1], "k": labels}), "t.parquet")
    cli.ok("compile t.parquet -o m.vnet")
    assert cli.labels("m.vnet t.parquet") == printed


def test_labels_of_an_extension_type_are_refused(cli):
    periods = pd.period_range("2020", periods=2, freq="M")
    ids = pa.array([uuid.UUID(int=n).bytes for n in (1, 2)], pa.uuid())
    pd.DataFrame({"x": [0, 1], "k": periods}).to_parquet("a.parquet")
    pq.write_table(pa.table({"x": [0, 1], "k": ids}), "b.parquet")
    for name in ("a.parquet", "b.parquet"):
        assert "column 'k': its type is" in cli.refusal(f"compile {name} -o m.vnet")


def test_test_labels_may_spell_their_numbers_otherwise(cli):
    FRAME.to_csv("t.csv", index=False)
    FRAME.astype(float).to_csv("u.csv", index=False)
    assert "(120 of 120 rows;" in cli.ok("compile t.csv --test u.csv")


def test_the_report_estimates_the_exact_model_only(cli):
    report = json.loads(cli.ok("compile wine.csv --json"))
    scaled = json.loads(cli.ok("compile wine.csv --scale --json"))
    assert report["leave_one_out"] == 137 / 178
    assert report["majority_baseline"] == 71 / 178
    assert report["leave_one_out_scaled"] == scaled["leave_one_out"] == 170 / 178
    assert "--scale would reach 95.51%" in cli.ok("compile wine.csv")
    assert "--scale" not in cli.ok("compile iris.csv")
    assert "leave_one_out" not in cli.ok("compile iris.csv --prototypes 3 --method lvq1 --json")


def test_an_almost_constant_last_column_is_not_taken_for_labels(cli):
    Path("t.csv").write_text("".join(f"{n % 3},{n / 7},{200 * (n == 9)}\n" for n in range(200)))
    assert "the last column is almost constant" in cli.refusal("compile t.csv")
