"""What `fit` did and found, for people and for programs."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from voronet.fitting.columns import LEFT_OUT, NUMBER, ColumnPlan
from voronet.fitting.scoring import Score, printable
from voronet.support.text import aligned_lines

_MOST_COLUMNS = 40  # that are printed
_MOST_CANDIDATES = 8
_MOST_NAMED = 8  # columns of one of the uses below; more are only counted
_COUNTED = {NUMBER: "numbers", f"{LEFT_OUT} (constant)": f"{LEFT_OUT} (constant)"}


class Compared(NamedTuple):
    """A model that was compared, and its accuracy on `rows` held-out rows."""

    model: str
    accuracy: float
    rows: int
    bytes: int
    chosen: bool


class Found(NamedTuple):
    """A search's result, before it gets its input stage."""

    source: Any  # a Codebook or an IntegerCodebook
    description: str
    candidates: list[Compared]
    truth: np.ndarray | None  # of the held-out rows, if the user gave labels
    answers: np.ndarray
    accuracy: float | None
    agreement: float | None
    compared_rows: int
    cut_short: bool
    flash_bytes: int | None = None


@dataclass(frozen=True)
class FitReport:
    """The `report` of a model from `fit`. `str()` is readable, and `as_dict()` is ready for JSON.

    `accuracy` is `score`'s, less what the chosen model owes to luck. Without labels both are None.
    """

    rows: int
    unlabelled_rows: int
    repeated_rows: int  # copies that were left out
    compared_rows: int  # fewer than the rest, if a sample was taken
    columns: list[ColumnPlan]
    candidates: list[Compared]
    chosen: str
    accuracy: float | None
    judged_on: str
    agreement: float | None  # with the teacher
    score: Score | None
    bytes: int
    flash_bytes: int | None  # under `max_bytes`
    cut_short: bool  # by the time limit

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "columns": [column.as_dict() for column in self.columns],
            "candidates": [candidate._asdict() for candidate in self.candidates],
            "score": self.score and self.score.as_dict(),
        }

    def __str__(self) -> str:
        blocks = [[self._rows_line(), *self._column_lines()], self._candidate_lines()]
        blocks.append(self._result_lines())
        blocks.append(self.score.class_lines() if self.score else [])
        return "\n\n".join("\n".join(lines) for lines in blocks if lines)

    def _rows_line(self) -> str:
        notes = [f"{self.rows:,} rows"]
        if self.unlabelled_rows:
            notes.append(f"{self.unlabelled_rows:,} without a label left out")
        if self.repeated_rows:
            notes.append(f"{self.repeated_rows:,} repeated left out")
        if self.compared_rows < self.rows - self.unlabelled_rows - self.repeated_rows:
            notes.append(f"models compared on a sample of {self.compared_rows:,}")
        return "; ".join(notes)

    def _column_lines(self) -> list[str]:
        """Those that were left out come first if not all fit."""
        counts = Counter(map(_use, self.columns))
        counted = [use for use in _COUNTED if counts[use] > _MOST_NAMED]
        shown = [plan for plan in self.columns if _use(plan) not in counted]
        hidden = max(0, len(shown) - _MOST_COLUMNS)
        if hidden:
            shown = sorted(shown, key=lambda plan: bool(plan.parts))[:_MOST_COLUMNS]
        names = [
            printable(p.name) if isinstance(p.name, str) else f"column {p.name}" for p in shown
        ]
        names += [f"{counts[use]:,} columns" for use in counted]
        texts = [*map(_use, shown), *(_COUNTED[use] for use in counted)]
        width = max(map(len, names))
        lines = [f"  {name:<{width}}  {text}" for name, text in zip(names, texts, strict=True)]
        return lines + ([f"  and {hidden:,} more"] if hidden else [])

    def _candidate_lines(self) -> list[str]:
        if not self.candidates:
            return []
        shown = [c for k, c in enumerate(self.candidates) if k < _MOST_CANDIDATES or c.chosen]
        table = [
            [
                "  compared",
                "accuracy" if self.agreement is None else "agreement",
                "rows",
                "as float64",
            ]
        ]
        for model, accuracy, rows, size, chosen in shown:
            mark = "*" if chosen else " "
            table.append([f"{mark} {model}", f"{accuracy:.2%}", f"{rows:,}", f"{size:,} B"])
        rest = len(self.candidates) - len(shown)
        return aligned_lines(table) + ([f"  and {rest} more"] if rest else [])

    def _result_lines(self) -> list[str]:
        lines = {"chosen": self.chosen}
        if self.cut_short:
            lines["chosen"] += " (the time limit cut the search short)"
        if self.accuracy is not None:
            lines["accuracy"] = f"{self.accuracy:.2%} on {self.judged_on}"
            if self.score and self.accuracy < self.score.accuracy:
                lines["accuracy"] += ", less the luck of being chosen"
        if self.score:
            lines["baseline"] = f"{self.score.majority:.2%} for always the majority class"
        if self.agreement is not None:
            lines["agreement"] = f"{self.agreement:.2%} with the teacher, on {self.judged_on}"
        is_flash = self.flash_bytes is not None
        lines["size"] = (
            f"{self.flash_bytes:,} bytes of flash" if is_flash else f"{self.bytes:,} bytes"
        )
        return [f"{name:<11}{text}" for name, text in lines.items()]


def _use(plan: ColumnPlan) -> str:
    return f"{plan.use} ({plan.detail})" if plan.detail else plan.use
