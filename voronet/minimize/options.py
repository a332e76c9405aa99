"""What a user asks of the minimiser."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from voronet.core.network import Network
from voronet.minimize import passes as built_in
from voronet.minimize.settings import SearchSettings
from voronet.support.choices import MINIMIZE_KEEPS, MINIMIZE_OBJECTIVES
from voronet.support.parallel import check_jobs
from voronet.support.parameters import require_choice, require_count, require_non_negative

Pass = Callable[[Network, np.ndarray, np.ndarray], Network]

_DEFAULT_TOLERANCE = 0.01


@dataclass(frozen=True, kw_only=True, eq=False)
class MinimizeOptions:
    """The options of `Model.minimize`, checked. `settings` are for ablation studies."""

    keep: str = "training"
    objective: str = "units"
    tolerance: float | None = None
    max_units: int | None = None
    keep_classes: bool = True
    validation: tuple[Any, Any] | None = None
    teacher: Any = None
    passes: Sequence[str | Pass] | None = None
    random_state: Any = 0
    n_jobs: int | None = None
    time_limit: float | None = None
    settings: SearchSettings = field(default_factory=SearchSettings)

    def __post_init__(self) -> None:
        require_choice("keep", self.keep, MINIMIZE_KEEPS)
        require_choice("objective", self.objective, MINIMIZE_OBJECTIVES)
        check_jobs(self.n_jobs)
        if self.tolerance is not None:
            require_non_negative("tolerance", self.tolerance, most=1)
        if self.max_units is not None:
            require_count("max_units", self.max_units, least=0)
        if self.time_limit is not None:
            require_non_negative("time_limit", self.time_limit)
        if not isinstance(self.keep_classes, bool | np.bool_):
            raise ValueError(f"keep_classes must be True or False, not {self.keep_classes!r}")
        is_pair = isinstance(self.validation, tuple | list) and len(self.validation) == 2
        if self.validation is not None and not is_pair:
            raise ValueError("validation must be a pair (X, y)")
        if self.keep == "training" and (self.tolerance is not None or self.validation):
            raise ValueError("tolerance and validation are for keep='accuracy'")
        if self.teacher is not None and (self.keep == "training" or self.passes is not None):
            raise ValueError("a teacher is for keep='accuracy', without passes")
        if self.passes is not None:
            _check_passes(self.passes)
            if self.keep == "accuracy" and not self.validation:
                raise ValueError(
                    "passes start from the model's own network, so give validation rows"
                )

    @property
    def allowed_loss(self) -> float | None:
        """The tolerance in force; None if the most accurate network in a budget is wanted."""
        if self.tolerance is None and self.max_units is None:
            return _DEFAULT_TOLERANCE
        return self.tolerance

    @property
    def pass_functions(self) -> list[Pass]:
        return [getattr(built_in, p) if isinstance(p, str) else p for p in self.passes or ()]


def _check_passes(passes: Any) -> None:
    expected = f"passes must be a list of functions or of {built_in.__all__}"
    if not isinstance(passes, list | tuple):
        raise ValueError(f"{expected}, not {passes!r}")
    for step in passes:
        if not callable(step) and step not in built_in.__all__:
            raise ValueError(f"{expected}, not {step!r}")
