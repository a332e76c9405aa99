"""Seeded tables of five shapes, and the files that measurements on one shape share."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voronet.io import atomic

Rows = tuple[np.ndarray, np.ndarray]
FEWEST_ROWS = 150


class Shape(NamedTuple):
    rows: int
    features: int
    classes: int
    queries: int

    @property
    def sample(self) -> int:
        """The rows given to the slowest features: a tenth, but three a class at least."""
        return min(self.rows, max(self.rows // 10, 3 * self.classes, FEWEST_ROWS))

    @property
    def prototypes(self) -> int:
        return min(self.rows // 10, 100) if self.classes < 100 else self.classes


SHAPES = {
    "small": Shape(150, 4, 3, 150),
    "usual": Shape(5_000, 16, 10, 10_000),
    "tenfold": Shape(50_000, 16, 10, 10_000),
    "classes": Shape(5_000, 16, 1_000, 10_000),
    "wide": Shape(1_500, 1_000, 10, 1_000),
}


def draw(rows: int, features: int, classes: int, seed: int = 0) -> Rows:
    """Two Gaussian blobs a class, which overlap a little and span at most eight directions.

    The blobs depend only on `features` and `classes`. Classes take turns, so the first rows are a
    fair sample. Values have four decimals, and so survive a text file.
    """
    layout, rng = np.random.default_rng([features, classes]), np.random.default_rng(seed)
    span = min(features, 8)
    centres = layout.normal(size=(2 * classes, span))
    gaps = np.sort(np.linalg.norm(centres[:, None] - centres, axis=2), axis=1)[:, 1]
    spread, blob = np.median(gaps) / 4, np.arange(rows) % len(centres)
    axes = np.linalg.qr(layout.normal(size=(features, span)))[0].T
    X = (centres[blob] + spread * rng.normal(size=(rows, span))) @ axes
    X += spread * rng.normal(size=X.shape) / np.sqrt(features)
    return X.round(4), blob % classes


class Inputs:
    """The arrays of one shape. Its files are written on first use, into the current folder."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape

    @cached_property
    def table(self) -> Rows:
        return draw(*self.shape[:3])

    @property
    def sample(self) -> Rows:
        X, y = self.table
        return X[: self.shape.sample], y[: self.shape.sample]

    @property
    def flat(self) -> Rows:
        """As many rows and classes, in two features."""
        return draw(self.shape.rows, 2, self.shape.classes)

    @cached_property
    def queries(self) -> Rows:
        return draw(self.shape.queries, self.shape.features, self.shape.classes, seed=1)

    def file(self, name: str) -> str:
        """Write "table", "sample" or "queries" in the format of the suffix, and return `name`."""
        path = Path(name)
        if not path.exists():
            with atomic.writing(path) as temporary:
                _write(temporary, path.suffix, *getattr(self, path.stem))
        return name


def _write(path: Path, suffix: str, X: np.ndarray, y: np.ndarray) -> None:
    import pyarrow.csv
    import pyarrow.parquet

    from voronet.io.lvq_pak import write_data

    table = pyarrow.table({f"x{k}": column for k, column in enumerate(X.T)} | {"label": y})
    if suffix == ".csv":
        pyarrow.csv.write_csv(table, path)
    elif suffix == ".parquet":
        pyarrow.parquet.write_table(table, path)
    elif suffix == ".xlsx":
        with path.open("wb") as file:
            table.to_pandas().to_excel(file, index=False, engine="openpyxl")
    elif suffix == ".dat":
        write_data(path, X, y)
    else:
        with path.open("wb") as file:
            np.savez(file, X=X, y=y)
