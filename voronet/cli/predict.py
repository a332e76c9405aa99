"""`voronet predict`."""

import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import click

from voronet import progress
from voronet.cli import options
from voronet.cli.files import check_targets, load_model
from voronet.io import atomic


@click.command("predict")
@click.argument("model_file", metavar="MODEL")
@click.argument("data")
@click.option("-o", "--output", default="-", metavar="FILE", help="Write to this CSV file instead.")
@options.reading
def command(
    model_file: str, data: str, output: str, ignore: tuple[str, ...], **reading: Any
) -> None:
    """Print the label of each row of a table, as CSV.

    MODEL is a .vnet, .onnx or .cod file. DATA is a table, or - for standard input. Its columns are
    matched by name, and extra ones are left out.
    """
    from voronet.io.tables import ReadOptions, columns, integers, labels, open_table

    if Path(output).suffix.lower() not in ("", ".csv", ".tsv", ".txt"):
        raise ValueError(f"{output}: the labels are written as CSV, so name the file NAME.csv")
    if output != "-":
        check_targets([output], [model_file, data])
    model = load_model(model_file)
    line = functools.cache(lambda label: f"{labels.as_cell(label)}\n".encode())
    settings = ReadOptions(**reading, likely_names=model.feature_names or (), every_row=True)
    with open_table(data, settings) as table:
        features = columns.for_model(table, model, ignore)
        with _writing(output) as file, progress.bar("Predicting rows") as advance:
            # The header waits for the first answers, so that a file refused early prints nothing.
            header = b"label\n"
            for block in table.blocks(features):
                with table.locating(block.rows, features):
                    answers = integers.predict(model, block.values, block.dropped)
                file.write(header + b"".join(map(line, answers.tolist())))
                header = b""
                advance(len(answers))
            file.write(header)


@contextmanager
def _writing(path: str) -> Iterator[BinaryIO]:
    if path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with atomic.writing(path) as temporary, temporary.open("wb") as file:
            yield file
