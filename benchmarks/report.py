"""Collects rows and prints them as Markdown tables."""

import os
import platform
import re
import sys
from importlib.metadata import distributions
from pathlib import Path

LIBRARIES = (
    "voronet",
    "numba",
    "onnxruntime",
    "scikit-learn",
    "scipy",
    "pykdtree",
    "pynanoflann",
    "scikit-learn-intelex",
    "faiss-cpu",
    "skl2onnx",
)
WRONG = "†"


class Report:
    """Tables by caption, and what went wrong."""

    def __init__(self) -> None:
        self.tables: dict[str, list[dict[str, str]]] = {}
        self.failures: list[str] = []

    def add(self, caption: str, row: dict[str, str], *, echo: bool = True) -> None:
        """Add a row and, with `echo`, show it at once on standard error."""
        self.tables.setdefault(caption, []).append(row)
        if echo:
            print(f"{caption}:", "; ".join(f"{k} {v}" for k, v in row.items()), file=sys.stderr)

    def fail(self, problem: str) -> None:
        self.failures.append(problem)
        print(f"FAILED {problem}", file=sys.stderr)

    def __str__(self) -> str:
        parts = [f"{caption}:\n\n{_table(rows)}" for caption, rows in self.tables.items()]
        if any(WRONG in part for part in parts):
            parts.append(f"{WRONG} Some checked answers were not the nearest neighbour's.\n")
        return "\n".join(parts + [f"FAILED {problem}\n" for problem in self.failures])


def _table(rows: list[dict[str, str]]) -> str:
    names = list(dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row))
    numbers = [sum(row.get(name, "")[:1].isdigit() for row in rows) for name in names]
    rule = ["---:" if 2 * count > len(rows) else "---" for count in numbers]
    lines = [names, rule, *([row.get(name, "") for name in names] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def figure(value: float) -> str:
    """A whole number from 100 up, and more decimals the smaller it is."""
    decimals = sum(value < limit for limit in (100, 2, 0.1))
    return f"{value:,.{decimals}f}"


def machine() -> str:
    """One line on the hardware and the versions."""
    described = Path("/proc/cpuinfo")
    text = described.read_text() if described.exists() else ""
    processor = [*re.findall(r"model name\s*: (.*)", text), platform.machine()][0]
    found = {package.name: package.version for package in distributions()}
    versions = ", ".join(f"{name} {found.get(name, 'not installed')}" for name in LIBRARIES)
    return f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}, {versions}."
