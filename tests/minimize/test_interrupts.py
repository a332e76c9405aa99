import signal
from concurrent.futures import ThreadPoolExecutor
from pkgutil import resolve_name

import numpy as np
import pytest

import voronet
from tests.minimize.problems import islands
from voronet.minimize.training import train

pytestmark = pytest.mark.filterwarnings("ignore:the minimised network misses")
X, y = islands(120, noise=0.05)


@pytest.fixture
def press(monkeypatch):
    """Arrange for real SIGINTs when a function is first called."""

    def arrange(where, times=1):
        name, left = f"voronet.minimize.{where}", iter(range(times))
        function = resolve_name(name)

        def interrupted(*arguments, **options):
            for _ in left:
                signal.raise_signal(signal.SIGINT)
            return function(*arguments, **options)

        monkeypatch.setattr(name, interrupted)

    former = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield arrange
    assert signal.signal(signal.SIGINT, former) is signal.default_int_handler


@pytest.mark.parametrize("where", ["shapes.half_spaces", "vicinity.pool", "memorising.begin"])
def test_ctrl_c_early_on_still_keeps_every_row(press, where):
    press(where)
    small = voronet.compile(X, y).minimize(X, y)
    assert small.report.cut_short and np.array_equal(small.predict(X), y)


def test_ctrl_c_while_finishing_loses_nothing(press):
    press("memorising.settle")
    assert np.array_equal(voronet.compile(X, y).minimize(X, y, time_limit=0).predict(X), y)


@pytest.mark.parametrize("where", ["driver.held_out", "distilling.start", "distilling.lessen"])
def test_ctrl_c_gives_a_useful_network_within_the_budget(press, where):
    press(where)
    small = voronet.compile(X, y).minimize(X, y, "accuracy", max_units=12)
    assert small.report.cut_short and small.network.n_units <= 12
    assert np.mean(small.predict(X) == y) > 0.8


def test_ctrl_c_gives_a_frontier(press):
    press("distilling.start")
    last = voronet.compile(X, y).frontier(X, y)[-1]
    assert last.model.report.cut_short and last.accuracy > 0.7


def test_a_second_ctrl_c_raises(press):
    press("distilling.start", times=2)
    with pytest.raises(KeyboardInterrupt):
        voronet.compile(X, y).minimize(X, y, "accuracy", n_jobs=1)


def test_another_thread_may_minimise():
    with ThreadPoolExecutor(1) as pool:
        small = pool.submit(voronet.compile(X, y).minimize, X, y, time_limit=0).result()
    assert np.array_equal(small.predict(X), y)


def test_a_round_trains_only_once_after_time_is_up(monkeypatch):
    def count(*arguments):
        spells.append(1)
        return train(*arguments)

    spells = []
    monkeypatch.setattr("voronet.minimize.memorising.train", count)
    rows, labels = islands(200, noise=0.5)
    small = voronet.compile(rows, labels).minimize(rows, labels, time_limit=0)
    assert len(spells) == 4  # one for each restart
    assert np.array_equal(small.predict(rows), labels)
