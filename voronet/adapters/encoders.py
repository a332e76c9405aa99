"""scikit-learn's imputer and encoders. Each function mirrors one class's `transform`."""

from functools import partial
from typing import Any

import numpy as np

from voronet.adapters.features import (
    REFUSED,
    Entry,
    Feature,
    RawCell,
    Slot,
    as_key,
    imputed,
    is_marked,
    tabulate,
)
from voronet.core.inputs.cells import is_missing


def fills(imputer: Any) -> dict[int, Any]:
    """What a SimpleImputer fills each feature with. It drops those that were empty."""
    statistics = imputer.statistics_
    kept = [j for j, value in enumerate(statistics.tolist()) if as_key(value) is not np.nan]
    return dict(zip(kept, statistics[kept].astype(imputer._fill_dtype).tolist(), strict=True))


def impute(imputer: Any, feature: Feature, fill: Any) -> Feature:
    marker = imputer.missing_values
    if isinstance(feature, RawCell):
        return feature._replace(imputers=(*feature.imputers, (marker, fill)))
    if is_missing(marker) and not np.isnan(feature.lookup.values).any():
        return feature
    return tabulate(imputer, feature, (), lambda value: (0, imputed(value, marker, fill)), 1)[0]


def indicate(imputer: Any, feature: Feature) -> Feature:
    marker = imputer.missing_values
    return tabulate(imputer, feature, [marker], lambda v: (0, float(is_marked(v, marker))), 1)[0]


def one_hot(encoder: Any, j: int, feature: Feature) -> list[Slot]:
    """What a OneHotEncoder makes of its feature `j`."""
    categories = _categories(encoder, j)
    groups, pooled = _groups(encoder, j, categories)
    n = max(groups.values()) + 1
    place = None if encoder.drop_idx_ is None else encoder.drop_idx_[j]
    dropped = n if place is None else groups[categories[place]]

    def entry(group: int) -> Entry:
        if group == dropped:
            return 0, 0.0
        return group if group < dropped else group - 1, 1.0

    if encoder.handle_unknown == "error":
        unknown = 0, REFUSED
    elif encoder.handle_unknown == "ignore" or pooled is None:
        unknown = 0, 0.0
    else:
        unknown = entry(pooled)
    entries = {category: entry(group) for category, group in groups.items()}
    width = n if place is None else n - 1
    return tabulate(encoder, feature, categories, partial(_look_up, entries, unknown), width)


def ordinal(encoder: Any, j: int, feature: Feature) -> list[Slot]:
    """What an OrdinalEncoder makes of its feature `j`."""
    categories = _categories(encoder, j)
    groups, _ = _groups(encoder, j, [value for value in categories if value is not np.nan])
    entries = {category: (0, float(group)) for category, group in groups.items()}
    if np.nan in categories:
        entries[np.nan] = 0, encoder.encoded_missing_value
    unknown = 0, REFUSED if encoder.handle_unknown == "error" else encoder.unknown_value
    return tabulate(encoder, feature, categories, partial(_look_up, entries, unknown), 1)


def _look_up(entries: dict[Any, Entry], unknown: Entry, value: Any) -> Entry:
    return entries.get(as_key(value), unknown)


def _categories(encoder: Any, j: int) -> list[Any]:
    categories = encoder.categories_[j]
    # As Python values, times in nanoseconds would pass for numbers.
    values = categories if categories.dtype.kind in "mM" else categories.tolist()
    return [as_key(value) for value in values]


def _groups(encoder: Any, j: int, categories: list[Any]) -> tuple[dict[Any, int], int | None]:
    """Each category's number, and the last one that infrequent categories share, if any are."""
    lists = getattr(encoder, "infrequent_categories_", None)
    rare = set() if lists is None or lists[j] is None else set(map(as_key, lists[j].tolist()))
    frequent = [category for category in categories if category not in rare]
    groups = {category: group for group, category in enumerate(frequent)}
    return groups | dict.fromkeys(rare, len(frequent)), len(frequent) if rare else None
