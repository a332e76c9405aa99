"""From the user's rows to trained prototypes: the frame, model selection, the start, the method."""

from typing import NamedTuple

import numpy as np

from voronet import progress
from voronet.core.vote import Calibration
from voronet.prototypes import settings, starts
from voronet.prototypes.calibration import (
    ENOUGH_ROWS,
    CalibrationFold,
    calibrate_across,
    class_distances,
)
from voronet.prototypes.cells import subsample
from voronet.prototypes.distances import correct
from voronet.prototypes.frame import restored, training_frame
from voronet.prototypes.lvq import Advance, annealing, effort, gmlvq, online
from voronet.prototypes.lvq.options import LVQOptions
from voronet.prototypes.lvq.racing import select_by_racing
from voronet.prototypes.lvq.weighting import WeightedRows
from voronet.support.arrays import LabelledRows, sample_indices
from voronet.support.holdout import stratified_folds

_TICKS = 1_000_000


class Trained(NamedTuple):
    """Prototypes, and GMLVQ's matrix."""

    prototypes: LabelledRows
    matrix: np.ndarray | None = None


def fit(
    rows: np.ndarray,
    codes: np.ndarray,
    options: LVQOptions,
    rng: np.random.Generator,
    weights: np.ndarray | None = None,
) -> tuple[Trained, Trained, Calibration]:
    """The prototypes at the start and after training, in the user's coordinates, and the
    calibration of the latter."""
    given = [] if options.points is None else [options.points]
    units = None
    if options.method == "gmlvq":
        # The matrix is free to rescale features, and starts by evening them out.
        units = gmlvq.spreads(rows[sample_indices(len(rows), 20_000, rng)])
    frame, dtype = training_frame(rows, *given, units=units)
    table = WeightedRows(LabelledRows(frame.apply_as(rows, dtype), codes), weights)
    data = table.drawn()
    scale = float(frame.linear(np.ones(rows.shape[1]))[0])
    if options.sphere is not None:
        options = options._replace(sphere=(frame.apply(options.sphere[0]), scale))
    if given:
        options = options._replace(points=frame.apply_as(given[0], dtype))
    options = _select(table, options, rng)
    start = _start(data, options, rng)
    with progress.bar("Training prototypes", _TICKS) as advance:
        end, matrix = _train(data, start, options, rng, lambda share: advance(int(_TICKS * share)))
    if options.method == "soft":
        end = annealing.catch_up(data, end, correct(data, start).sum(), options, rng)
    first = start._replace(rows=restored(frame, start.rows) if options.codes is None else given[0])
    last = end._replace(rows=restored(frame, end.rows))
    unit = scale if matrix is None else 1
    calibration = _calibration(table, Trained(end, matrix), unit, options, rng)
    if matrix is None:
        return Trained(first), Trained(last), calibration
    identity = np.eye(len(matrix))
    first_matrix = identity if given else frame.linear(identity)
    last_matrix = frame.pull_back(matrix.T).T
    return Trained(first, first_matrix), Trained(last, last_matrix), calibration


def _start(data: LabelledRows, options: LVQOptions, rng: np.random.Generator) -> LabelledRows:
    if options.points is None:
        return options.constrained(starts.place(data, options.n or 1, options.init, rng))
    if options.codes is None:
        return options.constrained(starts.adopt(data, options.points, options.n or 1, rng))
    return LabelledRows(options.points, options.codes)


def _train(
    data: LabelledRows,
    start: LabelledRows,
    options: LVQOptions,
    rng: np.random.Generator,
    advance: Advance = lambda _: None,
) -> Trained:
    steps = options.steps
    if steps is None:
        steps = effort.final_steps(options.method, len(data.codes), *start.rows.shape)
    if options.method == "gmlvq":
        return Trained(*gmlvq.train(data, start, options.rate, steps, rng, advance))
    train = annealing.train if options.method == "soft" else online.train
    return Trained(train(data, start, options, steps, rng, advance) if steps else start)


