"""The lattice of a self-organising map."""

from typing import NamedTuple

import numpy as np

TOPOLOGIES = ("rectangular", "hexagonal")
# Down and across, the neighbourhood ends after this many sigmas. However faint the Gaussian's
# tail, a cluster that is far enough away would drag the whole map by it.
REACH = 4.0


class Lattice(NamedTuple):
    """Units in row-major order, one apart. If hexagonal, odd rows lie half a unit right."""

    height: int
    width: int
    hexagonal: bool = False

    def positions(self) -> np.ndarray:
        """Each unit's place (down, across) in the plane."""
        down, across = np.divmod(np.arange(self.height * self.width), self.width)
        if self.hexagonal:
            return np.c_[down * np.sqrt(0.75), across + down % 2 / 2]
        return np.c_[down, across].astype(float)

    def touching(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Whether units `a` and `b` are the same or neighbours, of which a unit has 8 or 6."""
        positions = self.positions()
        return np.square(positions[a] - positions[b]).sum(axis=1) < 2.5

    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """Every ordered pair of neighbouring units."""
        n = self.height * self.width
        steps = np.unique(self.width * np.arange(-1, 2)[:, None] + np.arange(-1, 2))
        a = np.repeat(np.arange(n), len(steps))
        b = a + np.tile(steps, n)
        kept = (b >= 0) & (b < n) & (a != b) & self.touching(a, b % n)
        return a[kept], b[kept]

    def blur(self, values: np.ndarray, sigma: float) -> np.ndarray:
        """For each unit, the sum of `values` (units, d) weighted by ``exp(-gap² / 2 sigma²)``.

        The Gaussian is a product of one down and one across, which spares a table of all pairs.
        A hexagonal lattice is every other place of a rectangular one twice as wide.
        """
        split = 2 if self.hexagonal else 1
        down, across = np.divmod(np.arange(len(values)), self.width)
        across = across * split + down % split
        plane = np.zeros((self.height, self.width * split, values.shape[1]))
        plane[down, across] = values
        for axis, pitch in enumerate((np.sqrt(0.75), 0.5) if self.hexagonal else (1, 1)):
            line = np.arange(plane.shape[axis]) * pitch / sigma
            gaps = abs(line[:, None] - line).clip(max=REACH)
            weights = np.exp(-0.5 * np.square(gaps)) * (gaps < REACH)
            plane = np.moveaxis(np.tensordot(weights, plane, (1, axis)), 0, axis)
        return plane[down, across]
