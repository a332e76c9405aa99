"""The rectangle of a model's input space that a picture shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from voronet.explanation import as_row
from voronet.model import Model


@dataclass(frozen=True)
class Window:
    """The rows ``centre + uv @ axes`` for uv in the square from -1 to 1."""

    features: list[int]  # across, then up; a model of one feature has no second
    centre: np.ndarray
    axes: np.ndarray  # (2, features)

    def rows(self, uv: np.ndarray) -> np.ndarray:
        return self.centre + uv @ self.axes

    def project(self, rows: np.ndarray) -> np.ndarray:
        """Where `rows` stand in the picture, in the user's units."""
        return np.pad(rows[:, self.features], ((0, 0), (0, 2 - len(self.features))))

    def place(self, uv: np.ndarray) -> np.ndarray:
        """Where `uv`, of any shape that ends in 2, stands in the picture."""
        halves = [*self.axes.sum(axis=1)[: len(self.features)], 1][:2]
        return self.project(self.centre[None])[0] + uv * halves


def landmarks(model: Model) -> tuple[np.ndarray, np.ndarray | None]:
    """Rows that show where a model's boundary lies, and their classes if they have any."""
    if (book := model.codebook) is not None:
        return book.decode(np.arange(len(book.points))), book.codes
    net = model.network
    squares = np.square(net.weights).sum(axis=1)
    feet = net.weights * (net.bias / np.where(squares > 0, squares, 1))[:, None]
    reach = abs(feet).max(axis=0, initial=0)
    return net.origin + np.outer([-2, 0, 2], reach), None


def choose_window(
    model: Model,
    rows: np.ndarray,
    codes: np.ndarray | None,
    features: Sequence[int | str] | None,
    at: Any,
) -> Window:
    """A window around `rows`, through `at` or else their median."""
    if features is not None:
        chosen = [_column(model, feature) for feature in features]
        if len(set(chosen)) != len(chosen) or len(chosen) != min(2, model.n_features):
            raise ValueError(f"features must be two different columns, not {features!r}")
    else:
        chosen = sorted(np.argsort(-_usefulness(rows, codes), kind="stable")[:2].tolist())
    centre = np.median(rows, axis=0).astype(np.float64)
    if at is not None:
        centre = as_row(at, model.feature_names, model.n_features)
        rows = np.r_[rows, centre[None]]
    axes = np.zeros((2, model.n_features))
    for axis, j in enumerate(chosen):
        low, high = float(rows[:, j].min()), float(rows[:, j].max())
        centre[j], axes[axis, j] = (low + high) / 2, 0.56 * (high - low) or max(1, abs(low) / 8)
    return Window(chosen, centre, axes)


def _column(model: Model, feature: int | str) -> int:
    if feature in (names := model.feature_names or ()):
        return names.index(feature)
    if isinstance(feature, Integral) and 0 <= feature < model.n_features:
        return int(feature)
    raise ValueError(f"features: {feature!r} is neither the name nor the index of a column")


def _usefulness(rows: np.ndarray, codes: np.ndarray | None) -> np.ndarray:
    """The share of each feature's variance that lies between classes, or just whether it varies."""
    centred = rows - rows.mean(axis=0)
    total = np.square(centred).sum(axis=0)
    if codes is None:
        return (total > 0).astype(float)
    sums = np.zeros((codes.max() + 1, rows.shape[1]))
    np.add.at(sums, codes, centred)
    between = (np.square(sums) / np.bincount(codes).clip(min=1)[:, None]).sum(axis=0)
    return np.divide(between, total, out=np.full(len(total), -1.0), where=total > 0)
