"""`voronet predict`."""

import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from voronet import progress
from voronet.cli import options
from voronet.cli.files import check_targets, load_model
from voronet.io import atomic

if TYPE_CHECKING:
    from voronet.cli.answers import ClassColumns
    from voronet.io.tables.table_file import RowBlock, TableFile

_CELLS_AT_ONCE = 1 << 18


@click.command("predict")
@click.argument("model_file", metavar="MODEL")
@click.argument("data")
@click.option("-o", "--output", default="-", metavar="FILE", help="Write to this CSV file instead.")
@click.option(
    "--keep",
    multiple=True,
    metavar="COLUMN",
    help="Copy a column, such as an id, to the output. May be repeated.",
)
@click.option("--probabilities", is_flag=True, help="Add each class's probability.")
@click.option("--distances", is_flag=True, help="Add the distance to each class.")
@click.option(
    "--top",
    type=click.IntRange(1),
    metavar="N",
    help="Add only the N likeliest classes or, with --distances, the N nearest.",
)
@options.reading
def command(
    model_file: str,
    data: str,
    output: str,
    keep: tuple[str, ...],
    probabilities: bool,
    distances: bool,
    top: int | None,
    ignore: tuple[str, ...],
    **reading: Any,
) -> None:
    """Print the label of each row of a table, as CSV.

    MODEL is a .vnet, .onnx or .cod file. DATA is a table, or - for standard input. Its columns are
    matched by name, and extra ones are left out.
    """
    from voronet.cli.answers import ClassColumns
    from voronet.io.tables import ReadOptions, columns, integers, open_table
    from voronet.io.tables.labels import as_cell
    from voronet.support.text import distinct_names

    if Path(output).suffix.lower() not in ("", ".csv", ".tsv", ".txt"):
        raise ValueError(f"{output}: the labels are written as CSV, so name the file NAME.csv")
    if output != "-":
        check_targets([output], [model_file, data])
    model = load_model(model_file)
    extras = []
    if probabilities or (top and not distances):
        extras.append(ClassColumns(model, is_distance=False, top=top))
    if distances:
        extras.append(ClassColumns(model, is_distance=True, top=top))
    names = ["label", *(name for extra in extras for name in extra.names)]
    label_cell = functools.cache(as_cell)
    settings = ReadOptions(**reading, likely_names=model.feature_names or (), every_row=True)
    with open_table(data, settings) as table:
        features = columns.for_model(table, model, ignore)
        kept = columns.named(table, keep, "--keep")
        kept_names = distinct_names([_name(table, column) for column in kept], taken=names)
        # The header waits for the first answers, so that a file refused early prints nothing.
        header = (",".join(map(as_cell, [*kept_names, *names])) + "\n").encode()
        with _writing(output) as file, progress.bar("Predicting rows") as advance:
            for block in _blocks(table, model, features, kept):
                with table.locating(block.rows, features):
                    answers = integers.predict(model, block.values, block.dropped)
                cells = [list(map(_kept_cell, column)) for column in block.verbatim]
                cells.append(list(map(label_cell, answers.tolist())))
                for lines in _lines(cells, block.values, extras):
                    file.write(header + lines)
                    header = b""
                advance(len(answers))
            file.write(header)


def _name(table: "TableFile", column: int) -> str:
    return (table.names and table.names[column]) or f"column_{column + 1}"


def _kept_cell(cell: Any) -> str:
    from voronet.io.tables.labels import as_cell

    return "" if cell is None else as_cell(cell)


def _blocks(
    table: "TableFile", model: Any, features: list[int], kept: list[int]
) -> Iterator["RowBlock"]:
    if model.inputs is None:
        return table.blocks(features, kept)
    from voronet.io.tables.raw import RawColumns

    return RawColumns.of(model.inputs).blocks(table, features, kept)


def _lines(cells: list[list[str]], rows: Any, extras: list["ClassColumns"]) -> Iterator[bytes]:
    """The columns `cells` and then the extra ones, a bounded number of cells at a time."""
    from voronet.support.arrays import chunks

    width = 1 + sum(extra.n_classes for extra in extras)
    for part in chunks(len(rows), width, _CELLS_AT_ONCE):
        columns = [column[part] for column in cells]
        columns += [column for extra in extras for column in extra.columns(rows[part])]
        lines = map(",".join, zip(*columns, strict=True)) if columns[1:] else columns[0]
        yield ("\n".join(lines) + "\n").encode()


@contextmanager
def _writing(path: str) -> Iterator[BinaryIO]:
    if path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with atomic.writing(path) as temporary, temporary.open("wb") as file:
            yield file
