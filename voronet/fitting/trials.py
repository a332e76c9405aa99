"""Cross-validation in which every recipe answers for the same rows, and nothing is done twice."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import NamedTuple

import numpy as np

from voronet.core.embedding import Embedding, Metric
from voronet.fitting import learners
from voronet.fitting.distillation import Teaching, synthetic_rows
from voronet.fitting.metric_learning import learn_projection, learn_relevance
from voronet.fitting.recipes import PrototypeRecipe, Recipe, Space, VoteRecipe
from voronet.fitting.scalings import STANDARD, UNSCALED, scalings
from voronet.search.queries import nearest
from voronet.support.arrays import LabelledRows, sample_indices
from voronet.support.holdout import stratified_folds
from voronet.support.parallel import share

_FOLDS = 5
_FEWEST_HELD = 1000  # rows a fold
_SEARCHED_VALUES = 10**10  # a fold's rows times the table's values


class Fold(NamedTuple):
    """Rows to learn from, and rows to answer for."""

    training: np.ndarray  # their numbers in the table
    held: LabelledRows
    own: np.ndarray | None  # the numbers of `held` in the table, if they are from it


class Trials:
    """The answers of recipes on folds of `data`.

    Whatever is learnt from labels is learnt without the fold. A vote then searches all rows but
    the one that it answers for. `proceed` is told of each trial, and can call the rest off.
    """

    def __init__(
        self,
        data: LabelledRows,
        folds: Sequence[Fold],
        teacher: Teaching | None,
        seed: int,
        workers: int,
        proceed: Callable[[], bool],
    ) -> None:
        self.data = data
        self.folds = folds
        self.teacher = teacher
        self.scalings = scalings(data.rows)
        self.most_neighbours = learners.NEIGHBOURS[-1]
        self.prototypes: dict[tuple[Recipe, int], LabelledRows] = {}
        self._seed = seed
        self._workers = workers
        self._proceed = proceed
        self._answers: dict[Recipe, dict[int, np.ndarray]] = {}
        self._embeddings: dict[tuple[Space, int | None], Embedding] = {}
        self._synthetic: dict[int | None, LabelledRows] = {}
        self._teaching = Lock()

    def run(self, recipes: Iterable[Recipe], n_folds: int) -> None:
        """Try `recipes` on the first folds. One vote stands for all of its family."""
        wanted = [
            (VoteRecipe(*recipe.family) if isinstance(recipe, VoteRecipe) else recipe, fold)
            for recipe in recipes
            for fold in range(n_folds)
            if fold not in self._answers.get(recipe, ())
        ]
        due = list(dict.fromkeys(wanted))
        is_first = not self._answers
        spaces = dict.fromkeys((recipe.space, fold) for recipe, fold in due)
        self._do([partial(self.embedding, *pair) for pair in spaces], is_first)
        results = self._do([partial(self._try, *pair) for pair in due], is_first)
        for (_, fold), answers in zip(due, results, strict=True):
            for recipe, codes in (answers or {}).items():
                self._answers.setdefault(recipe, {})[fold] = codes

    def finished(self, n_folds: int) -> list[Recipe]:
        """The recipes that have answered on all of the first folds, in the order of trial."""
        return [
            recipe for recipe, done in self._answers.items() if done.keys() >= {*range(n_folds)}
        ]

    def answers(self, recipe: Recipe, n_folds: int) -> np.ndarray:
        return np.concatenate([self._answers[recipe][fold] for fold in range(n_folds)])

    def truth(self, n_folds: int) -> np.ndarray:
        return np.concatenate([fold.held.codes for fold in self.folds[:n_folds]])

    def hits(self, recipes: Sequence[Recipe], n_folds: int) -> np.ndarray:
        """Whether each recipe is right on each row of the first folds."""
        return np.array([self.answers(recipe, n_folds) for recipe in recipes]) == self.truth(
            n_folds
        )

    def embedding(self, space: Space, fold: int | None, metric: str = "euclidean") -> Embedding:
        """The map into `space`, learnt without this fold; or with None, from all rows."""
        if (space, fold) not in self._embeddings:
            self._embeddings[space, fold] = self._learn(space, fold)
        embedding = replace(self._embeddings[space, fold], metric=Metric.named(metric))
        # Angles are measured from the features' own zero.
        return replace(embedding, shift=None) if embedding.metric.normalises else embedding

    def _learn(self, space: Space, fold: int | None) -> Embedding:
        if not space.is_learnt:
            return self.scalings[space.scaling]
        data = self.data if fold is None else self.data.take(self.folds[fold].training)
        if space.projection:
            start = self.embedding(space._replace(projection=False), fold)
            return learn_projection(data, start, self._generator(fold))
        return learn_relevance(data, self.scalings[space.scaling], self._generator(fold))

    def _generator(self, fold: int | None) -> np.random.Generator:
        """The same stream for all recipes, so that less of a difference between them is chance."""
        return np.random.default_rng([self._seed, len(self.folds) if fold is None else fold])

    def _do(self, tasks: list[Callable], is_needed: bool) -> list:
        """Each task's result, or None if it was called off."""
        results: list = [None] * len(tasks)

        def work(item: int) -> None:
            if self._proceed() or is_needed:
                results[item] = tasks[item]()

        if tasks:
            share(work, range(len(tasks)), self._workers)
        return results

    def _try(self, recipe: Recipe, fold: int) -> dict[Recipe, np.ndarray]:
        if isinstance(recipe, PrototypeRecipe):
            return {recipe: self._try_prototypes(recipe, fold)}
        _, held, own = self.folds[fold]
        embedding = self.embedding(recipe.space, fold, recipe.metric)
        points = self.data._replace(rows=embedding.apply(self.data.rows))
        rows = embedding.apply(held.rows)
        answers = learners.vote_answers(points, rows, own, embedding.metric, self.most_neighbours)
        return {
            recipe._replace(n_neighbors=vote.n_neighbors, weights=vote.weights): codes
            for vote, codes in answers.items()
        }

    def train(
        self, recipe: PrototypeRecipe, data: LabelledRows, fold: int | None, is_final: bool = False
    ) -> LabelledRows:
        """The recipe's prototypes for `data`, which are the fold's training rows."""
        if recipe.is_taught:
            data = data.joined(self._synthetic_rows(data, fold, is_final))
        embedding = self.embedding(recipe.space, fold)
        return learners.train_prototypes(data, embedding, recipe, self._generator(fold), is_final)

    def _synthetic_rows(self, data: LabelledRows, fold: int | None, is_final: bool) -> LabelledRows:
        with self._teaching:  # a user's teacher need not be safe in threads
            if fold not in self._synthetic:
                scaling = self.scalings.get(STANDARD) or self.scalings[UNSCALED]
                rng = self._generator(fold)
                self._synthetic[fold] = synthetic_rows(data, self.teacher, scaling, rng, is_final)
            return self._synthetic[fold]

    def _try_prototypes(self, recipe: PrototypeRecipe, fold: int) -> np.ndarray:
        training, held, _ = self.folds[fold]
        self.prototypes[recipe, fold] = self.train(recipe, self.data.take(training), fold)
        points, codes = self.prototypes[recipe, fold]
        rows = self.embedding(recipe.space, fold).apply(held.rows)
        return codes[nearest(points, rows, codes=codes)[1][:, 0]]


def make_folds(
    data: LabelledRows, validation: LabelledRows | None, rng: np.random.Generator
) -> list[Fold]:
    """One fold of the `validation` rows, or stratified ones of as many as can be searched."""
    if validation is not None:
        return [Fold(np.arange(len(data.rows)), validation, None)]
    most = max(_FEWEST_HELD, _SEARCHED_VALUES // data.rows.size)
    folds = []
    for is_held in stratified_folds(data.codes, _FOLDS, rng):
        own = np.flatnonzero(is_held)
        own = own[sample_indices(len(own), most, rng)]
        folds.append(Fold(np.flatnonzero(~is_held), data.take(own), own))
    return folds
