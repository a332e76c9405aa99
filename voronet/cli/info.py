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
    from voronet.io.tables.cells import listing
    from voronet.io.tables.labels import as_plain

    loaded, report = load_model(model), Report()
    labels, names = list(map(as_plain, loaded.classes.tolist())), loaded.feature_names
    report.add(f"{'labels':<17}{listing(labels)}", labels=labels)
    report.add(f"{'columns':<17}{listing(names) if names else 'unnamed'}", feature_names=names)
    report.add_summary(loaded)
    report.show(as_json)
