"""How many workers a job may have, and work shared among threads."""

from collections.abc import Callable
from functools import cache

import numpy as np

_WHOLE = (int, np.integer)


def check_jobs(n_jobs: int | None) -> None:
    if n_jobs is not None and (not isinstance(n_jobs, _WHOLE) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")


def count_workers(n_jobs: int | None) -> int:
    """None and -1 mean every core that this process may use, -2 all but one, and so on.

    A container's quota counts. Asking imports joblib, so a small job should only `check_jobs`.
    """
    check_jobs(n_jobs)
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    return max(1, int(_count_cores() + 1 + (n_jobs or -1)))


@cache  # reading the quota takes as long as labelling thousands of rows
def _count_cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())


def share(work: Callable[[int], None], items: range, workers: int) -> None:
    """Call `work` on each item. If several calls fail, the earliest item's error is raised."""
    if workers == 1:
        for item in items:
            work(item)
        return
    from concurrent.futures import ThreadPoolExecutor

    failures: list[tuple[int, Exception]] = []

    def attempt(item: int) -> None:
        if all(item < failed for failed, _ in failures):
            try:
                work(item)
            except Exception as error:
                failures.append((item, error))

    # A pool that ends with the call leaves no thread behind for a fork to lose.
    pool = ThreadPoolExecutor(workers - 1)
    try:
        futures = [pool.submit(attempt, item) for item in items[:-1]]
        # This thread works back from the last item, until it meets the others.
        attempt(items[-1])
        while futures and futures[-1].cancel():
            futures.pop()
            attempt(items[len(futures)])
        for future in futures:
            future.result()
    finally:
        pool.shutdown(cancel_futures=True)
    if failures:
        raise min(failures)[1]
