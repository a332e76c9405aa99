"""Reads a stored index. The kernels check no bounds, so loading checks them all."""

from collections.abc import Callable, Mapping

import numpy as np


def require(holds: object) -> None:
    if not holds:
        raise ValueError("its search index does not fit its points")


class StoredFields:
    """One index's fields, each read with the type, shape and range that its kernels expect."""

    def __init__(self, read: Callable[[str], np.ndarray], scalars: Mapping[str, float]) -> None:
        self._read = read
        self._scalars = scalars

    def frame(self, d: int) -> tuple[np.ndarray, float]:
        """The origin and the scale."""
        scale = float(self._scalars["scale"])
        require(0 < scale < np.inf)
        return self.array("origin", "f8", d), scale

    def whole(self, name: str, low: int, high: int) -> int:
        value = int(self._scalars[name])
        require(low <= value <= high)
        return value

    def array(
        self, name: str, dtype: str, *shape: int | None, within: tuple[float, float] | None = None
    ) -> np.ndarray:
        array = np.ascontiguousarray(self._read(name), dtype)
        require(array.ndim == len(shape))
        require(all(want in (None, have) for want, have in zip(shape, array.shape, strict=True)))
        if within and array.size:
            require(within[0] <= array.min() and array.max() < within[1])
        require(array.dtype.kind != "f" or not np.isnan(array).any())
        return array
