"""Runs restarts side by side, a round at a time, so that the search can stop between rounds."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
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


class Rounds:
    """Hands out seeds and watches the clock. The seeds do not depend on the number of workers."""

    def __init__(self, seed: Any, n_jobs: int | None, time_limit: float | None) -> None:
        self.rng = np.random.default_rng(seed)
        self.started, self.cut_short = time.monotonic(), False
        self._deadline = np.inf if time_limit is None else self.started + time_limit
        self._n_jobs = -1 if n_jobs is None else n_jobs
        self._advance: Callable[[int], object] = lambda _: None

    def stopped(self) -> bool:
        """Whether time is up or the user has pressed Ctrl-C."""
        self.cut_short |= self.expired()
        return self.cut_short

    def expired(self) -> bool:
        return time.monotonic() >= self._deadline

    @contextmanager
    def stage(self, title: str) -> Iterator[None]:
        """A block with a progress bar. Ctrl-C ends it, and the search, without an exception."""
        try:
            # With one BLAS thread, sums come out the same however many workers there are.
            with progress.bar(title) as self._advance, _libraries().limit(limits=1):
                yield
        except KeyboardInterrupt:
            self.cut_short = True

    def each(self, step: Callable[..., Any], jobs: Iterable[tuple[Any, ...]]) -> list[Any]:
        """``step(*job, rng)`` for each job. Steps must not change their arguments."""
        tasks = [delayed(_task)(step, int(self.rng.integers(2**63)), *job) for job in jobs]
        results = Parallel(self._n_jobs, prefer="threads")(tasks)
        self._advance(1)
        return results
