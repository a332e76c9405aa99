"""What `random_state` may be."""

from typing import Any

import numpy as np


def generator(random_state: Any) -> np.random.Generator:
    """A generator for a whole number, a `RandomState`, a `Generator` or None."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise ValueError(
            "random_state must be a whole number of at least 0, a RandomState, a Generator "
            f"or None, not {random_state!r}"
        ) from None
