"""Single features part-way through a pipeline: a raw cell, or a look-up of its category."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from voronet.adapters.kinds import refusal
from voronet.core.inputs import Categorical, Numeric
from voronet.core.inputs.cells import is_missing

# Where scikit-learn raises an error. NaN, in contrast, may still meet an imputer.
REFUSED = np.inf
_UNSEEN = object()
_SPELLINGS = (np.nan, None, "")  # of a missing cell, which scikit-learn tells apart

Entry = tuple[int, float]  # a slot and its value


@dataclass(frozen=True, eq=False)
class Lookup:
    """As `Categorical`, with `REFUSED` among its values."""

    column: int
    categories: tuple[Any, ...]
    slots: np.ndarray
    values: np.ndarray
    width: int


class Slot(NamedTuple):
    """One of a look-up's features."""

    lookup: Lookup
    slot: int

    def values(self) -> np.ndarray:
        """The feature's value at each entry."""
        values = self.lookup.values
        return np.where((self.lookup.slots == self.slot) | np.isinf(values), values, 0)


class RawCell(NamedTuple):
    """A column's cell, after each imputer in turn has put its fill in place of its marker."""

    column: int
    imputers: tuple[tuple[Any, Any], ...] = ()

    def value(self, cell: Any) -> Any:
        for marker, fill in self.imputers:
            cell = imputed(cell, marker, fill)
        return cell


Feature = RawCell | Slot


def as_key(value: Any) -> Any:
    """A value for a dict, in which NaN is found only if it is the very same object."""
    return np.nan if isinstance(value, float | np.floating) and np.isnan(value) else value


def _marked(marker: Any) -> tuple[Any, ...]:
    """The values that an imputer's `missing_values` stands for. pandas' NA stands for two."""
    is_na = is_missing(marker) and not isinstance(marker, str | Real | None)
    return (np.nan, None) if is_na else (as_key(marker),)


def is_marked(value: Any, marker: Any) -> bool:
    return as_key(value) in _marked(marker)


def imputed(value: Any, marker: Any, fill: Any) -> Any:
    if is_marked(value, marker):
        return fill
    return REFUSED if as_key(value) is np.nan else value


def tabulate(
    step: Any, feature: Feature, known: Iterable[Any], encode: Callable[[Any], Entry], width: int
) -> list[Slot]:
    """The features that ``encode(value)`` makes of one. It treats all but `known` values alike."""
    if isinstance(feature, Slot):
        column = feature.lookup.column
        categories = feature.lookup.categories
        entries = [_entry(encode, value) for value in feature.values().tolist()]
    else:
        column = feature.column
        markers = [marker for marker, _ in feature.imputers]
        named = dict.fromkeys(key for value in (*known, *markers) for key in _marked(value))
        categories = tuple(value for value in named if not is_missing(value))
        _require_plain(step, categories)
        spelt = [cell for cell in _SPELLINGS if cell in named] or [np.nan]
        missing = [_entry(encode, feature.value(cell)) for cell in spelt]
        _require_alike(step, spelt, missing)
        entries = [_entry(encode, feature.value(cell)) for cell in categories]
        entries += [missing[0], encode(_UNSEEN)]
    slots, values = zip(*entries, strict=True)
    lookup = Lookup(column, categories, np.array(slots), np.array(values, float), width)
    return [Slot(lookup, slot) for slot in range(width)]


def _entry(encode: Callable[[Any], Entry], value: Any) -> Entry:
    return (0, REFUSED) if value == REFUSED else encode(value)


def _require_plain(step: Any, categories: Sequence[Any]) -> None:
    for category in categories:
        if not isinstance(category, str | Real | np.bool_):
            kind = type(category).__name__
            raise refusal(step, f"it has categories of type {kind}; make them text or numbers")


def _require_alike(step: Any, spelt: list[Any], entries: list[Entry]) -> None:
    for cell, entry in zip(spelt, entries, strict=True):
        if not np.array_equal(entry, entries[0], equal_nan=True):
            raise refusal(
                step,
                f"it tells {spelt[0]!r} from {cell!r} in one column, and both mean a missing cell "
                "here; write all of them as NaN, and fit again",
            )


def as_parts(step: Any, features: Sequence[Feature]) -> Iterator[Numeric | Categorical]:
    """The parts of the input stage that gives these features."""
    for lookup, run in groupby(features, lambda feature: getattr(feature, "lookup", None)):
        if lookup is None:
            yield from (_numeric(step, cell) for cell in run if isinstance(cell, RawCell))
            continue
        slots = [feature.slot for feature in run if isinstance(feature, Slot)]
        is_repeated = len(set(slots)) < len(slots)
        for kept in [[slot] for slot in slots] if is_repeated else [slots]:
            yield _categorical(lookup, kept)


def _categorical(lookup: Lookup, kept: list[int]) -> Categorical:
    places = np.full(lookup.width, -1)
    places[kept] = np.arange(len(kept))
    slots = places[lookup.slots]
    values = np.where(slots < 0, 0, lookup.values)
    values[np.isinf(lookup.values)] = np.nan
    return Categorical(lookup.column, lookup.categories, np.maximum(slots, 0), values, len(kept))


def _numeric(step: Any, cell: RawCell) -> Numeric:
    part = Numeric(cell.column)
    for turn, (marker, fill) in enumerate(cell.imputers):
        if isinstance(fill, str) or (isinstance(marker, str) and marker):
            raise refusal(step, "it imputes text in a column of numbers; write missing ones as NaN")
        if not is_missing(marker):
            part = replace(part, replaced=(*part.replaced, (marker, fill)))
        elif turn == 0:  # an earlier imputer has filled or refused NaN
            part = replace(part, fill=fill)
    return part
