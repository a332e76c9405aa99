import signal
from concurrent.futures import ThreadPoolExecutor
from pkgutil import resolve_name

import numpy as np
import pytest

import voronet
from tests.minimize.problems import islands
from tests.oracle import run_network
from tests.tables import SHAPES, hard_table
from voronet.minimize.gradient.training import train
from voronet.minimize.restarts import Deadline
from voronet.minimize.state.bits import near

pytestmark = pytest.mark.filterwarnings("ignore:the minimised network misses")
X, y = islands(120, noise=0.05)
EARLY = ["shapes.half_spaces", "keep_training.make_transfer_set", "local_search.begin"]


@pytest.fixture
def press(monkeypatch):
    """Arrange for real SIGINTs when a function is first called."""

    def arrange(where, times=1):
        name, left = f"voronet.minimize.strategies.{where}", iter(range(times))
        function = resolve_name(name)

        def interrupted(*arguments, **options):
            for _ in left:
                signal.raise_signal(signal.SIGINT)
            return function(*arguments, **options)

        monkeypatch.setattr(name, interrupted)

    former = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield arrange
    assert signal.signal(signal.SIGINT, former) is signal.default_int_handler


@pytest.mark.parametrize("where", EARLY)
def test_ctrl_c_early_on_still_keeps_every_row(press, where):
    press(where)
    small = voronet.compile(X, y).minimize(X, y)
    assert small.report.cut_short and np.array_equal(small.predict(X), y)


def test_ctrl_c_while_finishing_loses_nothing(press):
    press("local_search.clean_up")
    assert np.array_equal(voronet.compile(X, y).minimize(X, y, time_limit=0).predict(X), y)


@pytest.mark.parametrize(
    "where", ["rare_classes.protected_classes", "distillation.start", "distillation.shrink"]
)
def test_ctrl_c_gives_a_useful_network_within_the_budget(press, where):
    press(where)
    small = voronet.compile(X, y).minimize(X, y, "accuracy", max_units=12)
    assert small.report.cut_short and small.network.n_units <= 12
    assert np.mean(small.predict(X) == y) > 0.8


def test_ctrl_c_gives_a_frontier(press):
    press("distillation.start")
    last = voronet.compile(X, y).frontier(X, y)[-1]
    assert last.model.report.cut_short and last.accuracy > 0.7


def test_a_second_ctrl_c_raises(press):
    press("distillation.start", times=2)
    with pytest.raises(KeyboardInterrupt):
        voronet.compile(X, y).minimize(X, y, "accuracy", n_jobs=1)


def test_another_thread_may_minimise():
    with ThreadPoolExecutor(1) as pool:
        small = pool.submit(voronet.compile(X, y).minimize, X, y, time_limit=0).result()
    assert np.array_equal(small.predict(X), y)


def test_a_round_trains_only_once_after_time_is_up(monkeypatch):
    def count(*arguments):
        epochs.append(1)
        return train(*arguments)

    epochs = []
    monkeypatch.setattr("voronet.minimize.strategies.local_search.train", count)
    rows, labels = islands(200, noise=0.5)
    small = voronet.compile(rows, labels).minimize(rows, labels, time_limit=0)
    assert len(epochs) == 4  # one for each restart
    assert np.array_equal(small.predict(rows), labels)


@pytest.fixture
def no_grace(monkeypatch):
    monkeypatch.setattr("voronet.minimize.restarts.GRACE", 0)


@pytest.mark.parametrize("where", [*EARLY, "local_search.advance", "local_search.clean_up"])
def test_overdue_work_is_abandoned_and_every_row_is_kept(press, no_grace, monkeypatch, where):
    def counted(*arguments):
        late.append(deadlines[0].is_overdue())
        return near(*arguments)

    def remembered(at):
        deadlines.append(Deadline(at))
        return deadlines[0]

    late, deadlines = [], []
    monkeypatch.setattr("voronet.minimize.restarts.Deadline", remembered)
    monkeypatch.setattr("voronet.minimize.state.bits.near", counted)
    press(where)
    small = voronet.compile(X, y).minimize(X, y, n_jobs=1)
    assert small.report.cut_short and not any(late)
    assert np.array_equal(run_network(small.network, X), y)


@pytest.mark.parametrize("shape", SHAPES)
def test_without_any_time_a_tree_keeps_every_row_or_more_time_is_asked_for(no_grace, shape):
    rows, labels, _ = hard_table(shape, 3, n=80)
    try:
        small = voronet.compile(rows, labels).minimize(rows, labels, time_limit=0)
    except ValueError as error:
        assert "allow more time" in str(error)
    else:
        assert np.array_equal(run_network(small.network, rows), labels)


def test_without_any_time_a_tree_meets_the_budget(no_grace):
    model = voronet.compile(X, y)
    small = model.minimize(X, y, "accuracy", max_units=21, time_limit=0)
    assert small.network.n_units <= 21 and np.mean(small.predict(X) == y) > 0.8
    assert {line.name for line in small.report.passes} == {"decision tree", "result"}
    assert model.frontier(X, y, time_limit=0)[-1].units > 0
