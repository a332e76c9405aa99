"""One LVQ1 step beside the same rule as a plain scalar loop, compiled by numba."""

import numba
import numpy as np
from threadpoolctl import threadpool_limits

import voronet
from benchmarks.data import blobs, size
from benchmarks.race import ROUNDS, timed
from benchmarks.report import Report, figure

CASES = ("200x20", "50x4", "200x64")
ROWS, STEPS, RATE = 2000, 300_000, 0.03
FEWEST_STEPS = 100_000  # fewer would be lost in the noise of what a fit costs besides


def run(case: str, report: Report, effort: float) -> None:
    n, d = size(case)
    data, steps = blobs(max(ROWS, 2 * n), d), max(int(STEPS * effort), FEWEST_STEPS)
    # Every class needs a prototype.
    X, y = data.X, data.y % min(n, 10)
    first = np.unique(y, return_index=True)[1]
    chosen = np.r_[first, np.delete(np.arange(len(y)), first)][:n]
    start, labels = X[chosen], y[chosen]

    def ours(steps: int) -> np.ndarray:
        lvq = voronet.LVQ(method="lvq1", init=(start, labels), learning_rate=RATE, steps=steps)
        return lvq.fit(X, y).prototypes_

    def plain(steps: int) -> np.ndarray:
        return _scalar(X, y, np.random.default_rng(0).integers(len(X), size=steps), start, labels)

    # A short fit is subtracted from a long one, which leaves the cost of the steps alone.
    trainers, short = {"voronet": ours, "Scalar loop": plain}, 100
    best = {(name, count): np.inf for name in trainers for count in (short, short + steps)}
    trained = {}
    with threadpool_limits(1):
        for _ in range(ROUNDS + 1):  # the first round compiles
            for name, count in best:
                trained[name], seconds = timed(trainers[name], count)
                best[name, count] = min(best[name, count], seconds)
    pace = {name: 1e9 * (best[name, short + steps] - best[name, short]) / steps for name in trained}
    if min(pace.values()) <= 0:
        raise ValueError("the timings are too noisy; use an idle machine or a greater --effort")
    row = {"Prototypes x features": f"{n} x {d}"} | {name: figure(pace[name]) for name in pace}
    row["Lead"] = f"{figure(pace['Scalar loop'] / pace['voronet'])}x"
    for name, points in trained.items():
        answers = voronet.compile(points, labels).predict(data.X_test[:5000])
        row[f"{name}'s accuracy"] = f"{np.mean(answers == data.y_test[:5000] % min(n, 10)):.3f}"
    report.add("ns an LVQ1 step, one core", row)


@numba.njit
def _scalar(
    X: np.ndarray, y: np.ndarray, drawn: np.ndarray, start: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    points = start.copy()
    for step, row in enumerate(drawn):
        winner, least = 0, np.float32(np.inf)
        for k in range(len(points)):
            square = np.float32(0)
            for j in range(X.shape[1]):
                gap = X[row, j] - points[k, j]
                square += gap * gap
            if square < least:
                winner, least = k, square
        rate = np.float32(RATE * (1 - step / len(drawn)) * (1 if labels[winner] == y[row] else -1))
        for j in range(X.shape[1]):
            points[winner, j] += rate * (X[row, j] - points[winner, j])
    return points
