"""Within a budget of bytes: an integer model, in what the input stage leaves of them."""

import time

import numpy as np

from voronet.core.validation import FLOAT32
from voronet.export.c.inputs import stage_flash_bytes
from voronet.fitting.problem import Examples, Problem
from voronet.fitting.report import Found
from voronet.integer import fit_within
from voronet.integer.inputs import choose_rounding
from voronet.integer.shapes import ShapeSpace
from voronet.support.arrays import LabelledRows

_SEARCH_SHARE = 0.8  # of a time limit, after which `fit_within` ends its search


def fit_budget(
    problem: Problem, max_bytes: int, rng: np.random.Generator, seconds: float | None
) -> Found:
    """The most accurate model found whose C, with that of the stage, takes `max_bytes` at most."""
    start = time.monotonic()
    staged = stage_flash_bytes(problem.stage, FLOAT32) if problem.stage else 0
    _require_room(problem, max_bytes, staged)
    sized = fit_within(
        *_labelled(problem.training),
        problem.classes,
        max_bytes - staged,
        teacher=problem.teacher and problem.teacher.oracle,
        validation=problem.validation and _labelled(problem.validation),
        feature_names=problem.feature_names,
        random_state=rng,
        time_limit=seconds,
    )
    has_labels = (problem.validation or problem.training).truth is not None
    n, axes = sized.book.prototypes.shape
    return Found(
        source=sized.book,
        description=f"{n:,} prototypes of {axes} coordinates, {sized.book.bits} bits each",
        candidates=[],
        truth=sized.truth if has_labels else None,
        answers=sized.answers,
        accuracy=sized.accuracy if has_labels else None,
        agreement=sized.agreement if has_labels else sized.accuracy,
        compared_rows=len(problem.origins),
        cut_short=seconds is not None and time.monotonic() - start > _SEARCH_SHARE * seconds,
        flash_bytes=sized.flash_bytes + staged,
    )


def _require_room(problem: Problem, max_bytes: int, staged: int) -> None:
    if problem.stage is None:
        return
    if not problem.stage.fits_float32:
        raise ValueError(
            "with max_bytes the model takes float32, which cannot hold this table's categories, "
            "such as 0.1 or 16777217; number them from 0, or give them as words"
        )
    rows, codes = _labelled(problem.training)
    sizes = np.bincount(codes, minlength=len(problem.classes))
    space = ShapeSpace(max_bytes, rows.shape[1], sizes, choose_rounding(rows), jitters=False)
    if max_bytes < (least := staged + space.least_bytes()):
        raise ValueError(
            f"max_bytes={max_bytes} is too small: the smallest model for this table takes {least} "
            f"bytes, of which {staged} encode its categories and missing cells"
        )


def _labelled(examples: Examples) -> LabelledRows:
    """The rows with the user's own labels, if there are any, and otherwise with the teacher's."""
    return examples.data if examples.truth is None else examples.data._replace(codes=examples.truth)
