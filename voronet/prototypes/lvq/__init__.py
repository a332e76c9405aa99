"""Learning vector quantisation. `training.fit` is the pipeline."""

from collections.abc import Callable

Advance = Callable[[float], object]  # takes the share of a run that has just been done
