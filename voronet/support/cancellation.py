"""Cooperative cancellation: long loops call `checkpoint`, and a caller says when that raises."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_IS_DUE: ContextVar[Callable[[], bool] | None] = ContextVar("cancellation", default=None)


class Cancelled(Exception):
    """The work in hand is abandoned."""


@contextmanager
def cancel_when(is_due: Callable[[], bool]) -> Iterator[None]:
    """A block in which this thread's checkpoints raise `Cancelled` once `is_due()`."""
    token = _IS_DUE.set(is_due)
    try:
        yield
    finally:
        _IS_DUE.reset(token)


def checkpoint() -> None:
    """Raise `Cancelled` if that is due. Outside `cancel_when` it never is."""
    is_due = _IS_DUE.get()
    if is_due is not None and is_due():
        raise Cancelled
