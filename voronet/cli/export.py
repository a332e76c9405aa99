"""`voronet export`."""

import click

import voronet
from voronet.cli import options
from voronet.cli.files import ModelFiles
from voronet.cli.printout import Printout


@click.command("export")
@click.argument("model")
@options.writing
@options.reporting
def command(model: str, outputs: ModelFiles, as_json: bool) -> None:
    """Write a saved model in other formats.

    MODEL is a .vnet or .cod file.
    """
    if not outputs.paths:
        raise click.UsageError("Name a file to write, as in -o model.onnx.")
    if model.lower().endswith(".onnx"):
        raise ValueError(f"{model}: an ONNX file cannot be exported; compile with -o NAME.vnet")
    outputs.check(model)
    report = Printout()
    report.add_files(outputs.write({"": voronet.load(model)}))
    report.show(as_json)
