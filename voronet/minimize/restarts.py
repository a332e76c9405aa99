"""Runs restarts side by side, a round at a time, and stops them in time."""

import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from voronet import progress
from voronet.support.cancellation import Cancelled, cancel_when
from voronet.support.seeds import generator

Result = TypeVar("Result")
Restart = Callable[[np.random.Generator], Result]

GRACE = 0.5  # seconds after the deadline in which the work in hand may still finish


@dataclass
class Deadline:
    """The time limit, or the first Ctrl-C. A worker process's copy sees only the former."""

    at: float  # by the wall clock, which other machines share

    def is_reached(self) -> bool:
        return time.time() >= self.at

    def is_overdue(self) -> bool:
        return time.time() >= self.at + GRACE


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def _working(deadline: Deadline) -> Iterator[None]:
    # With one BLAS thread, sums come out the same however many workers there are.
    with _libraries().limit(limits=1), cancel_when(deadline.is_overdue):
        yield


def _run(restart: Restart[Result], seed: int, deadline: Deadline) -> Result | None:
    with suppress(Cancelled), _working(deadline):
        return restart(np.random.default_rng(seed))
    return None


class Restarts:
    """Hands out seeds and watches the clock. The seeds do not depend on the number of workers."""

    def __init__(self, random_state: Any, n_jobs: int | None, time_limit: float | None) -> None:
        self.rng = generator(random_state)
        self.deadline = Deadline(np.inf if time_limit is None else time.time() + time_limit)
        self.cut_short = False
        self._presses = 0
        self._n_jobs = -1 if n_jobs is None else n_jobs
        self._advance: Callable[[int], object] = lambda _: None

    def stopped(self) -> bool:
        """Whether time is up or the user has pressed Ctrl-C."""
        self.cut_short |= self.deadline.is_reached()
        return self.cut_short

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """A block in which Ctrl-C acts as the time limit does, and only a second one raises."""
        if (
            threading.current_thread() is not threading.main_thread()
            or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
        ):
            yield  # the signal is not ours to handle
            return
        signal.signal(signal.SIGINT, self._pressed)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def _pressed(self, *_: object) -> None:
        self._presses += 1
        self.deadline.at = min(self.deadline.at, time.time())
        if self._presses > 1:
            raise KeyboardInterrupt

    @contextmanager
    def stage(self, title: str) -> Iterator[None]:
        """A block with a progress bar, which is abandoned once the deadline is overdue.

        Worker processes get a terminal's Ctrl-C too, and raise. That also ends the block.
        """
        try:
            with progress.bar(title) as self._advance, _working(self.deadline):
                yield
        except (Cancelled, KeyboardInterrupt):
            if self._presses > 1:
                raise
            self.cut_short = True

    def finished(self, restarts: Iterable[Restart[Result]]) -> list[Result | None]:
        """Each ``restart(rng)``, or None if it was abandoned. They must share nothing mutable."""
        seeded = [(restart, int(self.rng.integers(2**63))) for restart in restarts]
        calls = [delayed(_run)(restart, seed, self.deadline) for restart, seed in seeded]
        results = Parallel(self._n_jobs, prefer="threads")(calls)
        self.cut_short |= any(result is None for result in results)
        self._advance(1)
        return results

    def each(self, restarts: Iterable[Restart[Result]]) -> list[Result]:
        """As `finished`, but the stage ends if any was abandoned."""
        results = self.finished(restarts)
        if any(result is None for result in results):
            raise Cancelled
        return [result for result in results if result is not None]
