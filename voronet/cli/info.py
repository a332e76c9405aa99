"""`voronet info`."""

import click

from voronet.cli import options
from voronet.cli.files import load_model
from voronet.cli.printout import Printout


@click.command("info")
@click.argument("model")
@options.reporting
def command(model: str, as_json: bool) -> None:
    """Describe a model: its size, its classes and what it keeps.

    MODEL is a .vnet, .onnx or .cod file.
    """
    from voronet.core.labels import as_plain
    from voronet.io.tables.cells import listing, quoted

    loaded = load_model(model)
    labels = list(map(as_plain, loaded.classes.tolist()))
    names = loaded.feature_names
    report = Printout()
    report.add_field("labels", listing(labels), labels=labels)
    report.add_field("columns", listing(names) if names else "unnamed", feature_names=names)
    if loaded.inputs is not None:
        known = {
            names[column] if names else str(column + 1): list(categories)
            for column, categories in loaded.inputs.vocabularies.items()
        }
        lines = [f"{quoted(name)}: {listing(categories)}" for name, categories in known.items()]
        report.add_field("categories", f"\n{'':17}".join(lines) or "none", categories=known)
    report.add_summary(loaded)
    report.show(as_json)
