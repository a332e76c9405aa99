"""`voronet compile`."""

from typing import Any

import click

from voronet.cli import options
from voronet.cli.files import Outputs
from voronet.cli.recipe import HeldOut, Recipe, Search, fitting, given, judging, searching
from voronet.cli.report import Report


@click.command("compile")
@click.argument("data")
@fitting
@options.writing
@click.option(
    "--minimize",
    "keep",
    type=click.Choice(["training", "accuracy"]),
    help="Shrink the network, keeping every training row or a measured accuracy.",
)
@click.option(
    "--max-units", type=click.IntRange(0), metavar="N", help="The most planes and cells to have."
)
@click.option(
    "--tolerance",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="The accuracy that may be lost.  [default: 0.01, unless --max-units is given]",
)
@searching
@judging
@options.reading
@options.reporting
def command(
    data: str,
    recipe: Recipe,
    outputs: Outputs,
    keep: str | None,
    max_units: int | None,
    tolerance: float | None,
    search: Search,
    held_out: HeldOut,
    as_json: bool,
    **reading: Any,
) -> None:
    """Compile a labelled table to a model.

    DATA is CSV or TSV (gzipped or not; - for standard input), Parquet, a workbook, .npz or
    LVQ_PAK's .dat. Without -o, the report is printed and nothing is written.
    """
    goal = given(max_units=max_units, tolerance=tolerance, **vars(search))
    _refuse_idle_options(keep, recipe, given(**goal, validation=held_out.validation))
    outputs.check(data, held_out.validation, held_out.test, network=keep is not None)

    from voronet.cli import scoring, training

    tables = training.read_tables(data, recipe, held_out, reading)
    model = training.fit(tables.train, recipe)
    if keep:
        model = training.shrink(model.minimize, tables, recipe, keep=keep, **goal)

    report = Report()
    report.add_summary(model)
    if tables.test:
        score = scoring.score(model, tables.test)
        report.add(f"Accuracy on {score.path}: {score}", test=score.as_dict())
    report.add_files(outputs.write({"": model}))
    report.show(as_json)


def _refuse_idle_options(keep: str | None, recipe: Recipe, settings: dict[str, Any]) -> None:
    """An option that would change nothing shows that the user expects another job."""
    for name in settings:
        option = "--" + name.removeprefix("n_").replace("_", "-")
        if name in ("tolerance", "validation") and keep != "accuracy":
            raise click.UsageError(f"{option} needs --minimize accuracy.")
        if not keep:
            raise click.UsageError(f"{option} needs --minimize.")
    if recipe.seed is not None and not (keep or recipe.prototypes):
        raise click.UsageError("--seed needs --prototypes or --minimize.")
