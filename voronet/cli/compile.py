"""`voronet compile`."""

from typing import Any

import click

from voronet.cli import options
from voronet.cli.files import Outputs
from voronet.cli.report import Report


def _count(ctx: click.Context, param: click.Parameter, value: str | None) -> int | str | None:
    if value is None or value == "auto":
        return value
    if not value.isdecimal() or not int(value):
        raise click.BadParameter(f"give a whole number above 0, or 'auto', not {value!r}")
    return int(value)


@click.command("compile")
@click.argument("data")
@click.option("--label", metavar="COLUMN", help="The labels' name or number.  [default: the last]")
@options.writing
@click.option("--scale", is_flag=True, help="Standardise the features, inside the model.")
@click.option(
    "--metric",
    type=click.Choice(["euclidean", "cosine"]),
    default="euclidean",
    show_default=True,
    help="The distance.",
)
@click.option(
    "--prototypes",
    callback=_count,
    metavar="N|auto",
    help="Train N prototypes by LVQ in place of the rows: far smaller, but not exact 1-NN.",
)
@click.option(
    "--method",
    type=click.Choice(["soft", "lvq1", "olvq1", "lvq2.1", "lvq3", "glvq", "gmlvq"]),
    help="How the prototypes learn.  [default: soft]",
)
@click.option(
    "--init",
    type=click.Choice(["kmeans", "som", "sample"]),
    help="Where they start.  [default: kmeans]",
)
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="For prototypes.  [default: 0]"
)
@click.option("--test", metavar="FILE", help="Report the accuracy on this labelled table.")
@click.option("--test-part", metavar="NAME", help="The sheet or array to take from that file.")
@options.reading
@options.reporting
def command(
    data: str,
    label: str | None,
    outputs: tuple[str, ...],
    form: str | None,
    dtype: str | None,
    scale: bool,
    metric: str,
    prototypes: int | str | None,
    method: str | None,
    init: str | None,
    seed: int | None,
    test: str | None,
    test_part: str | None,
    ignore: tuple[str, ...],
    as_json: bool,
    **reading: Any,
) -> None:
    """Compile a labelled table to a model.

    DATA is CSV or TSV (gzipped or not; - for standard input), Parquet, a workbook, .npz or
    LVQ_PAK's .dat. Without -o, the report is printed and nothing is written.
    """
    from voronet.cli import training

    given = {"method": method, "init": init, "random_state": seed}
    settings = {name: value for name, value in given.items() if value is not None}
    if settings and prototypes is None:
        raise click.UsageError("--method, --init and --seed need --prototypes.")
    if prototypes and metric != "euclidean":
        raise click.UsageError(f"Prototypes are Euclidean: drop --prototypes or --metric {metric}.")
    if test_part and not test:
        raise click.UsageError("--test-part needs --test.")
    files = Outputs(outputs, form, dtype)
    files.check(data, test)
    train = training.read_training(data, label, ignore, reading)
    held_out = training.read_test(test, train, reading | {"part": test_part}) if test else None

    model = training.fit(train, metric, scale, prototypes, settings)

    report = Report()
    report.add_summary(model)
    if held_out:
        right, rows = training.count_right(model, held_out), len(held_out.labels)
        report.add(
            f"Accuracy on {test}: {right / rows:.2%} ({right:,} of {rows:,} rows)",
            test={"path": test, "rows": rows, "correct": right, "accuracy": right / rows},
        )
    report.add_files(files.write(model))
    report.show(as_json)
