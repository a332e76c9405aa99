"""An integer model in training: real parameters that are rounded in every forward pass.

Gradients pass straight through the rounding (Bengio, Léonard and Courville 2013), and the
scales are learnt with it (Esser et al. 2020).
"""

from dataclasses import dataclass

import numpy as np

from voronet.integer import loss
from voronet.integer.shapes import Shape

Arrays = dict[str, np.ndarray]


def to_grid(values: np.ndarray, bits: int) -> np.ndarray:
    """The nearest signed numbers of `bits` bits."""
    half = 1 << bits - 1
    return np.rint(values).clip(-half, half - 1)


@dataclass
class Student:
    """Coordinates are in steps of the prototypes' grid::

        v = (x - centre) / reach
        u = clip((v - move) * exp(log_gain), -1, 1)          if each feature is clipped
        z = (u @ round(weights)) * exp(log_scale) + bias      or u * exp(log_scale)

    `learnt` holds those of these arrays that the shape has, `prototypes` and `log_sharpness`.
    """

    shape: Shape
    centre: np.ndarray
    reach: np.ndarray
    learnt: Arrays
    codes: np.ndarray

    @property
    def sharpness(self) -> float:
        return float(np.exp(self.learnt["log_sharpness"]))

    @property
    def scale(self) -> float:
        return float(np.exp(self.learnt["log_scale"]))

    @property
    def points(self) -> np.ndarray:
        return to_grid(self.learnt["prototypes"], self.shape.bits)

    @property
    def weights(self) -> np.ndarray:
        return to_grid(self.learnt["weights"], self.shape.weight_bits)

    def features(self, rows: np.ndarray) -> np.ndarray:
        """u for float32 inputs."""
        values = (rows - self.centre) / self.reach
        if "log_gain" in self.learnt:
            values -= self.learnt["move"]
            values *= np.exp(self.learnt["log_gain"])
            return values.clip(-1, 1, out=values)
        return values

    def coordinates(self, rows: np.ndarray) -> np.ndarray:
        """z for float32 inputs."""
        if "weights" in self.learnt:
            return self.features(rows) @ (self.weights * self.scale) + self.learnt["bias"]
        return self.features(rows) * self.scale

    def gradients(self, rows: np.ndarray, targets: np.ndarray, members: np.ndarray) -> Arrays:
        """The loss's gradient by each learnt array."""
        features = self.features(rows)
        is_projected = "weights" in self.learnt
        if is_projected:
            matrix = self.weights * self.scale
            scaled = features @ matrix
            z = scaled + self.learnt["bias"]
        else:
            z = scaled = features * self.scale
        gradient = loss.gradient(z, self.points, members, self.sharpness, targets)
        by_z = gradient.coordinates
        found = {
            "prototypes": gradient.prototypes,
            "log_sharpness": gradient.log_sharpness,
            "log_scale": np.vdot(by_z, scaled),
        }
        if is_projected:
            found["weights"] = self.scale * (features.T @ by_z)
            found["bias"] = by_z.sum(axis=0)
        if "log_gain" in self.learnt:
            by_feature = by_z @ matrix.T if is_projected else by_z * self.scale
            by_feature *= abs(features) < 1
            found["log_gain"] = np.einsum("ij,ij->j", by_feature, features)
            found["move"] = -np.exp(self.learnt["log_gain"]) * by_feature.sum(axis=0)
        return found
