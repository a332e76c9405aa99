"""The columns of data frames: pandas', Polars' and Arrow's, without importing any of them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from voronet.core.labels import identity

Names = tuple[str, ...] | None


def is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def _keys(X: Any) -> list[Any]:
    """A frame's own keys for its columns. An index that pandas stored in Arrow is none."""
    if not hasattr(X, "column_names"):
        return list(getattr(X, "columns", ()))
    index = (X.schema.pandas_metadata or {}).get("index_columns", [])
    return [name for name in X.column_names if name not in index]


def _as_text(key: Any) -> str:
    if isinstance(key, tuple):
        return str(tuple(map(_as_text, key)))  # as pandas names the column in Arrow and Parquet
    return str.__str__(key) if isinstance(key, str) else identity(key)


def _is_numbered(names: Sequence[str]) -> bool:
    return all(name == str(place) for place, name in enumerate(names))


def column_names(X: Any) -> Names:
    """A frame's column names as text; None for an array, or for columns numbered 0, 1, 2, ..."""
    keys = _keys(X)
    names = tuple(map(_as_text, keys))
    is_default = _is_numbered(names) and not any(isinstance(key, str) for key in keys)
    return None if is_default else names


def as_names(names: Sequence[str] | None, width: int) -> Names:
    """Check that there is one distinct name for each of `width` features."""
    if names is None:
        return None
    if len(names) != width:
        raise ValueError(f"feature_names has {len(names)} names for {width} features")
    if repeated := [name for name, count in Counter(map(str, names)).items() if count > 1]:
        raise ValueError(f"more than one column is named {repeated[0]!r}; rename one")
    return tuple(map(str, names))


def select_features(frame: Any, names: Names) -> Any:
    """The frame of the columns with these `names`, in their order; with None, of all its own."""
    keys = _keys(frame)
    present = tuple(map(_as_text, keys))
    if names is not None and names != present:
        known = dict(zip(present, keys, strict=True))
        missing = [name for name in names if name not in known]
        if missing and column_names(frame) is not None:
            raise ValueError(f"columns are missing: {', '.join(map(repr, missing))}")
        if not missing:
            wanted = set(names)
            used = [name for name in present if name in wanted]
            as_names(used, len(used))
            keys = [known[name] for name in names]
    if hasattr(frame, "column_names"):
        return frame if keys == frame.column_names else frame.select(keys)
    return frame if keys == list(frame.columns) else frame[keys]


def require_in_order(frame: Any) -> None:
    """Refuse, for a model without names, a frame whose numbered columns were shuffled."""
    names = column_names(frame) or ()
    if not _is_numbered(names) and set(names) == set(map(str, range(len(names)))):
        raise ValueError(
            "the columns are numbered out of order, and the model has no column names; sort "
            "them, or pass an array if this is the order that it was made with"
        )


def columns(frame: Any) -> list[Any]:
    """Each column as a series of its own type."""
    if hasattr(frame, "iloc"):
        return [series for _, series in frame.items()]
    return frame.get_columns() if hasattr(frame, "get_columns") else list(frame.columns)


def require_no_times(frame: Any) -> None:
    """Refuse dates and durations, which some libraries would turn into counts of their own unit."""
    types = frame.schema.types if hasattr(frame, "column_names") else getattr(frame, "dtypes", ())
    for key, kind in zip(_keys(frame), types, strict=False):
        if str(kind).lower().startswith(("date", "time", "duration")):
            raise ValueError(
                f"features must be real numbers, not {kind} as in column {_as_text(key)!r}; "
                "turn it into a number, such as days since a date, or leave it out"
            )
