"""What each raw column is: numbers, categories, or something to leave out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from voronet.core.inputs import Categorical, Numeric
from voronet.fitting.reading import Cells
from voronet.support.identifiers import id_evidence, is_named_id

NUMBER, CATEGORY, LEFT_OUT = "number", "category", "left out"

_MOST_CATEGORIES = 200  # that get a feature; the others are pooled
_MOST_INCLUDED = 2000  # the same, in a column that the user has asked for
_RARE_SHARE = 0.005  # of the rows, between the two bounds below
_RARE_ROWS = (2, 10)
_LEAST_COVERED = 0.2  # the share of a column's cells whose category must get a feature
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:.*)?")  # ISO 8601


@dataclass(frozen=True)
class ColumnPlan:
    """What is done to one column. `name` is its number if the table has no names."""

    name: str | int
    use: str
    detail: str = ""
    is_constant: bool = False
    parts: Sequence[Any] = field(default=(), repr=False)

    def as_dict(self) -> dict[str, Any]:
        return {"name": self.name, "use": self.use, "detail": self.detail}


def plan_column(
    cells: Cells, place: int, is_included: bool, as_category: bool, most_features: int
) -> ColumnPlan:
    """The plan for a column that will be number `place` of the model's input."""
    is_missing = np.isnan(cells.values)
    present = cells.values[~is_missing]
    if not len(present):
        return ColumnPlan(cells.name, LEFT_OUT, "empty")
    is_constant = not is_missing.any() and present.min() == present.max()
    if is_constant and not is_included:
        return ColumnPlan(cells.name, LEFT_OUT, "constant", is_constant=True)
    usual = int(np.clip(_RARE_SHARE * len(is_missing), *_RARE_ROWS))
    missing = int(is_missing.sum())
    name = cells.name if isinstance(cells.name, str) else None
    if cells.words is not None and not (is_included or as_category):
        # The few ids or days that repeat would find each other across folds, and never come again.
        if is_named_id(name, present):
            why = "an id: it is named like one, and its values seldom repeat"
            return ColumnPlan(cells.name, LEFT_OUT, why)
        if all(_DATE.fullmatch(word.strip()) for word in cells.words):
            return ColumnPlan(cells.name, LEFT_OUT, "dates")
    if cells.words is not None or as_category:
        most = min(_MOST_INCLUDED if is_included else _MOST_CATEGORIES, most_features)
        fewest = 1 if is_included else usual
        return _categories(cells, place, present, missing, fewest, most, is_included or as_category)
    if not is_included and (evidence := id_evidence(name, present, cells.is_first)):
        return ColumnPlan(cells.name, LEFT_OUT, f"an id: {evidence}")
    fill = float(np.quantile(present, 0.5, method="lower"))
    parts: list[Any] = [Numeric(place, fill)]
    detail = f"{missing:,} missing, filled with the median {fill:g}" if missing else ""
    if missing >= usual:
        parts.append(Categorical.indicator(place))
        detail += " and flagged"
    return ColumnPlan(cells.name, NUMBER, detail, parts=parts)


def _categories(
    cells: Cells,
    place: int,
    present: np.ndarray,
    missing: int,
    fewest: int,
    most: int,
    is_wanted: bool,
) -> ColumnPlan:
    """One-hot features for the `most` commonest categories that have `fewest` rows at least."""
    values, counts = np.unique(present, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:most]
    kept = commonest[counts[commonest] >= fewest]
    if not is_wanted and counts[kept].sum() < _LEAST_COVERED * len(present):
        return ColumnPlan(
            cells.name, LEFT_OUT, _why_not_categories(cells, len(values), len(present))
        )
    kept = kept if len(kept) else commonest
    names = values[kept].tolist() if cells.words is None else cells.words[values[kept].astype(int)]
    details = [f"{len(values):,} categories" if len(values) > 1 else "1 category"]
    if len(kept) < len(values):
        details.append(f"the {len(values) - len(kept):,} rarest pooled")
    if missing:
        details.append(f"{missing:,} missing")
    part = Categorical.one_hot(place, sorted(names), missing=missing >= fewest)
    return ColumnPlan(cells.name, CATEGORY, ", ".join(details), parts=[part])


def _why_not_categories(cells: Cells, distinct: int, rows: int) -> str:
    assert cells.words is not None
    if 2 * distinct <= rows:
        return f"too many categories: {distinct:,}, and none is common"
    has_spaces = any(re.search(r"\s", word) for word in cells.words[:100])
    return f"{'free text' if has_spaces else 'an id or free text'}: its values seldom repeat"