def _trial(
    training: LabelledRows, start: LabelledRows, options: LVQOptions, rng: np.random.Generator
) -> Trained:
    """A short run, which only tells what a full one would be like."""
    steps = effort.trial_steps(options.method, len(training.codes), *start.rows.shape)
    if options.steps is None or options.steps > steps:
        options = options._replace(steps=steps)
    return _train(training, start, options, rng)


def _calibration(
    table: WeightedRows, final: Trained, unit: float, options: LVQOptions, rng: np.random.Generator
) -> Calibration:
    """That of `final`, by trial runs that leave rows out. Its distances are in this `unit`."""
    numbered = table.numbered
    n_classes = int(numbered.codes.max()) + 1

    def measure(trained: Trained, data: LabelledRows) -> np.ndarray:
        points, rows = (gmlvq.mapped(each, trained.matrix) for each in (trained.prototypes, data))
        return class_distances(points, rows.rows, n_classes) / unit

    nothing = np.empty((0, n_classes))
    folds = [CalibrationFold(nothing, nothing, numbered.codes[:0])]
    for held in stratified_folds(numbered.codes, settings.FOLDS, rng):
        training = table.drawn(numbered.take(~held))
        data = subsample(table.drawn(numbered.take(held)), 4 * ENOUGH_ROWS, rng)
        trial = _trial(training, _start(training, options, rng), options, rng)
        folds.append(CalibrationFold(measure(trial, data), measure(final, data), data.codes))
        if sum(len(fold.codes) for fold in folds) >= ENOUGH_ROWS / 2:
            break
    return calibrate_across(folds)


def _select(table: WeightedRows, options: LVQOptions, rng: np.random.Generator) -> LVQOptions:
    """`options` with the size and the soft rule's hyperparameters chosen on held-out rows."""
    data = table.data
    n_rows = len(data.codes)
    n_classes = len(np.unique(data.codes))
    if n_classes == 1:
        return options._replace(n=options.n or 1, steps=0)
    budget = settings.SELECTION_OPERATIONS
    if options.n is None:
        budget /= 2
        most = min(n_rows // settings.ROWS_PER_PROTOTYPE, max(settings.LARGEST_SIZE, 4 * n_classes))
        sizes = [n_classes << k for k in range(max(1, (most // n_classes).bit_length()))]
        options = _best(table, [options._replace(n=n) for n in sizes], rng, budget, slack=1)
    if options.method != "soft" or options.steps == 0 or n_rows < settings.FEWEST_TO_SELECT:
        return options
    candidates = [options._replace(inverse_temperature=b, jitter=j) for b, j in settings.CANDIDATES]
    if len(candidates) * effort.trial_cost(*_job(data, options)) <= budget:
        return _best(table, candidates, rng, budget, slack=0.5)
    # Affordable trials would be too short to tell anything, so the final run gets their budget.
    return options._replace(steps=options.steps or effort.final_steps(*_job(data, options), budget))


def _job(data: LabelledRows, options: LVQOptions) -> tuple[str, int, int, int]:
    """The method, and the numbers of rows, prototypes and features."""
    n_rows, d = data.rows.shape
    return options.method, n_rows, min(options.n or 1, n_rows), d


def _best(
    table: WeightedRows,
    candidates: list[LVQOptions],
    rng: np.random.Generator,
    budget: float,
    slack: float,
) -> LVQOptions:
    def evaluate(training: LabelledRows, held_out: LabelledRows, alive: list[int]) -> list:
        training, held_out = table.drawn(training), table.drawn(held_out)
        # Candidates share their start and their random rows, so less of a difference is chance.
        seed = rng.integers(2**63)
        placed = {}
        right = []
        for options in (candidates[k] for k in alive):
            if options.n not in placed:
                placed[options.n] = _start(training, options, rng)
            end, matrix = _trial(training, placed[options.n], options, np.random.default_rng(seed))
            right.append(correct(gmlvq.mapped(held_out, matrix), gmlvq.mapped(end, matrix)))
            advance(1)
        return right

    shares = [effort.trial_cost(*_job(table.data, options)) / budget for options in candidates]
    with progress.bar("Comparing settings") as advance:
        return candidates[select_by_racing(table.numbered, shares, evaluate, rng, slack)]
