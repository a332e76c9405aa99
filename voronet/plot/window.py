"""The rectangle of a model's input space that a picture shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from voronet.core.scaling import standardiser
from voronet.explanation.rows import as_row
from voronet.model import Model
from voronet.plot.style import counted
from voronet.support.arrays import thinned

# With more features than this, a slice along two of them seldom meets more than one class.
_MOST_FOR_FEATURES = 5
_SAMPLE = 500


@dataclass(frozen=True)
class Window:
    """The rows ``centre + uv @ axes`` for uv in the square from -1 to 1."""

    names: list[str]  # across, then up; a model of one feature has no second
    note: str  # how the slice was chosen, if it is one
    centre: np.ndarray
    axes: np.ndarray  # (2, features)
    readout: np.ndarray  # (features, 2): a step in the rows, to one in the picture
    middle: np.ndarray  # the picture's centre, and half its sides, in its own units
    halves: np.ndarray

    def rows(self, uv: np.ndarray) -> np.ndarray:
        return self.centre + uv @ self.axes

    def project(self, rows: np.ndarray) -> np.ndarray:
        """Where `rows` stand in the picture."""
        return self.middle + (rows - self.centre) @ self.readout

    def place(self, uv: np.ndarray) -> np.ndarray:
        """Where `uv`, of any shape that ends in 2, stands in the picture."""
        return self.middle + uv * self.halves


def choose_window(
    model: Model,
    rows: np.ndarray,
    codes: np.ndarray | None,
    features: Sequence[int | str] | None,
    at: Any,
) -> Window:
    """A window around `rows`, along two features or, for wide rows, two mixtures of them."""
    d = model.n_features
    mixed = features is None and d > _MOST_FOR_FEATURES
    if at is not None:
        through, where = as_row(at, model.feature_names, d), "the given row"
    elif mixed:
        through, where = rows.mean(axis=0, dtype=np.float64), "the mean"
    else:
        through, where = np.median(rows, axis=0).astype(np.float64), "the median"
    if mixed:
        steps, readout = _mixtures(rows, codes)
        names = ["first mixture of the features", "second mixture"]
        start = np.zeros(2)
        note = f"A slice of {d:,} features through {where}"
    else:
        chosen = _features(model, rows, codes, features)
        steps = np.zeros((2, d))
        steps[range(len(chosen)), chosen] = 1
        readout, start = steps.T, steps @ through
        names = [model.feature_names[j] if model.feature_names else f"x{j}" for j in chosen]
        note = f"A slice with {counted(d - 2, 'other feature')} at {where}" if d > 2 else ""
    offsets = (rows - through) @ readout
    low, high = offsets.min(axis=0, initial=0), offsets.max(axis=0, initial=0)
    halves = np.where(high > low, 0.56 * (high - low), np.maximum(1, abs(start) / 8))
    shift = (low + high) / 2
    centre = through + shift @ steps
    return Window(names, note, centre, halves[:, None] * steps, readout, start + shift, halves)


def _features(
    model: Model, rows: np.ndarray, codes: np.ndarray | None, asked: Sequence[int | str] | None
) -> list[int]:
    """Those `asked` for, or the two with most of their variance between the classes."""
    if asked is None:
        standard, _ = _standardised(rows)
        worth = np.square(_class_means(standard, codes)).sum(axis=0)
        worth[~standard.any(axis=0)] = -1  # a constant feature comes last
        return sorted(np.argsort(-worth, kind="stable")[:2].tolist())
    chosen = [_column(model, feature) for feature in asked]
    if len(set(chosen)) != len(chosen) or len(chosen) != min(2, model.n_features):
        raise ValueError(f"features must be two different columns, not {asked!r}")
    return chosen


def _mixtures(rows: np.ndarray, codes: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The principal directions of the classes' means, and the readout along them."""
    standard, weights = _standardised(rows)
    # Two classes give only one direction; a little of the rows' own spread gives the other.
    some = thinned(standard, _SAMPLE)
    spanning = np.r_[_class_means(standard, codes)[:_SAMPLE], 0.1 * some / len(some) ** 0.5]
    directions = np.linalg.svd(spanning, full_matrices=False)[2][:2]
    return directions / weights, (directions * weights).T


def _standardised(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scaling = standardiser(rows)
    standard = scaling.affine(rows)
    return standard - standard.mean(axis=0), scaling.linear(np.ones(rows.shape[1]))


def _class_means(rows: np.ndarray, codes: np.ndarray | None) -> np.ndarray:
    """Each class's mean, times the root of its share of the rows."""
    codes = np.zeros(len(rows), np.int64) if codes is None else codes
    _, group, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), rows.shape[1]))
    np.add.at(sums, group, rows)
    return sums / np.sqrt(sizes * len(rows))[:, None]


def _column(model: Model, feature: int | str) -> int:
    if feature in (names := model.feature_names or ()):
        return names.index(feature)
    if isinstance(feature, Integral) and 0 <= feature < model.n_features:
        return int(feature)
    raise ValueError(f"features: {feature!r} is neither the name nor the index of a column")
