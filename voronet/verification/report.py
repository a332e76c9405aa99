"""What `verify` found, for people and for programs."""

from dataclasses import asdict, dataclass, replace
from typing import Any

KINDS = TIE, ROUNDING, FAULT = "tie", "rounding", "fault"


@dataclass(frozen=True)
class Difference:
    """One input on which the artefact and the reference differ."""

    kind: str  # one of KINDS
    row: int | None  # None for a probe
    point: list[Any]
    got: Any  # None if the artefact gave no class
    expected: Any
    reason: str

    def __str__(self) -> str:
        values = [repr(value) for value in self.point[:4]] + ["..."] * (len(self.point) > 4)
        place = f"({', '.join(values)})" if self.row is None else f"row {self.row}"
        got, expected = (
            "no class" if label is None else repr(label) for label in (self.got, self.expected)
        )
        if got == expected:  # another output is at fault
            return f"{self.kind} at {place}: {self.reason}"
        return f"{self.kind} at {place}: {got} for {expected}; {self.reason}"


@dataclass(frozen=True)
class Check:
    """One set of inputs against one reference. `differences` lists the first of each kind."""

    name: str
    checked: int
    ties: int
    rounding: int
    faults: int
    differences: tuple[Difference, ...] = ()

    def __str__(self) -> str:
        counts = f"ties {self.ties:,}, rounding {self.rounding:,}, faults {self.faults:,}"
        return f"{self.checked:,} checked: {counts}"


@dataclass(frozen=True)
class Verification:
    """The outcome of `verify`. It is true if there is no fault; `as_dict()` is ready for JSON."""

    keeps: str
    reference: str
    rows: int  # in the table
    agreement: float  # with the labels of the rows that were run, which may be training rows
    checks: tuple[Check, ...]
    notes: tuple[str, ...]  # what was taken on trust or left out

    @property
    def faults(self) -> int:
        return sum(check.faults for check in self.checks)

    @property
    def ok(self) -> bool:
        return not self.faults

    @property
    def differences(self) -> list[Difference]:
        """The listed differences of all checks, faults first."""
        listed = [each for check in self.checks for each in check.differences]
        return sorted(listed, key=lambda each: each.kind != FAULT)

    def renumbered(self, rows: Any) -> "Verification":
        """The same outcome with row i called ``rows[i]``, such as its line in a file."""

        def moved(each: Difference) -> Difference:
            return each if each.row is None else replace(each, row=int(rows[each.row]))

        checks = (replace(c, differences=tuple(map(moved, c.differences))) for c in self.checks)
        return replace(self, checks=tuple(checks))

    def __bool__(self) -> bool:
        return self.ok

    def as_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, "faults": self.faults} | asdict(self)

    def __str__(self) -> str:
        lines = [("keeps", self.keeps), ("reference", self.reference)]
        lines += [(check.name, str(check)) for check in self.checks]
        lines += [("agreement", f"{self.agreement:.2%} with the table's labels")]
        lines += [("note", note) for note in self.notes]
        shown = []
        for kind, most in ((FAULT, 5), (TIE, 2), (ROUNDING, 2)):
            distinct = dict.fromkeys(str(each) for each in self.differences if each.kind == kind)
            shown += list(distinct)[:most]
        verdict = "Passed: no fault" if self.ok else f"FAILED: {self.faults:,} faults"
        width = max(len(name) for name, _ in lines) + 2
        return "\n".join([*(name.ljust(width) + text for name, text in lines), *shown, verdict])
