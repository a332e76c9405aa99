"""`voronet info`."""

import click

from voronet.cli import options
from voronet.cli.files import load_model
from voronet.cli.report import Report


@click.command("info")
@click.argument("model")
@options.reporting
def command(model: str, as_json: bool) -> None:
    """Describe a model: its size, its classes and what it keeps.

    MODEL is a .vnet, .onnx or .cod file.
    """
    report = Report()
    report.add_summary(load_model(model))
    report.show(as_json)
