"""A perceptron with one hidden layer of 8-bit weights, by quantisation-aware training.

It gets what voronet's integer models get: rows jittered along their neighbours, with the jitter
chosen on a fifth of them, Adam on a cosine schedule, and straight-through rounding.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from benchmarks.budget.chips import table
from benchmarks.data import Data
from voronet.integer.batches import Batches
from voronet.integer.training import BATCH
from voronet.support.adam import Adam
from voronet.support.arrays import LabelledRows
from voronet.support.holdout import stratified_holdout

JITTERS = (0.15, 0.35, 0.6, 1.0)
TRIAL_STEPS = 1500
LAST_STEPS = 15_000
_BATCHES_A_DRAW = 20
_RATE = 0.02
_DECAY = 0.01
_FREE_SHARE = 0.8  # of the steps, before the rounding starts


class Perceptron(NamedTuple):
    """Scores are ``relu(x @ first + first_bias) @ second + second_bias``, on raw rows."""

    first: np.ndarray  # whole numbers from -127 to 127, like `second`
    first_bias: np.ndarray
    second: np.ndarray
    second_bias: np.ndarray

    def predict(self, X: np.ndarray) -> np.ndarray:
        hidden = np.maximum(X @ self.first + self.first_bias, 0)
        return (hidden @ self.second + self.second_bias).argmax(axis=1)

    def to_c(self, X: np.ndarray) -> str:
        """Integer C with int16 biases, shifted so that rows like `X` do not overflow."""
        shift = _shift_into_int16(abs(X @ self.first).max() + abs(self.first_bias).max())
        second_bias = self.second_bias / 2**shift
        lift = _shift_into_int16(abs(second_bias).max())
        features, units = self.first.shape
        return (
            f"enum {{ FEATURES = {features}, UNITS = {units}, CLASSES = {len(second_bias)}, "
            f"SHIFT = {shift}, LIFT = {lift} }};\n"
            + table("weights", np.append(self.first.T, self.second.T).astype(np.int8))
            + table("first_bias", np.rint(self.first_bias / 2**shift).astype(np.int16))
            + table("second_bias", np.rint(second_bias / 2**lift).astype(np.int16))
            + _INTEGER
        )

    def to_emlearn(self) -> str:
        """The same network in emlearn's C, which is float32. It needs no softmax."""
        from benchmarks.budget.emlearn_c import network

        return network([self.first, self.second], [self.first_bias, self.second_bias])


def fit(data: Data, units: int, effort: float) -> Perceptron:
    rng = np.random.default_rng(0)
    rows = LabelledRows(data.X, data.y)
    n_classes = int(data.y.max()) + 1
    held = stratified_holdout(data.y, 0.2, rng)
    part = Batches.of(rows.take(~held), n_classes, rng)

    def accuracy(jitter: float) -> float:
        trial = _train(part, units, jitter, effort * TRIAL_STEPS)
        return float(np.mean(trial.predict(data.X[held]) == data.y[held]))

    jitter = max(JITTERS, key=accuracy)
    return _train(Batches.of(rows, n_classes, rng), units, jitter, effort * LAST_STEPS)


def _train(batches: Batches, units: int, jitter: float, steps: float) -> Perceptron:
    rng = np.random.default_rng(0)
    centre = batches.rows.mean(axis=0)
    spread = batches.rows.std(axis=0)
    # An almost constant feature would otherwise take all the range of the rounded weights.
    scale = np.maximum(spread, spread.mean())
    first = rng.standard_normal((len(centre), units), np.float32) / len(centre) ** 0.5
    second = rng.standard_normal((units, batches.n_classes), np.float32) / units**0.5
    learnt = [first, np.full_like(first[0], 0.5), second, np.zeros_like(second[0])]
    adams = [Adam(values) for values in learnt]
    for done in np.arange(0, 1, _BATCHES_A_DRAW / steps).tolist():
        rows, targets = batches.draw(BATCH * _BATCHES_A_DRAW, jitter, rng)
        rows = (rows - centre) / scale
        rate = _RATE * (1 + float(np.cos(np.pi * done))) / 2
        for at in range(0, len(rows), BATCH):
            weights = first, second
            if done > _FREE_SHARE:
                whole_first, gains, whole_second, step = _rounded(first, second, scale)
                weights = whole_first * gains * scale[:, None], whole_second * step / gains[:, None]
            x = rows[at : at + BATCH]
            hidden = np.maximum(x @ weights[0] + learnt[1], 0)
            errors = softmax(hidden @ weights[1] + learnt[3], axis=1) - targets[at : at + BATCH]
            back = np.where(hidden > 0, errors @ weights[1].T, 0)
            gradients = x.T @ back, back.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)
            for values, adam, gradient in zip(learnt, adams, gradients, strict=True):
                values -= rate * (adam.direction(gradient) + _DECAY * values)
    whole_first, gains, whole_second, step = _rounded(first, second, scale)
    first_bias = learnt[1] / gains - centre @ whole_first
    return Perceptron(whole_first, first_bias, whole_second, learnt[3] / step)


def _rounded(first: np.ndarray, second: np.ndarray, scale: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each layer in whole numbers, and its step. A unit's step passes through its ReLU for free."""
    raw = first / scale[:, None]
    gains = abs(raw).max(axis=0) / 127
    folded = second * gains[:, None]
    step = abs(folded).max() / 127
    return np.rint(raw / gains), gains, np.rint(folded / step), step


def _shift_into_int16(largest: float) -> int:
    return max(0, int(largest).bit_length() - 14)


_INTEGER = """
int32_t classify(const int16_t *x)
{
    int16_t hidden[UNITS];
    unsigned at = 0;
    for (int u = 0; u < UNITS; u++) {
        int32_t sum = 0;
        for (int j = 0; j < FEATURES; j++) sum += (int32_t)x[j] * weights[at++];
        sum = (sum >> SHIFT) + first_bias[u];
        hidden[u] = sum > 0 ? sum : 0;
    }
    int32_t most = INT32_MIN;
    int best = 0;
    for (int c = 0; c < CLASSES; c++) {
        int32_t sum = second_bias[c] * ((int32_t)1 << LIFT);
        for (int u = 0; u < UNITS; u++) sum += (int32_t)hidden[u] * weights[at++];
        if (sum > most) most = sum, best = c;
    }
    return best;
}
"""
