"""Picture files."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from voronet.cli.files import check_targets
from voronet.io import atomic

_SUFFIXES = (".png", ".svg", ".pdf")


def prepare(path: str, inputs: Iterable[str | None]) -> Any:
    """`voronet.plot`, once it is sure that a picture can be drawn and written to `path`."""
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise ValueError(f"{path}: the name must end in one of {', '.join(_SUFFIXES)}")
    check_targets([path], inputs)
    try:
        plot = import_module("voronet.plot")
    except ModuleNotFoundError as error:
        raise click.ClickException(str(error)) from None
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    return plot


def save(figure: Any, path: str) -> str:
    """Write and close the figure. Returns the line that says so."""
    from matplotlib import pyplot

    with atomic.writing(path) as temporary:
        figure.savefig(temporary, format=Path(path).suffix[1:].lower(), dpi=150)
    pyplot.close(figure)
    return f"Wrote {click.format_filename(path)}"
