"""The text files of Kohonen's LVQ_PAK and SOM_PAK: data (.dat) and codebooks (.cod).

The first line gives the number of features; each later line gives a row's values and then,
optionally, labels. A line that has ``#`` in its first column is a comment. Anywhere else ``#``
is an ordinary label.
"""

import math
import re
import warnings
from array import array
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from voronet import validation
from voronet.codebook import Codebook
from voronet.io import atomic
from voronet.io.atomic import FilePath

# These words steer SOM_PAK's training and stand among a row's labels.
_QUALIFIERS = ("weight=", "fixed=")


def read_data(path: FilePath) -> tuple[np.ndarray, np.ndarray | None]:
    """The rows (n, features) of a file, and each row's first label, or None if no row has one.

    Labels are integers if every one prints back as typed, and otherwise text.
    """
    _, rows, labels, lines = _read(path)
    if any(labels) and not all(labels):
        raise ValueError(
            f"{path}, line {lines[labels.index('')]}: the label is missing, "
            "though other rows have one"
        )
    return rows, _typed(labels) if any(labels) else None


def read_codebook(path: FilePath) -> Codebook:
    """The codebook in a file. If no point has a label, the labels are the row numbers.

    Points without a label among labelled ones, such as the units of a map that won no row,
    are dropped with a warning.
    """
    header, rows, labels, _ = _read(path)
    if len(header) >= 4 and header[1] in (b"hexa", b"rect") and b"".join(header[2:4]).isdigit():
        units = int(header[2]) * int(header[3])
        if units != len(rows):
            raise ValueError(f"{path}: the map has {units} units, but the file holds {len(rows)}")
    if not any(labels):
        return Codebook(rows)
    kept = [bool(label) for label in labels]
    if not all(kept):
        dropped = f"{kept.count(False)} of {len(kept)} points have no label and are dropped"
        warnings.warn(f"{path}: {dropped}", stacklevel=2)
    return Codebook(rows[kept], _typed(list(compress(labels, kept))))


def write_data(path: FilePath, X: Any, y: Any = None) -> None:
    """Write rows, and labels if there are any. Values keep all their digits."""
    rows = validation.as_rows(X)
    if not rows.size:
        raise ValueError(f"there must be a row and a feature at least, not shape {rows.shape}")
    labels = None if y is None else validation.as_labels(y, len(rows))
    _write(path, f"{rows.shape[1]}", rows, labels)


def write_codebook(path: FilePath, codebook: Codebook) -> None:
    """Write a codebook whose distances are Euclidean in the user's own coordinates."""
    if not codebook.is_plain:
        held = "the cosine metric" if codebook.metric == "cosine" else "an affine map (scaling)"
        raise ValueError(f"an LVQ_PAK codebook cannot hold {held}; save the model as .vnet")
    _write(path, f"{codebook.n_features} lvq", codebook.points, codebook.labels)


def _read(path: FilePath) -> tuple[list[bytes], np.ndarray, list[str], list[int]]:
    """The header's words, the rows, their labels ("" for none) and their line numbers."""
    header: list[bytes] = []
    values, labels, lines, width = array("d"), [], [], 0
    with Path(path).open("rb") as file:
        for number, line in enumerate(file, 1):
            if number == 1:
                line = line.removeprefix(b"\xef\xbb\xbf")
            if line.startswith(b"#") or not (words := line.split()):
                continue
            where = f"{path}, line {number}"
            if not header:
                header, width = words, _width(words, where)
                continue
            values.extend(_values(words[:width], width, where))
            labels.append(_label(words[width:], where))
            lines.append(number)
    if not lines:
        raise ValueError(f"{path} holds no rows")
    return header, np.frombuffer(values).reshape(-1, width), labels, lines


def _width(header: list[bytes], where: str) -> int:
    # After the width comes the name of a topology. A number there means that this is a row.
    if not re.fullmatch(rb"0*[1-9]\d{0,8}", header[0]) or not all(map(bytes.isalpha, header[1:2])):
        raise ValueError(f"{where}: an LVQ_PAK file starts with the number of features")
    return int(header[0])


def _values(words: list[bytes], width: int, where: str) -> list[float]:
    if len(words) < width:
        raise ValueError(f"{where}: there are {len(words)} values for {width} features")
    values = []
    for column, word in enumerate(words, 1):
        try:
            value = math.nan if b"_" in word else float(word)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            problem = "marks a missing value" if word == b"x" else "is not a finite number"
            shown = word[:40].decode(errors="replace")
            raise ValueError(f"{where}, column {column}: {shown!r} {problem}")
        values.append(value)
    return values


def _label(words: list[bytes], where: str) -> str:
    try:
        return next((w for w in map(bytes.decode, words) if not w.startswith(_QUALIFIERS)), "")
    except UnicodeDecodeError:
        raise ValueError(f"{where}: the label is not UTF-8 text; convert the file") from None


def _typed(labels: list[str]) -> np.ndarray:
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,18}", label) for label in set(labels))
    if whole and all(-(2**63) <= int(label) < 2**63 for label in set(labels)):
        return np.array([int(label) for label in labels], dtype=np.int64)
    return np.array(labels)


def _write(path: FilePath, header: str, rows: np.ndarray, labels: np.ndarray | None) -> None:
    words = [] if labels is None else labels.astype(str).tolist()
    for word in dict.fromkeys(words):
        if word.split() != [word] or word.startswith(_QUALIFIERS):
            raise ValueError(f"an LVQ_PAK file cannot hold the label {word!r}; make it one word")
    with atomic.writing(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        print(header, file=file)
        for number, row in enumerate(rows):
            print(" ".join([*map(repr, row.tolist()), *words[number : number + 1]]), file=file)
