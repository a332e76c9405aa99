"""Times one call or command in a process of its own, which is ended if it takes too long."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from numba.core import event

from benchmarks.children import forget_peak, megabytes
from benchmarks.features import calls
from benchmarks.features.inputs import Inputs, Shape
from benchmarks.race import timed

FAILED, REFUSED = "failed", "refused"
QUICK = 1.0  # seconds; a shorter call is made twice, since loading kernels would weigh on it
SET_UP_CAP = 60

# A child's ru_maxrss starts from its parent's, so the child itself reports its peak.
_LEAVE_STATUS = """
import atexit, pathlib
atexit.register(lambda: pathlib.Path("status").write_text(open("/proc/self/status").read()))
"""


class Outcome(NamedTuple):
    seconds: float = 0.0
    megabytes: float = 0.0
    problem: str = ""  # a word or two, if there are no figures
    detail: str = ""
    compiled: bool = False  # whether numba found a kernel missing from its cache


def call(name: str, shape: Shape, folder: Path, cap: float) -> Outcome:
    """Time a library call, and find the most memory that it adds."""
    outcome = _forked(_time_call, name, shape, folder, cap)
    return _forked(_time_call, name, shape, folder, cap) if outcome.compiled else outcome


def write_files(names: list[str], shape: Shape, folder: Path) -> Outcome:
    """Make the files that a command reads."""
    return _forked(_write_files, names, shape, folder, SET_UP_CAP)


def script(code: str, words: list[str], folder: Path, cap: float) -> Outcome:
    """Time a new interpreter from start to exit, and find its peak memory."""
    command = [sys.executable, "-c", _LEAVE_STATUS + code, *words]
    try:
        ended, seconds = timed(
            lambda: subprocess.run(command, cwd=folder, timeout=cap, capture_output=True, text=True)
        )
    except subprocess.TimeoutExpired:
        return _over(cap)
    if ended.returncode:
        last = (ended.stderr.splitlines() or [f"exit status {ended.returncode}"])[-1]
        refused = last.startswith(("Error: ", "ValueError: "))
        return Outcome(problem=REFUSED if refused else FAILED, detail=last)
    return Outcome(seconds, megabytes("VmHWM", folder / "status"))


def _over(cap: float) -> Outcome:
    return Outcome(problem=f"over {cap:g} s")


def _forked(job: Callable[..., Outcome], what: Any, shape: Shape, folder: Path, cap: float) -> Any:
    context = get_context("forkserver")
    context.set_forkserver_preload([__name__])
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_child, args=(theirs, job, what, shape, folder, cap))
    child.start()
    theirs.close()
    outcome = None
    try:
        while True:
            outcome = ours.recv()
    except EOFError:
        child.join()
    finally:
        child.kill()
    if child.exitcode in (0, -signal.SIGALRM):
        return outcome
    return Outcome(problem=FAILED, detail=f"the process ended with status {child.exitcode}")


class _Alarm(event.Listener):
    """Ends this process, even inside a kernel, when its time is up. Compiling does not count."""

    def __init__(self, pipe: Connection) -> None:
        self.pipe, self.depth, self.left, self.compiled = pipe, 0, 0.0, False

    def set(self, seconds: float, last_word: Outcome) -> None:
        self.pipe.send(last_word)
        signal.setitimer(signal.ITIMER_REAL, seconds)

    def on_start(self, _: event.Event) -> None:
        self.depth, self.compiled = self.depth + 1, True
        if self.depth == 1:
            self.left = signal.setitimer(signal.ITIMER_REAL, 0)[0]

    def on_end(self, _: event.Event) -> None:
        self.depth -= 1
        if not self.depth:
            signal.setitimer(signal.ITIMER_REAL, self.left)


def _child(
    pipe: Connection, job: Callable[..., Outcome], what: Any, shape: Shape, folder: Path, cap: float
) -> None:
    os.chdir(folder)
    event.register("numba:compile", alarm := _Alarm(pipe))
    alarm.set(SET_UP_CAP, Outcome(problem="no input", detail=f"set-up took over {SET_UP_CAP} s"))
    try:
        outcome = job(what, Inputs(shape), alarm, cap)
    except calls.Missing as error:
        outcome = Outcome(problem="no input", detail=f"{error} gave no result")
    except ValueError as error:
        outcome = Outcome(problem=REFUSED, detail=str(error))
    except Exception as error:
        outcome = Outcome(problem=FAILED, detail=repr(error))
    pipe.send(outcome)


def _time_call(name: str, given: Inputs, alarm: _Alarm, cap: float) -> Outcome:
    work = calls.CALLS[name](given)
    Path(f"{name}.tried").touch()
    alarm.set(cap, _over(cap))
    alarm.compiled, before = False, megabytes("VmRSS")
    forget_peak()
    value, seconds = timed(work)
    outcome = Outcome(seconds, max(megabytes("VmHWM") - before, 0), compiled=alarm.compiled)
    alarm.set(SET_UP_CAP, outcome)
    calls.keep(name, value)
    return outcome._replace(seconds=min(seconds, timed(work)[1])) if seconds < QUICK else outcome


def _write_files(names: list[str], given: Inputs, alarm: _Alarm, cap: float) -> Outcome:
    for name in names:
        calls.file(name, given)
    return Outcome()
