"""What an input stage is made of. In each, NaN stands for a row that gets no class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isfinite
from typing import Any, Self

import numpy as np

from voronet.core.embedding import Embedding
from voronet.core.labels import identity
from voronet.core.validation import FLOAT64, frozen
from voronet.support.parameters import require_choice

NORMS = {"l1": 1, "l2": 2, "max": np.inf}
# scikit-learn leaves a row that is shorter than this as it is.
SHORTEST_NORM = 10 * np.finfo(FLOAT64).eps


@dataclass(frozen=True)
class Numeric:
    """One feature: the number in a column."""

    column: int
    fill: float | None = None  # for a missing cell
    replaced: tuple[tuple[float, float], ...] = ()  # then, in turn: a value, and what it becomes

    width = 1

    def __post_init__(self) -> None:
        fill = None if self.fill is None else float(self.fill)
        replaced = tuple((float(old), float(new)) for old, new in self.replaced)
        if not np.isfinite(replaced).all() or not isfinite(fill or 0):
            raise ValueError("a missing cell must be filled with a finite number")
        vars(self).update(column=int(self.column), fill=fill, replaced=replaced)

    def names(self, name: str) -> list[str]:
        return [name]

    def apply(self, numbers: np.ndarray) -> np.ndarray:
        if self.fill is not None:
            numbers = np.where(np.isnan(numbers), self.fill, numbers)
        for old, new in self.replaced:
            numbers = np.where(numbers == old, new, numbers)
        return numbers


@dataclass(frozen=True, eq=False)
class Categorical:
    """`width` features, of which a column's category sets one. The others are 0.

    There is an *entry* for each category, then one for a missing cell and one for an unknown
    category. Entry i sets feature ``slots[i]`` to ``values[i]``.
    """

    column: int
    categories: tuple[str, ...] | tuple[float, ...]
    slots: np.ndarray
    values: np.ndarray
    width: int

    def __post_init__(self) -> None:
        is_text = {isinstance(category, str) for category in self.categories}
        if len(is_text) > 1:
            raise ValueError("a column's categories must be all text or all numbers")
        categories = tuple(map(str if True in is_text else _exact_number, self.categories))
        if len(set(categories)) < len(categories) or "" in categories:
            raise ValueError("categories must be distinct, and not empty")
        slots = frozen(self.slots, np.int64)
        values = frozen(self.values, FLOAT64)
        if not slots.shape == values.shape == (len(categories) + 2,) or np.isinf(values).any():
            raise ValueError("each category, then missing and unknown, needs a slot and a value")
        if slots.min() < 0 or slots.max() >= self.width:
            raise ValueError(f"slots must be from 0 to {self.width - 1}")
        vars(self).update(categories=categories, slots=slots, values=values)
        vars(self).update(column=int(self.column), width=int(self.width))

    @classmethod
    def one_hot(cls, column: int, categories: Sequence[Any], missing: bool = False) -> Self:
        """A feature for each category and, with `missing`, one for a missing cell."""
        n = len(categories)
        slot, value = (n, 1) if missing else (0, 0)
        slots = np.r_[np.arange(n), slot, 0]
        return cls(column, tuple(categories), slots, np.r_[np.ones(n), value, 0], slots.max() + 1)

    @classmethod
    def ordinal(
        cls, column: int, categories: Sequence[Any], missing: float, unknown: float
    ) -> Self:
        """One feature: the category's place among `categories`."""
        values = np.r_[np.arange(len(categories)), missing, unknown]
        return cls(column, tuple(categories), np.zeros(len(values)), values, 1)

    @classmethod
    def indicator(cls, column: int) -> Self:
        """One feature: 1 if the cell is missing."""
        return cls.ordinal(column, (), missing=1, unknown=0)

    @property
    def is_text(self) -> bool:
        return bool(self.categories) and isinstance(self.categories[0], str)

    def over(self, categories: Sequence[Any]) -> Self:
        """The same encoding, with an entry for each of these categories."""
        n = len(self.categories)
        own = {category: entry for entry, category in enumerate(self.categories)}
        entries = [*(own.get(category, n + 1) for category in categories), n, n + 1]
        slots, values = self.slots[entries], self.values[entries]
        return replace(self, categories=tuple(categories), slots=slots, values=values)

    def names(self, name: str) -> list[str]:
        """Each feature is named for the entry that sets it."""
        shown = [*map(identity, self.categories), "missing", "other"]
        setters: list[list[str]] = [[] for _ in range(self.width)]
        for entry in np.flatnonzero(np.nan_to_num(self.values)):
            setters[self.slots[entry]].append(shown[entry])
        if self.width == 1 and len(setters[0]) != 1:
            return [name]
        return [f"{name}={texts[0] if len(texts) == 1 else 'other'}" for texts in setters]

    def entries(self, cells: np.ndarray) -> np.ndarray:
        """The entry of each number or, in a column of text, of each category's index."""
        n = len(self.categories)
        keys = np.arange(n) if self.is_text else np.array(self.categories)
        places = np.searchsorted(keys, cells)  # the stage has sorted them
        entries = np.where(np.r_[keys, np.nan][places] == cells, places, n + 1)
        return np.where(np.isnan(cells), n, entries)

    def nearest_entries(self, features: np.ndarray) -> np.ndarray:
        """For rows (n, width), the entry that gives the most similar features."""
        if self.width > 1 and np.isin(np.nan_to_num(self.values), (0, 1)).all():
            # A prototype holds shares of categories, and entries of all 0 have the rest.
            rest = 1 - features.sum(axis=1, keepdims=True)
            shares = np.where(self.values == 0, rest, self.values * features[:, self.slots])
            return np.nanargmax(shares, axis=1)
        changes = self.values * (self.values - 2 * features[:, self.slots])
        return np.nanargmin(changes, axis=1)


def _exact_number(category: Any) -> float:
    if not isfinite(number := float(category)) or number != np.asarray(category).item():
        raise ValueError(f"a float cannot hold the category {category}; give the column as text")
    return number


@dataclass(frozen=True, eq=False)
class Normalisation:
    """An affine map of all features, after which those from `start` to `stop` get a norm of 1."""

    embedding: Embedding
    norm: str
    start: int
    stop: int

    def __post_init__(self) -> None:
        require_choice("norm", self.norm, tuple(NORMS))
        vars(self).update(start=int(self.start), stop=int(self.stop))

    @np.errstate(all="ignore")
    def apply(self, rows: np.ndarray) -> np.ndarray:
        rows = np.array(self.embedding.affine(rows))
        span = rows[:, self.start : self.stop]
        norms = np.linalg.norm(span, NORMS[self.norm], axis=1, keepdims=True)
        span /= np.where(norms < SHORTEST_NORM, 1, norms)
        span[np.isinf(norms[:, 0])] = np.nan
        return rows
