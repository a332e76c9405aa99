import json
from pathlib import Path

import numpy as np
import pytest

import voronet
from tests.cli.reference import read_csv


@pytest.fixture
def blobs(cli):
    """Training and validation tables of three classes, whose labels are 1, 2 and x."""
    rng = np.random.default_rng(0)
    for name, classes in {"a.csv": 3, "b.csv": 2}.items():
        codes = np.arange(60) % classes
        rows = (rng.normal(size=(60, 2)) + 5 * np.eye(3, 2)[codes]).tolist()
        lines = [f"{u},{v},{'12x'[code]}\n" for (u, v), code in zip(rows, codes, strict=True)]
        Path(name).write_text("u,v,k\n" + "".join(lines))


def test_every_training_row_is_kept_in_every_file(cli, blobs):
    line = "compile a.csv --minimize training --jobs 1 -o m.vnet -o m.onnx -o m.h --json"
    report = json.loads(cli.ok(line))
    X, y = read_csv("a.csv")
    assert cli.labels("m.vnet a.csv") == cli.labels("m.onnx a.csv") == y.tolist()
    assert report["keeps"] == "every training row"
    assert report["planes"] == report["report"]["passes"][-1]["planes"]
    assert report["planes"] < voronet.compile(X, y).network.n_planes
    assert "every training row" in cli.ok("info m.onnx")
    assert cli.run("verify m.onnx a.csv").exit_code == 0


def test_accuracy_is_judged_on_the_validation_table(cli, blobs):
    line = "compile a.csv --minimize accuracy --max-units 6 --validation b.csv --test b.csv"
    report = json.loads(cli.ok(f"{line} --jobs 1 -o m.vnet --json"))
    right = np.mean(cli.labels("m.vnet b.csv") == read_csv("b.csv")[1])
    assert report["accuracy"] == report["test"]["accuracy"] == right > 0.9
    assert report["planes"] + report["cells"] <= 6


def test_the_options_reach_the_library(cli, blobs, monkeypatch):
    seen = {}
    monkeypatch.setattr(voronet.Model, "minimize", lambda model, X, y, **k: seen.update(k) or model)
    cli.ok("compile a.csv --minimize accuracy")
    assert seen == {"keep": "accuracy"}
    options = "--objective links --tolerance 0 --max-units 9 --time-limit 2.5 --jobs 3 --seed 4"
    cli.ok(f"compile a.csv --minimize accuracy {options}")
    assert seen == {
        "keep": "accuracy",
        "objective": "links",
        "tolerance": 0,
        "max_units": 9,
        "time_limit": 2.5,
        "n_jobs": 3,
        "random_state": 4,
    }


def test_a_request_that_cannot_be_met_writes_nothing(cli, blobs):
    line = "compile a.csv --minimize training --max-units 1 --jobs 1 -o m.vnet"
    assert "units" in cli.refusal(line)


def test_a_frontier_saves_each_of_its_models(cli, blobs):
    line = "frontier a.csv --validation a.csv --test b.csv --jobs 1 -o m.vnet"
    report = json.loads(cli.ok(f"{line} --json"))
    assert len(report["points"]) > 1
    for point, test, file in zip(report["points"], report["test"], report["files"], strict=True):
        assert file["path"] == f"m-{point['units']}.vnet"
        assert voronet.load(file["path"]).network.n_units == point["units"] == test["units"]
        for table, stated in {"a.csv": point, "b.csv": test}.items():
            right = cli.labels(f"{file['path']} {table}") == read_csv(table)[1]
            assert stated["accuracy"] == right.mean()
    printed = cli.ok(line)
    assert printed.split()[:7] == ["labels", "column", "'k'", "units", "planes", "cells", "links"]
    assert printed.count("Accuracy on b.csv with") == len(report["points"])


def test_classes_are_lost_only_on_request(cli, blobs):
    line = "compile a.csv --minimize accuracy --max-units 2 --jobs 1 -o m.vnet"
    assert "--no-keep-classes" in cli.refusal(line)
    cli.ok(f"{line} --no-keep-classes")
    assert len(set(cli.labels("m.vnet a.csv"))) == 2
