"""What a minimisation did, pass by pass, and the size-accuracy frontier."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from voronet.support.text import aligned_lines


@dataclass(frozen=True)
class Step:
    """The network after one pass."""

    name: str
    planes: int
    cells: int
    links: int
    accuracy: float  # on the training rows, or on those that accuracy is judged on
    seconds: float


@dataclass
class Report:
    """The evidence for a minimised model. `str()` is a table; `as_dict()` is ready for JSON."""

    passes: list[Step] = field(default_factory=list)
    source_accuracy: float | None = None
    optimistic: bool = False  # the source, or the search, has seen the rows that judge accuracy
    lower_bound: int | None = None  # on the planes of any network that keeps every training row
    bound_reason: str | None = None
    optimal: bool = False  # it is proved that no such network has fewer planes
    lost_classes: list[Any] = field(default_factory=list)
    cut_short: bool = False  # by `time_limit` or Ctrl-C
    notes: list[str] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def remarks(self) -> list[str]:
        lines = []
        if self.source_accuracy is not None:
            lines.append(f"The source's accuracy is {self.source_accuracy:.4f}.")
        if self.optimistic:
            lines.append(
                "The estimate is optimistic: the source or the search has seen the rows that "
                "judge it. Give new validation rows for a fair one."
            )
        if self.lower_bound is not None:
            verdict = "optimal" if self.optimal else "not proved optimal"
            bound = f"the lower bound is {self.lower_bound} ({self.bound_reason})"
            lines.append(f"The number of planes is {verdict}: {bound}.")
        if self.cut_short:
            lines.append("The search was cut short; this is the best network found until then.")
        return lines + self.notes

    def __str__(self) -> str:
        rows = [
            (
                s.name,
                *(f"{n:,}" for n in (s.planes, s.cells, s.links)),
                f"{s.accuracy:.4f}",
                f"{s.seconds:.1f}",
            )
            for s in self.passes
        ]
        table = aligned_lines([("pass", "planes", "cells", "links", "accuracy", "seconds"), *rows])
        return "\n".join([*table, *self.remarks()])


class Point(NamedTuple):
    """One model on a frontier."""

    model: Any
    units: int
    planes: int
    cells: int
    links: int
    accuracy: float


class Frontier(tuple[Point, ...]):
    """Models from the smallest up, each more accurate than all before it."""

    def as_dict(self) -> dict[str, Any]:
        first = self[0].model
        return {
            "judged_on": first.summary().judged_on,
            "source_accuracy": first.report.source_accuracy,
            "optimistic": first.report.optimistic,
            "points": [
                dict(zip(Point._fields[1:], point[1:], strict=True))
                | {"lost_classes": point.model.report.lost_classes}
                for point in self
            ],
        }

    def __str__(self) -> str:
        rows = [
            (
                *(f"{n:,}" for n in p[1:5]),
                f"{p.accuracy:.4f}",
                f"{len(p.model.report.lost_classes)}",
            )
            for p in self
        ]
        last = self[-1].model
        judged = f"Accuracy is judged on {last.summary().judged_on}."
        table = aligned_lines([(*Point._fields[1:], "lost classes"), *rows])
        return "\n".join([*table, judged, *last.report.remarks()])
