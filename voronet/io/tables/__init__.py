"""Users' table files, read a block of rows at a time. A file is read right or refused."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path

from voronet.io.tables.table_file import ReadOptions, TableFile

__all__ = ["ReadOptions", "TableFile", "open_table"]

# The module for each suffix, imported on use. Any other file is text.
_READERS = {".dat": "dat", ".npz": "npz", ".parquet": "parquet", ".pq": "parquet"}
_READERS |= dict.fromkeys([".ods", ".xls", ".xlsm", ".xlsx"], "workbook")


@contextmanager
def open_table(path: str, options: ReadOptions | None = None) -> Iterator[TableFile]:
    """Open a table by its suffix; "-" is delimited text on standard input."""
    reader = import_module(f"{__name__}.{_READERS.get(Path(path).suffix.lower(), 'text')}")
    with ExitStack() as resources:
        yield reader.read(path, options or ReadOptions(), resources)
