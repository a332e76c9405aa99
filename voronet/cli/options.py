"""Options that several commands share."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from voronet.cli.files import ModelFiles
from voronet.support import choices

Command = Callable[..., Any]

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """One decorator that adds these options, in this order."""
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(decorators), command)


def gathered(
    name: str, kind: type, *decorators: Callable[[Command], Command]
) -> Callable[[Command], Command]:
    """Add these options, and pass the command one argument `name`, a dataclass of this `kind`."""

    def add(command: Command) -> Command:
        @functools.wraps(command)
        def run(**values: Any) -> Any:
            group = kind(**{each.name: values.pop(each.name) for each in fields(kind)})
            return command(**values, **{name: group})

        return together(*decorators)(run)

    return add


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


def _onnx_outputs(ctx: click.Context, param: click.Parameter, value: tuple[str, ...]) -> list[str]:
    names = [name.strip().replace("-", "_") for entry in value for name in entry.split(",")]
    return [click.Choice(choices.ONNX_OUTPUTS).convert(name, param, ctx) for name in names]


# All but --ignore are the fields of `voronet.io.tables.ReadOptions`.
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

using = click.option(
    "--use",
    multiple=True,
    metavar="COLUMN",
    help="Keep a column as a feature though it looks like an id. May be repeated.",
)

labelling = click.option(
    "--label", metavar="COLUMN", help="The labels' name or number.  [default: the last]"
)

seeding = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="The random seed.  [default: 0]"
)

writing = gathered(
    "outputs",
    ModelFiles,
    click.option(
        "-o",
        "--output",
        "paths",
        multiple=True,
        metavar="FILE",
        help="Where to write the model: .onnx, .vnet, .h or .cod. May be repeated.",
    ),
    click.option(
        "--form",
        type=click.Choice(choices.ONNX_FORMS),
        help="The ONNX graph: 'layers' is the literal threshold network.  [default: auto]",
    ),
    click.option(
        "--dtype",
        type=click.Choice(choices.INPUT_TYPES),
        help="The input type in ONNX and C. int16 is for --max-bytes, and uint8 for C.  "
        "[default: the model's]",
    ),
    click.option(
        "--outputs",
        "onnx_outputs",
        multiple=True,
        callback=_onnx_outputs,
        metavar="NAME[,NAME]...",
        help=f"Further ONNX outputs: {', '.join(choices.ONNX_OUTPUTS)}.",
    ),
    click.option(
        "--opset",
        type=click.IntRange(13),
        metavar="N",
        help="The version of ONNX's operators.  [default: 13]",
    ),
    click.option(
        "--no-string-labels",
        is_flag=True,
        help="Give class indices for text labels in ONNX, for runtimes without strings.",
    ),
    click.option(
        "--prefix", metavar="NAME", help="What names in a C header start with.  [default: model]"
    ),
)

reporting = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
