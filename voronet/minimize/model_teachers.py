"""Teachers made from a codebook or a network."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from voronet.builder import has_exact_network, size_bound
from voronet.core.codebook import Codebook
from voronet.core.network import Network
from voronet.core.precision import distinct_points
from voronet.minimize.folds import among
from voronet.minimize.teacher import Predict, Refitted, Teacher
from voronet.search import Engine, Searcher
from voronet.support.arrays import LabelledRows, row_keys

_MODEST_WEIGHTS = 20_000_000  # planes times features, were every pair of points to need a plane
_MODEST_POINTS = {1: np.inf, 2: np.inf, 3: 20_000, 4: 20_000, 5: 10_000}  # few pairs do, here
_MODEST_VOTES = 1_000_000  # points times k², which the order-k diagram's work grows with


def network_teacher(network: Network, engine: Engine) -> Teacher:
    return Teacher(
        engine.classify,
        network.classes,
        network.n_features,
        network.feature_names,
        network.dtype,
        network=network,
        has_modest_network=True,
    )


def codebook_teacher(
    book: Codebook,
    engine: Engine,
    compiled_rows: int | None,
    network: Network | None,
    build_network: Callable[[], Network],
) -> Teacher:
    """`engine` is ``Searcher.of(book)``, and `network` the exact one if it is built already."""
    if book.vote.max_distance is not None:
        raise ValueError(
            "a threshold network cannot tell outliers by their distance; minimise the model "
            "without max_distance"
        )
    return Teacher(
        _predictor(book, engine),
        book.classes,
        book.n_features,
        book.feature_names,
        book.dtype,
        book.embedding,
        refit=None if book.mapped else partial(_refit, book, compiled_rows or 0),
        network=network,
        build_network=build_network,
        has_modest_network=network is not None or _has_modest_network(book),
    )


def _predictor(book: Codebook, engine: Engine) -> Predict:
    embedding = book.search_space.embedding
    return lambda rows: engine.classify(embedding.apply(rows))


def _has_modest_network(book: Codebook) -> bool:
    if not has_exact_network(book):
        return False
    n, d = book.sites.shape
    k = book.vote.n_neighbors
    if k > 1:
        return n * k * k <= _MODEST_VOTES
    planes = size_bound(np.bincount(book.codes), d)[0]
    return n <= _MODEST_POINTS.get(d, 0) or (d > 3 and planes * book.n_features <= _MODEST_WEIGHTS)


def _refit(
    book: Codebook, compiled_rows: int, training: LabelledRows, validation: LabelledRows
) -> Refitted:
    """The codebook as `training` alone would have made it.

    That is known if it is the nearest-neighbour rule on these very rows. Otherwise at least the
    base points that are validation rows are taken out. A full matrix stays, and may have been
    learnt from their labels.
    """
    rows = training.joined(validation).rows
    is_of_rows = among(book.points, rows).all() and compiled_rows >= len(np.unique(row_keys(rows)))
    k = book.vote.n_neighbors
    is_of_rows &= len(training.codes) >= k
    if is_of_rows:
        if k == 1:
            kept = distinct_points(*training)
            training = LabelledRows(training.rows[kept.rows], kept.codes)
        labels = book.classes[training.codes]
        book = replace(book, points=training.rows, labels=labels, table_rows=None)
    elif len(others := np.flatnonzero(~among(book.points, validation.rows))) >= k:
        book = book.select(others, book.codes[others])
    fair = bool(is_of_rows) and not book.embedding.mixes_features
    return Refitted(_predictor(book, Searcher.of(book)), fair)
