"""What a command prints: lines for people, or with --json the same facts for programs."""

import json
import sys
from typing import Any

import click


class Report:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.facts: dict[str, Any] = {}

    def add(self, text: str, **facts: Any) -> None:
        self.lines += text.splitlines()
        self.facts |= facts

    def add_summary(self, model: Any) -> None:
        summary = model.summary()
        self.add(str(summary), **summary.as_dict())

    def add_files(self, sizes: dict[str, int]) -> None:
        lines = [f"Wrote {path} ({size:,} bytes)" for path, size in sizes.items()]
        files = [{"path": path, "bytes": size} for path, size in sizes.items()]
        self.add("\n".join(lines), files=files)

    def show(self, as_json: bool) -> None:
        text = json.dumps(self.facts, indent=2) if as_json else "\n".join(self.lines)
        # Labels and names may hold characters that the terminal's encoding lacks.
        click.echo(text.encode(sys.stdout.encoding or "utf-8", "backslashreplace"))
