"""Every ONNX form under onnxruntime-web and onnx's reference evaluator, seen from outside."""

import json
import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import voronet
from tests.oracle import VoteOracle, run_network
from tests.tables import assert_nearest, hard_table, random_network, wide_table
from voronet.support.choices import ONNX_OUTPUTS

WEB = Path(__file__).parent / "web"
EPSILON = {"float32": 1e-3, "float64": 1e-6}
LABELS = np.array(["007", "a b", "é"])
TABLES = {  # shape, features, rows
    "scores": [("lattice", 2, 40), ("noise", 12, 600)],
    "grid": [("noise", 1, 40), ("lattice", 2, 300), ("heavy tails", 3, 300)],
    "layers": [("noise", 2, 30)],
}
VARIANTS = ["scaled", "cosine", "no strings", "long"]
VOTES = {
    "uniform": {"n_neighbors": 4},
    "distance": {"n_neighbors": 3, "weights": "distance"},
    "manhattan": {"n_neighbors": 5, "metric": "manhattan"},
    "every output": {"n_neighbors": 2, "weights": "distance", "max_distance": 1e9},
}
PREFILTERS = ["axes", "bytes"]
CASES = [
    *((form, dtype, table) for form in TABLES for dtype in EPSILON for table in TABLES[form]),
    *((form, "float32", variant) for form in TABLES for variant in VARIANTS),
    *(("scores", dtype, kind) for dtype in EPSILON for kind in PREFILTERS),
    *(("scores", "float64", vote) for vote in VOTES),
    ("grid", "float32", "uniform"),
    *(("layers", "float64", seed) for seed in range(5)),
]


@cache
def prepare(form, dtype, kind):
    """A file, valid rows for it, a check of their class indices, and the labels with none last."""
    if isinstance(kind, int):
        network = random_network(kind)
        Q = np.random.default_rng(0).integers(-4, 5, (50, network.n_features)).astype(dtype)

        def check_network(codes):
            assert np.array_equal(network.classes[codes], run_network(network, Q))

        return voronet.convert(network).to_onnx(), Q, check_network, [*network.classes, ""]
    if kind in VOTES:
        return prepare_vote(form, dtype, kind)
    if kind in PREFILTERS:
        X, y, Q = wide_table(kind)
    else:
        X, y, Q = hard_table(*(("noise", 2, 30) if kind in VARIANTS else kind))
    X, Q = X.astype(dtype), Q[::3].astype(dtype)
    options = {"scaled": {"scale": True}, "cosine": {"metric": "cosine"}}.get(kind, {})
    model = voronet.compile(X, LABELS[y], prepare=False, **options)
    proto = model.to_onnx(form=form, string_labels=kind != "no strings")
    repeats = 100 if kind == "long" else 1  # enough for several chunks

    def embed(rows):
        rows = rows.astype(float)
        if kind == "cosine":
            return rows / np.linalg.norm(rows, axis=1, keepdims=True)
        return rows / X.std(axis=0, dtype=float) if kind == "scaled" else rows

    def check(codes):
        assert_nearest(embed(X), y, embed(Q), codes[: len(Q)], EPSILON[dtype])
        assert np.array_equal(codes, np.tile(codes[: len(Q)], repeats))

    labels = [0, 1, 2, -(2**63)] if kind == "no strings" else [*LABELS, ""]
    return proto, np.tile(Q, (repeats, 1)), check, labels


def prepare_vote(form, dtype, kind):
    X, y, Q = hard_table("lattice", 3, 600)
    model = voronet.compile(X.astype(dtype), LABELS[y], prepare=False, **VOTES[kind])
    proto = model.to_onnx(form=form, outputs=ONNX_OUTPUTS if kind == "every output" else ())
    Q = Q[::3].round().astype(dtype)
    vote = model.codebook.vote
    oracle = VoteOracle(X, y, vote.n_neighbors, vote.weights, model.codebook.metric)

    def check(codes):
        assert oracle.wrong(Q, codes, 1e-9) == []

    return proto, Q, check, [*LABELS, ""]


def batches(Q):
    """The rows, no row, one row, and invalid rows around a valid one."""
    mixed = Q[[0] * 5]
    mixed[[0, 1, 3, 4], [0, -1, 0, -1]] = np.nan, np.nan, np.inf, -np.inf
    return [Q, Q[:0], Q[:1], mixed]


def assert_right(case, outputs):
    _, Q, check, labels = prepare(*case)
    for rows, (label, codes) in zip(batches(Q), outputs, strict=True):
        assert label.shape == codes.shape == (len(rows),)
        assert list(map(str, label)) == [str(labels[code]) for code in codes]
    every, _, one, mixed = (codes for _, codes in outputs)
    assert every.min() >= 0
    check(every)
    assert one.tolist() == [every[0]] and mixed.tolist() == [-1, -1, every[0], -1, -1]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_reference_evaluator(case):
    proto, Q, *_ = prepare(*case)
    evaluator = ReferenceEvaluator(proto)
    with np.errstate(all="ignore"):
        assert_right(case, [evaluator.run(None, {"X": rows})[:2] for rows in batches(Q)])


@pytest.fixture(scope="module")
def node():
    """Runs node. It skips the test if something is missing, except in the project's CI."""
    missing = pytest.fail if os.environ.get("VORONET_REQUIRE_NODE") else pytest.skip
    if not shutil.which("node"):
        missing("node is not installed")
    if not (WEB / "node_modules" / "onnxruntime-web").exists():
        missing("onnxruntime-web is not installed: run `make web`")

    def run(script, **options):
        # Optimising all of the WebAssembly would take far longer than these small models run.
        command = ["node", "--liftoff-only", script]
        done = subprocess.run(command, capture_output=True, encoding="utf8", timeout=600, **options)
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout

    return run


@pytest.fixture(scope="module")
def web_results(node, tmp_path_factory):
    """What each case gives, from one start of the runtime."""
    folder, jobs = tmp_path_factory.mktemp("web"), []
    for i, case in enumerate(CASES):
        proto, Q, *_ = prepare(*case)
        onnx.save(proto, folder / f"{i}.onnx")
        given = [
            {"dims": rows.shape, "values": list(map(json.dumps, rows.ravel().tolist()))}
            for rows in batches(Q)
        ]
        jobs.append({"path": str(folder / f"{i}.onnx"), "type": Q.dtype.name, "batches": given})
    return dict(zip(CASES, json.loads(node(WEB / "run.js", input=json.dumps(jobs))), strict=True))


@pytest.mark.parametrize("case", CASES, ids=str)
def test_onnxruntime_web(web_results, case):
    assert web_results[case].get("error") is None
    outputs = [
        [
            np.array(t["values"], kind).reshape(t["dims"])
            for t, kind in zip(pair, (str, int), strict=True)
        ]
        for pair in web_results[case]["outputs"]
    ]
    assert_right(case, outputs)


def test_the_manuals_javascript(node, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "deploy.md").read_text(encoding="utf8")
    python, script = (re.search(f"```{name}\n(.*?)```", page, re.S)[1] for name in ("python", "js"))
    monkeypatch.chdir(tmp_path)
    exec(python, {})
    (tmp_path / "node_modules").symlink_to(WEB / "node_modules")
    (tmp_path / "example.mjs").write_text(script)
    assert node("example.mjs").strip() == re.search(r"console.log.*// (.*)", script)[1]
