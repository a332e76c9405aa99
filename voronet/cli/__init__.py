"""The `voronet` command. Each subcommand has a file, and imports what it needs when it runs."""

import sys
import warnings
from contextlib import nullcontext
from typing import Any

import click

from voronet import progress
from voronet.cli import compile, export, fit, frontier, info, plot, predict, quantize, verify
from voronet.cli.cures import as_options

_COMMANDS = (fit, compile, predict, export, info, verify, frontier, quantize, plot)
_INTERRUPTED = 130


def _one_line(message: object) -> str:
    return " ".join(str(message).splitlines())


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    click.echo(f"Warning: {_one_line(message)}", err=True)


class _Commands(click.Group):
    """Turns every refusal into one line on standard error."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with (
                progress.shown() if sys.stderr.isatty() else nullcontext(),
                warnings.catch_warnings(),
            ):
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        except MemoryError:
            raise click.ClickException("there is not enough memory for this job") from None
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(_one_line(f"{place}{error.strerror or error}")) from None
        except ValueError as error:
            raise click.ClickException(as_options(_one_line(error))) from None


@click.group(
    cls=_Commands,
    commands=[each.command for each in _COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="voronet", prog_name="voronet")
def main() -> None:
    """Turn a labelled table into a small, fast nearest-neighbour model, and run it.

    \b
        voronet fit iris.csv --label species -o iris.onnx
        voronet predict iris.onnx new.csv

    fit takes a raw table and chooses the model. compile gives exactly the one that you name.
    """
