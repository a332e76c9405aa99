"""Time and peak memory of every feature, through every interface, on tables of five shapes."""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.features import measure
from benchmarks.features.calls import CALLS
from benchmarks.features.commands import COMMANDS, ENTRY_POINT
from benchmarks.features.inputs import SHAPES
from benchmarks.features.measure import FAILED, Outcome
from benchmarks.report import Report, figure

TOGETHER = True
CAP = 25  # seconds for one measurement, at an effort of 1

SHAPES_CAPTION = (
    "The shapes. Minimising, the frontier and read-xlsx take the sample, and network a tenth of "
    "it; predict-c takes a tenth of the queries; -2d has the same rows and classes in two features"
)


def run(case: str, report: Report, effort: float) -> None:
    features, named_shapes = select(case.split())
    shapes = named_shapes or list(SHAPES)
    for name in shapes:
        sizes = SHAPES[name]._asdict()
        sizes |= {"sample": SHAPES[name].sample, "prototypes": SHAPES[name].prototypes}
        row = {"Shape": name} | {size.title(): f"{n:,}" for size, n in sizes.items()}
        report.add(SHAPES_CAPTION, row, echo=False)
    with TemporaryDirectory() as root:
        for name in shapes:
            Path(root, name).mkdir()
        for feature in features:
            if feature in CALLS:
                _call(feature, shapes, Path(root), report, CAP * effort)
                continue
            for name in named_shapes or COMMANDS[feature].shapes:
                _command(feature, name, Path(root), report, CAP * effort)


def select(words: list[str]) -> tuple[list[str], list[str]]:
    """The features that the words name, by default all, and the shapes.

    A word also names the features that start with it and a hyphen: lvq takes in lvq-glvq.
    """
    known = [*CALLS, *COMMANDS]
    named = {word: [f for f in known if f"{f}-".startswith(f"{word}-")] for word in words}
    if unknown := [word for word in words if not named[word] and word not in SHAPES]:
        raise ValueError(
            f"{unknown[0]!r} is no shape ({', '.join(SHAPES)}) and no feature ({', '.join(known)})"
        )
    features = [f for f in known if any(f in group for group in named.values())]
    return features or known, [name for name in SHAPES if name in words]


def _call(feature: str, shapes: list[str], root: Path, report: Report, cap: float) -> None:
    outcomes = {}
    for name in shapes:
        outcomes[name] = outcome = measure.call(feature, SHAPES[name], root / name, cap)
        figures = outcome.problem or f"{_milliseconds(outcome)} ms, {_peak(outcome)} MB"
        print(f"{feature}, {name}: {figures}", file=sys.stderr)
        _note(feature, name, outcome, report)
    tables: list[tuple[str, Callable[[Outcome], str], str]] = [
        ("Milliseconds for one call, on all cores", _milliseconds, "seconds"),
        ("The most MB that the call adds, loading its kernels included", _peak, "megabytes"),
    ]
    for caption, cell, field in tables:
        row = {"Feature": feature} | {name: cell(outcome) for name, outcome in outcomes.items()}
        if {"usual", "tenfold"} <= set(outcomes):
            row["Growth"] = _ratio(*(getattr(outcomes[n], field) for n in ("tenfold", "usual")))
        report.add(caption, row, echo=False)


def _command(feature: str, name: str, root: Path, report: Report, cap: float) -> None:
    command, shape, folder = COMMANDS[feature], SHAPES[name], root / name
    words = command.words.format(n=shape.prototypes)
    cli = library = measure.write_files(command.files, shape, folder)
    if not cli.problem:
        library = measure.script(command.script.format(n=shape.prototypes), [], folder, cap)
        cli = measure.script(ENTRY_POINT, words.split(), folder, cap)
    for outcome in dict.fromkeys((library, cli)):
        _note(feature, name, outcome, report)
    row = {
        "Command": f"`{words}`",
        "Shape": name,
        "Seconds": _seconds(cli),
        "Script's seconds": _seconds(library),
        "Ratio": _ratio(cli.seconds, library.seconds),
        "Peak MB": _peak(cli),
        "Script's MB": _peak(library),
    }
    report.add("Commands beside scripts that do the same, as whole processes (goal: 1.5x)", row)


def _note(feature: str, shape: str, outcome: Outcome, report: Report) -> None:
    if outcome.problem == FAILED:
        report.fail(f"{feature}, {shape}: {outcome.detail}")
    elif outcome.detail:
        row = {"Feature": feature, "Shape": shape, "Why": " ".join(outcome.detail.split())}
        report.add("Not measured", row)


def _seconds(outcome: Outcome) -> str:
    return outcome.problem or figure(outcome.seconds)


def _milliseconds(outcome: Outcome) -> str:
    return outcome.problem or figure(1000 * outcome.seconds)


def _peak(outcome: Outcome) -> str:
    return "" if outcome.problem else f"{outcome.megabytes:,.0f}"


def _ratio(value: float, base: float) -> str:
    return f"{figure(value / base)}x" if value and base else ""
