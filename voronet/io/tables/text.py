"""Delimited text. Python's csv module splits the rows; Arrow speeds up the regular stretches."""

import codecs
import csv
import gzip
import io
import sys
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from voronet.io.tables.cells import Record, looks_numeric
from voronet.io.tables.grid import Grid
from voronet.io.tables.table import BLOCK_VALUES, Block, Options, parsing

_BLOCK_CHARACTERS = 4 * BLOCK_VALUES
_SEPARATORS = ",;\t|"
_SAMPLE_LINES = 40


def read(path: str, options: Options, resources: ExitStack) -> "Text":
    raw: Any = sys.stdin.buffer if path == "-" else resources.enter_context(Path(path).open("rb"))  # noqa: SIM115
    path = "standard input" if path == "-" else path
    stream: Any = io.BufferedReader(raw)
    resources.callback(stream.detach)
    with _unzipping(path):
        if stream.peek(2).startswith(b"\x1f\x8b"):
            stream = gzip.GzipFile(fileobj=stream)
        wide = stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = options.encoding or ("utf-16" if wide else "utf-8")
    file = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")
    resources.callback(file.detach)
    return Text(path, _Lines(path, file), options)


def _unzipping(path: str) -> Any:
    return parsing(path, "text file", EOFError, zlib.error, gzip.BadGzipFile, UnicodeError)


class _Lines:
    """A file's lines, checked to be text. `taken` counts those that have left `waiting`."""

    def __init__(self, path: str, file: TextIO) -> None:
        self.path, self.file, self.taken = path, file, 0
        self.waiting: deque[str] = deque()
        if self.fill():
            self.waiting[0] = self.waiting[0].removeprefix("\ufeff")

    def fill(self) -> bool:
        """Read on if no line is waiting, and tell whether one is now."""
        if not self.waiting:
            with _unzipping(self.path):
                self.waiting.extend(self.file.readlines(_BLOCK_CHARACTERS))
            for row, line in enumerate(self.waiting, self.taken + 1):
                try:
                    readable = "\0" not in line and (line.isascii() or line.encode())
                except UnicodeEncodeError:
                    readable = False
                if not readable:
                    raise ValueError(
                        f"{self.path}, row {row}: a byte is NUL or not {self.file.encoding}; if "
                        "the file is a text table, name its encoding, as in --encoding cp1252"
                    )
        return bool(self.waiting)

    def __iter__(self) -> Iterator[str]:
        while self.fill():
            self.taken += 1
            yield self.waiting.popleft()


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    # Strict, or else a quote that is never closed would swallow the rest of the file.
    for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
        yield [cell.strip() for cell in cells]


def _find_separator(lines: _Lines, decimal: str | None) -> str:
    """The separator that brings out the most numbers, and then the most even rows."""
    sample = list(islice(filter(str.strip, lines.waiting), _SAMPLE_LINES))
    if sample and len(said := sample[0].strip('"\r\n')) == 5 and said.startswith("sep="):
        return said[4]

    def score(separator: str) -> tuple[int, int]:
        rows: list[list[str]] = []
        with suppress(csv.Error):  # the sample may end inside quotes
            rows.extend(_split(sample, separator))
        numbers = sum(map(looks_numeric, chain.from_iterable(rows)))
        return numbers, -len(set(map(len, rows)))

    # A separator that is absent would make one number of "1,2,3".
    present = [s for s in _SEPARATORS if any(s in line for line in sample)]
    if decimal in present and not any('"' in line for line in sample):
        present.remove(decimal)
    scores = {separator: score(separator) for separator in present}
    best = max(scores.values(), default=(0, 0))
    if not best[0]:
        spaced = score(" ")[0] > score("\t")[0]
        return " " if spaced else max(present, key="".join(sample).count, default="\t")
    winner, *rivals = (separator for separator in present if scores[separator] == best)
    if rivals:
        raise ValueError(
            f"{lines.path}: either {winner!r} or {rivals[0]!r} may separate the columns; "
            "say which with --separator"
        )
    return winner


class Text(Grid):
    def __init__(self, path: str, lines: _Lines, options: Options) -> None:
        self.path, self.lines = path, lines
        self.separator = options.separator or _find_separator(lines, options.decimal)
        super().__init__(path, self._records(), options, self.separator)

    def _records(self, last_line: float = np.inf) -> Iterator[Record]:
        rows = _split(self.lines, self.separator)
        while (row := self.lines.taken + 1) <= last_line:
            try:
                cells = next(rows, None)
            except csv.Error as error:
                raise self.fault(f"a quote is open or out of place ({error})", row) from None
            if cells is None:
                return
            if row > 1 or not self.separator.join(cells).startswith("sep="):
                yield row, list(cells)

    def _body(self, features: list[int], label: int | None) -> Iterator[Block]:
        lines = self.lines
        while lines.fill():
            from voronet.io.tables.bulk import parse_lines

            if block := parse_lines(self, list(lines.waiting), lines.taken + 1, features, label):
                lines.taken += len(lines.waiting)
                lines.waiting.clear()
                yield block
            else:
                yield self._convert(
                    self._records(lines.taken + len(lines.waiting)), features, label
                )
