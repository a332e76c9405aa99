"""The bisectors of base points about the network's one origin, and their condition numbers."""

from dataclasses import dataclass

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.embedding import Embedding
from voronet.core.precision import round_origin
from voronet.support.arrays import chunks
from voronet.tessellation.planes import bisector_planes

# A plane is rounded by about 2**-52 of the size of its terms, and that shifts the ratio of
# distances to its two points by four times as much over their gap. This keeps it within 1e-6.
MOST_CONDITION = 2.0**28


class IllConditionedError(ValueError):
    """The refusal of a pair of a codebook's rows."""

    def __init__(self, pair: np.ndarray) -> None:
        super().__init__(pair)
        self.row, self.other = sorted(pair.tolist())

    def __str__(self) -> str:
        return (
            f"base points {self.row} and {self.other} differ in class, but are too close, beside "
            "the spread of the others, for a float64 network to part them. Round the features, "
            "drop one of the two, or build a network for each cluster; predict and the default "
            "ONNX form do not need it"
        )


@dataclass(frozen=True, eq=False)
class Bisectors:
    """Base points after the map, and an origin both before it and, as `centre`, after it."""

    codebook: Codebook
    points: np.ndarray
    origin: np.ndarray
    centre: np.ndarray
    handicaps: np.ndarray | None = None  # added to each point's squared distance, to settle ties

    @property
    def on_sphere(self) -> bool:
        return self.codebook.embedding.metric.normalises

    def planes(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The `bisector_planes` of these pairs of points."""
        planes, sides = bisector_planes(self.points, pairs, self.centre, self.on_sphere)
        if self.handicaps is not None:
            first, second = pairs.T
            pivots = sides * abs(self.points[first] - self.points[second]).max(axis=1)
            planes[:, -1] += (self.handicaps[second] - self.handicaps[first]) / (2 * pivots)
        return planes, sides

    def magnitudes(self, pairs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The sum of the magnitudes of a plane's terms, at the points that it parts."""
        first, second = (abs(self.points[rows] - self.centre) for rows in pairs.T)
        return (abs(weights) * np.maximum(first, second)).sum(axis=1)

    @np.errstate(over="ignore")
    def condition_numbers(self, pairs: np.ndarray) -> np.ndarray:
        """For each pair, its plane's `magnitudes` over its change from one point to the other."""
        conditions = np.empty(len(pairs))
        for part in chunks(len(pairs), self.points.shape[1]):
            steps = self.points[pairs[part, 0]] - self.points[pairs[part, 1]]
            weights = steps / abs(steps).max(axis=1, keepdims=True)
            magnitudes = self.magnitudes(pairs[part], weights) + 1e-307
            conditions[part] = magnitudes / (weights * steps).sum(axis=1)
        return conditions

    def fold(self, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights and biases of `planes` in the user's coordinates."""
        embedding = self.codebook.embedding
        weights, bias = planes[:, :-1], planes[:, -1]
        if self.on_sphere and embedding.offset is not None:
            bias = weights @ embedding.offset
        return embedding.pull_back(weights), bias

    def fold_growth(self) -> np.ndarray:
        """``abs(weights) @ fold_growth()`` bounds the terms after `fold`, per mapped coordinate."""
        matrix = self.codebook.embedding.matrix
        identity = np.eye(self.points.shape[1])
        if matrix is None or not self.codebook.embedding.mixes_features:
            return identity
        matrix = matrix / abs(matrix).max(axis=1, keepdims=True).clip(min=1e-300)
        return np.maximum((abs(np.linalg.pinv(matrix, 1e-9)) @ abs(matrix)).T, identity)


def choose_origin(book: Codebook, rows: np.ndarray, pairs: np.ndarray) -> Bisectors:
    """The bisectors of `rows`, about an origin from which float64 can place those of `pairs`."""
    embedding, points = book.embedding, book.sites[rows]
    zero = np.zeros(book.n_features)

    def about(origin: np.ndarray) -> Bisectors:
        return Bisectors(book, points, origin, embedding.apply(origin[None])[0])

    if embedding.metric.normalises:
        origin = zero if embedding.shift is None else embedding.shift
        bisectors = Bisectors(book, points, origin, np.zeros(points.shape[1]))
    else:
        unmapped = book.decode(rows)
        bisectors = about(round_origin(unmapped))
    if book.search_space.weights is not None:
        _require_mapped_precisely(embedding, book.points, rows[pairs])
    conditions = bisectors.condition_numbers(pairs)
    if conditions.max(initial=0) <= MOST_CONDITION:
        return bisectors
    worst = pairs[conditions.argmax()]
    if not bisectors.on_sphere:
        tight = unmapped[pairs[conditions > MOST_CONDITION / 4].ravel()]
        for origin in (unmapped[worst[0]], (tight.min(axis=0) + tight.max(axis=0)) / 2, zero):
            if (bisectors := about(origin)).condition_numbers(pairs).max() <= MOST_CONDITION:
                return bisectors
    raise IllConditionedError(rows[worst])


def _require_mapped_precisely(scaling: Embedding, points: np.ndarray, pairs: np.ndarray) -> None:
    """Refuse a pair whose plane a diagonal map moves or tilts, by rounding where they differ."""
    for part in chunks(len(pairs), points.shape[1]):
        first, second = points[pairs[part, 0]], points[pairs[part, 1]]
        steps = abs(scaling.linear(first - second))
        magnitudes = np.where(steps > 0, scaling.magnitudes(first), 0)
        blurred = magnitudes.max(axis=1) > MOST_CONDITION * steps.max(axis=1)
        if blurred.any():
            raise IllConditionedError(pairs[part][blurred.argmax()])
