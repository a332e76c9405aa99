"""Labelled base points, and the map that takes users' rows to where distances are measured."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from voronet import limits
from voronet.core import validation
from voronet.core.embedding import Embedding, Metric
from voronet.core.integers import require_integers_apart
from voronet.core.labels import default_outlier_label, find_classes, with_label
from voronet.core.precision import LARGEST_VALUE, NO_CLASS
from voronet.core.validation import Names, RowError, as_parameter, frozen
from voronet.core.vote import Vote
from voronet.support.arrays import row_keys
from voronet.support.parameters import require_count


class SearchSpace(NamedTuple):
    """Where close calls are settled: row x is ``|(embedding.apply(x) - p) * weights|`` from p.

    A map that only weighs features is kept out of `embedding`. Subtracting before multiplying
    rounds nothing away, however far apart the points lie.
    """

    embedding: Embedding
    points: np.ndarray  # (n, k) float64
    weights: np.ndarray | None  # (k,), above 0


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Codebook:
    """Labelled base points: a nearest-neighbour classifier and a vector quantiser.

    Distances are measured after the affine map ``z = (x - shift) @ matrix + offset`` and, for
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
    metric : "euclidean", "cosine" or "manhattan"
    classes : array, optional
        All labels, sorted, if there are some that no point has.
    feature_names : sequence of str, optional
        By default the data frame's.
    dtype : float32 or float64, optional
        The input type of exported files. By default float32 only if `points` are.
    vote, table_rows, condensed : optional
        What `compile` and `convert` note: how neighbours vote, each point's row in the table
        given, and whether interior points were dropped.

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

    points: np.ndarray
    labels: np.ndarray
    matrix: np.ndarray | None
    shift: np.ndarray | None
    offset: np.ndarray | None
    mapped: bool
    metric: str
    classes: np.ndarray
    feature_names: Names
    dtype: np.dtype
    vote: Vote
    table_rows: np.ndarray | None
    condensed: bool
    embedding: Embedding = field(init=False)
    sites: np.ndarray = field(init=False)
    codes: np.ndarray = field(init=False)

    def __init__(
        self,
        points: Any,
        labels: Any = None,
        *,
        matrix: ArrayLike | None = None,
        shift: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        mapped: bool = False,
        metric: str = "euclidean",
        classes: Any = None,
        feature_names: Sequence[str] | None = None,
        dtype: DTypeLike | None = None,
        vote: Vote | None = None,
        table_rows: ArrayLike | None = None,
        condensed: bool = False,
    ) -> None:
        if feature_names is None and not mapped:
            feature_names = validation.column_names(points)
        rows = validation.as_rows(points)
        if not rows.size:
            raise ValueError(f"there must be a row and a feature at least, not shape {rows.shape}")
        limits.check_table(*rows.shape)
        vars(self).update(
            points=frozen(rows, np.float64),
            dtype=validation.as_dtype(rows.dtype if dtype is None else dtype),
            mapped=mapped,
            metric=metric,
        )
        self._set_embedding(shift, matrix, offset)
        self._set_labels(labels, classes)
        require_integers_apart(points, rows, self.codes)
        vars(self).update(feature_names=validation.as_names(feature_names, self.n_features))
        self._set_sites()
        self._set_vote(vote or Vote(), table_rows, condensed)

    def _set_embedding(self, shift: Any, matrix: Any, offset: Any) -> None:
        d = k = self.points.shape[1]
        if np.ndim(matrix) == 2:
            d, k = (len(matrix), k) if self.mapped else (d, np.shape(matrix)[1])
        limits.check_table(len(self.points), k)
        shift = None if shift is None else as_parameter("shift", shift, (d,))
        matrix = None if matrix is None else as_parameter("matrix", matrix, (d, k), (d,))
        offset = None if offset is None else as_parameter("offset", offset, (k,))
        embedding = Embedding(shift, matrix, offset, Metric.named(self.metric))
        vars(self).update(shift=shift, matrix=matrix, offset=offset, embedding=embedding)

    def _set_labels(self, labels: Any, classes: Any) -> None:
        n = len(self.points)
        labels = np.arange(n) if labels is None else validation.as_labels(labels, n)
        classes = validation.as_classes(np.unique(labels) if classes is None else classes)
        codes = find_classes(labels, classes)
        if (codes == NO_CLASS).any():
            raise ValueError("classes must hold every one of the labels")
        vars(self).update(labels=frozen(classes[codes]), classes=classes, codes=frozen(codes))

    def _set_sites(self) -> None:
        place = self.embedding.normalise if self.mapped else self.embedding.apply
        sites = place(self.points)
        if self.embedding.mixes_features and not self.mapped:
            # A matrix product rounds equal rows differently, by their place in the table.
            keys = row_keys(self.points)
            _, first, copies = np.unique(keys, return_index=True, return_inverse=True)
            sites = sites[first[copies]]
        if not -LARGEST_VALUE <= sites.min() <= sites.max() <= LARGEST_VALUE:
            row = int((abs(sites) <= LARGEST_VALUE).all(axis=1).argmin())
            raise RowError(row, None, self.embedding.fault)
        sites.flags.writeable = False
        vars(self).update(sites=sites)

    def _set_vote(self, vote: Vote, table_rows: ArrayLike | None, condensed: bool) -> None:
        n = len(self.points)
        vars(self).update(condensed=bool(condensed))
        self.require_neighbours(vote.n_neighbors)
        if not vote.is_nearest_label or vote.calibration:
            self.require_interior("a vote, max_distance or calibration")
        if vote.max_distance is not None:
            label = vote.outlier_label
            label = default_outlier_label(self.classes) if label is None else label
            vote = replace(vote, outlier_label=validation.as_outlier_label(label))
        if table_rows is not None:
            table_rows = frozen(table_rows, np.int64)
            if table_rows.shape != (n,):
                raise ValueError(f"table_rows has shape {table_rows.shape}, not {(n,)}")
        vars(self).update(vote=vote, table_rows=table_rows)

    def require_neighbours(self, k: int) -> None:
        """Refuse more neighbours than there are points."""
        require_count("n_neighbors", k)
        if k > len(self.points):
            raise ValueError(
                f"n_neighbors is {k}, but there are only {len(self.points)} base points; lower it"
            )

    def require_interior(self, need: str) -> None:
        """Refuse what measures distances, if the points far from the boundary are gone."""
        if self.condensed:
            raise ValueError(
                f"{need} needs the interior points that this model has dropped; compile or "
                "convert it again with condense=False"
            )

    def __repr__(self) -> str:
        size = f"{len(self.points)} points, {self.n_features} features, {len(self.classes)} classes"
        return f"<Codebook: {size}>"

    @property
    def n_features(self) -> int:
        """The width of the user's rows."""
        return int(self.points.shape[1] if self.matrix is None else len(self.matrix))

    @property
    def answers(self) -> np.ndarray:
        """What `predict` can give: the classes and then, with a `max_distance`, the outliers'."""
        if self.vote.max_distance is None:
            return self.classes
        return with_label(self.classes, self.vote.outlier_label)

    @property
    def search_space(self) -> SearchSpace:
        """The base points as `predict` and the exported files measure them."""
        embedding = self.embedding
        ignores_features = self.matrix is not None and not self.matrix.all()
        if self.mapped or embedding.mixes_features or embedding.metric.normalises:
            return SearchSpace(embedding, self.sites, None)
        if ignores_features:
            return SearchSpace(embedding, self.sites, None)
        weights = None if self.matrix is None else abs(self.matrix)
        return SearchSpace(Embedding(metric=embedding.metric), self.points, weights)

    def select(self, rows: np.ndarray, codes: np.ndarray) -> "Codebook":
        """The codebook of these rows alone, their classes set to `codes`."""
        numbers = rows if self.table_rows is None else self.table_rows[rows]
        labels = self.classes[codes]
        return replace(self, points=self.points[rows], labels=labels, table_rows=numbers)

    def encode(self, X: Any) -> np.ndarray:
        """The number of each row's nearest point, in the smallest unsigned type that holds it."""
        from voronet.search.quantiser import encode

        return encode(self, X)

    def decode(self, codes: Any) -> np.ndarray:
        """The points with these numbers, in the user's coordinates.

        For a `mapped` codebook these are the rows nearest `shift` that map closest to them.
        """
        codes, n = np.asarray(codes), len(self.points)
        if codes.size and (codes.dtype.kind not in "iu" or codes.min() < 0 or codes.max() >= n):
            raise ValueError(f"codes must be integers from 0 to {n - 1}")
        points = self.points[codes.astype(np.intp)]
        return self.embedding.invert(points) if self.mapped else points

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
