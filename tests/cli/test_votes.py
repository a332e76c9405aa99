"""Votes, outliers, and what `predict` adds to the label."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from tests.cli.reference import read_csv, write_queries

LINE = "x,k\n0,a\n1,a\n2,b\n3,b\n4,b\n9,=c\n"


def table(cli, line, input=None):
    return list(csv.reader(io.StringIO(cli.ok(f"predict {line}", input))))


def test_a_vote_is_scikit_learns(cli):
    line = "compile wine.csv -k 5 --weights distance --metric manhattan -o m.vnet -o m.onnx"
    report = json.loads(cli.ok(f"{line} --outputs probabilities,class_distances --opset 18 --json"))
    X, y = read_csv("wine.csv")
    rule = KNeighborsClassifier(5, weights="distance", p=1).fit(X, y)
    assert report["leave_one_out"] == cross_val_score(rule, X, y, cv=LeaveOneOut()).mean()
    assert onnx.load("m.onnx").opset_import[0].version == 18
    Q = write_queries("q.csv", "wine.csv")
    distances = np.transpose([cdist(Q, X[y == k], "cityblock").min(axis=1) for k in "123"])
    for model in ("m.vnet", "m.onnx"):
        assert "5 neighbours, distance weights" in cli.ok(f"info {model}")
        header, *rows = table(cli, f"{model} q.csv --probabilities --distances")
        assert header == ["label", "p_1", "p_2", "p_3", "distance_1", "distance_2", "distance_3"]
        assert [row[0] for row in rows] == rule.predict(Q).tolist()
        assert np.allclose(np.array(rows, float)[:, 1:], np.c_[rule.predict_proba(Q), distances])


def test_the_top_classes(cli):
    Path("t.csv").write_text(LINE)
    cli.ok("compile t.csv -k 4 -o m.vnet")
    assert table(cli, "m.vnet - --top 9", "x\n0\n9\n") == [
        ["label", "top_1", "p_1", "top_2", "p_2", "top_3", "p_3"],
        ["a", "a", "0.5", "b", "0.5", "", ""],
        ["b", "b", "0.75", "'=c", "0.25", "", ""],
    ]
    assert table(cli, "m.vnet - --top 2 --distances", "x\n8\n") == [
        ["label", "nearest_1", "distance_1", "nearest_2", "distance_2"],
        ["b", "'=c", "1.0", "b", "4.0"],
    ]


def test_kept_columns_come_back_as_typed_but_never_as_formulas(cli, monkeypatch):
    monkeypatch.setattr("voronet.cli.predict._CELLS_AT_ONCE", 2)
    Path("t.csv").write_text(LINE)
    cli.ok("compile t.csv -o m.vnet")
    ids = ["007", "12345678901234567890", "1,50", "NA", ""]
    rows = "".join(f"{each};0,50;z\n" for each in [*ids, "=1+1"])
    header, *found = table(cli, "m.vnet - --keep =id --keep label,x", "=id;x;label\n" + rows)
    assert header == ["'=id", "label_2", "x", "label"]
    assert found == [[each, "z", "0,50", "a"] for each in [*ids, "'=1+1"]]
    assert table(cli, "m.vnet - --keep 1 --ignore 1", "7,3\n") == [
        ["column_1", "label"],
        ["7", "b"],
    ]


def test_a_model_without_probabilities_or_distances_names_the_cure(cli):
    Path("t.csv").write_text(LINE)
    cli.ok("compile t.csv -o m.vnet -o m.onnx")
    assert "with --no-condense" in cli.refusal("predict m.vnet t.csv --distances")
    assert "with --outputs probabilities" in cli.refusal("predict m.onnx t.csv --top 2")
    assert "applies to no output" in cli.refusal("export m.vnet -o m.h --outputs probabilities")
    cli.ok("compile t.csv --no-condense -o m.vnet")
    assert table(cli, "m.vnet - --distances", "x\n0\n")[1] == ["a", "9.0", "0.0", "2.0"]


@pytest.mark.parametrize(("option", "label"), [("", "-1"), ("99", "99"), ("odd", "odd")])
def test_a_new_label_is_right_if_it_is_taken_for_an_outlier(cli, option, label):
    Path("t.csv").write_text("x,k\n0,1\n1,1\n5,2\n6,2\n")
    Path("u.csv").write_text("x,k\n0,1\n3,1\n20,7\n30,8\n5,7\n")
    line = "compile t.csv --max-distance 1.5 --test u.csv -o m.vnet -o m.onnx --json"
    result = cli.run(f"{line} --outlier-label {option}" if option else line)
    test = json.loads(result.stdout)["test"]
    counts = {"known_rows": 2, "rejected_known": 1, "new_rows": 3, "rejected_new": 2, "correct": 3}
    assert test.items() >= counts.items()
    assert not result.stderr
    for model in ("m.vnet", "m.onnx"):
        assert cli.labels(f"{model} u.csv") == ["1", label, label, label, "2"]


def test_a_reject_rate(cli):
    report = json.loads(cli.ok("compile wine.csv --reject-rate 0.1 --json"))
    X, _ = read_csv("wine.csv")
    assert 0.08 < np.mean(np.sort(cdist(X, X))[:, 1] > report["max_distance"]) <= 0.1
    assert "--reject-rate 0.001 needs 999 rows" in cli.refusal(
        "compile wine.csv --reject-rate .001"
    )


@pytest.mark.parametrize(
    ("option", "held"),
    [
        ("-k 3", "a vote of 3"),
        ("--metric manhattan", "manhattan"),
        ("--max-distance 1", "outliers"),
    ],
)
def test_an_lvq_pak_codebook_refuses_what_it_cannot_hold(cli, option, held):
    assert held in cli.refusal(f"compile iris.csv {option} -o m.vnet -o m.cod")


@pytest.mark.parametrize(
    ("names", "rows", "row"),
    [
        ("x y", "0 0\n \n9 9\n", 3),
        ("x y", "0 0\n\n9 9\n", 3),
        ("x y", '0 0\n"" ""\n9 9\n', 3),
        ("x y", " \n0 0\n", 2),
        ("x", "5\n\n9\n", 3),
        ("x", '5\n""\n9\n', 3),
        ("x", "5\n  \n9\n", 3),
        ("x", "\n5\n", 2),
    ],
)
def test_an_empty_row_never_shifts_later_labels(cli, names, rows, row):
    width = len(names.split())
    Path("t.csv").write_text(f"{names} k\n{'0 ' * width}a\n{'9 ' * width}b\n")
    cli.ok("compile t.csv -o m.vnet")
    Path("named.txt").write_text(f"{names}\n{rows}")
    assert f"row {row}: the row is empty" in cli.refusal("predict m.vnet named.txt")
    Path("bare.txt").write_text(rows)
    assert f"row {row - 1}: the row is empty" in cli.refusal("predict m.vnet bare.txt")


def test_empty_rows_at_the_end_are_mentioned(cli):
    Path("t.csv").write_text("x,y,k\n0,0,a\n9,9,b\n")
    cli.ok("compile t.csv -o m.vnet")
    result = cli.run("predict m.vnet -", "x,y\n1,1\n,\n,\n")
    assert result.stdout == "label\na\n"
    assert "row 3: the rows from here on are empty" in result.stderr
