"""The text files of Kohonen's LVQ_PAK and SOM_PAK: data (.dat) and codebooks (.cod).

The first line gives the number of features; each later line gives a row's values and then,
optionally, labels. A line that has ``#`` in its first column is a comment. Anywhere else ``#``
is an ordinary label.
"""

import math
import re
import warnings
from array import array
from codecs import BOM_UTF8
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from voronet import limits
from voronet.core import validation
from voronet.core.codebook import Codebook
from voronet.core.embedding import EUCLIDEAN
from voronet.io import atomic
from voronet.io.atomic import FilePath
from voronet.io.tables.labels import as_typed

# These words steer SOM_PAK's training and stand among a row's labels.
_QUALIFIERS = ("weight=", "fixed=")
_HEADER = re.compile(rb"\d+(\s+(data|lvq|hexa|rect)\b.*)?", re.IGNORECASE)


class Point(NamedTuple):
    """One row of a file."""

    line: int
    values: Sequence[float]
    label: str  # "" if it has none


def read_data(path: FilePath) -> tuple[np.ndarray, np.ndarray | None]:
    """The rows (n, features) of a file, and each row's first label, or None if no row has one.

    Labels are integers if every one prints back as typed, and otherwise text.
    """
    rows, labels, lines = _read(path)
    if any(labels) and not all(labels):
        raise ValueError(
            f"{path}, line {lines[labels.index('')]}: the label is missing, "
            "though other rows have one"
        )
    with _naming(path, lines):
        return rows, as_typed(labels) if any(labels) else None


def read_codebook(path: FilePath) -> Codebook:
    """The codebook in a file. If no point has a label, the labels are the row numbers.

    Points without a label among labelled ones, such as the units of a map that won no row,
    are dropped with a warning.
    """
    rows, labels, lines = _read(path)
    kept = [bool(label) for label in labels]
    if any(kept) and not all(kept):
        dropped = f"{kept.count(False)} of {len(kept)} points have no label and are dropped"
        warnings.warn(f"{path}: {dropped}", stacklevel=2)
    with _naming(path, list(compress(lines, kept)) or lines):
        if not any(kept):
            return Codebook(rows)
        return Codebook(rows[kept], as_typed(list(compress(labels, kept))))


def write_data(path: FilePath, X: Any, y: Any = None) -> None:
    """Write rows, and labels if there are any. Values keep all their digits."""
    rows = validation.as_rows(X)
    if not rows.size:
        raise ValueError(f"there must be a row and a feature at least, not shape {rows.shape}")
    labels = None if y is None else validation.as_labels(y, len(rows))
    _write(path, f"{rows.shape[1]}", rows, labels)


def write_codebook(path: FilePath, codebook: Codebook) -> None:
    """Write a codebook that gives the nearest point's label, by Euclidean distance as it is."""
    if held := _beyond_nearest_point(codebook):
        raise ValueError(f"an LVQ_PAK codebook cannot hold {held}; save the model as .vnet")
    _write(path, f"{codebook.n_features} lvq", codebook.points, codebook.labels)


def _beyond_nearest_point(codebook: Codebook) -> str | None:
    if codebook.embedding.is_affine:
        return "an affine map (scaling)"
    if codebook.embedding.metric != EUCLIDEAN:
        return f"the {codebook.metric} metric"
    if codebook.vote.n_neighbors > 1:
        return f"a vote of {codebook.vote.n_neighbors} neighbours"
    return None if codebook.vote.is_nearest_label else "a distance for outliers"


