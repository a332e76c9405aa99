"""The options that say how a table becomes a model, which `compile` and `frontier` share."""

from dataclasses import dataclass
from typing import Any

import click

from voronet.cli.options import gathered, using
from voronet.support import choices


@dataclass(frozen=True)
class FitOptions:
    """Which columns to learn from, and how. None leaves a setting to the library."""

    label: str | None
    ignore: tuple[str, ...]
    use: tuple[str, ...]
    scale: bool
    metric: str
    prototypes: int | str | None
    method: str | None
    init: str | None
    seed: int | None

    def __post_init__(self) -> None:
        if (self.method or self.init) and self.prototypes is None:
            raise click.UsageError("--method and --init need --prototypes.")
        if self.prototypes and self.metric != "euclidean":
            raise click.UsageError(
                f"Prototypes are Euclidean: drop --prototypes or --metric {self.metric}."
            )


@dataclass(frozen=True)
class SearchOptions:
    """How to look for a smaller network. The fields are `Model.minimize`'s and `frontier`'s."""

    objective: str | None
    time_limit: float | None
    n_jobs: int | None


@dataclass(frozen=True)
class HeldOutFiles:
    """The labelled tables that are not trained on."""

    validation: str | None
    validation_part: str | None
    test: str | None
    test_part: str | None

    def __post_init__(self) -> None:
        for name in ("validation", "test"):
            if getattr(self, f"{name}_part") and not getattr(self, name):
                raise click.UsageError(f"--{name}-part needs --{name}.")


def given(**settings: Any) -> dict[str, Any]:
    """The settings that the user chose, so that the library's defaults hold for the others."""
    return {name: value for name, value in settings.items() if value is not None}


def _count(ctx: click.Context, param: click.Parameter, value: str | None) -> int | str | None:
    if value is None or value == "auto":
        return value
    if not value.isdecimal() or not int(value):
        raise click.BadParameter(f"give a whole number above 0, or 'auto', not {value!r}")
    return int(value)


fitting = gathered(
    "fit_options",
    FitOptions,
    click.option(
        "--label", metavar="COLUMN", help="The labels' name or number.  [default: the last]"
    ),
    using,
    click.option("--scale", is_flag=True, help="Standardise the features, inside the model."),
    click.option(
        "--metric",
        type=click.Choice(choices.METRIC_NAMES),
        default="euclidean",
        show_default=True,
        help="The distance.",
    ),
    click.option(
        "--prototypes",
        callback=_count,
        metavar="N|auto",
        help="Train N prototypes by LVQ in place of the rows: far smaller, but not exact 1-NN.",
    ),
    click.option(
        "--method",
        type=click.Choice(choices.LVQ_METHODS),
        help="How the prototypes learn.  [default: soft]",
    ),
    click.option(
        "--init",
        type=click.Choice(choices.LVQ_INITS),
        help="Where they start.  [default: kmeans]",
    ),
    click.option(
        "--seed",
        type=click.IntRange(0, 2**32 - 1),
        metavar="N",
        help="For prototypes and minimising.  [default: 0]",
    ),
)

searching = gathered(
    "search",
    SearchOptions,
    click.option(
        "--objective",
        type=click.Choice(choices.MINIMIZE_OBJECTIVES),
        help="What to make few. Units are planes and cells.  [default: units]",
    ),
    click.option(
        "--time-limit",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="Stop the search early. The result then depends on the machine.",
    ),
    click.option(
        "--jobs",
        "n_jobs",
        type=click.IntRange(1),
        metavar="N",
        help="Run this many searches at once.  [default: one a core]",
    ),
)

judging = gathered(
    "held_out",
    HeldOutFiles,
    click.option(
        "--validation", metavar="FILE", help="Judge smaller networks on this labelled table."
    ),
    click.option("--validation-part", metavar="NAME", help="The sheet or array of that file."),
    click.option("--test", metavar="FILE", help="Printout the accuracy on this labelled table."),
    click.option("--test-part", metavar="NAME", help="The sheet or array of that file."),
)
