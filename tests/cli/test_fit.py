"""`fit` and `quantize`, and the other commands on models of raw columns."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import voronet
from tests.cli.reference import read_csv

CLASSES = np.array(["007", "NA", "high"])


def mixed(n, seed):
    """Rows that the city alone, or else the weight, classifies."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(3, size=n)
    weights = np.where(codes == 2, 9, 1) + rng.random(n).round(2)
    return [
        [f"r{row}", None if code == 0 and row % 4 == 0 else weight, city, CLASSES[code]]
        for row, (code, weight) in enumerate(zip(codes, weights, strict=True))
        for city in ["Köln" if code == 0 else "Oslo"]
    ]


def write(name, rows, separator=",", decimal=".", missing="", names="id weight city kind"):
    def cell(value):
        return missing if value is None else str(value).replace(".", decimal)

    lines = [names.split()] if names else []
    text = "".join(separator.join(map(cell, row)) + "\n" for row in lines + rows)
    Path(name).write_text(text, encoding="utf-8")


@pytest.fixture
def asked(monkeypatch):
    """What `fit` is called with. It then stops the command."""
    call = SimpleNamespace()

    def fit(X, y, **settings):
        vars(call).update(settings, X=X, y=y)
        raise ValueError("stopped")

    monkeypatch.setattr(voronet, "fit", fit, raising=False)
    return call


def test_from_a_messy_table_to_files_that_read_any_spelling_of_it(cli):
    rows = mixed(60, 0)
    rows[5][3] = ""
    write("t.csv", rows, ";", ",", "NA")
    new = mixed(20, 1)
    write("u.csv", new, missing="?")
    line = "fit t.csv --test u.csv -o m.vnet -o m.onnx --plot m.svg --jobs 1 --json"
    report = json.loads(cli.ok(line))
    uses = [column["use"] for column in report["report"]["columns"]]
    assert uses == ["left out", "number", "category"]
    assert (report["report"]["unlabelled_rows"], report["test"]["accuracy"]) == (1, 1)
    assert "<svg" in Path("m.svg").read_text()

    write("european.csv", [row[2:0:-1] for row in new], ";", ",", "NA", "City weight")
    write("bare.csv", [row[1:3] for row in new], names="")
    pq.write_table(pa.table(list(zip(*new, strict=True))[1:3], ["weight", "city"]), "u.parquet")
    Path("bad.csv").write_text("weight;city\n1,5;Oslo\nNA;Oslo\nheavy;Oslo\n")
    for model in ("m.vnet", "m.onnx"):
        for name in ("u.csv", "european.csv", "bare.csv --header 0", "u.parquet"):
            assert cli.labels(f"{model} {name}") == [row[3] for row in new]
        assert "bad.csv, row 4, column 'weight': 'heavy'" in cli.refusal(f"predict {model} bad.csv")
        assert json.loads(cli.ok(f"info {model} --json"))["categories"] == {
            "city": ["Köln", "Oslo"]
        }
        assert "Passed" in cli.ok(f"verify {model} t.csv --probes 20")
    odd = cli.run("predict m.vnet -", "weight,city\n1.5,Ko\u0308ln\n1.5,Oslo\n9,oslo\n")
    assert odd.stdout.split()[1:3] == ["007", "NA"]
    assert "row 4, column 'city': 'oslo' looks like 'Oslo'" in odd.stderr
    assert cli.ok("predict m.vnet u.csv --keep id").split()[1] == f"r0,{new[0][3]}"
    cli.ok("plot m.onnx u.csv -o regions.png")
    cli.ok("plot m.vnet u.csv --kind confusion -o confusion.png")
    assert "cannot impute or encode" in cli.refusal("export m.vnet -o m.cod")

    student = json.loads(cli.ok("fit european.csv --teacher m.onnx --jobs 1 -o s.vnet --json"))
    assert student["report"]["agreement"] > 0.8
    assert cli.labels("s.vnet u.csv") == [row[3] for row in new]


