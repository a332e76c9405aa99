"""The online rules on rows that arrive in batches. It all happens in the user's coordinates."""

from typing import NamedTuple

import numpy as np

from voronet.core.precision import LARGEST_VALUE
from voronet.core.vote import Calibration
from voronet.prototypes.calibration import ENOUGH_ROWS, calibrate, class_distances
from voronet.prototypes.distances import correct
from voronet.prototypes.frame import extent_of
from voronet.prototypes.lvq import online, training
from voronet.prototypes.lvq.options import LVQOptions
from voronet.prototypes.settings import HALF_LIFE
from voronet.support.arrays import LabelledRows, thinned


class Stream(NamedTuple):
    """What one batch leaves for the next."""

    prototypes: LabelledRows
    extent: np.ndarray  # of the rows so far and the first prototypes
    calibration: Calibration
    # Class distances of recent rows, measured before they were learnt from.
    recent: LabelledRows | None = None
    n_rows: int = 0
    own_rates: np.ndarray = np.empty(0)  # OLVQ1's, for the first so many prototypes
    decay: float = 1.0  # the first rate over the present one


def begin(
    batch: LabelledRows, options: LVQOptions, n_classes: int, rng: np.random.Generator
) -> Stream:
    """Place prototypes among the first rows, leaving room for the classes still to come."""
    absent = n_classes - len(np.unique(batch.codes))
    placing = options._replace(n=options.n and options.n - absent, steps=0)
    start, _, calibration = training.fit(*batch, placing, rng)
    return Stream(start.prototypes, extent_of(start.prototypes.rows), calibration)


def proceed(stream: Stream, batch: LabelledRows, options: LVQOptions, n_classes: int) -> Stream:
    """Apply the rule once to each row of `batch`, in order."""
    start = _grown(stream.prototypes, batch, options.n or 0, n_classes)
    n = len(start.codes)
    drawn = np.arange(len(batch.codes))
    own_rates = np.r_[stream.own_rates, np.full(n - len(stream.own_rates), options.rate)]
    decay = stream.decay + np.arange(len(drawn) + 1) / (HALF_LIFE * n)
    extent = extent_of(stream.extent, batch.rows)
    end = online.follow(batch, drawn, start, options, options.rate / decay[:-1], own_rates, extent)
    np.clip(end.rows, -LARGEST_VALUE, LARGEST_VALUE, out=end.rows)
    stream = _recalibrated(stream, batch, n_classes)
    end = options.constrained(end)
    return stream._replace(prototypes=end, extent=extent, own_rates=own_rates, decay=decay[-1])


def _recalibrated(stream: Stream, batch: LabelledRows, n_classes: int) -> Stream:
    """Prequential calibration: fitted again each time that the rows have doubled."""
    n_rows = stream.n_rows + len(batch.codes)
    if not stream.n_rows:  # the prototypes were placed on this batch
        return stream._replace(n_rows=n_rows)
    rows, codes = (thinned(part, ENOUGH_ROWS) for part in batch)
    recent = LabelledRows(class_distances(stream.prototypes, rows, n_classes), codes)
    if stream.recent is not None:
        recent = stream.recent.joined(recent).take(np.s_[-2 * ENOUGH_ROWS :])
    if n_rows.bit_length() > stream.n_rows.bit_length():
        stream = stream._replace(calibration=calibrate(*recent))
    return stream._replace(recent=recent, n_rows=n_rows)


def _grown(start: LabelledRows, batch: LabelledRows, most: int, n_classes: int) -> LabelledRows:
    """Add the first row of each new class, then misclassified rows while there is room."""
    present, first = np.unique(batch.codes, return_index=True)
    prototypes = start.joined(batch.take(first[~np.isin(present, start.codes)]))
    known = len(prototypes.codes)
    room = most - known - (n_classes - len(np.unique(prototypes.codes)))
    if room <= 0:
        return prototypes
    both = prototypes.joined(batch.take(~correct(batch, prototypes)))
    distinct = np.sort(np.unique(both.rows, axis=0, return_index=True)[1])
    return prototypes.joined(both.take(distinct[distinct >= known][:room]))
