import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import voronet
from tests.cli.reference import nearest, read_csv, write_queries
from voronet.core.embedding import METRICS
from voronet.support import choices


@pytest.mark.parametrize(
    ("option", "embed"),
    [
        ("", lambda rows, X: rows),
        ("--scale", lambda rows, X: rows / X.std(axis=0)),
        ("--metric cosine", lambda rows, X: rows / np.linalg.norm(rows, axis=1, keepdims=True)),
    ],
)
def test_every_file_gives_the_nearest_neighbours_label(cli, option, embed):
    X, y = read_csv("wine.csv")
    expected = nearest(embed(X, X), y, embed(write_queries("q.csv", "wine.csv"), X))
    cli.ok(f"compile wine.csv --label Cultivar {option} -o m.onnx -o m.vnet")
    cli.ok("export m.vnet -o again.ONNX")
    for model in ("m.onnx", "m.vnet", "again.ONNX"):
        assert cli.labels(f"{model} q.csv") == expected


def test_form_and_dtype_reach_the_onnx_file(cli):
    line = "compile iris.csv --ignore 1,2 --dtype float32"
    cli.ok(f"{line} --form layers -o layers.onnx")
    cli.ok(f"{line} --form scores -o scores.onnx")
    (rows,) = onnxruntime.InferenceSession("layers.onnx").get_inputs()
    assert (rows.type, rows.shape[1]) == ("tensor(float)", 2)
    assert Path("layers.onnx").read_bytes() != Path("scores.onnx").read_bytes()


def test_string_labels_can_be_left_out(cli):
    cli.ok("compile iris.csv --no-string-labels -o m.onnx")
    outputs = onnxruntime.InferenceSession("m.onnx").get_outputs()
    assert [output.type for output in outputs] == ["tensor(int64)"] * 2
    assert cli.labels("m.onnx iris.csv") == read_csv("iris.csv")[1].tolist()


def test_a_c_header_is_reported_with_its_needs(cli):
    line = "-o m.h --prefix iris --dtype float32"
    printed = cli.ok(f"compile iris.csv -o m.vnet {line}")
    header = voronet.load("m.vnet").to_c(prefix="iris", dtype="float32")
    assert Path("m.h").read_text() == header.text
    assert f"{header.flash_bytes:,} bytes of flash and {header.ram_bytes:,} of RAM" in printed
    (file,) = json.loads(cli.ok(f"export m.vnet {line} --json"))["files"]
    assert (file["flash_bytes"], file["ram_bytes"]) == (header.flash_bytes, header.ram_bytes)


def test_the_report_gives_accuracy_and_files(cli):
    Path("a.csv").write_text("id,x,y,k\nA,0,0,1\nB,9,1,2\n")
    Path("b.csv").write_text("K,y,x\n1,0,1\n2,0,8\n2,0,2\nnew,0,0\n")
    line = "compile a.csv --ignore id --test b.csv -o m.vnet"
    result = cli.run(f"{line} --json")
    report = json.loads(result.stdout)
    assert report["test"].items() >= {"path": "b.csv", "rows": 4, "correct": 2}.items()
    assert report["test"]["accuracy"] == report["test"]["majority_baseline"] == 0.5
    assert report["test"]["confusion"] == [[1, 0, 0], [1, 1, 0], [1, 0, 0]]
    assert report["files"] == [{"path": "m.vnet", "bytes": Path("m.vnet").stat().st_size}]
    assert "count as wrong: 'new'" in result.stderr
    assert "50.00% (2 of 4 rows;" in cli.ok(line)
    summary = voronet.load("m.vnet").summary()
    names = {"labels": [1, 2], "feature_names": ["x", "y"]}
    assert json.loads(cli.ok("info m.vnet --json")) == summary.as_dict() | names
    assert cli.ok("info m.vnet").endswith(f" 'x', 'y'\n{summary}\n")


def test_an_archive_holds_both_training_and_test_rows(cli):
    np.savez("d.npz", X_train=[[0], [9]], y_train=[1, 2], X_test=[[1], [2], [8]], y_test=[1, 2, 2])
    assert "(2 of 3 rows;" in cli.ok("compile d.npz --test d.npz")


