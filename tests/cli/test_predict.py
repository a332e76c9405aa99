from pathlib import Path

import numpy as np
import pytest

from tests.cli.reference import nearest, read_csv, write_queries


@pytest.fixture(params=["m.vnet", "m.onnx"])
def model(cli, request):
    Path("a.csv").write_text("x,y,k\n0,0,low\n9,1,high\n")
    cli.ok(f"compile a.csv -o {request.param}")
    return request.param


def test_columns_are_matched_by_name_or_else_by_position(cli, model):
    assert cli.labels(f"{model} -", "Y;note;x\n9;hi;0,5\n0;;9\n") == ["low", "high"]
    assert cli.labels(f"{model} -", "0,9\n9,0\n") == ["low", "high"]
    assert cli.labels(f"{model} - --ignore 1", "7,0,9\n7,9,0\n") == ["low", "high"]
    assert cli.labels(f"{model} -", "x,y\n") == []


def test_a_file_of_many_blocks(cli, model):
    xs = np.arange(3000) % 7
    Path("q.csv").write_text("x,y\n" + "".join(f"{x},0\n" for x in xs))
    assert cli.ok(f"predict {model} q.csv -o out.csv") == ""
    assert Path("out.csv").read_text().split() == ["label", *np.where(xs < 5, "low", "high")]
    with Path("q.csv").open("a") as file:
        file.write("1,\n")
    assert "q.csv, row 3002, column 'y'" in cli.refusal(f"predict {model} q.csv -o out.csv")


@pytest.mark.parametrize("suffix", ["vnet", "onnx"])
def test_labels_come_back_as_typed_but_never_as_formulas(cli, suffix):
    labels = ["007", "NA", "1.0", "é", "-1", '"a,b"', "=1+1"]
    rows = "".join(f"{n},{label}\n" for n, label in enumerate(labels))
    Path("a.csv").write_text("x,k\n" + rows, encoding="utf-8")
    cli.ok(f"compile a.csv -o m.{suffix}")
    assert cli.labels(f"m.{suffix} a.csv") == [*labels[:-1], "'=1+1"]


def test_an_lvq_pak_codebook(cli):
    cli.ok("compile iris.csv -o m.cod")
    Q = write_queries("q.csv", "iris.csv")
    assert cli.labels("m.cod q.csv") == nearest(*read_csv("iris.csv"), Q)


def test_refusals(cli, model):
    assert "iris.csv: columns are missing: 'x', 'y'" in cli.refusal(f"predict {model} iris.csv")
    assert "a.csv is an input too" in cli.refusal(f"predict {model} a.csv -o ./a.csv")
    assert "written as CSV" in cli.refusal(f"predict {model} a.csv -o out.xlsx")
    assert model in cli.refusal(f"export {model} -o {model}")
    assert f"no{model}: No such file" in cli.refusal(f"predict no{model} a.csv")
    Path(model).write_bytes(Path(model).read_bytes()[:200])
    for line in (f"predict {model} a.csv", f"info {model}", f"export {model} -o new.onnx"):
        assert model in cli.refusal(line)


def test_a_last_feature_that_looks_like_labels_is_not_dropped_for_them(cli):
    Path("first.csv").write_text("0,5,0\n1,9,0\n2,14,0\n")
    cli.ok("compile first.csv --label 1 -o first.vnet")
    assert "--ignore 1 or --ignore 3" in cli.refusal("predict first.vnet first.csv")
    assert cli.labels("first.vnet first.csv --ignore 1") == ["0", "1", "2"]
    Path("last.csv").write_text("0,5,0\n0,9,1\n0,14,2\n")
    cli.ok("compile last.csv -o last.vnet")
    assert cli.labels("last.vnet last.csv") == ["0", "1", "2"]


def test_words_in_a_feature_may_be_the_labels_only_when_compiling(cli):
    Path("t.csv").write_text("kind,x,y\n007,1,2\nb,3,4\n")
    assert "--label" in cli.refusal("compile t.csv")
    Path("bare.csv").write_text("1,2,3,a\n4,5,6,b\n")
    cli.ok("compile bare.csv -o m.vnet")
    assert "--label" not in cli.refusal("predict m.vnet t.csv")
