"""Progress bars for long work. They are off unless the caller turns them on, as the CLI does."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_SHOWN = ContextVar("progress_shown", default=False)


@contextmanager
def shown() -> Iterator[None]:
    """Draw bars on standard error inside this block, if it is a terminal."""
    token = _SHOWN.set(True)
    try:
        yield
    finally:
        _SHOWN.reset(token)


@contextmanager
def bar(title: str, total: int | None = None) -> Iterator[Callable[[int], object]]:
    """Yield a function that takes the number of steps just done. Short work draws nothing."""
    if not _SHOWN.get():
        yield lambda steps: None
        return
    from tqdm import tqdm

    with tqdm(desc=title, total=total, delay=0.5, leave=False, disable=None) as drawn:
        yield drawn.update
