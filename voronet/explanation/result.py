"""An explanation, for people and for programs."""

from dataclasses import asdict, dataclass, field
from decimal import ROUND_DOWN, Context
from math import isinf
from typing import Any

import numpy as np

from voronet.support.text import aligned_lines

_MOST_LINES = 12
_MOST_TERMS = 8


@dataclass(frozen=True)
class BasePoint:
    """A point of the model's codebook."""

    index: int  # into `model.codebook.points`
    label: Any
    values: dict[str, Any]  # in the user's coordinates
    distance: float  # from the row, as the model measures it


@dataclass(frozen=True)
class Neighbor:
    """A base point that votes."""

    row: int  # in the table given
    label: Any
    values: dict[str, Any]
    distance: float  # as `kneighbors` gives it
    vote: float  # its share of all the votes


@dataclass(frozen=True)
class Inequality:
    """``sum(weights[name] * x[name]) relation threshold``, which the row satisfies."""

    plane: int
    weights: dict[str, float]
    relation: str  # ">=" or "<"
    threshold: float
    distance: float  # from the row to the plane

    def text(self, row: dict[str, float]) -> str:
        """The inequality with enough digits to hold for `row`, and its largest terms if many."""
        sizes = {name: abs(weight * row[name]) for name, weight in self.weights.items()}
        slack = self.distance * np.hypot.reduce([0.0, *self.weights.values()])
        condition = (sum(sizes.values()) + abs(self.threshold)) / slack if slack > 0 else np.inf
        digits = int(np.clip(np.log10(max(condition, 1)) + 3, 4, 17))
        largest = sorted(sizes, key=lambda name: -sizes[name])[:_MOST_TERMS]
        terms = [f"{w:.{digits}g} * {name}" for name, w in self.weights.items() if name in largest]
        if more := len(sizes) - len(largest):
            terms.append(f"{more} smaller terms")
        rest = "".join(f" - {term[1:]}" if term[0] == "-" else f" + {term}" for term in terms[1:])
        return f"{terms[0]}{rest} {self.relation} {self.threshold:.{digits}g}"


@dataclass(frozen=True)
class Explanation:
    """Why a row gets `label`. `str()` is readable, and `as_dict()` is ready for JSON.

    Attributes
    ----------
    radius : float
        Every row nearer than this, in the user's coordinates, has the same label. The true
        distance to the boundary may be greater. It is infinite for one class.
    norm : "euclidean" or "manhattan"
        How that nearness is measured.
    base_point, rival : BasePoint or None
        For a model with a codebook, the nearest base point and the nearest of another class.
    neighbors : tuple of Neighbor
        Those that vote, nearest first. A model that has dropped interior points names none.
    probabilities : dict
        By class, as `predict_proba` gives them; empty for a network.
    outlier : bool
        Whether the row is further than `max_distance` from every base point.
    cell : int or None
        For a network, the cell that decides; None if the default class answers.
    inequalities : tuple of Inequality
        The planes of that cell, nearest first.
    exclusions : tuple of Inequality
        Further planes that keep other classes' cells, which would come first, from firing.
    encoded : dict
        For a model of raw columns, the row's features, to which the planes refer. Its radius is
        for the numbers, with the same categories and missing cells.
    """

    label: Any
    radius: float
    row: dict[str, Any]
    base_point: BasePoint | None = None
    rival: BasePoint | None = None
    cell: int | None = None
    inequalities: tuple[Inequality, ...] = ()
    exclusions: tuple[Inequality, ...] = ()
    neighbors: tuple[Neighbor, ...] = ()
    probabilities: dict[Any, float] = field(default_factory=dict)
    outlier: bool = False
    max_distance: float | None = None
    norm: str = "euclidean"
    encoded: dict[str, float] = field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        """The fields, with None for an infinite radius."""
        return asdict(self) | {"radius": None if isinf(self.radius) else self.radius}

    def __str__(self) -> str:
        if isinf(self.radius):
            reach = "as is every other row"
        elif self.radius:
            shown = Context(4, ROUND_DOWN).create_decimal_from_float(self.radius)
            reach = f"as is every row within {float(shown):g} of this one"
            if self.norm != "euclidean":
                reach += f" by {self.norm.title()} distance"
        else:
            reach = "but the row may lie on the boundary"
        if self.radius and not all(isinstance(cell, float) for cell in self.row.values()):
            reach += " with the same categories and missing cells"
        lines = [f"The label is {self.label!r}, {reach}."]
        if len(self.neighbors) > 1 or self.max_distance is not None:
            lines += self._odds() + self._voters()
        elif self.base_point is not None:
            lines += self._odds() + self._table([self.base_point, self.rival])
        elif self.cell is None:
            lines += self._listed("No cell fires, so the default class answers", self.exclusions)
        else:
            lines += self._listed(f"Cell {self.cell} fires", self.inequalities)
            if self.exclusions:
                lines += self._listed("No earlier class's cell fires", self.exclusions)
        return "\n".join(lines)

    def _odds(self) -> list[str]:
        """The likeliest classes, unless one has it all."""
        likely = [pair for pair in self.probabilities.items() if pair[1] > 0]
        likely.sort(key=lambda pair: -pair[1])
        shown = ", ".join(f"{label!r} {share:.3g}" for label, share in likely[:_MOST_TERMS])
        return [f"Probabilities: {shown}"] if len(likely) > 1 else []

    def _voters(self) -> list[str]:
        table = [["row", "label", "distance", "vote"]]
        for each in self.neighbors[:_MOST_LINES]:
            numbers = f"{each.distance:.6g}", f"{each.vote:.3g}"
            table.append([str(each.row), repr(each.label), *numbers])
        lines = aligned_lines(table)
        if len(self.neighbors) > _MOST_LINES:
            lines.append(f"and {len(self.neighbors) - _MOST_LINES:,} more neighbours")
        if self.outlier:
            lines.insert(0, f"It is an outlier: no base point is within {self.max_distance:g}.")
        return lines

    def _listed(self, title: str, planes: tuple[Inequality, ...]) -> list[str]:
        row = self.encoded or self.row
        lines = [f"  {p.text(row)}  ({p.distance:.3g} away)" for p in planes[:_MOST_LINES]]
        if len(planes) > _MOST_LINES:
            lines.append(f"  and {len(planes) - _MOST_LINES:,} planes further away")
        return [title + (":" if planes else "."), *lines]

    def _table(self, nearest: list[BasePoint | None]) -> list[str]:
        points = [point for point in nearest if point is not None]
        titles = ["nearest base point", "nearest rival"][: len(points)]
        table = [
            ["", "this row", *titles],
            ["label", "", *(repr(point.label) for point in points)],
            ["distance", "", *(f"{point.distance:.6g}" for point in points)],
        ]
        row = self.encoded if points[0].values.keys() != self.row.keys() else self.row
        for name in list(row)[:_MOST_LINES]:
            table.append([name, *_shown([row[name], *(point.values[name] for point in points)])])
        lines = aligned_lines(table)
        if len(row) > _MOST_LINES:
            lines.append(f"and {len(row) - _MOST_LINES:,} more features")
        return lines


def _shown(cells: list[Any]) -> list[str]:
    digits = _digits([cell for cell in cells if isinstance(cell, float)] or [0.0])
    return [f"{cell:.{digits}g}" if isinstance(cell, float) else repr(cell) for cell in cells]


def _digits(values: list[float]) -> int:
    """Enough digits to tell `values` apart, even far from zero."""
    spread = max(values) - min(values)
    return int(np.clip(np.log10(max(map(abs, values)) / spread) + 3, 6, 15)) if spread else 15
