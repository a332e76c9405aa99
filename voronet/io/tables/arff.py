"""Weka's ARFF and KEEL's variant of it, parsed by liac-arff and then read as delimited text."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import arff

from voronet.io.tables.delimited import Stretch
from voronet.io.tables.table_file import BLOCK_VALUES, ReadOptions
from voronet.io.tables.text import TextFile

_ATTRIBUTE = re.compile(r"""(?i)@attribute\s+("[^"]*"|'[^']*'|[^\s{]+)\s*(.*)""")
_SCALAR = re.compile(r"(?i)numeric|real|integer|string|date")
_OUTPUT = re.compile(r"(?i)@outputs?\s+(.*)")
_KEEL_MISSING = "<null>"


class ArffFile(TextFile):
    """Each row of data stays on its line, and the names stand on that of ``@data``."""

    line_break = "\x1e"

    def __init__(self, path: str, stretches: Iterator[Stretch], options: ReadOptions) -> None:
        self.path = path
        self._row = 0
        self._output: str | None = None
        try:
            found = arff.load(self._lines(stretches), return_type=arff.DENSE_GEN)
        except (arff.ArffException, IndexError):
            raise self.fault("this is no declaration that ARFF allows here", self._row) from None
        names = [name for name, _ in found["attributes"]]
        kinds = [kind for _, kind in found["attributes"]]
        options = replace(options, separator=",", decimal=None, header=self._row)
        super().__init__(path, self._as_text(names, found["data"]), options)
        self.categorical = [column for column, kind in enumerate(kinds) if isinstance(kind, list)]
        self.label_column = names.index(self._output) if self._output in names else None

    def _lines(self, stretches: Iterator[Stretch]) -> Iterator[str]:
        for first, text in stretches:
            for self._row, line in enumerate(map(str.strip, text.split("\n")[:-1]), first):
                is_declaration = line.startswith("@")
                yield self._declared(line) if is_declaration else line.replace(_KEEL_MISSING, "?")

    def _declared(self, line: str) -> str:
        """A declaration as liac-arff takes it. As strings, numbers and labels stay as typed."""
        if attribute := _ATTRIBUTE.fullmatch(line):
            name, kind = attribute.groups()
            return f"@attribute {name} {'string' if _SCALAR.match(kind) else kind}"
        if output := _OUTPUT.fullmatch(line):
            self._output = output[1]
        return "@relation table" if line.lower().startswith("@relation") else line

    def _as_text(self, names: list[str], rows: Iterator[list[Any]]) -> Iterator[Stretch]:
        text = io.StringIO()
        first = 1
        written = 0
        for cells in self._checked(names, rows):
            text.write("\n" * (self._row - written - 1))
            on_one_line = (re.sub(r"\r\n?|\n", self.line_break, cell or "") for cell in cells)
            csv.writer(text, lineterminator="\n").writerow(on_one_line)
            written = self._row
            if text.tell() > BLOCK_VALUES:
                yield Stretch(first, text.getvalue())
                text = io.StringIO()
                first = written + 1
        if text.tell():
            yield Stretch(first, text.getvalue())

    def _checked(self, names: list[str], rows: Iterator[list[Any]]) -> Iterator[list[Any]]:
        yield names
        try:
            yield from rows
        except arff.BadNominalValue:
            problem = "a value is none of those that its @attribute lists"
            raise self.fault(problem, self._row) from None
        except (arff.ArffException, csv.Error):
            problem = f"the row must have {len(names)} values, quoted if they hold spaces"
            raise self.fault(problem, self._row) from None

    def _find_mark(self, columns: list[int]) -> str:
        return "."
