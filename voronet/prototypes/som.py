"""The self-organising map as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from voronet import limits
from voronet.core.codebook import Codebook
from voronet.core.validation import as_labels
from voronet.prototypes import inputs, maps
from voronet.prototypes.frame import choose_frame
from voronet.prototypes.grid import TOPOLOGIES, Grid
from voronet.prototypes.tiles import nearest
from voronet.prototypes.voting import label_by_vote
from voronet.support.parameters import require_choice, require_count, require_positive

_LONGEST_SIDE = 2000


class SOM(BaseEstimator):
    """Kohonen's self-organising map: a vector quantiser and, fitted with labels, a classifier.

    Parameters
    ----------
    shape : (int, int)
        Rows and columns of units, each at most 2,000.
    topology : "rectangular" or "hexagonal"
    method : "batch" or "online"
    init : "pca" or "sample"
        Start on the plane of the first two principal components, or on random rows.
    sigma : float
        The last width of the Gaussian neighbourhood, in units. A narrower one fits the rows more
        closely, and a wider one gives a smoother map.
    passes : int
        Passes over the rows. One pass samples at most 20,000 rows, or 50 a unit if that is more.
    random_state : int, RandomState or None

    Attributes
    ----------
    prototypes_ : array of shape (units, features)
        A row for every unit, row-major, in the user's coordinates.
    codebook_ : Codebook
        What `predict` uses. Fitted with labels, it holds the units that won a row, labelled by
        vote. Otherwise it holds all units, labelled by their numbers.
    dropped_units_ : array
        The numbers of the units that `codebook_` lacks.
    classes_ : array
        The sorted labels, or the units' numbers.

    References
    ----------
    T. Kohonen, "The self-organizing map", Proceedings of the IEEE 78(9), 1990.

    Examples
    --------
    >>> som = SOM((1, 2)).fit([[0.0], [1.0], [8.0], [9.0]], ["low", "low", "high", "high"])
    >>> som.predict([[2.0]]).tolist()
    ['low']
    """

    def __init__(
        self,
        shape: tuple[int, int] = (10, 10),
        *,
        topology: str = "rectangular",
        method: str = "batch",
        init: str = "pca",
        sigma: float = 0.9,
        passes: int = 40,
        random_state: Any = 0,
    ) -> None:
        self.shape = shape
        self.topology = topology
        self.method = method
        self.init = init
        self.sigma = sigma
        self.passes = passes
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the map on `X` alone, then label its units by the vote of `y`, if given."""
        grid = self._checked_grid()
        rows = inputs.checked_rows(self, X, reset=True)
        limits.check_table(grid.height * grid.width, rows.shape[1])
        labels = None if y is None else as_labels(y, len(rows))
        rng, frame = inputs.generator(self.random_state), choose_frame(rows)
        work, n = frame.inward(rows), grid.height * grid.width
        if self.init == "pca":
            units = maps.principal_plane(work, grid, rng)
        else:
            units = work[rng.choice(len(work), n, replace=n > len(work))]
        online = self.method == "online"
        units = maps.organise(
            work, units, grid, rng, online=online, passes=self.passes, sigma=self.sigma
        )
        self._grid, self.prototypes_ = grid, frame.outward(units)
        names = inputs.feature_names(self)
        self._units = Codebook(self.prototypes_, feature_names=names, dtype=rows.dtype)
        self.codebook_, kept = self._units, np.arange(n)
        if labels is not None:
            self.codebook_, kept = label_by_vote(self._units, rows, labels)
        self.dropped_units_ = np.setdiff1d(np.arange(n), kept)
        self.classes_ = self.codebook_.classes
        return self

    def _checked_grid(self) -> Grid:
        if np.array(self.shape, dtype=object).shape != (2,):
            raise ValueError(f"shape must be (rows, columns), such as (10, 10), not {self.shape!r}")
        for side in self.shape:
            require_count("each side of shape", side)
            require_positive("each side of shape", side, _LONGEST_SIDE)
        require_choice("topology", self.topology, TOPOLOGIES)
        require_choice("method", self.method, ("batch", "online"))
        require_choice("init", self.init, ("pca", "sample"))
        require_positive("sigma", self.sigma, _LONGEST_SIDE)
        require_count("passes", self.passes, least=0)
        return Grid(int(self.shape[0]), int(self.shape[1]), self.topology == "hexagonal")

    def predict(self, X: Any) -> np.ndarray:
        """The label of each row's nearest labelled unit; fitted without labels, its number."""
        rows = inputs.checked_rows(self, X, reset=False)
        return inputs.classify(self.codebook_, rows)

    def score(self, X: Any, y: Any = None) -> float:
        """Accuracy on `y` if the units are labelled, otherwise minus the quantisation error."""
        check_is_fitted(self, "codebook_")
        if y is None or self.codebook_ is self._units:
            return -self.quantization_error(X)
        return float(accuracy_score(y, self.predict(X)))

    def winners(self, X: Any) -> np.ndarray:
        """The number of each row's nearest unit, dropped or not."""
        rows = inputs.checked_rows(self, X, reset=False)
        return self._units.encode(rows).astype(np.int64)

    def quantization_error(self, X: Any) -> float:
        """The mean distance from a row to its nearest unit."""
        rows = inputs.checked_rows(self, X, reset=False)
        gaps = rows - self._units.decode(self._units.encode(rows))
        return float(np.linalg.norm(gaps, axis=1).mean())

    def topographic_error(self, X: Any) -> float:
        """The share of rows whose two nearest units are not neighbours; diagonals count."""
        rows = inputs.checked_rows(self, X, reset=False)
        frame = choose_frame(rows, self.prototypes_)._replace(dtype=np.dtype(float))
        (first, second), _ = nearest(frame.inward(rows), frame.inward(self.prototypes_), places=2)
        return float(np.mean(~self._grid.touching(first, second)))

    def u_matrix(self) -> np.ndarray:
        """Each unit's mean distance to its neighbours, in the shape of the map."""
        check_is_fitted(self, "codebook_")
        (a, b), n = self._grid.neighbours(), len(self.prototypes_)
        gaps = np.linalg.norm(self.prototypes_[a] - self.prototypes_[b], axis=1)
        means = np.bincount(a, gaps, n) / np.bincount(a, minlength=n).clip(min=1)
        return means.reshape(self._grid[:2])
