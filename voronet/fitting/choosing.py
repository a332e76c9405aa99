"""Which recipes are tried, and which of them is taken: the smallest as good as the best."""

from collections.abc import Callable
from itertools import compress
from typing import NamedTuple

import numpy as np

from voronet.fitting.recipes import PrototypeRecipe, Recipe, Space, VoteRecipe
from voronet.fitting.scalings import STANDARD, UNSCALED
from voronet.fitting.trials import Trials
from voronet.integer.selection import RowResults, accuracy_of_choosing
from voronet.prototypes.settings import CANDIDATES
from voronet.support.holdout import mcnemar

_SCREENING_ROWS = 1400  # all recipes answer for so many; only the finalists go on
_FEWEST_TO_LEARN = 40  # rows, for a metric
_FEWEST_FOR_ANGLES = 8  # features that are not 0, in every row
_ROWS_A_PROTOTYPE = 10
_MOST_PROTOTYPES = 1200
_GROWTH = 3  # from one number of prototypes to the next
_TUNINGS = CANDIDATES[1:4]
_TAUGHT_TUNING = (20, 0.1)
_FEWEST_TAUGHT = 100  # prototypes
_FEWEST_NEIGHBOURS = 10
_FINAL_VOTES = 3
_FINAL_PROTOTYPES = 2
_OUT_OF_THE_RACE = 2.5  # standard errors behind

# A model is as good as the best if it is within both of these.
_STANDARD_ERRORS = 1.0
_MORE_ERRORS = 0.05  # of the best one's, or one row


class Choice(NamedTuple):
    recipe: Recipe
    n_folds: int  # that the finalists answered on
    accuracy: float  # less the luck of being chosen
    n_screening: int  # folds that all recipes answered on


def choose(trials: Trials, size: Callable[[Recipe], int], rng: np.random.Generator) -> Choice:
    """Screen recipes stage by stage on the first folds, and decide among finalists on all."""
    held = np.cumsum([len(fold.held.codes) for fold in trials.folds])
    n_screening = min(int(np.searchsorted(held, _SCREENING_ROWS)) + 1, len(held))
    screening = _Screening(trials, n_screening)
    screening.try_scalings()
    screening.try_metrics()
    screening.try_prototypes()
    finalists = screening.finalists(size)
    n_folds = n_screening
    while n_folds < len(held):
        trials.run(finalists, n_folds + 1)
        if not set(finalists) <= set(trials.finished(n_folds + 1)):
            break
        n_folds += 1
    recipes = trials.finished(n_folds)
    hits = trials.hits(recipes, n_folds)
    good = np.flatnonzero(as_good_as_best(hits))
    chosen = min(good, key=lambda k: (size(recipes[k]), -hits[k].sum()))
    screened = trials.hits(trials.finished(n_screening), n_screening)
    luck = max(_luck(hits, rng), _luck(screened, rng) * screened.shape[1] / hits.shape[1])
    accuracy = min(hits[chosen].mean(), hits.mean(axis=1).max() - luck)
    return Choice(recipes[chosen], n_folds, float(accuracy), n_screening)


def as_good_as_best(hits: np.ndarray) -> np.ndarray:
    """Which rows of `hits` (recipes, rows) are behind the best by what is both chance and small."""
    best = hits[hits.sum(axis=1).argmax()]
    deficit = mcnemar(best, hits)
    is_small = deficit.lead <= max(1, _MORE_ERRORS * np.count_nonzero(~best))
    return is_small & ~deficit.exceeds(_STANDARD_ERRORS)


def _luck(hits: np.ndarray, rng: np.random.Generator) -> float:
    """How much of the best recipe's accuracy it owes to being the best of many."""
    results = [RowResults(right, (~right).astype(np.float32)) for right in hits]
    return max(0.0, hits.mean(axis=1).max() - accuracy_of_choosing(results, rng))


