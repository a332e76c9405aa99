"""Each released version's header, rewritten as the next version's.

A function here spells out its version's keys and values, so that no later change can reach it.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

Header = dict[str, Any]
ReadArray = Callable[[str], np.ndarray]

_V1_KEEPS = {
    "the whole boundary": "boundary",
    "the network that it was given": "network",
    "every training row": "training",
    "a measured accuracy": "accuracy",
}
_V1_JUDGED_ON = re.compile(
    r"(?P<count>[\d,]+) (?P<kind>left-out|validation) rows"
    r"(?P<optimistic> \(optimistic\))?( \((?P<all>[\d.]+) on all rows\))?"
)


def _from_version_1(old: Header, read: ReadArray) -> Header:
    claim = old["claim"]
    header = {key: old[key] for key in ("kind", "dtype", "feature_names")}
    header["inputs"] = None
    header["provenance"] = {
        "keeps": _V1_KEEPS[claim["keeps"]],
        "rows": old["rows"],
        "conflicts": old["conflicts"],
        "table": claim["table"],
        "scaled": claim["scaled"],
        "estimate": version_1_estimate(claim["accuracy"], claim["judged_on"]),
        "lost_classes": claim["lost_classes"],
        "in_float32": claim["in_float32"],
    }
    if old["kind"] == "network":
        return header | {"default_class": old["default_class"]}
    return header | {
        "metric": old["metric"],
        "mapped": old["mapped"],
        # A part that was absent stood in the header as null.
        "map": [part for part in ("shift", "matrix", "offset") if part not in old],
        "vote": {
            "n_neighbors": 1,
            "weights": "uniform",
            "max_distance": None,
            "outlier_label": None,
            "calibration": None,
        },
        # Version 1 did not say which of the table's rows it had kept.
        "condensed": old["rows"] is not None and old["rows"] > len(read("codes")),
        "has_table_rows": False,
        "index": old.get("index"),
    }


def version_1_estimate(accuracy: float | None, judged_on: str | None) -> Header | None:
    """The numbers in the sentence that described the validation rows."""
    if accuracy is None:
        return None
    if not (found := _V1_JUDGED_ON.fullmatch(str(judged_on))):
        raise ValueError(f"its accuracy was judged on {judged_on!r}")
    return {
        "accuracy": accuracy,
        "n_rows": int(found["count"].replace(",", "")),
        "held_out": found["kind"] == "left-out",
        "optimistic": bool(found["optimistic"]),
        "on_all_rows": float(found["all"]) if found["all"] else None,
    }


FROM_VERSION: dict[int, Callable[[Header, ReadArray], Header]] = {1: _from_version_1}
