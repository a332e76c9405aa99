"""Runs restarts side by side, a round at a time, so that the search can stop between rounds."""

import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from voronet import progress


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _task(step: Callable[..., Any], seed: int, *arguments: Any) -> Any:
    with _libraries().limit(limits=1):
        return step(*arguments, np.random.default_rng(seed))


@dataclass
class Alarm:
    """Call it to learn whether to stop. A worker process's copy sees the deadline alone."""

    deadline: float  # by the wall clock, which other machines share
    presses: int = 0  # of Ctrl-C

    def __call__(self) -> bool:
        return self.presses > 0 or time.time() >= self.deadline


class Rounds:
    """Hands out seeds and watches the clock. The seeds do not depend on the number of workers."""

    def __init__(self, seed: Any, n_jobs: int | None, time_limit: float | None) -> None:
        if isinstance(seed, np.random.RandomState):  # NumPy takes one itself only from 2.2 on
            seed = seed.randint(2**31 - 1)
        try:
            self.rng = np.random.default_rng(seed)
        except (TypeError, ValueError):
            raise ValueError(
                "random_state must be a whole number of at least 0, a RandomState, a Generator "
                f"or None, not {seed!r}"
            ) from None
        self.started, self.cut_short = time.monotonic(), False
        self.alarm = Alarm(np.inf if time_limit is None else time.time() + time_limit)
        self._n_jobs = -1 if n_jobs is None else n_jobs
        self._advance: Callable[[int], object] = lambda _: None

    def stopped(self) -> bool:
        """Whether time is up or the user has pressed Ctrl-C."""
        self.cut_short |= self.alarm()
        return self.cut_short

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """A block in which Ctrl-C acts as the time limit does, and only a second one raises."""

        def pressed(*_: object) -> None:
            self.alarm.presses += 1
            if self.alarm.presses > 1:
                raise KeyboardInterrupt

        if (
            threading.current_thread() is not threading.main_thread()
            or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
        ):
            yield  # the signal is not ours to handle
            return
        signal.signal(signal.SIGINT, pressed)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    @contextmanager
    def stage(self, title: str) -> Iterator[None]:
        """A block with a progress bar.

        Worker processes get a terminal's Ctrl-C too, and raise. That ends the block and the search.
        """
        try:
            # With one BLAS thread, sums come out the same however many workers there are.
            with progress.bar(title) as self._advance, _libraries().limit(limits=1):
                yield
        except KeyboardInterrupt:
            if self.alarm.presses > 1:
                raise
            self.cut_short = True

    def each(self, step: Callable[..., Any], jobs: Iterable[tuple[Any, ...]]) -> list[Any]:
        """``step(*job, rng)`` for each job. Steps must not change their arguments."""
        tasks = [delayed(_task)(step, int(self.rng.integers(2**63)), *job) for job in jobs]
        results = Parallel(self._n_jobs, prefer="threads")(tasks)
        self._advance(1)
        return results
