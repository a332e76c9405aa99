"""From a table and a budget of bytes to the most accurate integer model that was found."""

import time
from dataclasses import dataclass, replace
from math import inf
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from voronet import progress
from voronet.core.footprint import Footprint
from voronet.core.integer_codebook import WHOLE_NUMBERS, IntegerCodebook, Rounding
from voronet.core.teachers import Oracle, ask
from voronet.core.validation import Names
from voronet.integer import teaching
from voronet.integer.batches import Batches, SoftRows
from voronet.integer.freezing import without_needless_shift
from voronet.integer.inputs import choose_rounding
from voronet.integer.search import ShapeSearch
from voronet.integer.selection import accuracy_of_choosing, calibrated_sharpness
from voronet.integer.shapes import ShapeSpace
from voronet.integer.training import Outcome, Proceed
from voronet.support.arrays import LabelledRows
from voronet.support.holdout import stratified_holdout
from voronet.support.parameters import require_count, require_positive
from voronet.support.seeds import generator

_HELD_SHARE = 0.2
_MOST_HELD = 10_000
_ASTRAY = 1.25  # a last training is dropped if it multiplies the errors by more than this
_SEARCH_SHARE = 0.8  # of a time limit; the rest is for the last training


class Sized(NamedTuple):
    """An integer model, its size, and how it did on rows that it had not been trained on.

    Unless those were given as `validation`, it was then trained once more, on all rows.
    """

    flash_bytes: int
    accuracy: float | None  # None if no row could be held out
    book: IntegerCodebook
    judged_rows: int
    agreement: float | None  # with the teacher, if there was one
    truth: np.ndarray  # the class index of each judged row
    answers: np.ndarray  # and the one that it was given


def fit_within(
    rows: np.ndarray,
    codes: np.ndarray | None,
    classes: np.ndarray,
    max_bytes: int,
    *,
    teacher: Oracle | None = None,
    validation: LabelledRows | None = None,
    feature_names: Names = None,
    effort: float = 1.0,
    random_state: Any = 0,
    time_limit: float | None = None,
) -> Sized:
    """The best integer model found whose C takes at most `max_bytes`.

    Parameters
    ----------
    rows : array of shape (n, features)
        Finite. Integers that fit give a model for int16 input, and all else one for float32.
    codes : array of shape (n,), or None for the teacher's answers
        Indices into `classes`.
    teacher : function, optional
        From rows like `rows` to their labels, or to probabilities in the order of `classes`.
    validation : (rows, codes), optional
        Rows to choose and judge on. By default a fifth of `rows` is held out for that.
    effort : float
        A factor on the number of training steps.
    time_limit : float, optional
        Seconds after which training is cut short. The result then depends on the machine.
    """
    require_count("max_bytes", max_bytes)
    require_positive("effort", effort, 1000)
    if time_limit is not None:
        require_positive("time_limit", time_limit, inf)
    if teacher is None and codes is None:
        raise ValueError("without a teacher, give labels")
    end = time.monotonic() + (time_limit or inf)
    rng = generator(random_state)
    table = _Table(classes, choose_rounding(rows), feature_names, teacher)
    if codes is None:
        codes = table.ask(rows).argmax(axis=1)
    data = LabelledRows(rows, codes)
    fitting, held = _split(data, rng) if validation is None else (data, LabelledRows(*validation))
    space = table.space(fitting, max_bytes)
    # The products are too small to share among threads, and their rounding would vary.
    with threadpool_limits(1, "blas"), progress.bar("training") as advance:

        def until(deadline: float) -> Proceed:
            def proceed(steps: int) -> bool:
                advance(steps)
                return time.monotonic() < deadline

            return proceed

        batches = table.batches(fitting, rng)
        all_batches = table.batches(data, rng) if len(fitting.rows) < len(rows) else None
        judged = held if len(held.rows) else fitting
        inputs = LabelledRows(table.inputs(judged.rows), judged.codes)
        now = time.monotonic()
        searching = until(now + _SEARCH_SHARE * (end - now))
        search = ShapeSearch(space, batches, inputs, effort, rng, searching)
        return _fit(table, search, held, all_batches, until(end))


