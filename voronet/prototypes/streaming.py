"""The online rules on rows that arrive in batches. It all happens in the user's coordinates."""

from typing import NamedTuple

import numpy as np

from voronet.core.precision import LARGEST_VALUE
from voronet.prototypes import online, training
from voronet.prototypes.data import Labelled, right
from voronet.prototypes.frame import extent_of
from voronet.prototypes.plan import Plan

_HALF_LIFE = 100  # the rate has halved after this many rows a prototype


class Stream(NamedTuple):
    """What one batch leaves for the next."""

    prototypes: Labelled
    extent: np.ndarray  # of the rows so far and the first prototypes
    own_rates: np.ndarray = np.empty(0)  # olvq1's, for the first so many prototypes
    slowing: float = 1.0  # the first rate over the present one


def begin(batch: Labelled, plan: Plan, n_classes: int, rng: np.random.Generator) -> Stream:
    """Place prototypes among the first rows, leaving room for the classes still to come."""
    absent = n_classes - len(np.unique(batch.codes))
    placing = plan._replace(n=plan.n and plan.n - absent, steps=0)
    placed = training.fit(*batch, placing, rng)[0].prototypes
    return Stream(placed, extent_of(placed.points))


def proceed(stream: Stream, batch: Labelled, plan: Plan, n_classes: int) -> Stream:
    """Apply the rule once to each row of `batch`, in order."""
    start = _grown(stream.prototypes, batch, plan.n or 0, n_classes)
    n, drawn = len(start.codes), np.arange(len(batch.codes))
    own_rates = np.r_[stream.own_rates, np.full(n - len(stream.own_rates), plan.rate)]
    slowing = stream.slowing + np.arange(len(drawn) + 1) / (_HALF_LIFE * n)
    rates = plan.rate / slowing[:-1]
    extent = extent_of(stream.extent, batch.points)
    end = online.follow(batch, drawn, start, plan.method, rates, own_rates, plan.rate, extent)
    np.clip(end.points, -LARGEST_VALUE, LARGEST_VALUE, out=end.points)
    return Stream(end, extent, own_rates, slowing[-1])


def _grown(prototypes: Labelled, batch: Labelled, most: int, n_classes: int) -> Labelled:
    """Add the first row of each new class, then misclassified rows while there is room."""
    present, first = np.unique(batch.codes, return_index=True)
    prototypes = prototypes.joined(batch.take(first[~np.isin(present, prototypes.codes)]))
    room = most - len(prototypes.codes) - (n_classes - len(np.unique(prototypes.codes)))
    if room <= 0:
        return prototypes
    missed = batch.take(np.flatnonzero(~right(batch, prototypes)))
    known = len(prototypes.codes)
    both = prototypes.joined(missed)
    distinct = np.sort(np.unique(both.points, axis=0, return_index=True)[1])
    return prototypes.joined(both.take(distinct[distinct >= known][:room]))
