"""The tables that the suites run on, and the queries put to them. Everything is float32."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.sources import SOURCES, Split, split
from voronet.io import atomic

PARTS = ("X_train", "y_train", "X_test", "y_test")
LARGE_BATCH = 100_000
MOST_QUERY_VALUES = 20_000_000


@dataclass(frozen=True)
class Data:
    """A data set, its labels numbered from 0."""

    name: str
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray

    @classmethod
    def of(cls, name: str, parts: Split) -> "Data":
        X, X_test = (np.ascontiguousarray(rows, np.float32) for rows in parts[::2])
        codes = np.unique(np.concatenate(parts[1::2]), return_inverse=True)[1].astype(np.int64)
        return cls(name, X, codes[: len(X)], X_test, codes[len(X) :])

    @property
    def title(self) -> dict[str, str]:
        """The first cells of a row about this set."""
        return {"Set": self.name, "Rows x features": f"{len(self.X):,} x {self.X.shape[1]}"}

    def queries(self, *, far: bool = False) -> np.ndarray:
        """Test rows with a little noise, so that no two are the same.

        If `far`, they are instead uniform in a box 30 times as wide as the data.
        """
        rng, d = np.random.default_rng(0), self.X.shape[1]
        n = min(LARGE_BATCH, MOST_QUERY_VALUES // d)
        noise = rng.random((n, d), dtype=np.float32) - 0.5
        if far:
            return self.X.mean(axis=0) + 30 * np.ptp(self.X, axis=0) * noise
        return self.X_test[rng.integers(len(self.X_test), size=n)] + self.X.std(0) * noise / 300


def load(name: str, folder: Path | None = None) -> Data:
    """The set of this name in `folder`, or else the public one."""
    own = folder is not None and (folder / f"{name}.npz").exists()
    with np.load(folder / f"{name}.npz" if own else prepare(name)) as arrays:
        if missing := [part for part in PARTS if part not in arrays]:
            raise ValueError(f"{name}.npz has no array {missing[0]}")
        return Data.of(name, tuple(arrays[part] for part in PARTS))


def prepare(name: str) -> Path:
    """The file of a public set in the user's cache folder, made on first use."""
    if name not in SOURCES:
        raise ValueError(f"there is no set {name!r}; the public ones are {', '.join(SOURCES)}")
    from platformdirs import user_cache_path

    path = user_cache_path("voronet-benchmarks", ensure_exists=True) / f"{name}.npz"
    if not path.exists():
        arrays = dict(zip(PARTS, SOURCES[name](path.parent), strict=True))
        with atomic.writing(path) as temporary:
            np.savez(temporary, **arrays)
    return path


def noise(n: int, d: int) -> Data:
    """Uniform points with ten random labels: no structure for a compiler to use."""
    rng = np.random.default_rng(0)
    total = n + min(LARGE_BATCH, MOST_QUERY_VALUES // d)
    X, y = rng.random((total, d), dtype=np.float32), rng.integers(10, size=total)
    return Data.of("noise", split(X, y, n))


def blobs(n: int, d: int) -> Data:
    """Ten classes of five Gaussian blobs each, which overlap. A larger `n` has the same blobs."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(50, d))
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2)
    spread = np.median(np.sort(gaps, axis=1)[:, 1]) / 4
    blob = rng.integers(50, size=n + LARGE_BATCH)
    X = centres[blob] + spread * rng.normal(size=(len(blob), d))
    return Data.of("blobs", split(X, blob % 10, n))


def size(text: str) -> tuple[int, int]:
    """The two numbers of a size such as 20000x8."""
    if not (match := re.fullmatch(r"([1-9]\d*)x([1-9]\d*)", text)):
        raise ValueError("give a size such as 20000x8")
    return int(match[1]), int(match[2])