def _split(data: LabelledRows, rng: np.random.Generator) -> tuple[LabelledRows, LabelledRows]:
    held = stratified_holdout(data.codes, min(_HELD_SHARE, _MOST_HELD / len(data.codes)), rng)
    return data.take(~held), data.take(held)


@dataclass(frozen=True)
class _Table:
    """What all candidates for one table share."""

    classes: np.ndarray
    rounding: Rounding | None
    feature_names: Names
    teacher: Oracle | None

    def inputs(self, rows: np.ndarray) -> np.ndarray:
        return (self.rounding or WHOLE_NUMBERS).apply(rows)

    def ask(self, rows: np.ndarray) -> np.ndarray:
        assert self.teacher is not None
        return ask(self.teacher, rows, self.classes)

    def space(self, data: LabelledRows, max_bytes: int) -> ShapeSpace:
        sizes = np.bincount(data.codes, minlength=len(self.classes))
        width = data.rows.shape[1]
        space = ShapeSpace(max_bytes, width, sizes, self.rounding, jitters=self.teacher is None)
        if max_bytes < (least := space.least_bytes()):
            raise ValueError(
                f"max_bytes={max_bytes} is too small: the smallest model for {width} features "
                f"and {len(self.classes)} classes takes {least} bytes, with its code"
            )
        return space

    def batches(self, data: LabelledRows, rng: np.random.Generator) -> Batches:
        inputs = self.inputs(data.rows)
        batches = Batches.of(LabelledRows(inputs, data.codes), len(self.classes), rng)
        if self.teacher is None:
            return batches
        new = teaching.synthesise(data.rows, batches, rng)
        rows = np.vstack([new, data.rows])
        taught = SoftRows(self.inputs(rows), teaching.sharpened(self.ask(rows)))
        return batches._replace(taught=taught)

    def book(self, outcome: Outcome) -> IntegerCodebook:
        book = IntegerCodebook(
            outcome.points.astype(np.int8),
            outcome.student.shape.bits,
            outcome.student.codes,
            self.classes,
            rounding=self.rounding,
            feature_names=self.feature_names,
            sharpness=outcome.sharpness,
            **outcome.steps._asdict(),
        )
        return without_needless_shift(book)


def _fit(
    table: _Table,
    search: ShapeSearch,
    held: LabelledRows,
    all_batches: Batches | None,
    proceed: Proceed,
) -> Sized:
    """Search, judge the winner on `held`, and train it on `all_batches` if there are any."""
    best = search.run()
    book = table.book(best.outcome)
    answers = book.classify(table.inputs(held.rows))
    accuracy = agreement = None
    calibration = 1.0
    if len(held.rows):
        fair = accuracy_of_choosing([attempt.results for attempt in search.attempts], search.rng)
        accuracy = min(fair, float(best.results.right.mean()))
        calibration = calibrated_sharpness(book, search.held) / book.sharpness
    if len(held.rows) and table.teacher:
        taught = table.ask(held.rows).argmax(axis=1)
        agreement = float(np.mean(answers == taught))
    if all_batches and proceed(0):
        last = table.book(search.retrain(best, all_batches, proceed))
        if _errors(last, all_batches) <= _ASTRAY * _errors(book, all_batches):
            book = last
    book = replace(book, sharpness=book.sharpness * calibration)
    size = Footprint.of(book, takes_floats=book.rounding is not None).flash_bytes
    return Sized(size, accuracy, book, len(held.rows), agreement, held.codes, answers)


def _errors(book: IntegerCodebook, batches: Batches) -> int:
    return int(np.count_nonzero(book.classify(batches.rows) != batches.codes))
