"""`voronet plot`."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click

import voronet
from voronet.cli import options, pictures
from voronet.cli.verify import read_labelled

_MODELS = (".vnet", ".cod", ".onnx")
_MANY = range(1, 1000)

# For each kind: the numbers of models and of tables, those in words, and the kind's own options.
_KINDS: dict[str, tuple[Sequence[int], Sequence[int], str, Sequence[str]]] = {
    "regions": (
        (1, 2),
        (0, 1),
        "one or two models and at most one table",
        ("features", "planes", "cells"),
    ),
    "wiring": ((1,), (0,), "one model and no table", ()),
    "frontier": (_MANY, (1,), "models and one labelled table", ("size",)),
    "confusion": ((1,), (1,), "one model and one labelled table", ()),
    "u-matrix": ((0,), (1,), "one table and no model", ("shape",)),
}


@click.command("plot")
@click.argument("files", nargs=-1, required=True, metavar="[MODEL]... [DATA]")
@click.option("-o", "--output", required=True, metavar="FILE", help="A .png, .svg or .pdf file.")
@click.option(
    "--kind",
    type=click.Choice(list(_KINDS)),
    default="regions",
    show_default=True,
    help="What to draw.",
)
@click.option("--label", metavar="COLUMN", help="The labels' name or number.  [default: found]")
@click.option(
    "--features",
    nargs=2,
    metavar="ACROSS UP",
    help="Two of the model's features, by name or number.  [default: the most telling]",
)
@click.option("--planes/--no-planes", default=None, help="Draw the planes.  [default: if few]")
@click.option("--cells/--no-cells", default=None, help="Outline Voronoi cells.  [default: if few]")
@click.option(
    "--shape",
    nargs=2,
    type=click.IntRange(1),
    metavar="ROWS COLUMNS",
    help="The size of the map for a U-matrix.  [default: 10 10]",
)
@click.option(
    "--size",
    type=click.Choice(["units", "bytes"]),
    help="A frontier's measure: of the network, or of the C header's flash.  [default: units]",
)
@options.using
@options.reading
def command(
    files: tuple[str, ...],
    output: str,
    kind: str,
    label: str | None,
    ignore: tuple[str, ...],
    use: tuple[str, ...],
    **rest: Any,
) -> None:
    """Draw a picture of a model.

    \b
        voronet plot m.vnet data.csv -o regions.png
        voronet plot m.vnet small.vnet data.csv -o both.png
        voronet plot small.vnet --kind wiring -o wiring.png
        voronet plot small-*.vnet test.csv --kind frontier -o frontier.png
        voronet plot m.vnet test.csv --kind confusion -o confusion.png
        voronet plot data.csv --kind u-matrix -o map.png
    """
    paths = [path for path in files if Path(path).suffix.lower() in _MODELS]
    tables = [path for path in files if path not in paths]
    model_counts, table_counts, takes, own = _KINDS[kind]
    if len(paths) not in model_counts or len(tables) not in table_counts:
        raise click.UsageError(f"--kind {kind} takes {takes}.")
    names = [name for *_, some in _KINDS.values() for name in some]
    settings = {name: value for name in names if (value := rest.pop(name)) is not None}
    idle = [name for name in settings if name not in own]
    if use and kind != "u-matrix":
        idle.append("use")
    if idle:
        raise click.UsageError(f"--{idle[0]} does not apply to --kind {kind}.")
    plot = pictures.prepare(output, files)
    models = list(map(_load, paths))
    if len({(model.n_features, model.feature_names) for model in models}) > 1:
        raise ValueError("the models must take the same features, in the same order")
    if kind == "wiring":
        figure = plot.wiring(*models)
    elif kind == "u-matrix":
        figure = plot.u_matrix(_train_map(tables[0], label, ignore, use, rest, settings))
    else:
        first = models[0]
        marks = [read_labelled(path, first, first.inputs, label, ignore, rest) for path in tables]
        figure = _draw(plot, kind, models, marks, settings)
    click.echo(pictures.save(figure, output))


def _draw(
    plot: Any, kind: str, models: list["voronet.Model"], tables: list[Any], settings: dict[str, Any]
) -> Any:
    from voronet.cli.scoring import score

    if kind == "confusion":
        return plot.confusion(score(models[0], tables[0]).score)
    if kind == "frontier":
        size = settings.get("size", "units")
        points = [
            {size: _size(model, size), "accuracy": score(model, tables[0]).score.accuracy}
            for model in models
        ]
        return plot.frontier([SimpleNamespace(**point) for point in points], size=size)
    marks = (tables[0].values, tables[0].labels) if tables else ()
    if stage := models[0].inputs:  # the picture is of the encoded features
        if not all(_same_features(model, models[0]) for model in models[1:]):
            raise ValueError("the models encode their columns differently; draw one at a time")
        models = [model.inner for model in models]
        with tables[0].locating() if tables else nullcontext():
            marks = marks and (stage.transform(marks[0]), marks[1])
    if "features" in settings:
        settings["features"] = [_feature(name, models[0]) for name in settings["features"]]
    draw = plot.regions if len(models) == 1 else plot.compare
    return draw(*models, *marks, **settings)


def _same_features(model: "voronet.Model", other: "voronet.Model") -> bool:
    return model.inputs is not None and model.inner.feature_names == other.inner.feature_names


def _load(path: str) -> "voronet.Model":
    if Path(path).suffix.lower() != ".onnx":
        return voronet.load(path)
    from voronet.verification.artefacts import open_artefact

    artefact = open_artefact(path)
    if artefact.altered:
        raise ValueError(f"{path}: altered since voronet wrote it; export it again")
    if artefact.stored is None:
        raise ValueError(f"{path}: this ONNX form cannot be drawn; give the model's .vnet file")
    if stage := artefact.columns.stage:
        return voronet.convert(artefact.stored).with_inputs(stage)
    return voronet.convert(replace(artefact.stored, feature_names=artefact.feature_names))


def _feature(name: str, model: "voronet.Model") -> str | int:
    """A name, or else a number from 1 as an index."""
    if name in (model.feature_names or ()):
        return name
    if name.isdecimal() and 1 <= int(name) <= model.n_features:
        return int(name) - 1
    raise ValueError(f"--features {name!r} is no name of a feature, nor 1 to {model.n_features}")


def _size(model: "voronet.Model", size: str) -> int:
    return model.to_c().flash_bytes if size == "bytes" else model.network.n_units


def _train_map(
    path: str,
    label: str | None,
    ignore: Sequence[str],
    use: Sequence[str],
    reading: dict[str, Any],
    settings: dict[str, Any],
) -> "voronet.SOM":
    from voronet.cli.training import read_training

    table = read_training(path, label, ignore, use, reading)
    return voronet.SOM(**settings).fit(table.values, table.labels)