def test_columns_without_names_are_numbered_as_in_the_file(cli):
    rows = mixed(30, 0)
    write("t.csv", [[7, *row] for row in rows], names="")
    line = "fit t.csv --header 0 --ignore 1 -o m.vnet --time-limit 1 --jobs 1 --json"
    uses = {each["name"]: each["use"] for each in json.loads(cli.ok(line))["report"]["columns"]}
    assert uses == {2: "left out", 3: "number", 4: "category"}
    assert cli.labels("m.vnet t.csv --header 0 --ignore 1") == [row[3] for row in rows]


def test_faults_are_named_by_their_place(cli):
    rows = mixed(60, 0)
    write("t.csv", rows)
    assert "'voronet fit' takes" in cli.refusal("compile t.csv")
    assert "'voronet fit' takes" in cli.refusal("compile t.csv --ignore id,city")
    assert "--categorical names a column that is no" in cli.refusal("fit t.csv --categorical kind")
    assert "--max-bytes 9 is too small" in cli.refusal("fit t.csv --max-bytes 9")
    Path("m.pkl").write_bytes(b"cos\nsystem\n(S'touch ran'\ntR.")
    assert "not a voronet model" in cli.refusal("fit t.csv --teacher m.pkl")
    rows[3][3] = ""
    rows[40][1] = "heavy"
    write("bad.csv", rows)
    for line in ("fit bad.csv", "fit t.csv --test bad.csv", "fit t.csv --validation bad.csv"):
        assert "bad.csv, row 42, column 'weight': 'heavy' is not a number" in cli.refusal(line)
    assert "--categorical or --ignore" in cli.refusal("fit bad.csv")
    total = sum(row[1] or 0 for row in mixed(60, 0))
    write("total.csv", [*mixed(60, 0), ["Total", total, "", ""]])
    assert "row 62: this row is the total" in cli.refusal("fit total.csv")


def test_columns_reach_fit_as_numbers_or_as_typed(cli, asked):
    rows = ["0;1,5;007;TRUE;3;9007199254740993;01", "1;NA;12;false;4;1;1a", "2;?;12;;4;2;"]
    Path("t.csv").write_text(";x;zip;on;n;long;k\n" + "\n".join(rows))
    cli.refusal("fit t.csv --label k --categorical n --use x --seed 3")
    assert asked.X.to_pydict() == {
        "x": [1.5, None, None],
        "zip": ["007", "12", "12"],
        "on": [1, 0, None],
        "n": [3, 4, 4],
        "long": ["9007199254740993", "1", "2"],
    }
    assert asked.y.tolist() == ["01", "1a", None]
    assert (asked.include, asked.categorical, asked.decimal) == ([0], [3], ",")
    assert asked.random_state == 3


@pytest.mark.parametrize(
    ("last", "options", "dtype"),
    [
        ("32767", "--max-bytes 1.5k", "int16"),
        ("32768", "--max-bytes 1.5k", "double"),
        ("0.5", "--max-bytes 1536", "double"),
        ("7", "--max-bytes 1.5kB --dtype float32 -o m.h", "double"),
    ],
)
def test_whole_numbers_within_a_budget_are_integers(cli, asked, last, options, dtype):
    Path("t.csv").write_text(f"x,k\n1,a\n{last},b\n")
    cli.refusal(f"fit t.csv {options}")
    assert (asked.X["x"].type, asked.max_bytes) == (dtype, 1536)


