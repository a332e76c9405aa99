"""`voronet verify`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from voronet.cli import options
from voronet.cli.printout import Printout
from voronet.support import choices

if TYPE_CHECKING:
    from voronet.io.tables.dataset import Dataset


@click.command("verify")
@click.argument("model")
@click.argument("data")
@click.option("--label", metavar="COLUMN", help="The labels' name or number.  [default: found]")
@click.option("--source", metavar="FILE", help="Trust this model, from which MODEL was exported.")
@click.option(
    "--against",
    type=click.Choice(choices.VERIFY_AGAINST),
    default="auto",
    show_default=True,
    help="The reference: DATA, if MODEL was made from it, or the model's stored arrays.",
)
@click.option("--probes", type=click.IntRange(1), metavar="N", help="The most probes to check.")
@click.option("--max-rows", type=click.IntRange(1), metavar="N", help="The most rows to check.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="For the samples.")
@options.reading
@options.reporting
def command(
    model: str,
    data: str,
    label: str | None,
    source: str | None,
    against: str,
    probes: int | None,
    max_rows: int | None,
    seed: int,
    ignore: tuple[str, ...],
    as_json: bool,
    **reading: Any,
) -> None:
    """Check that a model file keeps what it claims.

    MODEL is an .onnx, .vnet or .cod file, or a C header, which is built with $CC or cc and run.
    DATA is a labelled table, at best the one that MODEL was made from. The exit status is 1 if
    there is a fault.
    """
    from voronet.verification import verify
    from voronet.verification.artefacts import open_artefact

    artefact, origin = open_artefact(model), open_artefact(source) if source else None
    table = read_labelled(data, artefact, artefact.columns.stage, label, ignore, reading)
    settings: dict[str, Any] = {"against": against, "probes": probes, "max_rows": max_rows}
    with table.locating():
        outcome = verify(
            artefact, table.values, table.labels, source=origin, random_state=seed, **settings
        )
    outcome = outcome.renumbered(table.rows)
    report = Printout()
    report.add(str(outcome), **outcome.as_dict())
    report.show(as_json)
    if not outcome.ok:
        raise click.exceptions.Exit(1)


def read_labelled(
    path: str,
    model: Any,
    stage: Any,
    label: str | None,
    ignore: Sequence[str],
    reading: dict[str, Any],
) -> "Dataset":
    """The model's columns of a table, and its labels. `stage` is its input stage, if any."""
    from voronet.cli.training import for_scoring, training_options
    from voronet.core.labels import find_classes
    from voronet.io.tables import columns, open_table
    from voronet.io.tables.dataset import read_dataset
    from voronet.io.tables.raw import RawColumns

    with open_table(path, training_options(label, reading, model)) as table:
        features, labels = columns.for_scoring(table, model, label, ignore)
        dataset = read_dataset(table, features, labels, stage and RawColumns.of(stage))
    dataset = for_scoring(dataset, model.classes)
    if label is None and (find_classes(dataset.labels, model.classes) < 0).all():
        problem = "it holds none of the model's labels; name their column with --label"
        raise table.fault(problem, column=labels)
    return dataset