def read_points(path: FilePath) -> Generator[Point, None, None]:
    """The rows of a file, one at a time. There is one at least."""
    header: list[bytes] = []
    width = count = 0
    with Path(path).open("rb") as file:
        for number, line in enumerate(iter(partial(file.readline, limits.LONGEST_LINE), b""), 1):
            where = f"{path}, line {number}"
            if len(line) == limits.LONGEST_LINE:
                raise ValueError(f"{where}: it is longer than the limit of {len(line):,} bytes")
            if number == 1:
                line = line.removeprefix(BOM_UTF8)
            if line.startswith(b"#") or not (words := line.split()):
                continue
            if not header:
                header, width = words, _width(words, where)
                continue
            count += 1
            yield Point(number, _values(words[:width], width, where), _label(words[width:], where))
    if not count:
        raise ValueError(f"{path} holds no rows")
    if shape := re.match(rb"(?:hexa|rect) (\d{1,9}) (\d{1,9})\b", b" ".join(header[1:4])):
        units = int(shape[1]) * int(shape[2])
        if units != count:
            raise ValueError(f"{path}: the map has {units} units, but the file holds {count}")


def has_header(path: FilePath) -> bool:
    """Whether a file starts as LVQ_PAK's do: with a number alone, or a number and a topology."""
    with Path(path).open("rb") as file:
        for line in iter(partial(file.readline, limits.LONGEST_LINE), b""):
            content = line.removeprefix(BOM_UTF8)
            if content.strip() and not content.startswith(b"#"):
                return _HEADER.fullmatch(content.strip()) is not None
    return False


def _read(path: FilePath) -> tuple[np.ndarray, list[str], list[int]]:
    """All the rows, their labels and their line numbers."""
    values, labels, lines = array("d"), [], []
    for point in read_points(path):
        values.extend(point.values)
        labels.append(point.label)
        lines.append(point.line)
        with _naming(path, lines):
            limits.check_table(len(lines), len(point.values))
    return np.frombuffer(values).reshape(len(lines), -1), labels, lines


@contextmanager
def _naming(path: FilePath, lines: list[int]) -> Iterator[None]:
    try:
        yield
    except validation.RowError as error:
        raise ValueError(f"{path}, line {lines[error.row]}: {error.problem}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _width(header: list[bytes], where: str) -> int:
    # After the width comes the name of a topology. A number there means that this is a row.
    if not re.fullmatch(rb"0*[1-9]\d{0,8}", header[0]) or not all(map(bytes.isalpha, header[1:2])):
        raise ValueError(f"{where}: an LVQ_PAK file starts with the number of features")
    return int(header[0])


def _values(words: list[bytes], width: int, where: str) -> Sequence[float]:
    if len(words) < width:
        raise ValueError(f"{where}: there are {len(words)} values for {width} features")
    if values := _finite(words):
        return values
    column, word = next((n, word) for n, word in enumerate(words, 1) if not _finite([word]))
    problem = "marks a missing value" if word == b"x" else "is not a finite number"
    shown = word[:40].decode(errors="replace")
    raise ValueError(f"{where}, column {column}: {shown!r} {problem}")


def _finite(words: list[bytes]) -> Sequence[float] | None:
    try:
        values = array("d", map(float, words))
    except ValueError:
        return None
    return values if all(map(math.isfinite, values)) and b"_" not in b"".join(words) else None


def _label(words: list[bytes], where: str) -> str:
    try:
        label = next((w for w in map(bytes.decode, words) if not w.startswith(_QUALIFIERS)), "")
    except UnicodeDecodeError:
        raise ValueError(f"{where}: the label is not UTF-8 text; convert the file") from None
    if "\0" in label:
        raise ValueError(f"{where}: the label holds a NUL byte")
    return label


def _write(path: FilePath, header: str, rows: np.ndarray, labels: np.ndarray | None) -> None:
    words = [] if labels is None else labels.astype(str).tolist()
    for word in dict.fromkeys(words):
        if word.split() != [word] or word.startswith(_QUALIFIERS):
            raise ValueError(f"an LVQ_PAK file cannot hold the label {word!r}; make it one word")
    with atomic.writing(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        print(header, file=file)
        for number, row in enumerate(rows):
            print(" ".join([*map(repr, row.tolist()), *words[number : number + 1]]), file=file)
