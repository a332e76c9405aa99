"""What a model is made of and what it keeps, for people and for programs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from voronet.precision import EPSILON

KEEPS_BOUNDARY = "the whole boundary"
KEEPS_NETWORK = "the network that it was given"
KEEPS_TRAINING = "every training row"
KEEPS_ACCURACY = "a measured accuracy"
KEEPS = (KEEPS_BOUNDARY, KEEPS_NETWORK, KEEPS_TRAINING, KEEPS_ACCURACY)


class Claim(NamedTuple):
    """What a model keeps."""

    keeps: str
    accuracy: float | None = None
    judged_on: str | None = None
    lost_classes: tuple[str, ...] = ()
    in_float32: bool = True  # whether it still holds for rows rounded to float32
    table: str | None = None  # the `digest` of the rows that it was compiled or minimised from
    scaled: bool = False  # whether `compile` standardised them


@dataclass(frozen=True)
class Summary:
    """A model's size. `str()` is readable, and `as_dict()` is ready for JSON."""

    keeps: str
    features: int
    classes: int
    dtype: str
    metric: str | None  # this and the next three are None for a model made from a network
    rows: int | None  # base points given
    conflicts: int | None  # repeated points that had several labels, and took the majority
    relevant_points: int | None  # base points kept
    network_built: bool  # if not, planes, cells, links and depth are upper bounds
    planes: int
    cells: int
    links: int
    depth: int
    bytes: int  # of the base points and their classes, or of the network; without any index
    accuracy: float | None = None  # measured when the model was minimised for accuracy
    judged_on: str | None = None  # the rows that it was measured on
    lost_classes: Sequence[str] = ()  # those whose rows minimising mostly lost
    table: str | None = None  # as in `Claim`
    scaled: bool = False

    @property
    def guarantee(self) -> str:
        if self.accuracy is not None:
            return f"{self.keeps}: {self.accuracy:.4f} on {self.judged_on}"
        if self.metric is None:
            return self.keeps
        factor = f"1 + {EPSILON[np.dtype(self.dtype)]:g}"
        return f"{self.keeps}: the label of a base point within {factor} of the nearest distance"

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        bound = "" if self.network_built else "at most "
        lines = {
            "keeps": self.guarantee,
            "input": f"{self.features:,} features, {self.dtype}",
            "classes": f"{self.classes:,}",
        }
        if self.rows is not None:
            lines["metric"] = f"{self.metric}"
            lines["rows"] = f"{self.rows:,}"
            lines["relevant points"] = f"{self.relevant_points:,} kept"
        if self.lost_classes:
            lines["lost classes"] = ", ".join(self.lost_classes)
        if self.conflicts:
            vote = "repeated with several labels, each given its majority"
            lines["conflicts"] = f"{self.conflicts:,} points {vote}"
        lines["network"] = "built" if self.network_built else "implicit (not built)"
        sizes = {"planes": self.planes, "cells": self.cells, "links": self.links}
        lines |= {name: f"{bound}{size:,}" for name, size in sizes.items()}
        lines["hidden layers"] = f"{bound}{self.depth}"
        lines["bytes"] = f"{self.bytes:,}"
        return "\n".join(f"{name:<17}{text}" for name, text in lines.items())
