"""The base points that decide a row's label, and their votes."""

from typing import Any

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import LARGEST_VALUE, ranking
from voronet.core.validation import RowError
from voronet.explanation.bisectors import BisectorBound
from voronet.explanation.distances import distance_powers
from voronet.explanation.intervals import IntervalBound
from voronet.explanation.result import BasePoint, Explanation, Neighbor
from voronet.explanation.rows import as_row, by_name


def explain_by_point(book: Codebook, x: Any, free: np.ndarray) -> Explanation:
    """Why a codebook gives the row `x` its label."""
    row = as_row(x, book.feature_names, book.n_features)
    mapped = book.embedding.apply(row[None])[0]
    if not (abs(mapped) <= LARGEST_VALUE).all():
        raise RowError(0, None, book.embedding.fault)
    vote, metric = book.vote, book.embedding.metric
    powers = next(distance_powers(book, row[None]))
    order = ranking(powers, book.codes)
    distances = powers ** (1 / metric.power)
    voters = order[: vote.n_neighbors]
    reported = metric.reported(distances[voters])
    shares = vote.shares(reported[None], book.codes[voters][None], len(book.classes))[0]
    winner = int(shares.argmax())
    own = book.codes[order] == winner
    outlier = vote.max_distance is not None and bool(reported[0] > vote.max_distance)

    intervals = IntervalBound(book, row, distances[order], book.codes[order], free)
    radius = intervals.outlier_radius()
    if outlier:
        shares = np.zeros_like(shares)
    elif vote.n_neighbors == 1 and metric.has_planar_bisectors:
        bisectors = BisectorBound(book, row, mapped, free)
        radius = min(radius, bisectors.radius(order[own], order[~own]))
    else:
        radius = min(radius, intervals.vote_radius(winner))
    if vote.calibration and not outlier:
        least = np.full(len(book.classes), np.inf)
        np.minimum.at(least, book.codes, distances)
        shares = vote.calibration.probabilities(least[None])[0]

    def describe(index: int) -> BasePoint:
        values = by_name(book.decode([index])[0], book.feature_names)
        return BasePoint(int(index), book.labels.item(index), values, float(distances[index]))

    return Explanation(
        vote.outlier_label if outlier else book.classes.item(winner),
        radius,
        by_name(row, book.feature_names),
        base_point=describe(order[own][0]),
        rival=None if own.all() else describe(order[~own][0]),
        neighbors=() if book.condensed else _neighbors(book, voters, reported, outlier),
        probabilities=dict(zip(book.classes.tolist(), shares.tolist(), strict=True)),
        outlier=outlier,
        max_distance=vote.max_distance,
        norm="euclidean" if metric.normalises else metric.name,
    )


def _neighbors(
    book: Codebook, voters: np.ndarray, distances: np.ndarray, outlier: bool
) -> tuple[Neighbor, ...]:
    k = len(voters)
    # With a class to each neighbour, the shares are their own votes.
    votes = np.zeros(k) if outlier else book.vote.shares(distances[None], np.arange(k)[None], k)[0]
    rows = voters if book.table_rows is None else book.table_rows[voters]
    values = [by_name(point, book.feature_names) for point in book.decode(voters)]
    labels = book.labels[voters].tolist()
    return tuple(map(Neighbor, rows.tolist(), labels, values, distances.tolist(), votes.tolist()))
