"""The network's one origin, the rounding that follows from it, and the user's coordinates."""

from dataclasses import dataclass

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import round_origin
from voronet.tessellation.planes import bisectors, blocks

# A plane is rounded by about 2**-52 of its reach from the origin, and that shifts the ratio of
# distances to its two points by four times as much over their gap. This keeps it within 1e-6.
MOST_STRAIN = 2.0**28


@dataclass(frozen=True, eq=False)
class Frame:
    """Sites, and an origin both in the user's coordinates and, as `centre`, among the sites."""

    codebook: Codebook
    sites: np.ndarray
    origin: np.ndarray
    centre: np.ndarray

    @property
    def cosine(self) -> bool:
        return self.codebook.metric == "cosine"

    def planes(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The `bisectors` of these pairs of sites."""
        return bisectors(self.sites, pairs, self.centre, self.cosine)

    def reach(self, pairs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The sum of the magnitudes of a plane's terms, at the points that it parts."""
        first, second = (abs(self.sites[rows] - self.centre) for rows in pairs.T)
        return (abs(weights) * np.maximum(first, second)).sum(axis=1)

    def strain(self, pairs: np.ndarray) -> np.ndarray:
        """For each pair, its plane's reach over the plane's change from one point to the other."""
        strain = np.empty(len(pairs))
        for part in blocks(len(pairs), self.sites.shape[1]):
            steps = self.sites[pairs[part, 0]] - self.sites[pairs[part, 1]]
            weights = steps / abs(steps).max(axis=1, keepdims=True)
            reach = self.reach(pairs[part], weights) + 1e-307
            with np.errstate(over="ignore"):
                strain[part] = reach / (weights * steps).sum(axis=1)
        return strain

    def fold(self, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights and biases of `planes` in the user's coordinates."""
        weights, bias = planes[:, :-1], planes[:, -1]
        matrix, offset = self.codebook.matrix, self.codebook.offset
        if self.cosine and offset is not None:
            bias = weights @ offset
        if matrix is not None:
            weights = weights * matrix if matrix.ndim == 1 else weights @ matrix.T
        return weights, bias

    def growth(self) -> np.ndarray:
        """``abs(weights) @ growth()`` bounds, per coordinate of a site, the terms after `fold`."""
        matrix, same = self.codebook.matrix, np.eye(self.sites.shape[1])
        if matrix is None or matrix.ndim == 1:
            return same
        matrix = matrix / abs(matrix).max(axis=1, keepdims=True).clip(min=1e-300)
        return np.maximum((abs(np.linalg.pinv(matrix, 1e-9)) @ abs(matrix)).T, same)


def choose_frame(codebook: Codebook, rows: np.ndarray, pairs: np.ndarray) -> Frame:
    """A frame for these `rows` in which float64 can place the planes of `pairs` among them."""
    sites = codebook.sites[rows]
    points = codebook.decode(rows) if codebook.metric != "cosine" else sites

    def about(origin: np.ndarray) -> Frame:
        return Frame(codebook, sites, origin, codebook.embed(origin[None])[0])

    zero = np.zeros(codebook.n_features)
    if codebook.metric == "cosine":
        origin = zero if codebook.shift is None else codebook.shift
        frame = Frame(codebook, sites, origin, np.zeros(sites.shape[1]))
    else:
        frame = about(round_origin(points))
    strain = frame.strain(pairs)
    if strain.max(initial=0) <= MOST_STRAIN:
        return frame
    worst = pairs[strain.argmax()]
    if not frame.cosine:
        tight = points[pairs[strain > MOST_STRAIN / 4].ravel()]
        for origin in (points[worst[0]], (tight.min(axis=0) + tight.max(axis=0)) / 2, zero):
            if (frame := about(origin)).strain(pairs).max() <= MOST_STRAIN:
                return frame
    first, second = sorted(rows[worst].tolist())
    raise ValueError(
        f"base points {first} and {second} differ in class, but are too close, beside the spread "
        "of the others, for a float64 network to part them. Round the features, drop one of the "
        "two, or build a network for each cluster; predict and the default ONNX form do not need it"
    )
