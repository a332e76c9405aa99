"""Options that several commands share."""

import functools
from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., Any]

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """One decorator that adds these options, in this order."""
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(decorators), command)


def _separator(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    if value is None:
        return None
    value = _SEPARATOR_NAMES.get(value, value)
    if len(value) != 1 or not value.isascii() or value in '"\r\n':
        raise click.BadParameter("give one ASCII character other than a quote, 'tab' or 'space'")
    return value


def _encoding(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    try:
        "a".encode(value or "utf-8")
    except LookupError:
        raise click.BadParameter(f"{value!r} is no text encoding; try cp1252") from None
    return value


# All but --ignore are the fields of `voronet.io.tables.Options`.
reading = together(
    click.option(
        "--ignore",
        multiple=True,
        metavar="COLUMN",
        help="Leave out a column, such as an id, by name or number. May be repeated.",
    ),
    click.option(
        "--header",
        type=click.IntRange(0),
        metavar="ROW",
        help="The row of column names, or 0 for none.  [default: found]",
    ),
    click.option(
        "--separator",
        callback=_separator,
        metavar="CHAR",
        help="What stands between cells; also 'tab' or 'space'.  [default: found]",
    ),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark.  [default: found]"
    ),
    click.option(
        "--encoding",
        callback=_encoding,
        metavar="NAME",
        help="The text encoding, such as cp1252.  [default: Unicode]",
    ),
    click.option("--part", metavar="NAME", help="A workbook's sheet, or the array in an .npz."),
)

writing = together(
    click.option(
        "-o",
        "--output",
        "outputs",
        multiple=True,
        metavar="FILE",
        help="Where to write the model: .onnx, .vnet or .cod. May be repeated.",
    ),
    click.option(
        "--form",
        type=click.Choice(["auto", "layers", "scores", "grid"]),
        help="The ONNX graph: 'layers' is the literal threshold network.  [default: auto]",
    ),
    click.option(
        "--dtype",
        type=click.Choice(["float32", "float64"]),
        help="The ONNX input type.  [default: the data's; float64 for text]",
    ),
)

reporting = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
