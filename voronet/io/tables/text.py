"""Delimited text, gzipped or not. CleverCSV tells the separator."""

import csv
import gzip
import io
import math
import sys
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from itertools import islice
from typing import Any, TextIO

from voronet.io.tables.cells import Record
from voronet.io.tables.grid import Grid
from voronet.io.tables.table import BLOCK_VALUES, Block, Column, Options, parsing
from voronet.limits import LONGEST_LINE

_BLOCK_CHARACTERS = 2 * BLOCK_VALUES
_SEPARATORS = ",;\t|"

# The separator is judged on this many lines, or on fewer if they hold this many characters.
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _FEWEST_LINES = 30, 30_000, 4


def read(path: str, options: Options, resources: ExitStack) -> "Text":
    opener: Any = gzip.open if path.lower().endswith(".gz") else open
    source = sys.stdin.buffer if path == "-" else resources.enter_context(opener(path, "rb"))
    # A byte that does not decode is kept, so that its row can be named.
    file = io.TextIOWrapper(source, options.encoding or "utf-8-sig", errors="surrogateescape")
    resources.callback(file.detach)
    return Text(_Lines("standard input" if path == "-" else path, file), options)


class _Lines:
    """A file's text, by line or by stretch. `taken` counts the lines that were handed out."""

    def __init__(self, path: str, file: TextIO) -> None:
        self.path, self.file, self.taken = path, file, 0
        self.waiting: deque[str] = deque()

    def _reading(self) -> AbstractContextManager[None]:
        return parsing(self.path, "text file", EOFError, zlib.error, gzip.BadGzipFile, UnicodeError)

    def stretch(self) -> str:
        """The next whole lines. The caller counts them as taken, or puts them back."""
        with self._reading():
            text = "".join(self.waiting) + self.file.read(_BLOCK_CHARACTERS)
            rest = self.file.readline(LONGEST_LINE)
        self.waiting.clear()
        if len(rest) == LONGEST_LINE:
            raise self._fault(text, f"it is longer than the limit of {LONGEST_LINE:,} characters")
        text += rest
        unreadable = text.find("\0")
        try:
            text.encode()
        except UnicodeEncodeError as error:
            unreadable = error.start
        if unreadable >= 0:
            raise self._fault(
                text[:unreadable],
                f"a byte is NUL or not {self.file.encoding.removesuffix('-sig')}; name the "
                "encoding, as in --encoding cp1252 or --encoding utf-16, or if the file is not "
                "plain text, give it its format's suffix, such as .csv.gz or .xlsx",
            )
        return text

    def _fault(self, before: str, problem: str) -> ValueError:
        row = self.taken + 1 + before.count("\n")
        return ValueError(f"{self.path}, row {row}: {problem}")

    def put_back(self, text: str) -> None:
        self.waiting.extend(io.StringIO(text))

    def fill(self) -> bool:
        """Read on if no line is waiting, and tell whether one is now."""
        if not self.waiting:
            self.put_back(self.stretch())
        return bool(self.waiting)

    def __iter__(self) -> Iterator[str]:
        while self.fill():
            self.taken += 1
            yield self.waiting.popleft()


def _sniff(lines: _Lines) -> str:
    """The separator, or "" for a single column."""
    from clevercsv import Detector

    lines.fill()
    first = list(islice(filter(str.strip, lines.waiting), _SAMPLE_LINES))
    count = max(_FEWEST_LINES, _SAMPLE_CHARACTERS // max(map(len, first), default=1))
    sample = "\n".join(line[:_SAMPLE_CHARACTERS].rstrip("\n") for line in first[:count])
    dialect = Detector().detect(sample, delimiters=_SEPARATORS)
    # Split at its decimal commas, a table would still read as numbers and labels.
    if dialect is None or (
        dialect.delimiter == "," and all(";" in s or "\t" in s for s in first[len(first) // 2 :])
    ):
        raise ValueError(
            f"{lines.path}: cannot tell what separates the columns; name it with --separator"
        )
    return str(dialect.delimiter)


class Text(Grid):
    def __init__(self, lines: _Lines, options: Options) -> None:
        self.lines, self.found = lines, options.separator or _sniff(lines)
        super().__init__(lines.path, self._records(), options, self.found or "\t")

    def fault(self, problem: str, row: int | None = None, column: Column = None) -> ValueError:
        if not self.found and self.lines.taken:
            problem += " (read as one column; if it has more, name the --separator, such as space)"
        return super().fault(problem, row, column)

    def _records(self, last_line: float = math.inf) -> Iterator[Record]:
        # Strict, or else a quote that is never closed would swallow the rest of the file.
        rows = csv.reader(self.lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        while (row := self.lines.taken + 1) <= last_line:
            try:
                cells = next(rows, None)
            except csv.Error as error:
                problem = f"a quote is open or out of place, or a cell is too long ({error})"
                raise self.fault(problem, row) from None
            if cells is None:
                return
            if row > 1 or not self.separator.join(cells).startswith("sep="):  # a note to Excel
                yield row, [cell.strip() for cell in cells]

    def _body(self, features: list[int], label: int | None) -> Iterator[Block]:
        lines = self.lines
        while text := lines.stretch():
            from voronet.io.tables.bulk import parse_lines

            if block := parse_lines(self, text, lines.taken + 1, features, label):
                lines.taken += text.count("\n")
                yield block
            else:
                lines.put_back(text)
                records = self._records(lines.taken + len(lines.waiting))
                yield self._convert(records, features, label)
