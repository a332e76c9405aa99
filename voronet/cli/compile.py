"""`voronet compile`."""

from typing import Any

import click

from voronet.cli import options
from voronet.cli.files import ModelFiles
from voronet.cli.printout import Printout
from voronet.cli.training_options import (
    CompileOptions,
    HeldOutFiles,
    OutlierOptions,
    SearchOptions,
    compiling,
    given,
    judging,
    rejecting,
    searching,
)
from voronet.support import choices


@click.command("compile")
@click.argument("data")
@compiling
@rejecting
@options.writing
@click.option(
    "--minimize",
    "keep",
    type=click.Choice(choices.MINIMIZE_KEEPS),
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
@click.option(
    "--no-keep-classes", is_flag=True, help="Let a small network lose most of a rare class."
)
@searching
@judging
@options.reading
@options.reporting
def command(
    data: str,
    recipe: CompileOptions,
    outliers: OutlierOptions,
    outputs: ModelFiles,
    keep: str | None,
    max_units: int | None,
    tolerance: float | None,
    no_keep_classes: bool,
    search: SearchOptions,
    held_out: HeldOutFiles,
    as_json: bool,
    **reading: Any,
) -> None:
    """Compile a table of numbers to its exact nearest-neighbour model.

    DATA is CSV or TSV (gzipped or not; - for standard input), Parquet, a workbook, ARFF, libsvm,
    .npz or LVQ_PAK's .dat. Without -o, the report is printed and nothing is written.
    """
    goal = given(max_units=max_units, tolerance=tolerance, **vars(search))
    if no_keep_classes:
        if keep != "accuracy":
            raise click.UsageError("--no-keep-classes needs --minimize accuracy.")
        goal["keep_classes"] = False
    _refuse_idle_options(keep, recipe, given(**goal, validation=held_out.validation))
    if keep and outliers.are_wanted:
        raise click.UsageError(
            "--max-distance and --reject-rate need base points: drop --minimize."
        )
    outputs.check(data, held_out.validation, held_out.test, network=keep is not None)

    from voronet.cli import scoring, training

    tables = training.read_tables(data, recipe, held_out, reading)
    model = training.compile_table(tables.train, recipe, outliers)
    if keep:
        model = training.shrink(model.minimize, tables, recipe, keep=keep, **goal)

    report = Printout()
    report.add_label_column(tables.train)
    if not (keep or recipe.prototypes):  # the estimate holds for the exact model only
        scoring.add_leave_one_out(report, tables.train, recipe, model)
    report.add_summary(model)
    if tables.test:
        score = scoring.score(model, tables.test)
        report.add(str(score), test=score.as_dict())
    report.add_files(outputs.write({"": model}))
    report.show(as_json)


def _refuse_idle_options(
    keep: str | None, recipe: CompileOptions, settings: dict[str, Any]
) -> None:
    """An option that would change nothing shows that the user expects another job."""
    for name in settings:
        option = "--" + name.removeprefix("n_").replace("_", "-")
        if name in ("tolerance", "validation") and keep != "accuracy":
            raise click.UsageError(f"{option} needs --minimize accuracy.")
        if not keep:
            raise click.UsageError(f"{option} needs --minimize.")
    if recipe.seed is not None and not (keep or recipe.prototypes):
        raise click.UsageError("--seed needs --prototypes or --minimize.")
