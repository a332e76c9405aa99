"""`voronet verify` and `voronet plot`."""

import json
import sys
from pathlib import Path

import onnx
import pytest

from tests.verification.models import altered, swap_first_two

SMALL = "id,kind,u,v\n9,a,0,0\n3,b,4,1\n\n5,b,5,5\n1,a,1,3\n"


@pytest.fixture
def small(cli):
    Path("t.csv").write_text(SMALL)
    cli.ok("compile t.csv --label kind --ignore id -o m.onnx -o m.vnet")
    return cli


def test_verify_passes_and_finds_the_labels(small):
    for name in ("m.onnx", "m.vnet"):
        assert small.ok(f"verify {name} t.csv --probes 200").endswith("Passed: no fault\n")
    facts = json.loads(small.ok("verify m.onnx t.csv --source m.vnet --probes 200 --json"))
    assert facts["ok"] and [check["checked"] for check in facts["checks"]] == [4, 200]


def test_verify_passes_over_columns_that_the_model_does_not_take(small):
    rows = [f"{n},{row},x,y" for n, row in enumerate(SMALL.split()[1:])]
    Path("wide.csv").write_text("\n".join([",id,kind,u,v,note,note", *rows]))
    for option in ("", "--label KIND"):
        assert "100.00%" in small.ok(f"verify m.vnet wide.csv --probes 200 {option}")


def test_a_fault_sets_the_status_and_names_the_line(small):
    Path("t.csv").write_text(SMALL.replace("5,b", "5,a"))
    result = small.run("verify m.vnet t.csv --probes 200")
    assert result.exit_code == 1 and "fault at row 5: 'b' for 'a'" in result.stdout


def test_a_tampered_file(small):
    onnx.save(altered(onnx.load("m.onnx"), "labels", swap_first_two), "m.onnx")
    result = small.run("verify m.onnx t.csv --probes 200 --json")
    assert result.exit_code == 1 and json.loads(result.stdout)["checks"][0]["faults"] == 4
    assert "altered" in small.refusal("plot m.onnx -o out.png")


def test_a_minimised_model_knows_its_table_though_rows_repeat(cli):
    Path("t.csv").write_text(SMALL + "2,a,1,3\n")
    Path("test.csv").write_text(SMALL.replace("5,b,5,5", "5,a,6,5"))
    cli.ok("compile t.csv --label kind --ignore id --minimize training --jobs 1 -o m.vnet")
    assert "the table's labels;" in cli.ok("verify m.vnet t.csv --label kind --probes 200")
    assert "not the table" in cli.ok("verify m.vnet test.csv --label kind --probes 200")


def test_verify_refusals(small):
    Path("bare.csv").write_text("u,v\n1,2\n")
    assert "no column of labels" in small.refusal("verify m.onnx bare.csv")
    assert "--label" in small.refusal("verify m.onnx t.csv --ignore kind")
    assert "missing" in small.refusal("verify m.onnx iris.csv")
    assert "none.onnx" in small.refusal("verify none.onnx t.csv")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("m.onnx t.csv --features v 1 --no-planes", "4 base points -->"),
        ("m.vnet m.vnet", "boundary"),
        ("m.vnet --kind wiring", "2 inputs"),
        ("m.vnet t.csv --kind frontier", "100.0%"),
        ("iris.csv --kind u-matrix --shape 3 4", "3 by 4"),
    ],
)
def test_plot(small, line, words):
    small.ok(f"plot {line} -o out.svg")
    assert words in Path("out.svg").read_text()


def test_plot_refusals(small, monkeypatch):
    assert ".png" in small.refusal("plot m.vnet -o out.txt")
    assert "'w'" in small.refusal("plot m.vnet --features u w -o out.png")
    assert "takes one model" in small.run("plot t.csv --kind wiring -o out.png").stderr
    assert "--shape does not apply" in small.run("plot m.vnet --shape 2 2 -o out.png").stderr
    monkeypatch.delitem(sys.modules, "voronet.plot", raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "'plot' extra" in small.refusal("plot m.vnet -o out.png")
