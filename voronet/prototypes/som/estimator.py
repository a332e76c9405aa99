"""The self-organising map as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from voronet import limits
from voronet.core.codebook import Codebook
from voronet.core.integers import require_integers_apart
from voronet.core.validation import as_labels
from voronet.prototypes import inputs
from voronet.prototypes.frame import restored, training_frame
from voronet.prototypes.som import training
from voronet.prototypes.som.lattice import TOPOLOGIES, Lattice
from voronet.prototypes.voting import label_by_vote
from voronet.search import queries
from voronet.support.arrays import lengths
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
    random_state : int, RandomState, Generator or None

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
        lattice = self._checked_lattice()
        rows = inputs.checked_rows(self, X, reset=True)
        n = lattice.height * lattice.width
        limits.check_table(n, rows.shape[1])
        labels = None if y is None else as_labels(y, len(rows))
        require_integers_apart(X, rows, np.arange(len(rows)) if labels is None else labels)
        rng = inputs.generator(self.random_state)
        frame, dtype = training_frame(rows)
        work = frame.apply_as(rows, dtype)
        if self.init == "pca":
            units = training.principal_plane(work, lattice, rng)
        else:
            units = work[rng.choice(len(work), n, replace=n > len(work))]
        units = training.organise(work, units, lattice, rng, self.sigma, self.method, self.passes)
        self._lattice = lattice
        self.prototypes_ = restored(frame, units)
        names = inputs.feature_names(self)
        self._units = Codebook(self.prototypes_, feature_names=names, dtype=rows.dtype)
        if labels is None:
            self.codebook_, kept = self._units, np.arange(n)
        else:
            self.codebook_, kept = label_by_vote(self._units, rows, labels)
        self.dropped_units_ = np.setdiff1d(np.arange(n), kept)
        self.classes_ = self.codebook_.classes
        return self

    def _checked_lattice(self) -> Lattice:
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
        return Lattice(int(self.shape[0]), int(self.shape[1]), self.topology == "hexagonal")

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
        return float(lengths(rows - self.prototypes_[self._units.encode(rows)]).mean())

    def topographic_error(self, X: Any) -> float:
        """The share of rows whose two nearest units are not neighbours; diagonals count."""
        rows = inputs.checked_rows(self, X, reset=False)
        _, units = queries.nearest(self.prototypes_, rows, k=min(2, len(self.prototypes_)))
        return float(np.mean(~self._lattice.touching(units[:, 0], units[:, -1])))

    def u_matrix(self) -> np.ndarray:
        """Each unit's mean distance to its neighbours, in the shape of the map."""
        check_is_fitted(self, "codebook_")
        a, b = self._lattice.neighbours()
        n = len(self.prototypes_)
        gaps = lengths(self.prototypes_[a] - self.prototypes_[b])
        means = np.bincount(a, gaps, n) / np.bincount(a, minlength=n).clip(min=1)
        return means.reshape(self._lattice[:2])
