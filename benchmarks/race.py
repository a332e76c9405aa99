"""Times contenders against one another, and checks the answers of the timed calls.

Each is first tried on larger and larger calls. Those still in contention then run interleaved
rounds, so that a slow moment of the machine hits all alike, and the best time counts. Where a
whole batch would take too long, calls are cut short and the best size counts.
"""

import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.report import WRONG, Report, figure
from benchmarks.truth import Truth

Predict = Callable[[np.ndarray, int], np.ndarray]  # takes rows and a number of threads

OURS = "voronet"
ROUNDS = 3
# Seconds at an effort of 1: a trial call, a call in a round, and the least that a round lasts.
TRIAL, CALL, ROUND = 0.04, 0.15, 0.02
# A call this many trials long must have cut the time a row by this factor for a larger to follow.
ENOUGH = ((1, 1.15), (10, 2), (50, 4))
OUT_OF_CONTENTION = 3  # times slower than the fastest peer


class Contender(NamedTuple):
    """One way to predict. Several may share a name: the fastest then stands for all."""

    name: str
    predict: Predict
    set_up: float = 0.0  # seconds
    warm_up: float = 0.0  # seconds of the first call, and of loading compiled code
    most_rows: int = sys.maxsize  # in one call


class Result(NamedTuple):
    nanoseconds: float  # a row
    wrong: int
    contender: Contender


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """What `work` returns, and the seconds that it takes."""
    start = time.perf_counter()
    result = work(*arguments)
    return result, time.perf_counter() - start


class _Lane:
    """One contender's measurements in one race."""

    def __init__(self, contender: Contender, Q: np.ndarray, threads: int) -> None:
        self.contender, self.Q, self.threads = contender, Q, threads
        self.best: dict[int, float] = {}  # seconds a row, by rows a call
        self.answers = np.empty(0)

    def run(self, rows: int, calls: int = 1) -> float:
        predict, threads = self.contender.predict, self.threads
        batches = np.split(self.Q[: rows * calls], calls)
        answers, seconds = timed(lambda: [predict(batch, threads) for batch in batches])
        if rows * calls >= len(self.answers):
            self.answers = np.concatenate(answers).reshape(rows * calls)
        self.best[rows] = min(seconds / (rows * calls), self.best.get(rows, np.inf))
        return seconds

    def climb(self, batch: int, trial: float) -> None:
        """Try calls four times as large until the time a row stops falling."""
        self.contender.predict(self.Q[:1], self.threads)
        rows, before = 1, np.inf
        most = min(batch, self.contender.most_rows)
        while True:
            seconds = self.run(rows)
            gain = before / (seconds / rows)
            if rows == most or any(seconds > n * trial and gain < g for n, g in ENOUGH):
                return
            rows, before = min(4 * rows, most), seconds / rows

    def pace(self, batch: int) -> float:
        return self.best.get(batch, min(self.best.values()))


def race(
    contenders: list[Contender],
    Q: np.ndarray,
    truth: Truth,
    effort: float,
    *,
    batch: int | None = None,
    threads: int = 1,
) -> dict[str, Result]:
    """Each name's best time on calls of `batch` rows, by default all of Q."""
    batch = min(batch or len(Q), len(Q))
    lanes = [_Lane(contender, Q, threads) for contender in contenders]
    with threadpool_limits(threads):
        for lane in lanes:
            _settle(threads, effort)
            lane.climb(batch, TRIAL * effort)
        peers = [lane.pace(batch) for lane in lanes if lane.contender.name != OURS]
        limit = max(OUT_OF_CONTENTION * min(peers, default=0), ROUND * effort / batch)
        finalists = [x for x in lanes if x.contender.name == OURS or x.pace(batch) <= limit]
        plans = {lane: _plan(lane, batch, effort) for lane in finalists}
        for _ in range(ROUNDS):
            for lane, (rows, calls) in plans.items():
                _settle(threads, effort)
                lane.run(rows, calls)
    results: dict[str, Result] = {}
    for lane in lanes:
        result = Result(1e9 * lane.pace(batch), truth.wrong(lane.answers), lane.contender)
        earlier = results.get(lane.contender.name, result)
        results[lane.contender.name] = min(earlier, result, key=lambda r: r.nanoseconds)
    return results


def _plan(lane: _Lane, batch: int, effort: float) -> tuple[int, int]:
    """The rows of each call in a round, and the number of calls."""
    pace = lane.pace(batch)
    rows = min(batch, lane.contender.most_rows, max(*lane.best, int(CALL * effort / pace)))
    return rows, max(1, min(int(ROUND * effort / (pace * rows)), len(lane.Q) // rows))


def _settle(threads: int, effort: float) -> None:
    """Let the last contender's idle threads stop spinning."""
    if threads > 1:
        time.sleep(0.05 * min(effort, 1))


def fastest_peer(results: dict[str, Result]) -> Result:
    return min((r for name, r in results.items() if name != OURS), key=lambda r: r.nanoseconds)


def cells(results: dict[str, Result], report: Report, case: str) -> dict[str, str]:
    """Each time, and how many times faster voronet is than the fastest peer, if there is one."""
    if results[OURS].wrong:
        report.fail(f"{case}: voronet got {results[OURS].wrong} checked rows wrong")
    row = {name: figure(r.nanoseconds) + WRONG * bool(r.wrong) for name, r in results.items()}
    if len(results) > 1:
        row["Lead"] = f"{figure(fastest_peer(results).nanoseconds / results[OURS].nanoseconds)}x"
    return row
