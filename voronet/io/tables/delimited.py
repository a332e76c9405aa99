"""Delimited text becomes columns of text here. Arrow splits the cells.

Arrow takes rows of one length only, does not say on which line each stood, and reads past a
misplaced quote. The patterns below see to those three things.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TextIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from voronet.io.tables.table_file import BLOCK_VALUES
from voronet.limits import LONGEST_LINE

# Each call of Arrow costs something for each column, so a wide table gets longer stretches.
_FEWEST_CHARACTERS = 2 * BLOCK_VALUES
_MOST_CHARACTERS = 16 * BLOCK_VALUES
_WANTED_LINES = 1024
_LONGEST_QUOTE = 1 << 17  # characters

_OPENED = r'"[^"]*+(?:""[^"]*+)*+'
QUOTED = _OPENED + '"'


class Stretch(NamedTuple):
    """Whole lines."""

    row: int  # of the first, from 1
    text: str


def read_stretches(path: str, file: TextIO) -> Iterator[Stretch]:
    """All of `file`, which keeps the bytes that it cannot decode as surrogates."""
    row = 1
    size = _FEWEST_CHARACTERS
    while text := file.read(size):
        rest = file.readline(LONGEST_LINE)
        if len(rest) == LONGEST_LINE:
            problem = f"it is longer than the limit of {LONGEST_LINE:,} characters"
            raise _fault(path, row, text, problem)
        text = (text + rest).removesuffix("\n") + "\n"
        unreadable = text.find("\0")
        try:
            text.encode()
        except UnicodeEncodeError as error:
            unreadable = error.start
        if unreadable >= 0:
            problem = (
                f"a byte is NUL or not {file.encoding.removesuffix('-sig')}; name the "
                "encoding, as in --encoding cp1252 or --encoding utf-16, or if the file is not "
                "plain text, give it its format's suffix, such as .csv.gz or .xlsx"
            )
            raise _fault(path, row, text[:unreadable], problem)
        yield Stretch(row, text)
        lines = text.count("\n")
        row += lines
        size = min(max(_WANTED_LINES * len(text) // lines, _FEWEST_CHARACTERS), _MOST_CHARACTERS)


def _fault(path: str, row: int, before: str, problem: str) -> ValueError:
    row += before.count("\n")
    return ValueError(f"{path}, row {row}: {problem}")


class Dialect:
    """Text with one separator and double quotes. A record is the line or lines of one row."""

    def __init__(self, separator: str, line_break: str) -> None:
        self.line_break = line_break
        self.separator = separator
        inside = f"[^{re.escape(separator)}\\n]"
        start = f"(?<!{inside})"
        self._quoted = re.compile(start + QUOTED)
        self._record = re.compile(rf'(?:[^"\n]++|{start}{QUOTED}|")*+\n')
        self._sound = re.compile(rf'(?:[^"]++|{start}{QUOTED}(?!{inside})|(?<={inside})")*+')
        if separator == " ":
            self._padding = re.compile(rf'{start}({_OPENED}"?)|{start} +| +(?=\n)')
            self._signs_of_padding = ["  ", " \n", "\n "]
        else:
            self._padding = re.compile(rf'{start} *+({_OPENED}"?) *')
            self._signs_of_padding = [' "', '" ']

    def tidied(self, path: str, stretches: Iterator[Stretch]) -> Iterator[Stretch]:
        """Stretches of whole records, without spaces outside quotes or runs of separating ones."""
        for row, text in stretches:
            while True:
                if self._may_be_padded(text):
                    text = self._padding.sub(r"\1", text)
                sound = self._sound.match(text) if '"' in text else None
                if sound is None or sound.end() == len(text):
                    break
                rest = text[sound.end() :]
                may_close = len(rest) < _LONGEST_QUOTE and re.fullmatch(_OPENED, rest)
                if not (may_close and (more := next(stretches, None))):
                    raise _fault(path, row, sound[0], "a quote is open or out of place")
                text += more.text
            yield Stretch(row, text)

    def _may_be_padded(self, text: str) -> bool:
        """This is far quicker than the pattern."""
        if " " not in text or not (self.separator == " " or '"' in text):
            return False
        return text.startswith(" ") or any(sign in text for sign in self._signs_of_padding)

    def records(self, stretch: Stretch) -> Iterator[Stretch]:
        row = stretch.row
        for record in self._record.finditer(stretch.text):
            yield Stretch(row, record[0])
            row += record[0].count("\n")

    def count(self, record: str) -> int:
        """The number of cells."""
        bare = self._quoted.sub("", record) if '"' in record else record
        return 1 + bare.count(self.separator)

    def used(self, record: str) -> str:
        """A record without its last empty cells."""
        record = record.rstrip(self.separator + " \t\n")
        while record.endswith(self.separator + '""'):
            record = record[:-2].rstrip(self.separator)
        return record.removeprefix('""') if len(record) == 2 else record

    def padded(self, used: str, width: int) -> str:
        """A record of `width` cells."""
        return (used or '""') + self.separator * (width - self.count(used)) + "\n"

    def split(
        self, text: str, width: int, floats: Sequence[int] = (), mark: str = "."
    ) -> list[pa.Array]:
        """The cells by column, null if empty: `floats` as such, the rest as trimmed text."""
        names = list(map(str, range(width)))
        types = dict.fromkeys(names, pa.string()) | dict.fromkeys(map(str, floats), pa.float64())
        sink = pa.BufferOutputStream()  # Arrow's threads may outlive Python and its memory
        size = sink.write(text.encode())
        table = csv.read_csv(
            pa.BufferReader(sink.getvalue()),
            csv.ReadOptions(column_names=names, block_size=size + 1, use_threads=False),
            csv.ParseOptions(delimiter=self.separator, newlines_in_values='"' in text),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                decimal_point=mark,
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        columns = table.combine_chunks().to_batches()[0].columns if table.num_rows else []
        padding = {" ", "\t", '"', self.line_break} - {self.separator, ""}
        if text.isascii() and not any(character in text for character in padding):
            return columns
        return list(map(self._trimmed, columns))

    def _trimmed(self, cells: pa.Array) -> pa.Array:
        if not pa.types.is_string(cells.type):
            return cells
        if self.line_break:
            cells = pc.replace_substring(cells, self.line_break, "\n")
        cells = pc.utf8_trim_whitespace(cells)
        lengths = pc.binary_length(cells)
        if pc.min(lengths).as_py():
            return cells
        return pc.if_else(lengths.cast(pa.bool_()), cells, pa.nulls(len(cells), pa.string()))
