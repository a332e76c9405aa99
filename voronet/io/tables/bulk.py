"""Arrow's parser, for the stretches of delimited text that it reads just as `Grid` does."""

from codecs import BOM_UTF8

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from voronet import limits
from voronet.io.tables.grid import Grid
from voronet.io.tables.table import Block

_QUOTE, _NEWLINE = b'"\n'


def parse_lines(
    grid: Grid, text: str, first_row: int, features: list[int], label: int | None
) -> Block | None:
    """The block that these lines hold, or None if they must be read cell by cell."""
    content = text.encode() + (b"" if text.endswith("\n") else b"\n")
    codes, separator = np.frombuffer(content, np.uint8), grid.separator.encode()
    ends = np.flatnonzero(codes == _NEWLINE)
    if _QUOTE in content and not _plainly_quoted(codes, ends, separator):
        return None
    starts, nothing = np.append(0, ends[:-1] + 1), separator + b" \t\n"
    filled = ~np.isin(codes[starts], list(nothing))
    for line in np.flatnonzero(~filled).tolist():
        filled[line] = bool(content[starts[line] : ends[line]].lstrip(nothing))
    if not filled.all():
        content = codes[np.repeat(filled, ends - starts + 1)].tobytes()
    # Arrow would drop a byte-order mark, and find empty cells in a run of spaces.
    padded = separator == b" " and (b"  " in content or (codes[starts] == ord(" ")).any())
    if not content or content.startswith(BOM_UTF8) or padded:
        return None
    first = codes[starts[filled.argmax()] : ends[filled.argmax()]]
    outside_quotes = np.cumsum(first == _QUOTE) % 2 == 0
    width = max(grid.width, 1 + first[outside_quotes].tobytes().count(separator))
    if width > 2 * limits.MOST_FEATURES:
        return None

    types = dict.fromkeys(features, pa.float64())
    types |= {} if label is None else {label: pa.dictionary(pa.int32(), pa.string())}
    types |= dict.fromkeys([*grid.blank, *range(grid.width, width)], pa.null())
    try:
        table = _read_csv(content, grid, width, types)
    except pa.ArrowInvalid:
        return None
    numbers = table.select(range(len(features))).combine_chunks()
    if table.num_rows != filled.sum() or any(column.null_count for column in numbers.columns):
        return None
    values = numbers.to_batches()[0].to_tensor().to_numpy()
    labels = [] if label is None else _labels(table[str(label)].combine_chunks())
    return Block(values, labels, first_row + np.flatnonzero(filled))


def _plainly_quoted(codes: np.ndarray, ends: np.ndarray, separator: bytes) -> bool:
    """Whether all quotes enclose whole cells, each on one line."""
    quotes = np.flatnonzero(codes == _QUOTE)
    if (np.searchsorted(quotes, ends) % 2).any():
        return False
    outside = np.append(codes[quotes[::2] - 1], codes[quotes[1::2] + 1])
    return bool(np.isin(outside, [_QUOTE, _NEWLINE, *separator]).all())


def _read_csv(content: bytes, grid: Grid, width: int, types: dict[int, pa.DataType]) -> pa.Table:
    # Arrow's threads may outlive Python, so they get memory of Arrow's own.
    sink = pa.BufferOutputStream()
    sink.write(content)
    return arrow_csv.read_csv(
        pa.BufferReader(sink.getvalue()),
        arrow_csv.ReadOptions(
            column_names=list(map(str, range(width))), block_size=len(content), use_threads=False
        ),
        arrow_csv.ParseOptions(delimiter=grid.separator),
        arrow_csv.ConvertOptions(
            column_types={str(column): kind for column, kind in types.items()},
            include_columns=list(map(str, types)),
            null_values=[""],
            decimal_point=grid.mark,
        ),
    )


def _labels(column: pa.DictionaryArray) -> list[object]:
    distinct = np.array([cell.strip() for cell in column.dictionary.to_pylist()], dtype=object)
    return distinct[np.from_dlpack(column.indices).astype(np.intp)].tolist()
