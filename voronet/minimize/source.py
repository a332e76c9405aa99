"""The model to be minimised: a teacher of labels, which may be refitted without some rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voronet.builder import build_network, size_bound
from voronet.core.codebook import Codebook
from voronet.core.network import Network
from voronet.core.precision import distinct_points
from voronet.minimize.job import Table
from voronet.minimize.vicinity import Teacher
from voronet.search import Engine, Searcher
from voronet.support.arrays import row_keys

_MODEST_LINKS = 3_000_000


class Source(NamedTuple):
    data: Codebook | Network
    engine: Engine
    rows: int | None  # how many it was compiled from
    network: Network | None  # if it is at hand
    build: Callable[[], Network]

    def teacher(self) -> Teacher:
        return lambda rows: self.engine.classify(self.data.embed(rows))

    def blank(self) -> Network:
        data = self.data
        units = np.zeros((0, data.n_features)), np.zeros(0), np.zeros((0, 0)), np.zeros(0)
        names = data.feature_names
        return Network(*units, 0, classes=data.classes, feature_names=names, dtype=data.dtype)

    def modest_network(self) -> Network | None:
        book = self.data
        if isinstance(book, Network):
            return book
        links = size_bound(np.bincount(book.codes), book.sites.shape[1])[2]
        return self.build() if links <= _MODEST_LINKS or book.sites.shape[1] <= 2 else None

    def refitted(self, table: Table, judge: Table) -> tuple["Source", bool]:
        """The source as `table` alone would have made it, and whether that could be done.

        It can if the source is the nearest-neighbour rule on these very rows. Otherwise at least
        the base points that are judging rows are taken out. A full matrix stays, and may have
        been learnt from their labels.
        """
        book = self.data
        if isinstance(book, Network) or book.mapped:
            return self, False
        rows = np.vstack([table.rows, judge.rows])
        fair = bool(among(book.points, rows).all()) and (self.rows or 0) >= _distinct(rows)
        if fair:
            kept = distinct_points(*table)
            book = replace(book, points=table.rows[kept.rows], labels=book.classes[kept.codes])
        elif len(others := np.flatnonzero(~among(book.points, judge.rows))):
            book = book.select(others, book.codes[others])
        engine = Searcher(book.sites, book.codes)
        fair = fair and not book.embedding.mixes_features
        return Source(book, engine, len(book.points), None, lambda: build_network(book)), fair


def _distinct(rows: np.ndarray) -> int:
    return len(distinct_points(rows, np.zeros(len(rows), np.int64)).rows)


def among(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each of `points`, whether it is one of `rows`."""
    return np.isin(row_keys(points), row_keys(rows))


def held_out(codes: np.ndarray, part: float, rng: np.random.Generator) -> np.ndarray:
    """A mask of rows to judge by: `part` of each class, or up to a quarter in a small table."""
    n = len(codes)
    share = min(0.25, part * max(1, 4000 / n), 20_000 / n)
    order = np.lexsort((rng.random(n), codes))
    steps = np.diff(np.floor(np.arange(n + 1) * share + 0.5)) > 0
    apart = np.zeros(n, dtype=bool)
    apart[order] = steps & (np.diff(codes[order], prepend=-1) == 0)  # a class keeps its first row
    if not apart.any():
        raise ValueError("there are too few rows to leave any out; give validation=(X, y)")
    return apart
