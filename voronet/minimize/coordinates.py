"""Working coordinates, and the way from a draft in them to a `Network` in the user's."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from voronet.core.network import Network
from voronet.core.precision import round_origin
from voronet.minimize.draft import Draft

_WIDE = 64  # features; more are projected, and are taken to be of one kind
_AXES = (48, 128)  # the least and the most kept by a projection
_VARIANCE = 0.95  # that it should keep
_FAR = 1e12  # working coordinates stay well inside float32


class Frame(NamedTuple):
    """The map ``(x - origin) / units``, then onto `axes` if there are any."""

    origin: np.ndarray
    units: np.ndarray
    axes: np.ndarray | None = None

    def inward(self, rows: np.ndarray) -> np.ndarray:
        parts = []
        for at in range(0, len(rows), 4096):
            part = ((rows[at : at + 4096] - self.origin) / self.units).clip(-_FAR, _FAR)
            parts.append(part if self.axes is None else part @ self.axes)
        return np.vstack(parts)

    def projected(self, rows: np.ndarray) -> "Frame":
        """This frame, with wide rows taken onto their leading principal axes."""
        if rows.shape[1] <= _WIDE:
            return self
        from sklearn.utils.extmath import randomized_svd

        some = self.inward(rows[:: len(rows) // 10_000 + 1])
        some -= some.mean(axis=0)
        _, sizes, axes = randomized_svd(some, _AXES[1], random_state=0)
        enough = np.searchsorted(np.cumsum(sizes**2), _VARIANCE * np.square(some).sum()) + 1
        return self._replace(axes=axes[: max(enough, _AXES[0])].T)

    def planes_inward(
        self, weights: np.ndarray, bias: np.ndarray, origin: np.ndarray | float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The planes ``weights @ (x - origin) + bias`` in a frame without axes."""
        return weights * self.units, bias + weights @ (self.origin - origin)

    def network(self, draft: Draft, like: Network) -> Network:
        """The draft over the user's rows, with unit normals, and the labels and names of `like`."""
        weights = (draft.weights if self.axes is None else draft.weights @ self.axes.T) / self.units
        largest = abs(weights).max(axis=1, initial=0)
        largest[largest == 0] = 1
        lengths = largest * np.linalg.norm(weights / largest[:, None], axis=1).clip(min=1)
        return Network(
            weights / lengths[:, None],
            draft.bias / lengths,
            sparse.csr_array(draft.links),
            draft.order[draft.ranks],
            draft.order[-1],
            origin=self.origin,
            classes=like.classes,
            feature_names=like.feature_names,
            dtype=like.dtype,
        )


def choose_frame(rows: np.ndarray) -> Frame:
    """Features of like spread keep one unit, and so their geometry; others get their own."""
    some, wide = rows[:: len(rows) // 20_000 + 1], rows.shape[1] > _WIDE // 2
    tail = 0 if wide else 0.005
    spreads = np.ptp(np.quantile(some, [tail, 1 - tail], axis=0), axis=0).astype(float)
    spreads = np.where(spreads > 0, spreads, np.ptp(rows, axis=0))
    usual = np.median(spreads[spreads > 0]) if spreads.any() else 1.0
    # Among many features, a small spread is a nearly dead pixel rather than another unit.
    least = usual / (256 if wide else 3)
    alike = (spreads == 0) | ((spreads >= least) & (spreads <= 3 * usual))
    return Frame(round_origin(rows).astype(float), np.where(alike, usual, spreads))
