"""Labels on their way in from a table and out to one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from voronet import limits
from voronet.core.labels import as_plain, identity
from voronet.core.validation import RowError, as_labels
from voronet.io.tables.cells import loose

_PLAIN_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d{1,4})?", re.ASCII)


def as_typed(labels: Sequence[Any]) -> np.ndarray:
    """Text labels become integers only if every one prints back as typed.

    Spellings that Unicode holds equal, such as the two of an accented letter, become the commonest.
    """
    counts = Counter(labels)
    limits.check_classes(len(counts))
    distinct = [label for label, _ in counts.most_common()]
    try:
        textual = all(isinstance(label, str | bytes) for label in distinct)
        typed = _from_text(distinct) if textual else as_labels(distinct)
    except RowError as error:
        raise RowError(labels.index(distinct[error.row]), None, error.problem) from None
    place = {label: index for index, label in enumerate(distinct)}
    return typed[np.fromiter(map(place.__getitem__, labels), np.intp, len(labels))]


def _from_text(distinct: list[str | bytes]) -> np.ndarray:
    first: dict[str, str] = {}
    texts = [first.setdefault(identity(label), str(as_plain(label))) for label in distinct]
    for place, text in enumerate(texts):
        if not text or "\0" in text:
            raise RowError(place, None, "the label holds a NUL" if text else "the label is missing")
    spellings: dict[Decimal, str] = {}
    for place, number in enumerate(as_numbers(texts)):
        if (usual := spellings.setdefault(number, texts[place])) != texts[place]:
            problem = f"the labels {texts[place]!r} and {usual!r} are one number"
            raise RowError(place, None, f"{problem}; if these are the classes, spell it one way")
    typed = np.array(texts, dtype=str)
    return typed.astype(np.int64) if all(map(_is_integer, texts)) else typed


def as_typed_beside(text: str, labels: np.ndarray) -> str | int:
    """One more label: an integer if it prints back as typed and the others are numbers."""
    return int(text) if labels.dtype.kind in "iuf" and _is_integer(text) else text


def _is_integer(text: str) -> bool:
    return bool(re.fullmatch(r"0|-?[1-9][0-9]{0,18}", text)) and -(2**63) <= int(text) < 2**63


def as_numbers(labels: Sequence[Any]) -> list[Decimal]:
    """The labels' values if every one is a number, however it is spelt, and otherwise none."""
    texts = list(map(str, labels))
    return list(map(Decimal, texts)) if all(map(_PLAIN_NUMBER.fullmatch, texts)) else []


def respelt(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Where all are numbers, `labels` as `classes` spell them: one file's 1.0 is another's 1."""
    distinct, which = np.unique(labels, return_inverse=True)
    numbers = as_numbers(distinct.tolist())
    spellings = dict(zip(as_numbers(classes.tolist()), classes.tolist(), strict=False))
    if not (numbers and spellings):
        return labels
    found = list(map(spellings.get, numbers, distinct.tolist()))
    if spellings.keys() >= set(numbers):
        return np.array(found, classes.dtype)[which]
    return np.array(list(map(identity, found)))[which]


def lookalikes(labels: np.ndarray) -> list[tuple[str, str]]:
    """Pairs of a rare label and a common one that differ only in case, spacing or a full stop."""
    return rare_lookalikes(Counter(labels.tolist())) if labels.dtype.kind == "U" else []


def rare_lookalikes(counts: Mapping[str, int]) -> list[tuple[str, str]]:
    """As `lookalikes`, for texts that have been counted."""
    first: dict[str, tuple[str, int]] = {}
    pairs = []
    for text, count in Counter(counts).most_common():
        usual, usual_count = first.setdefault(likeness(text), (text, count))
        if 5 * count <= usual_count:
            pairs.append((text, usual))
    return pairs


def likeness(text: str) -> str:
    """What lookalikes share."""
    return loose(text).rstrip(".")


def as_cell(label: Any) -> str:
    """A label as one CSV cell. An apostrophe keeps a spreadsheet from running it as a formula."""
    text = str(as_plain(label))
    start = unicodedata.normalize("NFKC", text).lstrip(" \n")
    harmless = text in ("+", "-") or _PLAIN_NUMBER.fullmatch(text)
    if start.startswith(("=", "+", "-", "@", "\t", "\r")) and not harmless:
        text = f"'{text}"
    # Other countries' spreadsheets split at semicolons or tabs, which would start a new cell.
    if not text or text != text.strip() or re.search(r'[",;\t\r\n]', text):
        return '"' + text.replace('"', '""') + '"'
    return text
