# SHIM
from typing import Any

from voronet.core.codebook import Codebook
from voronet.minimize import api, model_teachers
from voronet.minimize.options import MinimizeOptions
from voronet.search import Searcher


class Minimiser:
    def __init__(self, source: Any, data: Any, *options: Any) -> None:
        model, engine, *rest = source
        if isinstance(model, Codebook):
            self.teacher = model_teachers.codebook_teacher(model, Searcher.of(model), *rest)
        else:
            self.teacher = model_teachers.network_teacher(model, engine)
        names = "objective", "validation", "random_state", "n_jobs", "time_limit"
        self.data, self.options = data, dict(zip(names, options, strict=True))

    def minimize(self, keep: str, tolerance: Any, max_units: Any, passes: Any) -> Any:
        options = MinimizeOptions(
            keep=keep, tolerance=tolerance, max_units=max_units, passes=passes, **self.options
        )
        return api.minimize(self.teacher, self.data[0], self.data[1], options)

    def frontier(self) -> Any:
        options = MinimizeOptions(keep="accuracy", **self.options)
        return api.frontier(self.teacher, self.data[0], self.data[1], options)
