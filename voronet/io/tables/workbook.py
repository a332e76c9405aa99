"""One sheet of a spreadsheet workbook, read as the text that `sheet_writer` prints."""

import io
import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from voronet.io.tables import sheet_writer
from voronet.io.tables.delimited import read_stretches
from voronet.io.tables.table_file import ReadOptions
from voronet.io.tables.text import TextFile

_DIED = (
    f"the workbook is damaged, or its sheet is too large for memory; {sheet_writer.FAR_CELL_CURE}"
)


def read(path: str, options: ReadOptions, resources: ExitStack) -> "SheetFile":
    mark = options.decimal or "."
    command = [sys.executable, "-P", sheet_writer.__file__, mark, options.part or ""]
    env = os.environ | {"PYTHONIOENCODING": "utf-8:backslashreplace"}
    text: Any = resources.enter_context(TemporaryFile())  # noqa: SIM115
    with Path(path).open("rb") as book:
        done = subprocess.run(command, stdin=book, stdout=text, stderr=subprocess.PIPE, env=env)
    if done.returncode:
        refused = done.returncode == sheet_writer.REFUSED
        raise ValueError(f"{path}: {done.stderr.decode().strip() if refused else _DIED}")
    text.seek(0)
    stretches = read_stretches(path, io.TextIOWrapper(text, "utf-8"))
    return SheetFile(path, stretches, replace(options, separator="\t"))


class SheetFile(TextFile):
    ragged = True
    line_break = sheet_writer.LINE_BREAK

    def _find_mark(self, columns: list[int]) -> str:
        return "."
