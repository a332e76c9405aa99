"""Model.predict beside the exact peers: batch sizes, cores, far rows, and when compiling pays."""

import math

import voronet
from benchmarks import contenders
from benchmarks.data import Data
from benchmarks.race import OURS, Result, cells, fastest_peer, race
from benchmarks.report import Report, figure
from benchmarks.sources import SOURCES
from benchmarks.truth import Truth

DATA_SETS = tuple(SOURCES)


def run(data: Data, report: Report, effort: float) -> None:
    X, y, Q, far = data.X, data.y, data.queries(), data.queries(far=True)
    field = [contenders.ours(lambda: voronet.compile(X, y)), *contenders.peers(X, y)]
    truth = Truth(X, y, Q)

    def show(caption: str, results: dict[str, Result], **more: str) -> None:
        report.add(f"ns a row, {caption}", data.title | cells(results, report, data.name) | more)

    large = race(field, Q, truth, effort)
    show("batches of up to 100,000, one core", large)
    show("batches of 100, one core", race(field, Q, truth, effort, batch=100))
    show("single rows, one core", race(field, Q, truth, effort, batch=1))
    both = race(field, Q, truth, effort, threads=2)
    # Some peers are slower on two threads, and their users would keep to one.
    for name in both.keys() - {OURS}:
        both[name] = min(both[name], large[name], key=lambda result: result.nanoseconds)
    gain = f"{large[OURS].nanoseconds / both[OURS].nanoseconds:.2f}x"
    show("batches of up to 100,000, two cores", both, **{"Gain over one core": gain})
    show("rows far outside the data, one core", race(field, far, Truth(X, y, far), effort / 2))
    report.add("When compiling has paid for itself, on one core", data.title | break_even(large))


def break_even(results: dict[str, Result]) -> dict[str, str]:
    """The rows beyond which voronet is ahead of every peer, set-up and warm-up included."""
    ours, peer = results[OURS], fastest_peer(results)
    rows = max(_overtakes(ours, other) for name, other in results.items() if name != OURS)
    return {
        "Compile s": figure(ours.contender.set_up),
        "Warm-up s": figure(ours.contender.warm_up),
        "Fastest peer": peer.contender.name,
        "Its set-up s": figure(peer.contender.set_up),
        "Break-even rows": "never" if math.isinf(rows) else f"{float(f'{rows:.2g}'):,.0f}",
    }


def _overtakes(ours: Result, peer: Result) -> float:
    late, early = (r.contender.set_up + r.contender.warm_up for r in (ours, peer))
    saved = (peer.nanoseconds - ours.nanoseconds) / 1e9
    return max(late - early, 0) / saved if saved > 0 else math.inf
