"""A transfer set for distillation: SMOTE-like rows around the real ones, labelled by a teacher."""

from typing import NamedTuple

import numpy as np

from voronet.core.embedding import Embedding
from voronet.core.synthetic import Snap
from voronet.minimize.settings import TransferSettings
from voronet.minimize.state.frames import in_float32, to_working, working_rows
from voronet.minimize.teacher import Predict
from voronet.search import Searcher
from voronet.support.arrays import LabelledRows, chunks
from voronet.support.cancellation import checkpoint

RELABELLED = (
    "The nearest row in rescaled features is clearly more accurate than the source, "
    "so it labelled the synthetic rows."
)

_VALUES_AT_ONCE = 1 << 19
_PRODUCTS_AT_ONCE = 1 << 29  # of the search for neighbours, between two checkpoints


class TransferSet(NamedTuple):
    table: LabelledRows  # float32 working rows, real and synthetic, shuffled
    relabelled: bool  # whether 1-NN in working coordinates took the teacher's place


def make_transfer_set(
    table: LabelledRows,
    frame: Embedding,
    predict: Predict,
    snap: Snap,
    accuracy: float,
    settings: TransferSettings,
    rng: np.random.Generator,
    share: float = 1.0,
) -> TransferSet:
    """Real rows, and synthetic ones in their local shape; `share` of the usual number.

    `accuracy` is that of `predict`. Where the nearest row in working coordinates is clearly
    better, as it is for features of unlike scales, that labels the synthetic rows instead.
    With an `accuracy` of 1 it never does.
    """
    checkpoint()
    n, d = table.rows.shape
    size = min(settings.rows_a_row * n * share, settings.teacher_work / (n * d))
    size = int(np.clip(size, settings.fewest_rows, settings.most_rows))
    n_real = int(np.clip(n, settings.real_share * size, size / 2))
    real = in_float32(working_rows(frame, table.take(rng.permutation(n)[:n_real])))
    parts = [real.take(np.arange(n_real) % n)]

    anchors = table.take(rng.permutation(n)[: settings.anchors])
    points = to_working(frame, anchors.rows)
    searcher = Searcher(points, anchors.codes)
    k = int(np.clip(len(points) // 12, 1, settings.neighbours))
    neighbours = _neighbours(searcher, points, k)
    errors = np.mean(anchors.codes[neighbours[:, 0]] != anchors.codes)
    relabel = bool(errors < settings.relabel_below * (1 - accuracy))

    jitter = np.interp(points.shape[1], settings.jitter_dimensions, settings.jitter)
    for part in chunks(size - n_real, d, _VALUES_AT_ONCE + d):
        checkpoint()
        own = rng.integers(len(points), size=len(range(size - n_real)[part]))
        picks = rng.integers(k, size=(5, len(own)))
        towards, a, b, c, e = (anchors.rows[neighbours[own, pick]] for pick in picks)
        step = settings.mix * (towards - anchors.rows[own]) + jitter * (a - b + c - e)
        moved = anchors.rows[own] + rng.random((len(own), 1)) * step
        synthetic = snap(moved, anchors.rows[own])
        working = to_working(frame, synthetic)
        codes = searcher.classify(working) if relabel else predict(synthetic)
        parts.append(in_float32(LabelledRows(working, codes).take(np.isin(codes, real.codes))))
    joined = LabelledRows(*map(np.concatenate, zip(*parts, strict=True)))
    return TransferSet(joined.take(rng.permutation(len(joined.codes))), relabel)


def _neighbours(searcher: Searcher, points: np.ndarray, k: int) -> np.ndarray:
    """The numbers (n, k) of each point's nearest others."""
    found = np.empty((len(points), k + 1), np.int64)
    for part in chunks(len(points), points.size, _PRODUCTS_AT_ONCE):
        checkpoint()
        found[part] = searcher.nearest(points[part], k + 1)[1]
    dropped = found == np.arange(len(points))[:, None]
    dropped[~dropped.any(axis=1), -1] = True  # its repeats came before the point itself
    return found[~dropped].reshape(-1, k)
