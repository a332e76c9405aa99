"""The k nearest points, by filter and refine: from groups to points in float32, then in float64."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from voronet.export.onnx import costs
from voronet.export.onnx.graph import Graph, Table, ints
from voronet.export.onnx.rerank import Reranker

_MOST_POINTS = 1 << 19  # in the groups that are opened at once


class Shortlist(NamedTuple):
    """Each row's neighbours are in its `groups`, and do not score below its `floor`."""

    groups: str  # bool (rows, groups)
    score: Callable[[str, str], str]  # from row and group numbers (n,) to scores (n, size)
    floor: str  # (rows, 1)


def nearest_points(reranker: Reranker, rows: str, shortlist: Shortlist, k: int) -> list[str]:
    """The measures and places (rows, k) of the nearest points to the float64 `rows`.

    Points are ranked in the order of their places, and so of their classes, which settles ties.
    A row that has no groups gets infinite measures.
    """
    g = reranker.g
    counts = _counts(g, shortlist.groups)

    def work(numbers: str) -> list[Table]:
        row, place, starts, ends = _sift(reranker, shortlist, numbers, g.pick(counts, numbers))
        measures = g.Pad(_measure(reranker, rows, row, place), ints(0, 1), np.float64(np.inf))
        # Lay each row's points side by side. Spare slots take the infinity just added.
        width = g.Max(g.ReduceMax(g.Sub(ends, starts), keepdims=0), np.int64(k))
        slots = g.Add(starts, g.Range(np.int64(0), width, np.int64(1)))
        slots = g.Where(g.Less(slots, ends), slots, np.int64(-1))
        least, at = g.smallest(g.pick_each(measures, slots), k, axis=1)
        places = g.pick_each(place, g.GatherElements(slots, at, axis=1))
        return [Table(least, np.float64, (k,)), Table(places, np.int64, (k,))]

    most = g.Max(g.ReduceMax(counts, keepdims=0), np.int64(1))
    step = g.fitting(_MOST_POINTS // reranker.groups.size, most, rows)
    return [table.name for table in g.tables_in_chunks(g.numbers(rows), step, work)]


def _counts(g: Graph, mask: str) -> str:
    return g.cast(g.sum(g.cast(mask, np.float32), 1), np.int64)


def _sift(reranker: Reranker, shortlist: Shortlist, numbers: str, counts: str) -> list[str]:
    """The row and place of each point that reaches its row's floor, for the rows with these
    `numbers` and `counts` of groups; and where (rows, 1) each row's points start and end."""
    g = reranker.g
    groups = reranker.groups
    pairs = g.pairs(g.Gather(shortlist.groups, numbers))
    pairs = g.Add(pairs, g.Pad(g.Slice(numbers, ints(0), ints(1)), ints(0, 1)))
    step = g.Min(g.length(pairs), np.int64(groups.at_once))
    scores = g.in_chunks(
        pairs, step, lambda some: shortlist.score(*g.unzip(some)), np.float32, groups.size
    )
    row, group = g.unzip(pairs)
    beaten = g.Less(scores, g.Gather(shortlist.floor, row))
    kept = g.And(g.Not(beaten), g.Gather(groups.real(), group))
    pair, member = g.unzip(g.pairs(kept))
    place = g.Add(g.Mul(g.pick(group, pair), np.int64(groups.size)), member)

    # Both lists of pairs begin with a spare one.
    pair_ends = g.Add(g.CumSum(_counts(g, kept), np.int64(0)), np.int64(1))
    last_pair = g.CumSum(counts, np.int64(0))
    bounds = (g.pick(pair_ends, at) for at in (g.Sub(last_pair, counts), last_pair))
    return [g.pick(row, pair), place, *(g.Unsqueeze(bound, ints(1)) for bound in bounds)]


def _measure(reranker: Reranker, rows: str, row: str, place: str) -> str:
    """The measure between each `row` and the point at its `place`."""
    g = reranker.g

    def work(some: str) -> str:
        point = g.cast(g.Gather(reranker.points, g.pick(place, some)), np.float64)
        return reranker.measures(point, g.Gather(rows, g.pick(row, some)), axis=1)

    step = g.fitting(costs.STEP_VALUES, ints(reranker.groups.d), row)
    return g.in_chunks(g.numbers(row), step, work, np.float64)
