"""What a model is made of and what it keeps, for people and for programs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np

from voronet.core.precision import EPSILON
from voronet.core.provenance import Provenance
from voronet.core.vote import Vote


class Size(NamedTuple):
    """What a rule says of its own size, for the `Summary`."""

    bytes: int
    planes: int
    cells: int
    links: int
    depth: int
    network_built: bool = True
    metric: str | None = None
    points: int | None = None
    vote: Vote | None = None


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
    network_built: (
        bool  # if not, planes, cells, links and depth are upper bounds, or 0 if there is none
    )
    planes: int
    cells: int
    links: int
    depth: int
    bytes: int  # of the base points and their classes, or of the network; without any index
    accuracy: float | None = None  # measured when the model was minimised for accuracy
    judged_on: str | None = None  # the rows that it was measured on
    judged_rows: int | None = None  # how many those were
    lost_classes: Sequence[str] = ()  # as in `Provenance`
    table: str | None = None  # as in `Provenance`
    scaled: bool = False
    n_neighbors: int = 1  # this and the next three are as in `compile`
    weights: str = "uniform"
    max_distance: float | None = None
    outlier_label: str | float | None = None

    @classmethod
    def of(
        cls, features: int, classes: int, dtype: np.dtype, size: Size, provenance: Provenance
    ) -> Self:
        estimate = provenance.estimate
        vote = size.vote or Vote()
        return cls(
            keeps=provenance.keeps.value,
            features=features,
            classes=classes,
            dtype=dtype.name,
            metric=size.metric,
            rows=provenance.rows,
            conflicts=provenance.conflicts,
            relevant_points=size.points,
            network_built=size.network_built,
            planes=size.planes,
            cells=size.cells,
            links=size.links,
            depth=size.depth,
            bytes=size.bytes,
            accuracy=estimate.accuracy if estimate else None,
            judged_on=estimate.describe_rows() if estimate else None,
            judged_rows=estimate.n_rows if estimate else None,
            lost_classes=list(provenance.lost_classes),
            table=provenance.table,
            scaled=provenance.scaled,
            n_neighbors=vote.n_neighbors,
            weights=vote.weights,
            max_distance=vote.max_distance,
            outlier_label=vote.outlier_label,
        )

    @classmethod
    def from_dict(cls, stated: dict[str, Any]) -> Self:
        """The reverse of `as_dict`. Keys that a later voronet has added are passed over."""
        known = {field.name for field in fields(cls)}
        return cls(**{name: value for name, value in stated.items() if name in known})

    @property
    def guarantee(self) -> str:
        if self.accuracy is not None:
            return f"{self.keeps}: {self.accuracy:.4f} on {self.judged_on}"
        if self.metric is None:
            return self.keeps
        factor = f"1 + {EPSILON[np.dtype(self.dtype)]:g}"
        if self.n_neighbors > 1:
            voters = f"the {self.n_neighbors} nearest base points"
            return f"{self.keeps}: the vote of {voters}, ranked to within a factor of {factor}"
        return f"{self.keeps}: the label of a base point within {factor} of the nearest distance"

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        lines = {
            "keeps": self.guarantee,
            "input": f"{self.features:,} features, {self.dtype}",
            "classes": f"{self.classes:,}",
        }
        if self.lost_classes:
            lines["lost classes"] = ", ".join(self.lost_classes)
        if self.metric is not None:
            lines["metric"] = self.metric + (", on standardised features" if self.scaled else "")
        if self.n_neighbors > 1:
            lines["vote"] = f"{self.n_neighbors} neighbours, {self.weights} weights"
        if self.max_distance is not None:
            lines["outliers"] = f"{self.outlier_label!r} beyond a distance of {self.max_distance:g}"
        if self.rows is not None:
            lines["base points"] = f"{self.relevant_points:,} kept of {self.rows:,}"
        if self.conflicts:
            vote = "repeated with several labels, each given its majority"
            lines["conflicts"] = f"{self.conflicts:,} points {vote}"
        if self.network_built:
            sizes = f"{self.planes:,} planes, {self.cells:,} cells, {self.links:,} links"
            lines["network"] = f"{sizes}, {self.depth} hidden layers"
        lines["bytes"] = f"{self.bytes:,}"
        return "\n".join(f"{name:<17}{text}" for name, text in lines.items())
