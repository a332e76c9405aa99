"""Where a model came from, and what it keeps."""

from dataclasses import dataclass
from enum import StrEnum


class Keeps(StrEnum):
    """What a model guarantees. Files store the name; the value is for people."""

    BOUNDARY = "the whole boundary"
    NETWORK = "the network that it was given"
    ARITHMETIC = "its integer arithmetic"
    TRAINING = "every training row"
    ACCURACY = "a measured accuracy"


@dataclass(frozen=True)
class Estimate:
    """An accuracy, and the validation rows that it was measured on."""

    accuracy: float
    n_rows: int
    held_out: bool  # whether they were split off the training table, rather than given
    optimistic: bool = False  # whether the source model had seen them
    on_all_rows: float | None = None  # the accuracy on the whole table, if that is clearly less

    def describe_rows(self) -> str:
        text = f"{self.n_rows:,} {'left-out' if self.held_out else 'validation'} rows"
        if self.optimistic:
            text += " (optimistic)"
        if self.on_all_rows is not None:
            text += f" ({self.on_all_rows:.4f} on all rows)"
        return text


@dataclass(frozen=True)
class Provenance:
    """All that is known of a model beyond the arrays that define its answers."""

    keeps: Keeps
    rows: int | None = None  # base points given, before merging and condensing
    conflicts: int | None = None  # repeated points that had several labels
    table: str | None = None  # the `digest` of the rows that it was compiled or minimised from
    scaled: bool = False  # whether `compile` standardised those rows
    estimate: Estimate | None = None
    lost_classes: tuple[str, ...] = ()  # whose rows minimising mostly, or `fit` wholly, lost
    in_float32: bool = True  # whether `keeps` still holds for rows rounded to float32
