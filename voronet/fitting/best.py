"""With no budget: compare recipes on a sample, and fit the chosen one on all rows."""

import time
from collections.abc import Callable
from functools import partial
from math import inf

import numpy as np
from threadpoolctl import threadpool_limits

from voronet import progress, reduction
from voronet.core.codebook import Codebook
from voronet.core.embedding import Embedding
from voronet.core.vote import Vote
from voronet.fitting.choosing import Choice, choose
from voronet.fitting.metric_learning import MOST_AXES
from voronet.fitting.probabilities import calibration_of
from voronet.fitting.problem import Problem
from voronet.fitting.recipes import PrototypeRecipe, Recipe, VoteRecipe
from voronet.fitting.report import Compared, Found
from voronet.fitting.scalings import UNSCALED
from voronet.fitting.trials import Trials, make_folds
from voronet.support.holdout import stratified_holdout

_MOST_ROWS = 50_000  # that recipes are compared on
_MOST_VALUES = 10_000_000  # likewise
_MOST_VOTE_VALUES = 25_000_000  # that a vote stores; it takes several times their memory
_COMPARING_SHARE = 0.7  # of a time limit


def fit_best(
    problem: Problem, rng: np.random.Generator, workers: int, seconds: float | None
) -> Found:
    """The smallest model that is as good as the best."""
    deadline = time.monotonic() + _COMPARING_SHARE * (inf if seconds is None else seconds)
    everything = problem.training.data
    n, width = everything.rows.shape
    sample = _sample(everything.codes, min(_MOST_ROWS, _MOST_VALUES // width), rng)
    voters = _sample(everything.codes, _MOST_VOTE_VALUES // width, rng)
    data = everything if len(sample) == n else everything.take(sample)
    folds = make_folds(data, problem.validation and problem.validation.data, rng)
    if not folds:
        raise ValueError("each class has one distinct row, so none can be held out; use compile")
    size = partial(_model_bytes, n_rows=len(voters), width=width)
    refusals = []
    # The products are too small to share among threads, and their rounding would vary.
    with threadpool_limits(1, "blas"), progress.bar("comparing models") as advance:

        def proceed() -> bool:
            advance(1)
            if time.monotonic() > deadline:
                refusals.append(True)
            return not refusals

        trials = Trials(data, folds, problem.teacher, int(rng.integers(2**63)), workers, proceed)
        choice = choose(trials, size, rng)
        if isinstance(choice.recipe, VoteRecipe):
            book = _vote(problem, trials, choice.recipe, voters)
        else:
            book = _prototypes(problem, trials, choice.recipe, choice.n_folds, proceed())
    answers = trials.answers(choice.recipe, choice.n_folds)
    targets = trials.truth(choice.n_folds)
    if problem.validation:
        truth, judged_share = problem.validation.truth, 1.0
    else:
        held = sample[np.concatenate([fold.own for fold in folds[: choice.n_folds]])]
        truth = None if problem.training.truth is None else problem.training.truth[held]
        # A class's only row is in no fold, and a model that had not seen it would miss it.
        judged_share = 1 - np.count_nonzero(np.bincount(everything.codes) == 1) / n
    luck = float(np.mean(answers == targets)) - choice.accuracy
    return Found(
        source=book,
        description=str(choice.recipe),
        candidates=_compared(trials, choice, size),
        truth=truth,
        answers=answers,
        accuracy=None if truth is None else max(0, np.mean(answers == truth) - luck) * judged_share,
        agreement=choice.accuracy if problem.teacher else None,
        compared_rows=len(sample),
        cut_short=bool(refusals),
    )


def _sample(codes: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """About `most` rows, among them one of every class."""
    return np.flatnonzero(~stratified_holdout(codes, max(0, 1 - most / len(codes)), rng))


def _model_bytes(recipe: Recipe, n_rows: int, width: int) -> int:
    """What the base points and the map take as float64."""
    axes = min(width, MOST_AXES) if recipe.space.projection else 0
    is_weighed = recipe.space.is_learnt or recipe.space.scaling != UNSCALED
    mapping = width * (axes or 1) if is_weighed else 0
    if isinstance(recipe, VoteRecipe):
        return 8 * (n_rows * width + mapping)
    return 8 * (recipe.n_prototypes * (axes or width) + mapping)


def _compared(trials: Trials, choice: Choice, size: Callable[[Recipe], int]) -> list[Compared]:
    """The best of each family: the finalists first, and then those that were only screened."""
    listed: dict[tuple, Compared] = {}
    for n_folds in (choice.n_folds, choice.n_screening):
        recipes = trials.finished(n_folds)
        hits = trials.hits(recipes, n_folds)
        for k in np.argsort(-hits.sum(axis=1), kind="stable"):
            recipe = recipes[k]
            is_chosen = recipe == choice.recipe
            entry = Compared(
                str(recipe), float(hits[k].mean()), hits.shape[1], size(recipe), is_chosen
            )
            if is_chosen and n_folds == choice.n_folds:
                listed[recipe.family] = entry
            listed.setdefault(recipe.family, entry)
    return list(listed.values())


def _codebook(
    problem: Problem, points: np.ndarray, codes: np.ndarray, embedding: Embedding, **parts: object
) -> Codebook:
    is_mapped = not np.all(embedding.matrix == 1)
    return Codebook(
        points,
        problem.classes[codes],
        shift=embedding.shift if is_mapped else None,
        matrix=embedding.matrix if is_mapped else None,
        metric=embedding.metric.name,
        classes=problem.classes,
        feature_names=problem.feature_names,
        dtype=problem.training.data.rows.dtype,
        **parts,  # type: ignore[arg-type]
    )


def _vote(problem: Problem, trials: Trials, recipe: VoteRecipe, voters: np.ndarray) -> Codebook:
    embedding = trials.embedding(recipe.space, None, recipe.metric)
    if embedding.metric.normalises:  # a row of zeros, outside the sample, has no angle
        voters = voters[embedding.linear(problem.training.data.rows[voters]).any(axis=1)]
    vote = Vote(recipe.n_neighbors, recipe.weights)
    points = problem.training.data.take(voters)
    book = _codebook(problem, *points, embedding, vote=vote, table_rows=problem.origins[voters])
    return reduction.merge_repeats(book)[0]


def _prototypes(
    problem: Problem, trials: Trials, recipe: PrototypeRecipe, n_folds: int, has_time: bool
) -> Codebook:
    embedding = trials.embedding(recipe.space, None)
    prototypes = trials.train(recipe, problem.training.data, None, is_final=has_time)
    vote = Vote(calibration=calibration_of(prototypes, trials, recipe, n_folds))
    points, codes = prototypes
    if embedding.mixes_features:
        return _codebook(problem, points, codes, embedding, vote=vote, mapped=True)
    return _codebook(problem, embedding.invert(points), codes, embedding, vote=vote)
