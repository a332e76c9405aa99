"""What a command prints: lines for people, or with --json the same facts for programs."""

import json
import sys
from typing import Any

import click


class Printout:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.facts: dict[str, Any] = {}

    def add(self, text: str, **facts: Any) -> None:
        self.lines += text.splitlines()
        self.facts |= facts

    def add_field(self, name: str, text: str, **facts: Any) -> None:
        """A line in the layout of a summary."""
        self.add(f"{name:<17}{text}", **facts)

    def add_label_column(self, train: Any, width: int = 17) -> None:
        names = train.table.names
        column = (names and names[train.label]) or train.label + 1
        self.add(f"{'labels':<{width}}column {column!r}", label_column=column)

    def add_summary(self, model: Any) -> None:
        """A model's summary and, if it was minimised, the report of that."""
        summary = model.summary()
        self.add(str(summary), **summary.as_dict())
        if (report := getattr(model, "report", None)) is not None:
            self.add(f"\n{report}", report=report.as_dict())

    def add_files(self, files: list[dict[str, Any]]) -> None:
        lines = []
        for file in files:
            lines.append("Wrote {path} ({bytes:,} bytes)".format_map(file))
            if "flash_bytes" in file:
                needs = "; it needs {flash_bytes:,} bytes of flash and {ram_bytes:,} of RAM"
                lines[-1] += needs.format_map(file)
        self.add("\n".join(lines), files=files)

    def show(self, as_json: bool) -> None:
        text = json.dumps(self.facts, indent=2) if as_json else "\n".join(self.lines)
        # Labels and names may hold characters that the terminal's encoding lacks.
        click.echo(text.encode(sys.stdout.encoding or "utf-8", "backslashreplace"))
