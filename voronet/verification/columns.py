"""A model's input as a table of floats, its *cells*, which can be sampled, varied and bisected."""

from typing import Any

import numpy as np

from voronet.core import validation
from voronet.core.inputs import Categorical, InputStage, Numeric
from voronet.core.inputs.cells import UNKNOWN

_UNKNOWN_TEXT = "(an unknown category)"
_REDRAWN = 0.15  # the share of a probe's cells that take another category, or go missing


class NumberColumns:
    """The input of a model without an input stage. Its cells are its features."""

    stage: InputStage | None = None

    def read(self, X: Any, names: validation.Names, width: int) -> np.ndarray:
        return validation.as_rows(X, names, width)

    def table(self, cells: np.ndarray) -> np.ndarray:
        """What the model is given."""
        return cells

    def features(self, cells: np.ndarray) -> np.ndarray:
        """What the oracle is given."""
        return cells

    def vary(self, seeds: np.ndarray, moved: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Valid rows, given that `seeds` are valid and `moved` are those with noise."""
        return moved

    def between(self, near: np.ndarray, far: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return (near + far) / 2


class RawColumns(NumberColumns):
    """A cell is a number, the index of a category of text, or NaN if missing."""

    stage: InputStage

    def __init__(self, stage: InputStage) -> None:
        self.stage = stage
        parts: dict[int, list[Numeric | Categorical]] = {}
        for part in stage.parts:
            parts.setdefault(part.column, []).append(part)
        self._choices = {column: _valid_choices(some) for column, some in parts.items()}
        self._continuous = np.zeros(stage.n_columns, bool)
        for column, some in parts.items():
            has_numbers = any(isinstance(part, Numeric) for part in some)
            self._continuous[column] = has_numbers and _are_valid(some, np.array([np.pi]))[0]

    def read(self, X: Any, names: validation.Names, width: int) -> np.ndarray:
        return np.concatenate([cells for _, cells, _ in self.stage.pieces(X)])

    def table(self, cells: np.ndarray) -> np.ndarray:
        table = cells.astype(object)
        for column, categories in self.stage.vocabularies.items():
            places = np.nan_to_num(cells[:, column]).astype(np.int64)
            table[:, column] = np.array([*categories, _UNKNOWN_TEXT], object)[places]
        table[np.isnan(cells)] = None
        return table

    def features(self, cells: np.ndarray) -> np.ndarray:
        return self.stage.transform(self.table(cells))

    def vary(self, seeds: np.ndarray, moved: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        cells = np.where(self._continuous, moved, seeds)
        for column, choices in self._choices.items():
            if len(choices):
                redrawn = rng.random(len(cells)) < _REDRAWN
                cells[redrawn, column] = rng.choice(choices, redrawn.sum())
        return cells

    def between(self, near: np.ndarray, far: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Numbers meet half way. Any other cell is either row's, so about half of those meet."""
        middle = (near + far) / 2
        either = np.where(rng.random(near.shape) < 0.5, near, far)
        return np.where(self._continuous & ~np.isnan(middle), middle, either)


def columns_of(stage: InputStage | None) -> NumberColumns:
    return NumberColumns() if stage is None else RawColumns(stage)


def _valid_choices(parts: list[Numeric | Categorical]) -> np.ndarray:
    """The special cells that a column's parts accept: categories, unknown text and missing."""
    choices: list[Any] = [np.nan]
    for part in parts:
        if isinstance(part, Numeric):
            choices += dict(part.replaced)
        else:
            choices += [*range(len(part.categories)), UNKNOWN] if part.is_text else part.categories
    cells = np.unique(choices)
    return cells[_are_valid(parts, cells)]


def _are_valid(parts: list[Numeric | Categorical], cells: np.ndarray) -> np.ndarray:
    values = [
        part.apply(cells) if isinstance(part, Numeric) else part.values[part.entries(cells)]
        for part in parts
    ]
    return np.isfinite(np.sum(values, axis=0))
