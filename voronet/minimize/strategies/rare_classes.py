"""Keeps classes that accuracy alone would give up, by oversampling them in the transfer set."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from voronet.core.network import Network
from voronet.minimize import checking, folds
from voronet.minimize.state.coverage import Coverage
from voronet.minimize.state.working import WorkingNetwork
from voronet.minimize.strategies.selection import CLEARLY
from voronet.minimize.teacher import Teacher
from voronet.support.arrays import LabelledRows

KEPT_SHARE = 0.5  # of a protected class's rows
_AIMED_SHARE = 0.55  # of its training rows, which leaves room for the held-out ones
_LEAST_SHARE = 0.002  # of the transfer set, for each protected class
_TRIES = 4


class TrainingSet(NamedTuple):
    """What a student learns from, as float32 working rows."""

    real: LabelledRows
    transfer: LabelledRows
    protected: np.ndarray  # class indices


class StudentNetwork(NamedTuple):
    """A network in training, and the oversampling that it has needed."""

    network: WorkingNetwork
    shares: np.ndarray  # the least share of the transfer set for each protected class
    keeps_classes: bool
    fidelity: float = 0.0  # to the transfer set, once polished


def protected_classes(
    teacher: Teacher, table: LabelledRows, split: list[folds.Fold], max_units: int | None
) -> np.ndarray:
    """The classes that the teacher finds in held-out rows, and not clearly less than half of.

    A budget that has no room for them is refused.
    """
    sizes = np.bincount(table.codes)
    if len(split) == 1 and sizes.max() > 1:  # one split has too few rows of a rare class
        split = folds.cross_validation(teacher, table, np.random.default_rng(0))
    codes = np.concatenate([fold.validation.codes for fold in split])
    tried = np.bincount(codes, minlength=len(sizes))
    hits = np.bincount(codes[folds.teacher_right(split)], minlength=len(sizes))
    found = (hits > 0) & (hits >= KEPT_SHARE * (tried - CLEARLY * np.sqrt(tried)))
    protected = np.flatnonzero(np.where(tried > 0, found, sizes > 0))
    # Each class but one needs a cell, and k planes make at most 2**k regions.
    others = max(len(protected) - 1, 0)
    if max_units is not None and max_units < others + others.bit_length():
        raise refusal(f"within max_units={max_units} ", teacher.classes[protected], "max_units")
    return protected


def refusal(limit: str, labels: np.ndarray, option: str) -> ValueError:
    shown = ", ".join(map(repr, labels[:10].tolist())) + (", ..." if len(labels) > 10 else "")
    return ValueError(
        f"no network {limit}was found that keeps half of the rows of each of the classes {shown}; "
        f"raise {option}, or give keep_classes=False to let it lose classes"
    )


def lost_of(protected: np.ndarray, network: Network, table: LabelledRows) -> np.ndarray:
    """Those of the `protected` classes of which the network misses most rows."""
    if not len(protected):
        return protected
    return protected[checking.lost_classes(network, *table, KEPT_SHARE)[protected]]


def first_shares(data: TrainingSet) -> np.ndarray:
    n = len(data.protected)
    return np.full(n, min(_LEAST_SHARE, 0.1 / max(n, 1)))


def keeping_classes(
    step: Callable[[LabelledRows], WorkingNetwork],
    data: TrainingSet,
    shares: np.ndarray,
    rng: np.random.Generator,
    retry: bool = True,
) -> StudentNetwork:
    """Run `step` on the transfer set, and again with more rows of any class that it loses."""
    present = _counts(data.transfer.codes, data.protected) / len(data.transfer.codes)
    for _ in range(_TRIES if retry else 1):
        network = step(_oversampled(data, shares - present, rng))
        recall = _recall(network, data)
        lost = recall < _AIMED_SHARE
        if not lost.any():
            break
        factor = np.where(recall > _AIMED_SHARE / 2, 1.5, 4)
        shares = np.where(lost, factor * np.maximum(shares, present), shares)
        shares /= max(shares.sum(), 1)
    return StudentNetwork(network, shares, bool((recall >= KEPT_SHARE).all()))


def _counts(codes: np.ndarray, classes: np.ndarray) -> np.ndarray:
    return np.bincount(codes, minlength=classes.max(initial=0) + 1)[classes]


def _recall(network: WorkingNetwork, data: TrainingSet) -> np.ndarray:
    if not len(data.protected):
        return np.zeros(0)
    hits = _counts(data.real.codes[Coverage(network, data.real).right()], data.protected)
    return hits / _counts(data.real.codes, data.protected)


def _oversampled(data: TrainingSet, lacking: np.ndarray, rng: np.random.Generator) -> LabelledRows:
    """The transfer set, and the `lacking` share of it again from each class's real rows."""
    extra = (lacking * len(data.transfer.codes)).astype(int)
    if not (extra > 0).any():
        return data.transfer
    picks = [
        np.resize(rng.permutation(np.flatnonzero(data.real.codes == code)), count)
        for code, count in zip(data.protected[extra > 0], extra[extra > 0], strict=True)
    ]
    both = data.transfer.joined(data.real.take(np.concatenate(picks)))
    return both.take(rng.permutation(len(both.codes)))
