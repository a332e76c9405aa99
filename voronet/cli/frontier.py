"""`voronet frontier`."""

from typing import Any

import click

from voronet.cli import options
from voronet.cli.files import ModelFiles
from voronet.cli.printout import Printout
from voronet.cli.training_options import (
    CompileOptions,
    HeldOutFiles,
    SearchOptions,
    compiling,
    given,
    judging,
    searching,
)


@click.command("frontier")
@click.argument("data")
@compiling
@options.writing
@searching
@judging
@options.reading
@options.reporting
def command(
    data: str,
    recipe: CompileOptions,
    outputs: ModelFiles,
    search: SearchOptions,
    held_out: HeldOutFiles,
    as_json: bool,
    **reading: Any,
) -> None:
    """List networks of several sizes, with their accuracies.

    DATA is a labelled table, as for compile. With -o, each network is written with its size in
    the name: -o small.onnx gives small-7.onnx, small-12.onnx and so on.
    """
    outputs.check(data, held_out.validation, held_out.test, network=True)

    from voronet.cli import scoring, training

    tables = training.read_tables(data, recipe, held_out, reading)
    model = training.compile_table(tables.train, recipe)
    frontier = training.shrink(model.frontier, tables, recipe, **given(**vars(search)))
    objective = search.objective or "units"
    sizes = [(getattr(point, objective), point.model) for point in frontier]

    report = Printout()
    report.add_label_column(tables.train)
    report.add(str(frontier), **frontier.as_dict())
    if tables.test:
        scores = [(size, scoring.score(small, tables.test)) for size, small in sizes]
        lines = [
            f"Accuracy on {s.path} with {size:,} {objective}: {s.score.accuracy:.2%} "
            f"({s.score.correct:,} of {s.score.rows:,} rows)"
            for size, s in scores
        ]
        report.add("\n".join(lines), test=[{objective: size, **s.as_dict()} for size, s in scores])
    report.add_files(outputs.write({f"-{size}": small for size, small in sizes}))
    report.show(as_json)