@pytest.mark.parametrize("options", ["", "--method lvq1 --init som", "--method gmlvq --seed 1"])
def test_scaled_prototypes(cli, options):
    cli.ok(f"compile wine.csv --scale --prototypes 6 {options} -o m.vnet -o m.onnx")
    model = voronet.load("m.vnet")
    assert len(model.codebook.points) <= 6
    assert model.feature_names[0] == "alcohol"
    assert np.mean(cli.labels("m.onnx wine.csv") == read_csv("wine.csv")[1]) > 0.95


def test_the_metrics_are_the_librarys():
    assert tuple(METRICS) == choices.METRIC_NAMES


def test_a_rare_lookalike_label_is_pointed_out(cli):
    rows = [f"{n * n % 7}.5,{'Cat' if n == 3 else 'cat'}\n" for n in range(30)]
    Path("a.csv").write_text("x,k\n" + "".join(rows))
    assert "row 5, column 'k': 'Cat' looks like 'cat'" in cli.run("compile a.csv --label k").stderr
    assert not cli.run("compile wine.csv").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "absent.csv: No such file"),
        ("absent.parquet", "absent.parquet: No such file"),
        ("absent.npz", "absent.npz: No such file"),
        ("absent.xlsx", "absent.xlsx: No such file"),
        ("bad.csv", "bad.csv, row 4, column 'y': NaN"),
        ("zero.csv --metric cosine", "zero.csv, row 4: a zero vector"),
        ("zero.csv --test bad.csv", "bad.csv, row 4, column 'y': NaN"),
        ("iris.csv --test zero.csv", "zero.csv: columns are missing: 'sepal_length'"),
        ("iris.csv --prototypes 2", "at least 3"),
        ("iris.csv -o m.txt", "m.txt: the name must end in"),
        ("iris.csv -o nowhere/m.onnx", "the folder nowhere does not exist"),
        ("iris.csv -o link.onnx", "link.onnx is an input too"),
        ("iris.csv --dtype float32", "--dtype applies to no output; add -o NAME.onnx or"),
        ("iris.csv --prefix iris -o m.onnx", "--prefix applies to no output; add -o NAME.h"),
        ("iris.csv --prefix 1st -o m.h", "m.h: prefix"),
        ("iris.csv --minimize training -o m.cod", "a .cod file needs base points"),
        ("zero.csv --minimize accuracy --validation new.csv", "new.csv, row 3, column 'k': no tr"),
        ("iris.csv --scale -o new.onnx -o m.cod", "m.cod: an LVQ_PAK codebook cannot hold"),
    ],
)
def test_a_refusal_is_one_line_and_harms_no_file(cli, arguments, message):
    Path("old.vnet").write_text("precious")
    Path("bad.csv").write_text("x,y,k\n1,2,a\n\n3,NaN,b\n")
    Path("zero.csv").write_text("x,y,k\n1,2,a\n\n0,0,b\n")
    Path("new.csv").write_text("x,y,k\n1,2,a\n0,0,c\n")
    Path("link.onnx").symlink_to("iris.csv")
    assert message in cli.refusal(f"compile -o old.vnet {arguments}")


@pytest.mark.parametrize(
    "option",
    [
        "--method lvq1",
        "--prototypes 0",
        "--prototypes 5 --metric manhattan",
        "--prototypes 5 -k 3",
        "--weights distance",
        "--outlier-label odd",
        "--max-distance 1 --reject-rate 0.1",
        "--max-distance 1 --minimize training",
        "--outputs odds -o m.onnx",
        "--separator ab",
        "--seed 1",
        "--no-keep-classes",
        "--max-units 9",
        "--time-limit 5",
        "--tolerance 0.1 --minimize training",
        "--tolerance 2 --minimize accuracy",
        "--validation iris.csv",
        "--test-part x",
        "--encoding hex",
    ],
)
def test_a_wrong_option_is_named(cli, option):
    result = cli.run(f"compile iris.csv {option}")
    assert result.exit_code == 2
    assert option.split()[0] in result.stderr
