"""Users' table files, read a block of rows at a time. A file is read right or refused."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path

from voronet.io.tables.table import Options, Table

__all__ = ["Options", "Table", "open_table"]

# The module for each suffix, imported on use. Any other file is delimited text.
_READERS = {
    ".dat": "dat",
    ".npz": "npz",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".ods": "workbook",
    ".xls": "workbook",
    ".xlsm": "workbook",
    ".xlsx": "workbook",
}


@contextmanager
def open_table(path: str, options: Options | None = None) -> Iterator[Table]:
    """Open a table by its suffix; "-" is delimited text on standard input."""
    reader = import_module(f"{__name__}.{_READERS.get(Path(path).suffix.lower(), 'text')}")
    with ExitStack() as resources:
        yield reader.read(path, options or Options(), resources)