class _Screening:
    """A greedy search: each stage builds on the best of those before it."""

    def __init__(self, trials: Trials, n_folds: int) -> None:
        self._trials = trials
        self._n_folds = n_folds

    def _run(self, recipes: list) -> None:
        self._trials.run(recipes, self._n_folds)

    def _ranked(self, admits: Callable[[Recipe], bool] = lambda _: True) -> list:
        """The recipes tried so far, the most accurate first."""
        recipes = list(filter(admits, self._trials.finished(self._n_folds)))
        if not recipes:
            return []
        right = self._trials.hits(recipes, self._n_folds).sum(axis=1)
        return [recipes[k] for k in np.argsort(-right, kind="stable")]

    def _best_space(self, admits: Callable[[Space], bool]) -> Space:
        """That of the best Euclidean vote, which is what projections and prototypes build on."""
        votes = self._ranked(lambda recipe: isinstance(recipe, VoteRecipe))
        return next(v.space for v in votes if v.metric == "euclidean" and admits(v.space))

    def _leaders(self) -> list:
        """The best recipe of each family, the most accurate first."""
        leaders: dict[tuple, Recipe] = {}
        for recipe in self._ranked():
            leaders.setdefault(recipe.family, recipe)
        return list(leaders.values())

    def try_scalings(self) -> None:
        spaces = [Space(name) for name in self._trials.scalings]
        self._run([VoteRecipe(spaces[0])])
        self._run([VoteRecipe(space) for space in spaces])
        # Searches for fewer neighbours are quicker.
        most = max(leader.n_neighbors for leader in self._leaders())
        self._trials.most_neighbours = max(_FEWEST_NEIGHBOURS, _GROWTH * most)

    def try_metrics(self) -> None:
        rows = self._trials.data.rows
        if rows.shape[1] == 1:
            return
        plain = self._best_space(lambda _: True)
        self._run([VoteRecipe(plain, "manhattan")])
        if plain.scaling == UNSCALED and self._has_angles():
            self._run([VoteRecipe(plain, "cosine")])
        if len(rows) < _FEWEST_TO_LEARN:
            return
        # Unscaled, a narrow feature may be too faint for its weight to be learnt.
        bases = [name for name in self._trials.scalings if name in (plain.scaling, STANDARD)]
        self._run([VoteRecipe(Space(name, relevance=True)) for name in bases])
        weighed = self._ranked(lambda recipe: recipe.space.relevance)[:1]
        projected = self._best_space(lambda _: True)._replace(projection=True)
        self._run([VoteRecipe(projected), *(VoteRecipe(v.space, "manhattan") for v in weighed)])

    def _has_angles(self) -> bool:
        """Whether rows are so far from being all 0 that no new one will be."""
        varies = self._trials.scalings[UNSCALED].matrix != 0
        tables = [self._trials.data.rows, *(fold.held.rows for fold in self._trials.folds)]
        fewest = min(np.count_nonzero(rows[:, varies], axis=1).min() for rows in tables)
        return bool(fewest >= _FEWEST_FOR_ANGLES)

    def try_prototypes(self) -> None:
        trials = self._trials
        is_taught = trials.teacher is not None
        fewest = len(np.unique(trials.data.codes))
        most = max(fewest, min(len(trials.data.codes) // _ROWS_A_PROTOTYPE, _MOST_PROTOTYPES))
        sizes = [fewest]
        while sizes[-1] < most:
            larger = _GROWTH * sizes[-1]
            sizes.append(most if 2 * larger > most else larger)
        best = self._best_space(lambda _: True)
        plain = self._best_space(lambda space: not space.is_learnt)
        # One prototype a class is a linear classifier, which finds its own weights.
        linear = Space(STANDARD) if STANDARD in trials.scalings else plain
        ladder = [(linear, fewest), *((best, n) for n in sizes)]
        self._run([PrototypeRecipe(*step, is_taught=is_taught) for step in ladder])
        spaces = [plain, self._best_space(lambda space: not space.projection)]
        spaces += [v.space for v in self._ranked(lambda recipe: recipe.space.projection)[:1]]
        self._vary(lambda _: [{"space": space} for space in spaces])
        self._vary(lambda _: [{"tuning": tuning} for tuning in _TUNINGS])
        self._vary(lambda top: [{"n_prototypes": n} for n in sizes if n < top.n_prototypes][-1:])
        if not is_taught and len(trials.data.codes) >= _FEWEST_TO_LEARN:
            # Synthetic rows can bear more prototypes, and need little smoothing.
            taught = {"is_taught": True, "tuning": _TAUGHT_TUNING}
            self._vary(lambda top: [taught | {"n_prototypes": _taught_size(top, fewest)}])

    def _vary(self, changes: Callable[[PrototypeRecipe], list[dict]]) -> None:
        """Try the best prototypes so far with each of these changes."""
        for top in self._ranked(_is_prototypes)[:1]:
            self._run([top._replace(**change) for change in changes(top)])

    def finalists(self, size: Callable[[Recipe], int]) -> list[Recipe]:
        """The best votes and prototypes that are not clearly behind, and the smallest good one."""
        leaders = self._leaders()
        hits = self._trials.hits(leaders, self._n_folds)
        deficit = mcnemar(hits[0], hits)
        close = list(compress(leaders, ~deficit.exceeds(_OUT_OF_THE_RACE)))
        votes = [recipe for recipe in close if not _is_prototypes(recipe)]
        prototypes = list(filter(_is_prototypes, close))
        smallest = min(compress(leaders, ~deficit.exceeds(_STANDARD_ERRORS)), key=size)
        return [*votes[:_FINAL_VOTES], *prototypes[:_FINAL_PROTOTYPES], smallest]


def _is_prototypes(recipe: Recipe) -> bool:
    return isinstance(recipe, PrototypeRecipe)


def _taught_size(best: PrototypeRecipe, fewest: int) -> int:
    wanted = max(_FEWEST_TAUGHT, _GROWTH * best.n_prototypes)
    return max(fewest, min(wanted, _MOST_PROTOTYPES))
