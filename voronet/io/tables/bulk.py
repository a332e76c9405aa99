"""Arrow's parser, for the stretches of delimited text that it reads just as `Grid` does."""

import csv

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from voronet.io.tables.grid import Grid
from voronet.io.tables.table import Block


def parse_lines(
    grid: Grid, lines: list[str], first_row: int, features: list[int], label: int | None
) -> Block | None:
    """The block that these lines hold, or None if they must be read cell by cell."""
    nothing = grid.separator + " \t\r\n"
    kept = [number for number, line in enumerate(lines) if line.lstrip(nothing)]
    lines = [lines[number] for number in kept]
    text = "".join(lines)
    if not lines or grid.separator == " " or text.startswith("\ufeff"):
        return None
    if '"' in text and not _one_row_each(lines, text, grid.separator):
        return None
    last = next(csv.reader(lines[-1:], delimiter=grid.separator)) if '"' in lines[-1] else None
    width = max(grid.width, len(last) if last else lines[-1].count(grid.separator) + 1)

    types = dict.fromkeys(features, pa.float64())
    types |= {} if label is None else {label: pa.string()}
    types |= dict.fromkeys([*grid.blank, *range(grid.width, width)], pa.null())
    # Arrow's threads may outlive Python, so they get memory of Arrow's own.
    sink = pa.BufferOutputStream()
    sink.write(text.encode())
    data = sink.getvalue()
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                column_names=list(map(str, range(width))), block_size=data.size, use_threads=False
            ),
            arrow_csv.ParseOptions(delimiter=grid.separator),
            arrow_csv.ConvertOptions(
                column_types={str(column): kind for column, kind in types.items()},
                include_columns=list(map(str, types)),
                null_values=[""],
                decimal_point=grid.mark,
            ),
        )
    except pa.ArrowInvalid:
        return None
    numbers = table.select(range(len(features))).combine_chunks()
    if table.num_rows != len(lines) or any(column.null_count for column in numbers.columns):
        return None
    values = numbers.to_batches()[0].to_tensor().to_numpy()
    labels = [] if label is None else [cell.strip() for cell in table[str(label)].to_pylist()]
    return Block(values, labels, first_row + np.array(kept))


def _one_row_each(lines: list[str], text: str, separator: str) -> bool:
    """Whether each line is a whole row, in quotes that Arrow and the csv module read alike."""
    try:
        rows = sum(1 for _ in csv.reader(lines, delimiter=separator, strict=True))
    except csv.Error:
        return False
    return rows == len(lines) and ' "' not in text
