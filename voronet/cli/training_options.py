"""The options that say how a table becomes a model, which several commands share."""

from dataclasses import dataclass
from typing import Any

import click

from voronet.cli.options import gathered, labelling, seeding, together, using
from voronet.support import choices


@dataclass(frozen=True)
class CompileOptions:
    """Which columns to learn from, and how. None leaves a setting to the library."""

    label: str | None
    ignore: tuple[str, ...]
    use: tuple[str, ...]
    scale: bool
    metric: str
    n_neighbors: int
    weights: str
    no_condense: bool
    prototypes: int | str | None
    method: str | None
    init: str | None
    seed: int | None

    def __post_init__(self) -> None:
        if (self.method or self.init) and self.prototypes is None:
            raise click.UsageError("--method and --init need --prototypes.")
        if self.prototypes and self.metric == "manhattan":
            raise click.UsageError("--prototypes needs --metric euclidean or cosine.")
        if self.prototypes and self.n_neighbors > 1:
            raise click.UsageError("Prototypes do not vote: drop --prototypes or --n-neighbors.")
        if self.weights != "uniform" and self.n_neighbors == 1:
            raise click.UsageError("--weights needs --n-neighbors of 2 or more.")


@dataclass(frozen=True)
class OutlierOptions:
    """Which rows get a label of their own. The fields are `voronet.compile`'s."""

    max_distance: float | None = None
    reject_rate: float | None = None
    outlier_label: str | None = None

    def __post_init__(self) -> None:
        if self.max_distance is not None and self.reject_rate is not None:
            raise click.UsageError("Give --max-distance or --reject-rate, not both.")
        if self.outlier_label is not None and not self.are_wanted:
            raise click.UsageError("--outlier-label needs --max-distance or --reject-rate.")

    @property
    def are_wanted(self) -> bool:
        return self.max_distance is not None or self.reject_rate is not None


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


compiling = gathered(
    "recipe",
    CompileOptions,
    labelling,
    using,
    click.option(
        "-k",
        "--n-neighbors",
        type=click.IntRange(1),
        default=1,
        show_default=True,
        metavar="K",
        help="How many of the nearest rows vote.",
    ),
    click.option(
        "--weights",
        type=click.Choice(choices.VOTE_WEIGHTS),
        default="uniform",
        show_default=True,
        help="Each has one vote, or one over its distance.",
    ),
    click.option("--scale", is_flag=True, help="Standardise the features, inside the model."),
    click.option(
        "--metric",
        type=click.Choice(choices.METRIC_NAMES),
        default="euclidean",
        show_default=True,
        help="The distance.",
    ),
    click.option(
        "--no-condense", is_flag=True, help="Keep interior points, which class distances need."
    ),
    click.option(
        "--prototypes",
        callback=_count,
        metavar="N|auto",
        help="Train N prototypes by LVQ in place of the rows: far smaller, but not exact.",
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
    seeding,
)

rejecting = gathered(
    "outliers",
    OutlierOptions,
    click.option(
        "--max-distance",
        type=click.FloatRange(0),
        metavar="D",
        help="A row further than this from every base point is an outlier.",
    ),
    click.option(
        "--reject-rate",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        metavar="SHARE",
        help="Choose that distance, so that this share of known rows is rejected, such as 0.01.",
    ),
    click.option(
        "--outlier-label",
        metavar="LABEL",
        help="An outlier's label.  [default: unknown, or -1 beside numbers]",
    ),
)

pacing = together(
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

searching = gathered(
    "search",
    SearchOptions,
    click.option(
        "--objective",
        type=click.Choice(choices.MINIMIZE_OBJECTIVES),
        help="What to make few. Units are planes and cells.  [default: units]",
    ),
    pacing,
)

judging = gathered(
    "held_out",
    HeldOutFiles,
    click.option(
        "--validation", metavar="FILE", help="Choose among models on this labelled table."
    ),
    click.option("--validation-part", metavar="NAME", help="The sheet or array of that file."),
    click.option("--test", metavar="FILE", help="Report the accuracy on this labelled table."),
    click.option("--test-part", metavar="NAME", help="The sheet or array of that file."),
)
