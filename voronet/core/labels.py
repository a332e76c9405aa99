"""When two labels are the same, and which class each is."""

import unicodedata
from typing import Any

import numpy as np

from voronet.core.precision import NO_CLASS


def as_plain(label: Any) -> str | int | float:
    """A label as text or a number, which JSON can hold."""
    if isinstance(label, bytes):
        return label.decode(errors="backslashreplace")
    return label if isinstance(label, int | float) else str(label)


def identity(label: Any) -> str:
    """What is equal for the same label in two files, of which one may hold it as text."""
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    return unicodedata.normalize("NFC", str(as_plain(label)))


def find_classes(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each label's index in the sorted `classes`, or `NO_CLASS`.

    A label that equals no class may still have the `identity` of one.
    """
    distinct, places = np.unique(labels, return_inverse=True)
    if distinct.dtype == classes.dtype and np.array_equal(distinct, classes):
        return places.astype(np.int64, copy=False)
    equal = {value: code for code, value in enumerate(_values(classes))}
    alike = {identity(value): code for value, code in equal.items()}
    codes = [
        equal[value] if value in equal else alike.get(identity(value), NO_CLASS)
        for value in _values(distinct)
    ]
    return np.array(codes, np.int64)[places]


def class_indices(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """As `find_classes`, but a label that is no class is refused."""
    codes = find_classes(labels, classes)
    if strangers := labels[codes == NO_CLASS][:1].tolist():
        raise ValueError(f"the label {strangers[0]!r} is not one of the model's classes")
    return codes


def one_hot(codes: np.ndarray, n_classes: int) -> np.ndarray:
    shares = np.zeros((len(codes), n_classes), np.float32)
    shares[np.arange(len(codes)), codes] = 1
    return shares


def default_outlier_label(classes: np.ndarray) -> Any:
    """-1 beside numbers, and "unknown" beside other labels."""
    label = -1 if classes.dtype.kind in "iuf" else "unknown"
    if find_classes(np.array([label]), classes)[0] != NO_CLASS:
        raise ValueError(f"{label!r} is one of the classes; give outliers an outlier_label")
    return label


def with_label(classes: np.ndarray, label: Any) -> np.ndarray:
    """The classes and then `label`, in a type that changes none of them."""
    extra = np.array([label])
    kinds = {classes.dtype.kind, extra.dtype.kind}
    if len(kinds) == 1 or kinds <= set("iuf"):
        joined = np.append(classes, extra)
        if classes.dtype.kind in "f" + joined.dtype.kind or joined.dtype.kind == "i":
            return joined
    return np.array([*classes.tolist(), label], dtype=object)


def _values(labels: np.ndarray) -> list[Any]:
    """Python values; dates and durations as the text that ONNX files hold."""
    return (labels.astype(str) if labels.dtype.kind in "Mm" else labels).tolist()
