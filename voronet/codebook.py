"""Labelled base points, and the map that takes users' rows to where distances are measured."""

from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from voronet import limits, validation
from voronet.parameters import require_choice
from voronet.precision import LARGEST_VALUE
from voronet.search import Searcher
from voronet.search.batches import Labeller
from voronet.validation import Names, RowError, as_parameter, frozen

METRICS = ("euclidean", "cosine")


@dataclass(frozen=True, eq=False, repr=False)
class Codebook:
    """Labelled base points: a nearest-neighbour classifier and a vector quantiser.

    Distances are Euclidean after the affine map ``z = (x - shift) @ matrix + offset`` and, for
    the cosine metric, after scaling ``z`` to unit length.

    Parameters
    ----------
    points : array or data frame of shape (n, features)
        The base points, in the user's coordinates unless `mapped`.
    labels : array of shape (n,), optional
        By default the row numbers, which makes the codebook an encoder.
    matrix : array of shape (features, k), or (features,) for a diagonal one, optional
    shift : array of shape (features,), optional
    offset : array of shape (k,), optional
    mapped : bool
        Whether `points` have been through the affine map already, and so have k columns.
    metric : "euclidean" or "cosine"
    classes : array, optional
        All labels, sorted, if there are some that no point has.
    feature_names : sequence of str, optional
        By default the data frame's.
    dtype : float32 or float64, optional
        The input type of exported files. By default float32 only if `points` are.

    Attributes
    ----------
    sites : array of shape (n, k)
        The base points where distances are measured: mapped and, for cosine, of unit length.
    codes : array of shape (n,)
        Each point's index into `classes`.

    Examples
    --------
    >>> book = Codebook([[0.0, 0.0], [4.0, 0.0]])
    >>> book.decode(book.encode([[3.0, 1.0]]))
    array([[4., 0.]])
    """

    points: Any
    labels: Any = None
    _: KW_ONLY
    matrix: Any = None
    shift: Any = None
    offset: Any = None
    mapped: bool = False
    metric: str = "euclidean"
    classes: Any = None
    feature_names: Names = None
    dtype: Any = None
    sites: np.ndarray = field(init=False)
    codes: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        require_choice("metric", self.metric, METRICS)
        names = self.feature_names
        if names is None and not self.mapped:
            names = validation.column_names(self.points)
        points = validation.as_rows(self.points)
        if not points.size:
            raise ValueError(
                f"there must be a row and a feature at least, not shape {points.shape}"
            )
        limits.check_table(*points.shape)
        dtype = validation.as_dtype(points.dtype if self.dtype is None else self.dtype)
        vars(self).update(points=frozen(points, np.float64), dtype=dtype)
        self._check_map()
        self._check_labels()
        vars(self).update(feature_names=validation.as_names(names, self.n_features))
        sites = self._normalise(self.points) if self.mapped else self.embed(self.points)
        if not -LARGEST_VALUE <= sites.min() <= sites.max() <= LARGEST_VALUE:
            row = int((abs(sites) <= LARGEST_VALUE).all(axis=1).argmin())
            raise RowError(row, None, self.fault)
        sites.flags.writeable = False
        vars(self).update(sites=sites)

    def _check_map(self) -> None:
        d = k = self.points.shape[1]
        if np.ndim(self.matrix) == 2:
            d, k = (len(self.matrix), k) if self.mapped else (d, np.shape(self.matrix)[1])
        limits.check_table(len(self.points), k)
        for name, shapes in {"matrix": [(d, k), (d,)], "shift": [(d,)], "offset": [(k,)]}.items():
            if (values := getattr(self, name)) is not None:
                vars(self)[name] = as_parameter(name, values, *shapes)

    def _check_labels(self) -> None:
        n = len(self.points)
        labels = np.arange(n) if self.labels is None else validation.as_labels(self.labels, n)
        classes = validation.as_classes(np.unique(labels) if self.classes is None else self.classes)
        codes = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
        if not np.array_equal(classes[codes], labels):
            raise ValueError("classes must hold every one of the labels")
        vars(self).update(labels=frozen(labels), classes=classes, codes=frozen(codes, np.int64))

    def __repr__(self) -> str:
        size = f"{len(self.points)} points, {self.n_features} features, {len(self.classes)} classes"
        return f"<Codebook: {size}>"

    @property
    def n_features(self) -> int:
        """The width of the user's rows."""
        return int(self.points.shape[1] if self.matrix is None else len(self.matrix))

    @property
    def is_plain(self) -> bool:
        """Whether distances are measured in the user's own coordinates."""
        maps = (self.shift, self.matrix, self.offset)
        return self.metric == "euclidean" and all(part is None for part in maps)

    def embed(self, rows: np.ndarray) -> np.ndarray:
        """Take float rows to the space of `sites`. Invalid rows come out not finite."""
        with np.errstate(all="ignore"):
            if self.shift is not None:
                rows = rows - self.shift
            if self.matrix is not None:
                rows = rows * self.matrix if self.matrix.ndim == 1 else rows @ self.matrix
            if self.offset is not None:
                rows = rows + self.offset
        return self._normalise(rows)

    def _normalise(self, rows: np.ndarray) -> np.ndarray:
        if self.metric != "cosine":
            return rows
        with np.errstate(all="ignore"):
            # Dividing by the largest entry first keeps the squares in range.
            rows = np.divide(rows, abs(rows).max(axis=1, keepdims=True), dtype=np.float64)
            rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
        return rows

    @property
    def fault(self) -> str:
        """Why a finite row has no place among the sites."""
        if self.metric == "cosine":
            return validation.ZERO_VECTOR
        return f"values beyond {LARGEST_VALUE:g} are too large; rescale the features"

    def select(self, rows: np.ndarray, codes: np.ndarray) -> "Codebook":
        """The codebook of these rows alone, their classes set to `codes`."""
        return replace(self, points=self.points[rows], labels=self.classes[codes])

    @cached_property
    def _encoder(self) -> Labeller:
        numbers = np.arange(len(self.sites), dtype=np.min_scalar_type(len(self.sites) - 1))
        return Labeller(self, Searcher(self.sites, numbers), numbers)

    def encode(self, X: Any) -> np.ndarray:
        """The number of each row's nearest point, in the smallest unsigned type that holds it."""
        return self._encoder.label(X)

    def decode(self, codes: Any) -> np.ndarray:
        """The points with these numbers, in the user's coordinates.

        For a `mapped` codebook these are the rows nearest `shift` that map closest to them.
        """
        codes, n = np.asarray(codes), len(self.points)
        if codes.size and (codes.dtype.kind not in "iu" or codes.min() < 0 or codes.max() >= n):
            raise ValueError(f"codes must be integers from 0 to {n - 1}")
        rows = self.points[codes.astype(np.intp)]
        if not self.mapped:
            return rows
        if self.offset is not None:
            rows = rows - self.offset
        if np.ndim(self.matrix) == 1:
            rows = rows / np.where(self.matrix == 0, np.inf, self.matrix)
        elif self.matrix is not None:
            # Rows of unit length, so that features in small units are not taken for null ones.
            units = np.linalg.norm(self.matrix, axis=1)
            units[units == 0] = 1
            rows = rows @ np.linalg.pinv(self.matrix / units[:, None]) / units
        return rows if self.shift is None else rows + self.shift

    def distortion(self, X: Any) -> float:
        """The mean squared distance, in the user's coordinates, from a row to its decoded code."""
        rows = validation.as_rows(X, self.feature_names, self.n_features)
        if not len(rows):
            raise ValueError("distortion needs at least one row")
        return float(np.square(rows - self.decode(self.encode(rows))).sum(axis=1).mean())

    def compression(self, X: Any) -> float:
        """The bytes of `X` over the bytes of its codes and of the points, stored as `dtype`."""
        table = validation.as_table(X, self.feature_names, self.n_features)
        codes = len(table) * np.min_scalar_type(len(self.points) - 1).itemsize
        return float(table.nbytes / (codes + self.points.size * self.dtype.itemsize))
