"""Distillation (Hinton, Vinyals and Dean 2015): a teacher's answers on real and synthetic rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from voronet.core.labels import find_classes
from voronet.core.precision import NO_CLASS
from voronet.integer.lessons import Lessons, SoftRows, one_hot
from voronet.support.arrays import chunks

Oracle = Callable[[np.ndarray], Any]  # rows -> probabilities (rows, classes), or labels (rows,)
Sampler = Callable[[np.random.Generator, int], np.ndarray]

_SYNTHETIC_A_ROW = 30
MOST_SYNTHETIC = 120_000
_MOST_VALUES = 40_000_000
_VALUES_A_CALL = 1 << 21
_REAL_SHARE = 0.25  # of the rows taught, at least
_JITTERS = (0.25, 0.5, 0.9)


def ask(teacher: Oracle, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The teacher's probabilities (rows, classes), or 1 for its label if it gives those."""
    parts = chunks(len(rows), rows.shape[1] + len(classes), _VALUES_A_CALL)
    return np.vstack([_as_shares(teacher(rows[p]), len(rows[p]), classes) for p in parts])


def _as_shares(given: Any, n: int, classes: np.ndarray) -> np.ndarray:
    answers = np.asarray(given)
    if answers.shape == (n,):
        codes = find_classes(answers, classes)
        if (codes == NO_CLASS).any():
            unknown = answers[codes == NO_CLASS].tolist()[0]
            raise ValueError(f"the teacher gave the label {unknown!r}, which is not a known class")
        return one_hot(codes, len(classes))
    if answers.shape != (n, len(classes)):
        raise ValueError(
            f"the teacher must give labels of shape ({n},) or probabilities of shape "
            f"({n}, {len(classes)}), not shape {answers.shape}"
        )
    shares = answers.astype(np.float32)
    totals = shares.sum(axis=1, keepdims=True)
    if not ((shares >= 0).all() and np.isfinite(totals).all() and totals.all()):
        raise ValueError("the teacher's probabilities must be finite, at least 0, and not all 0")
    return shares / totals


def synthesise(
    rows: np.ndarray, lessons: Lessons, sampler: Sampler | None, rng: np.random.Generator
) -> np.ndarray:
    """Rows to ask the teacher about, in the user's units: `rows` themselves, and new ones."""
    most = min(MOST_SYNTHETIC, _MOST_VALUES // (rows.shape[1] + lessons.n_classes))
    count = min(most, _SYNTHETIC_A_ROW * len(rows))
    if sampler is None:
        return _between_neighbours(rows, lessons, count, rng)
    new = np.asarray(sampler(rng, count))
    if new.shape != (count, rows.shape[1]) or not np.isfinite(new).all():
        raise ValueError(
            f"sampler(rng, {count}) must give finite rows of shape ({count}, {rows.shape[1]}), "
            f"and gave shape {new.shape}"
        )
    return new


def _between_neighbours(
    rows: np.ndarray, lessons: Lessons, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Jittered rows that stay within each feature's range. Whole numbers stay whole, and a
    feature with two values is left as it is, so that one-hot categories stay valid."""
    real = lessons._replace(rows=rows.astype(np.float64))
    low, high = real.rows.min(axis=0), real.rows.max(axis=0)
    is_whole = ~(real.rows % 1).any(axis=0)
    is_flag = ((real.rows == low) | (real.rows == high)).all(axis=0)
    new = np.empty((count, rows.shape[1]), rows.dtype)
    for part in chunks(*new.shape):
        picks = rng.integers(len(rows), size=len(new[part]))
        moved = real.jittered(picks, rng.choice(_JITTERS, (len(picks), 1)), rng).clip(low, high)
        new[part] = np.where(is_flag, rows[picks], np.where(is_whole, np.rint(moved), moved))
    return new


def mixed(real: SoftRows, synthetic: SoftRows) -> SoftRows:
    """All the rows to teach, with the real ones repeated up to their share."""
    wanted = _REAL_SHARE / (1 - _REAL_SHARE) * len(synthetic.rows)
    parts = [synthetic] + [real] * max(1, round(wanted / len(real.rows)))
    return SoftRows(*map(np.vstack, zip(*parts, strict=True)))


def sharpened(shares: np.ndarray) -> np.ndarray:
    """Probabilities cubed, so that few of a student's bytes go on classes that never win."""
    cubes = shares**3
    return cubes / cubes.sum(axis=1, keepdims=True)
