"""Whether a column of numbers names its rows rather than measures them."""

import re

import numpy as np

_SURE_WORDS = {"id", "ids", "identifier", "uid", "pk", "rowid", "rownames", "unnamed"}
_LIKELY_LAST_WORDS = {"code", "idx", "key", "no", "nr", "number", "row", "serial"}
_SUBJECTS = {"account", "case", "customer", "participant", "patient", "sample", "subject", "user"}
_FEWEST_NAMED = 5  # rows
_FEWEST_UNNAMED = 20
_GLANCE = 64  # rows, which rule out most columns

# Of two independent draws that are at most 1 apart, a third or more are equal. So this many steps
# of 1 without any tie have a chance below (2/3) ** 12, which is under 1 %.
_TELLING_STEPS = 12
_WIDEST_STEP = 10  # on average, of a count from which rows were left out
_LONG_NUMBER = 100_000


def id_evidence(name: str | None, values: np.ndarray, leading: bool = False) -> str | None:
    """Why the column (n,) is likely an id, or None. `leading` says that it is a table's first.

    Distinct whole numbers alone are no evidence: prices and weights are often so.

    >>> id_evidence("customerID", np.array([71, 12, 95, 40, 33]))
    'it is named like an id, and its whole numbers seldom repeat'
    """
    n = len(values)
    if n < _FEWEST_NAMED or (values[:_GLANCE] % 1).any():
        return None
    if is_named_id(name, values) and not (values % 1).any():
        return "it is named like an id, and its whole numbers seldom repeat"
    if n < _FEWEST_UNNAMED or 2 * len(np.unique(values[:_GLANCE])) <= min(n, _GLANCE):
        return None
    if (values % 1).any():
        return None
    values = values.astype(np.float64)
    steps = np.diff(np.sort(values))
    if steps.all():
        is_ordered = (np.diff(values) > 0).all() or (np.diff(values) < 0).all()
        if is_ordered and steps.mean() <= _WIDEST_STEP:
            return "it counts the rows"
        if np.count_nonzero(steps == 1) >= _TELLING_STEPS:
            return "its whole numbers lie close together, yet never repeat"
    if leading and not name and np.mean(steps > 0) > 0.9 and np.median(values) >= _LONG_NUMBER:
        return "it comes first, and its long whole numbers seldom repeat"
    return None


def is_named_id(name: str | None, values: np.ndarray) -> bool:
    """Whether a column is named like an id, and its values repeat seldom enough for that name."""
    share = _share_that_name_needs(name or "")
    if share is None or len(values) < _FEWEST_NAMED:
        return False
    return len(np.unique(values)) > share * len(values)


def _share_that_name_needs(name: str) -> float | None:
    """The share of distinct values above which a column of this name is an id."""
    words = [word.lower() for word in re.findall(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+", name)]
    if words and _SURE_WORDS.intersection([words[0], words[-1]]):
        return 0.5
    if " ".join(words) in {"index", *_SUBJECTS} or _LIKELY_LAST_WORDS.intersection(words[-1:]):
        return 0.9
    return None
