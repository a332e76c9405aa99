"""`fit(max_bytes=)` beside the smallest forest, boosted trees and MLPs that are as accurate.

The peers are sized on the test rows, which favours them. Every figure comes from the built C.
"""

import shutil
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

import voronet
from benchmarks.budget import chips, mlp, trees
from benchmarks.data import Data
from benchmarks.report import Report

DATA_SETS = ("pendigits", "optdigits", "satimage", "letter")
BUDGETS = (1024, 2560)
IMAGE_BUDGET = 16_384  # alone, for sets of more than `MOST_FEATURES`
MOST_FEATURES = 256
UNITS = tuple(round(2 ** (k / 4)) for k in range(12, 33))
SIMULATED_ROWS = 8
MODELS = "Linked Cortex-M0 bytes, test accuracy, and AVR cycles a row"
LEADS = "The best peer's bytes at equal accuracy, over voronet's"
RATIO = "Ratio"


class Program(NamedTuple):
    shape: str
    source: str


class Measured(NamedTuple):
    bytes: int
    answers: np.ndarray
    accuracy: float
    cycles: float | None  # None if it does not fit the chip


def run(data: Data, report: Report, effort: float) -> None:
    _require_tools_and_integers(data)
    forests = list(trees.forests(data))
    boosted = list(trees.boosted(data))
    perceptron = cache(lambda units: mlp.fit(data, units, effort))
    for budget in BUDGETS if data.X.shape[1] <= MOST_FEATURES else (IMAGE_BUDGET,):
        program, answers = fit_ours(data, budget)
        ours = _add(report, data, f"**voronet, {budget:,}**", program)
        if ours.bytes > budget or not np.array_equal(ours.answers, answers):
            report.fail(f"{data.name}: the header for {budget} bytes is larger, or not `predict`")
        network = narrowest(perceptron, data, ours.accuracy)
        shape = f"{len(network.second)} hidden units"
        programs = {
            "8-bit MLP": Program(shape, network.to_c(data.X)),
            "emlearn's MLP": Program(shape, network.to_emlearn()),
            "LightGBM": fewest_splits(boosted, ours.accuracy),
            "emlearn's forest": fewest_splits(forests, ours.accuracy),
        }
        peers = {name: _add(report, data, name, program) for name, program in programs.items()}
        best = best_peer(peers, ours.accuracy)
        row = {"Set": data.name, "Budget": f"{budget:,}", "Best peer": best}
        row["As accurate"] = "yes" if peers[best].accuracy >= ours.accuracy else "no"
        report.add(LEADS, row | {RATIO: f"{peers[best].bytes / ours.bytes:.2f}"})


def finish(report: Report) -> None:
    if rows := report.tables.get(LEADS):
        mean = geometric_mean(float(row[RATIO]) for row in rows)
        report.add(LEADS, {"Set": "geometric mean", RATIO: f"{mean:.2f}"})


def fit_ours(data: Data, budget: int) -> tuple[Program, np.ndarray]:
    """The header, and what `predict` says of the test rows."""
    model = voronet.fit(data.X.astype(np.int16), data.y, max_bytes=budget, n_jobs=1)
    entry = "int32_t classify(const int16_t *x) { return model_predict(x); }\n"
    return Program(model.report.chosen, model.to_c().text + entry), model.predict(data.X_test)


def narrowest(fit: Callable[[int], mlp.Perceptron], data: Data, goal: float) -> mlp.Perceptron:
    """The first width to reach `goal`, or else the most accurate. Noise misleads a bisection."""
    tried: dict[int, float] = {}
    for units in UNITS:
        tried[units] = float(np.mean(fit(units).predict(data.X_test) == data.y_test))
        if tried[units] >= goal:
            break
    return fit(max(tried, key=tried.__getitem__))


def fewest_splits(ensembles: list[trees.Ensemble], goal: float) -> Program:
    """The smallest that reaches `goal`, or else the most accurate."""
    best = min(ensembles, key=lambda e: (-min(e.accuracy, goal), e.splits))
    return Program(best.shape, best.to_c())


def best_peer(peers: dict[str, Measured], goal: float) -> str:
    """The smallest that reaches `goal`. If none does, the smallest of all, to flatter nobody."""
    return min(peers, key=lambda name: (peers[name].accuracy < goal, peers[name].bytes))


def measure(source: str, data: Data) -> Measured:
    answers = chips.on_host(source, data.X_test)
    picks = np.random.default_rng(0).integers(len(answers), size=SIMULATED_ROWS)
    cycles = None
    if simulated := chips.on_avr(source, data.X_test[picks]):
        if not np.array_equal(simulated[0], answers[picks]):
            raise ValueError("the simulated chip and this computer give different answers")
        cycles = float(simulated[1].mean())
    accuracy = float(np.mean(answers == data.y_test))
    return Measured(chips.linked_bytes(source), answers, accuracy, cycles)


def _add(report: Report, data: Data, name: str, program: Program) -> Measured:
    measured = measure(program.source, data)
    row = {
        "Set": data.name,
        "Model": name,
        "Shape": program.shape,
        "Bytes": f"{measured.bytes:,}",
        "Accuracy": f"{measured.accuracy:.4f}",
        "Cycles": "too large" if measured.cycles is None else f"{measured.cycles:,.0f}",
    }
    report.add(MODELS, row)
    return measured


def _require_tools_and_integers(data: Data) -> None:
    missing = [name for name in chips.PROGRAMS if not shutil.which(name)]
    missing += [name for name in ("emlearn", "lightgbm") if not find_spec(name)]
    if missing:
        raise ValueError(f"this suite needs {', '.join(missing)}")
    if any(np.any(rows != np.rint(rows).clip(-32768, 32767)) for rows in (data.X, data.X_test)):
        raise ValueError("the peers take int16; scale and round the features first")
