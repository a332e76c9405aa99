"""Distillation (Hinton, Vinyals and Dean 2015): a teacher's answers on real and synthetic rows."""

import numpy as np

from voronet.core.synthetic import range_snap
from voronet.integer.batches import Batches, SoftRows
from voronet.support.arrays import chunks

_SYNTHETIC_A_ROW = 30
MOST_SYNTHETIC = 120_000
_MOST_VALUES = 40_000_000
_REAL_SHARE = 0.25  # of the rows taught, at least
_JITTERS = (0.25, 0.5, 0.9)


def synthesise(rows: np.ndarray, batches: Batches, rng: np.random.Generator) -> np.ndarray:
    """Rows to ask the teacher about, in the user's units: `rows`, jittered within their range."""
    most = min(MOST_SYNTHETIC, _MOST_VALUES // (rows.shape[1] + batches.n_classes))
    count = min(most, _SYNTHETIC_A_ROW * len(rows))
    real = batches._replace(rows=rows.astype(np.float64))
    snap = range_snap(real.rows)
    new = np.empty((count, rows.shape[1]), rows.dtype)
    for part in chunks(*new.shape):
        picks = rng.integers(len(rows), size=len(new[part]))
        moved = real.jittered(picks, rng.choice(_JITTERS, (len(picks), 1)), rng)
        new[part] = snap(moved, rows[picks])
    return new


def with_real_share(taught: SoftRows, n_real: int) -> SoftRows:
    """`taught`, with its last `n_real` rows, the real ones, repeated up to their share."""
    n = len(taught.rows)
    wanted = _REAL_SHARE / (1 - _REAL_SHARE) * (n - n_real)
    repeats = np.tile(np.arange(n - n_real, n), max(0, round(wanted / n_real) - 1))
    picks = np.concatenate([np.arange(n), repeats])
    return SoftRows(taught.rows[picks], taught.shares[picks])


def sharpened(shares: np.ndarray) -> np.ndarray:
    """Probabilities cubed, so that few of a student's bytes go on classes that never win."""
    cubes = shares**3
    return cubes / cubes.sum(axis=1, keepdims=True)
