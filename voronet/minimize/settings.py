"""The tuned constants of each search.

They were chosen by size and test accuracy on the public data sets of `benchmarks`, and
``python -m benchmarks minimize`` measures a change. No guarantee rests on them.
"""

from dataclasses import dataclass

from voronet.minimize.gradient.training import Optimiser

_DISTILLING = Optimiser(rate=0.3, q=0.3, decay=0.002, shrinkage=0.5)
_SHARPENING = Optimiser(rate=0.15, q=0.7, decay=0.002, shrinkage=0.5)
_MEMORISING = Optimiser(rate=0.3, decay=0.015, shrinkage=0.5)


@dataclass(frozen=True)
class TransferSettings:
    """The synthetic rows of a transfer set."""

    rows_a_row: int = 60  # for each real one
    fewest_rows: int = 10_000
    most_rows: int = 300_000
    teacher_work: float = 1e12  # multiplications, were the teacher to scan the real rows
    real_share: float = 0.1  # at least
    anchors: int = 24_000  # real rows that synthetic ones lie around
    neighbours: int = 20
    mix: float = 0.5  # how far a row moves towards a neighbour
    jitter_dimensions: tuple[int, int] = (8, 64)
    jitter: tuple[float, float] = (0.85, 1.2)  # at those: in more, new rows lie further from old
    relabel_below: float = 0.6  # of the teacher's errors, for 1-NN to take its place


@dataclass(frozen=True)
class DistillationSettings:
    """The search for `keep="accuracy"` and for a frontier."""

    optimiser: Optimiser = _DISTILLING
    sharpening: Optimiser = _SHARPENING
    link_penalty: float = 6e-5  # the share of rows that a link must gain
    pruning_rows: int = 50_000
    polishing_bits: int = 400_000_000  # rows times planes
    most_prototypes: int = 600  # or 2 a class
    kept_a_round: float = 0.88  # of the size
    kept_when_far: float = 0.7
    frontier_step: float = 1.5  # between the sizes that are polished


@dataclass(frozen=True)
class LocalSearchSettings:
    """The search for `keep="training"`."""

    optimiser: Optimiser = _MEMORISING
    transfer_share: float = 0.3  # of a full transfer set
    epochs: int = 8  # each with more weight on the rows still missed
    synthetic_a_row: int = 2  # in the first epoch
    fade: float = 0.8  # of the synthetic rows and the weight decay, from epoch to epoch
    weight_memory: float = 0.7  # of the boosting weights, from round to round
    softening: float = 0.3  # planes that repair has made sharp would otherwise never move again
    first_step: float = 0.15  # the share of the size that a round takes away
    least_step: float = 0.03
    step_decay: float = 0.75  # after a round without a gain
    accepted_growth: float = 1.03
    patience: int = 8  # rounds without a gain
    most_rounds: int = 40
    most_work: float = 1.2e9  # see `local_search.round_cost`


@dataclass(frozen=True)
class SearchSettings:
    transfer: TransferSettings = TransferSettings()
    distillation: DistillationSettings = DistillationSettings()
    local_search: LocalSearchSettings = LocalSearchSettings()
