import threading
import time

import joblib
import pytest

from voronet.support import parallel
from voronet.support.parallel import count_workers, share


def test_workers_follow_the_quota(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 5)
    monkeypatch.setattr(parallel, "_count_cores", parallel._count_cores.__wrapped__)
    assert [count_workers(n) for n in (None, -1, -2, -9, 7)] == [5, 5, 4, 1, 7]


def test_a_fault_spares_the_pieces_after_it():
    done, failed = [], threading.Event()

    def work(item):
        if item == 0:
            failed.set()
            raise ValueError("the first")
        failed.wait()
        time.sleep(0.01)  # lets the other thread run
        done.append(item)

    with pytest.raises(ValueError, match="the first"):
        share(work, range(200), 2)
    assert len(done) < 100
