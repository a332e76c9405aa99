"""`voronet fit`."""

import re
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import click

import voronet
from voronet.cli import options, pictures
from voronet.cli.files import ModelFiles, load_model
from voronet.cli.printout import Printout
from voronet.cli.training_options import HeldOutFiles, given, judging, pacing

if TYPE_CHECKING:
    from voronet.cli.scoring import HeldOutScore

_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20}


def _budgets(ctx: click.Context, param: click.Parameter, value: str | None) -> list[int]:
    budgets = set()
    for text in [] if value is None else value.split(","):
        size = re.fullmatch(r"([1-9]\d{0,11}(?:\.\d+)?) ?([km]?)(?:i?b)?", text.strip().lower())
        if not size:
            raise click.BadParameter(f"give a size such as 640, 2k or 1.5k, not {text!r}")
        budgets.add(int(float(size[1]) * _UNITS[size[2]]))
    return sorted(budgets)


@click.command("fit")
@click.argument("data")
@options.labelling
@options.using
@click.option(
    "--categorical",
    multiple=True,
    metavar="COLUMN",
    help="Take a column's numbers for categories. May be repeated.",
)
@click.option(
    "--max-bytes",
    "budgets",
    callback=_budgets,
    metavar="SIZE[,SIZE]...",
    help="Fit an integer model into this much flash, such as 2k. Several sizes give a frontier.",
)
@click.option("--teacher", metavar="MODEL", help="Learn the answers of this voronet model file.")
@options.writing
@click.option(
    "--plot", metavar="FILE", help="Draw the confusion matrix, or the frontier: .png, .svg or .pdf."
)
@judging
@options.seeding
@pacing
@options.reading
@options.reporting
def command(
    data: str,
    label: str | None,
    ignore: tuple[str, ...],
    use: tuple[str, ...],
    categorical: tuple[str, ...],
    budgets: list[int],
    teacher: str | None,
    outputs: ModelFiles,
    plot: str | None,
    held_out: HeldOutFiles,
    seed: int | None,
    time_limit: float | None,
    n_jobs: int | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Choose and train the best model for a table.

    DATA may have text columns, ids and missing cells. It is CSV or TSV (gzipped or not; - for
    standard input), Parquet, a workbook, ARFF, libsvm or .npz. Without -o, the report is printed
    and nothing is written.
    """
    inputs = data, teacher, held_out.validation, held_out.test
    outputs.check(*inputs)
    if not budgets and outputs.dtype == "int16":
        raise click.UsageError("--dtype int16 needs --max-bytes.")
    drawing = pictures.prepare(plot, inputs) if plot else None

    from voronet.cli import raw_training, scoring, training

    source = load_model(teacher) if teacher else None
    train, settings = raw_training.read(data, label, ignore, use, categorical, source, reading)
    if plot and train.label is None:
        raise ValueError(f"--plot needs labels, and {data} has none")
    tables = training.with_held_out(train, held_out, reading)
    settings |= given(teacher=source, random_state=seed, n_jobs=n_jobs)
    settings |= given(time_limit=time_limit and time_limit / max(1, len(budgets)))
    in_integers = bool(budgets) and outputs.dtype in (None, "int16")
    sizes: list[int | None] = [*budgets] or [None]
    models = {
        budget: raw_training.fit(tables, in_integers, max_bytes=budget, **settings)
        for budget in sizes
    }
    tests = [scoring.score(model, tables.test) for model in models.values() if tables.test]

    report = Printout()
    if train.label is not None:
        report.add_label_column(train, width=11)
    if len(models) == 1:
        (model,) = models.values()
        found: Any = model.report
        report.add(str(found), report=found.as_dict(), **model.summary().as_dict())
        for test in tests:
            report.add(f"\n{test}", test=test.as_dict())
        score = tests[0].score if tests else found.score
        if drawing and score is None:
            raise ValueError("--plot needs rows that were held out; give a --test table")
        figure = drawing and drawing.confusion(score)
        report.add_files(outputs.write({"": model}))
    else:
        points = _add_frontier(report, models, tests)
        figure = drawing and drawing.frontier(points, size="bytes")
        report.add_files(outputs.write({f"-{budget}": model for budget, model in models.items()}))
    if plot:
        report.add(pictures.save(figure, plot), plot=plot)
    report.show(as_json)


def _add_frontier(
    report: Printout, models: dict[Any, "voronet.Model"], tests: list["HeldOutScore"]
) -> list[SimpleNamespace]:
    """Tabulate accuracy by size. Returns the points to draw, by the test rows if there are any."""
    from voronet.support.text import aligned_lines

    entries = []
    for place, (budget, model) in enumerate(models.items()):
        found: Any = model.report
        entry = {"max_bytes": budget, "flash_bytes": found.flash_bytes}
        entry |= given(accuracy=found.accuracy, agreement=found.agreement)
        entry |= given(test_accuracy=tests[place].score.accuracy if tests else None)
        entries.append(entry | {"model": found.chosen})
    table = [["model", *(key.replace("_", " ") for key in entries[0] if key != "model")]]
    for *numbers, name in (entry.values() for entry in entries):
        table.append([name, *(f"{n:,}" if isinstance(n, int) else f"{n:.2%}" for n in numbers)])
    report.add("\n".join(aligned_lines(table)), frontier=entries)
    return [
        SimpleNamespace(
            bytes=e["flash_bytes"], accuracy=e.get("test_accuracy", e.get("accuracy", 0))
        )
        for e in entries
    ]