def test_a_frontier_of_bytes(cli):
    write("t.csv", [[n % 7, n, "ab"[n > 20]] for n in range(0, 40)], names="x y k")
    line = "fit t.csv --use y --max-bytes 1k,400 --time-limit 1 --test t.csv -o m.h -o m.vnet"
    report = json.loads(cli.ok(f"{line} --plot f.svg --json"))
    assert [entry["max_bytes"] for entry in report["frontier"]] == [400, 1024]
    for entry in report["frontier"]:
        name = f"m-{entry['max_bytes']}"
        assert entry["flash_bytes"] <= entry["max_bytes"]
        assert "int16_t model_input" in Path(f"{name}.h").read_text()
        right = np.array(cli.labels(f"{name}.vnet t.csv")) == read_csv("t.csv")[1]
        assert entry["test_accuracy"] == right.mean()
    assert "<svg" in Path("f.svg").read_text()


def test_a_quantiser_of_an_unlabelled_table(cli):
    Path("t.csv").write_text("x,y\n0,0\n0,2\n9,0\n9,2\n")
    report = json.loads(cli.ok("quantize t.csv --codes 2 -o q.vnet --json"))
    assert report["distortion"] == 1
    assert sorted(voronet.load("q.vnet").codebook.points.tolist()) == [[0, 1], [9, 1]]
    assert cli.labels("q.vnet t.csv") in (list("0011"), list("1100"))
    assert "4 distinct rows" in cli.refusal("quantize t.csv")


@pytest.mark.parametrize("space", ["", " "])
def test_spaces_and_accents_read_alike_in_files_python_and_onnx(cli, space):
    import onnxruntime

    rows = [[space + city] for city in ["Köln", "Oslo", "?"] * 6]
    model = voronet.fit(rows, ["a", "b", "c"] * 6, n_jobs=1)
    cells = ["Köln", " Köln", "Ko\u0308ln", "Oslo", " Oslo", "?", " ?", " NA"]
    expected = list("aaabbccc")
    assert model.predict([[cell] for cell in cells]).tolist() == expected
    assert model.predict([["  Köln "], ["Oslo\t"], [" "]]).tolist() == list("abc")
    session = onnxruntime.InferenceSession(model.to_onnx().SerializeToString())
    assert session.run(["label"], {"x0": np.array(cells, object)[:, None]})[0].tolist() == expected
    model.save("m.vnet")
    write("q.csv", [[cell] for cell in cells], names="city")
    result = cli.run("predict m.vnet q.csv --header 1")
    assert result.stdout.split()[1:] == expected
    assert not result.stderr


def test_a_converted_pipeline_reads_a_file_as_it_reads_the_frame(cli):
    import pandas as pd
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    Path("t.csv").write_text("age,job\n1, clerk\nNA, cook\n1,NA\n1,?\n3, cook\n")
    frame = pd.read_csv("t.csv")
    encoder = OneHotEncoder(handle_unknown="ignore")
    columns = make_column_transformer((SimpleImputer(), ["age"]), (encoder, ["job"]))
    source = make_pipeline(columns, KNeighborsClassifier(1)).fit(frame, list("abcde"))
    voronet.convert(source).save("m.vnet")
    assert cli.run("predict m.vnet t.csv").stdout.split()[1:] == list("abcde")


def test_a_code_that_has_lost_its_zeros_gets_a_warning(cli):
    table = pa.table({"zip": ["007", "010"] * 6})
    voronet.fit(table, ["a", "b"] * 6, n_jobs=1).save("m.vnet")
    Path("q.csv").write_text("zip\n007\n10.0\n")
    assert "'10.0' looks like '010'" in cli.run("predict m.vnet q.csv").stderr


@pytest.mark.parametrize("classes", [["p", "q"], ["no", "yes"]])
def test_a_last_column_of_categories_is_not_taken_for_labels(cli, classes):
    table = pa.table({"age": [30, 30, 40, 40] * 3, "member": ["no", "yes"] * 6})
    voronet.fit(table, classes * 6, n_jobs=1).save("m.vnet")
    Path("q.csv").write_text("1,30,no\n2,30,yes\n")
    assert "3 columns, but the model takes 2" in cli.refusal("predict m.vnet q.csv")
    assert cli.labels("m.vnet q.csv --ignore 1") == classes
