"""`voronet quantize`."""

from typing import Any

import click

import voronet
from voronet.cli import options
from voronet.cli.files import ModelFiles
from voronet.cli.printout import Printout


@click.command("quantize")
@click.argument("data")
@click.option(
    "--codes",
    type=click.IntRange(1),
    default=256,
    show_default=True,
    metavar="N",
    help="The number of base points.",
)
@options.using
@options.seeding
@options.writing
@options.reading
@options.reporting
def command(
    data: str,
    codes: int,
    ignore: tuple[str, ...],
    use: tuple[str, ...],
    seed: int | None,
    outputs: ModelFiles,
    as_json: bool,
    **reading: Any,
) -> None:
    """Train a vector quantiser on a table without labels, by k-means.

    Every column of DATA is a feature. The model's label for a row is the number, from 0, of the
    nearest base point.
    """
    outputs.check(data)

    from sklearn.cluster import KMeans

    from voronet.cli import doubts, training
    from voronet.core.precision import row_keys
    from voronet.io.tables import columns, open_table
    from voronet.io.tables.dataset import read_dataset

    with open_table(data, training.training_options(None, reading)) as table:
        train = read_dataset(table, columns.without_labels(table, ignore), None)
    doubts.check_features(train, use)
    rows = train.values
    if (distinct := len(set(row_keys(rows).tolist()))) < codes:
        raise table.fault(f"there are {distinct:,} distinct rows; ask for no more --codes")
    with train.locating():
        centres = KMeans(codes, random_state=seed or 0).fit(rows).cluster_centers_
        book = voronet.Codebook(centres, feature_names=train.columns or None)
    model = voronet.convert(book)
    distortion = book.distortion(rows)
    variance = float(rows.var(axis=0).sum())

    report = Printout()
    report.add_field(
        "distortion",
        f"{distortion:.4g}, the mean squared distance to a row's code (with one: {variance:.4g})",
        distortion=distortion,
        variance=variance,
    )
    report.add_summary(model)
    report.add_files(outputs.write({"": model}))
    report.show(as_json)
