"""One fold's work: the hits of every vote from one search, and one training of prototypes."""

import numpy as np

from voronet.core.embedding import Embedding, Metric
from voronet.core.vote import Vote
from voronet.fitting.recipes import PrototypeRecipe
from voronet.prototypes import starts
from voronet.prototypes.frame import restored, training_frame
from voronet.prototypes.lvq import annealing, effort
from voronet.prototypes.lvq.options import LVQOptions
from voronet.prototypes.settings import FIRST_RATES
from voronet.search.queries import nearest
from voronet.support.arrays import LabelledRows, chunks, thinned

NEIGHBOURS = (3, 4, 5, 7, 10, 15, 21, 31, 51)
_TRIAL_SHARE = 0.2  # of LVQ's usual steps
_FINAL_SHARE = 2.0
_FEWEST_STEPS = 12_000
_FRAME_ROWS = 20_000
_FARTHEST = 1e12  # in the frame, for outliers that its sample missed; float32 holds the square


def votes_among(n_rows: int, most: int) -> list[Vote]:
    """The votes worth trying on so many rows, the simplest first."""
    sizes = [k for k in NEIGHBOURS if k <= min(most, n_rows / 3)]
    return [Vote(), *(Vote(k, weights) for k in sizes for weights in ("uniform", "distance"))]


def vote_answers(
    points: LabelledRows, rows: np.ndarray, own: np.ndarray | None, metric: Metric, most: int
) -> dict[Vote, np.ndarray]:
    """Each vote's class for each embedded row. A row that is point number `own` is left out.

    No vote has more than `most` neighbours.
    """
    votes = votes_among(len(points.rows), most)
    k = votes[-1].n_neighbors + (0 if own is None else 1)
    distances, found = nearest(points.rows, rows, k, codes=points.codes, power=metric.power)
    if own is not None:
        others = np.argsort(found == own[:, None], axis=1, kind="stable")[:, :-1]
        distances = np.take_along_axis(distances, others, axis=1)
        found = np.take_along_axis(found, others, axis=1)
    distances = metric.reported(distances)
    codes = points.codes[found]
    n_classes = int(codes.max()) + 1
    answers = {vote: np.empty(len(rows), codes.dtype) for vote in votes}
    for part in chunks(len(rows), n_classes + k):
        for vote in votes:
            voters = part, slice(vote.n_neighbors)
            shares = vote.shares(distances[voters], codes[voters], n_classes)
            answers[vote][part] = shares.argmax(axis=1)
    return answers


def train_prototypes(
    data: LabelledRows,
    embedding: Embedding,
    recipe: PrototypeRecipe,
    rng: np.random.Generator,
    is_final: bool,
) -> LabelledRows:
    """Prototypes where `embedding` takes the rows. A trial takes a tenth of the final steps."""
    frame, dtype = training_frame(embedding.apply(thinned(data.rows, _FRAME_ROWS)))
    rows = np.empty((len(data.rows), embedding.apply(data.rows[:0]).shape[1]), dtype)
    for part in chunks(*data.rows.shape):
        rows[part] = frame.apply(embedding.apply(data.rows[part])).clip(-_FARTHEST, _FARTHEST)
    data = LabelledRows(rows, data.codes.astype(np.int32))
    start = starts.place(data, recipe.n_prototypes, "kmeans", rng)
    inverse_temperature, jitter = recipe.tuning
    options = LVQOptions(
        "soft", FIRST_RATES["soft"], inverse_temperature=inverse_temperature, jitter=jitter
    )
    usual = effort.final_steps("soft", len(data.rows), *start.rows.shape)
    steps = max(_FEWEST_STEPS, int(usual * (_FINAL_SHARE if is_final else _TRIAL_SHARE)))
    end = annealing.train(data, start, options, steps, rng, lambda _: None)
    return end._replace(rows=restored(frame, end.rows))
