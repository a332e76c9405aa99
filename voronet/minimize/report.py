"""What a minimisation did, pass by pass, and the size-accuracy frontier."""

import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from voronet.core.network import Network
from voronet.support.text import aligned_lines


@dataclass(frozen=True)
class PassRecord:
    """The network after one pass."""

    name: str
    planes: int
    cells: int
    links: int
    accuracy: float  # on the training rows, or on the validation rows
    seconds: float


@dataclass(frozen=True)
class MinimizeReport:
    """The evidence for a minimised model. `str()` is a table; `as_dict()` is ready for JSON."""

    passes: list[PassRecord] = field(default_factory=list)
    source_accuracy: float | None = None
    agreement: float | None = None  # with a given teacher, on the validation rows
    optimistic: bool = False  # the source, or the search, has seen the validation rows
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
            source = "source" if self.agreement is None else "teacher"
            lines.append(f"The {source}'s accuracy is {self.source_accuracy:.4f}.")
        if self.optimistic:
            lines.append(
                "The estimate is optimistic: the source or the search has seen the validation "
                "rows. Give new ones for a fair estimate."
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
        if self.agreement is not None:
            table.append(f"The result's agreement with the teacher is {self.agreement:.4f}.")
        return "\n".join([*table, *self.remarks()])


class Recorder:
    """Takes down what a search does. Searches only write to it."""

    def __init__(self) -> None:
        self._passes: list[PassRecord] = []
        self._notes: list[str] = []
        self._since = time.monotonic()

    def record(self, name: str, network: Network, accuracy: float) -> None:
        """Add a line for the work since the line before."""
        self._passes.append(self._line(name, network, accuracy))

    def note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.append(text)

    def report(self, result: Network, accuracy: float, **facts: Any) -> MinimizeReport:
        passes = [*self._passes, self._line("result", result, accuracy)]
        return MinimizeReport(passes, notes=list(self._notes), **facts)

    def _line(self, name: str, network: Network, accuracy: float) -> PassRecord:
        since = self._since
        self._since = time.monotonic()
        sizes = network.n_planes, network.n_cells, network.n_links
        return PassRecord(name, *sizes, float(accuracy), self._since - since)


class FrontierPoint(NamedTuple):
    """One model on a frontier."""

    model: Any
    units: int
    planes: int
    cells: int
    links: int
    accuracy: float


class Frontier(tuple[FrontierPoint, ...]):
    """Models from the smallest up, each more accurate than all before it."""

    @classmethod
    def of(cls, models: Iterable[Any]) -> "Frontier":
        points = []
        for model in models:
            network = model.network
            sizes = network.n_units, network.n_planes, network.n_cells, network.n_links
            points.append(FrontierPoint(model, *sizes, model.summary().accuracy))
        return cls(points)

    def as_dict(self) -> dict[str, Any]:
        first = self[0].model
        return {
            "judged_on": first.summary().judged_on,
            "source_accuracy": first.report.source_accuracy,
            "optimistic": first.report.optimistic,
            "points": [
                dict(zip(FrontierPoint._fields[1:], point[1:], strict=True))
                | {"lost_classes": point.model.report.lost_classes}
                | {"agreement": point.model.report.agreement}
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
        lines = [(*FrontierPoint._fields[1:], "lost classes"), *rows]
        if last.report.agreement is not None:
            shares = ["agreement", *(f"{p.model.report.agreement:.4f}" for p in self)]
            lines = [(*line, share) for line, share in zip(lines, shares, strict=True)]
        table = aligned_lines(lines)
        return "\n".join([*table, judged, *last.report.remarks()])
