"""Constraint generation over pairs of rows: some plane must cut a pair, or none may.

There are too many pairs to list, so a goal names a few that given planes get wrong. A pair of two
classes must be cut. One of one class, which only `PolyhedralSeparation` names, must stay whole.
"""

from collections.abc import Iterator

import numpy as np

from voronet.minimize.separation.forster import ForsterTransform
from voronet.minimize.separation.settings import MOST_VIOLATED
from voronet.support.arrays import row_keys
from voronet.support.cancellation import checkpoint
from voronet.support.max_margin import max_margin_normal


class Separation:
    """No two rows of different classes may have the same on/off pattern."""

    def __init__(self, rows: np.ndarray, codes: np.ndarray, rng: np.random.Generator) -> None:
        self.forster = ForsterTransform(rows)
        self.rng = rng
        self.units = self.forster.units
        self.codes = np.unique(codes, return_inverse=True)[1]

    def apart(self, pairs: np.ndarray) -> np.ndarray:
        """Which of `pairs` (m, 2) must be cut."""
        return self.codes[pairs[:, 0]] != self.codes[pairs[:, 1]]

    def allows(self, splits: np.ndarray, members: np.ndarray) -> np.ndarray:
        """Which of the on/off patterns `splits` a plane may give the rows `members`."""
        return np.ones(len(splits), dtype=bool)

    def convex_class(self) -> int | None:
        """A guess at a class that has one region, or None for no such class."""
        return int(self.rng.choice(self.codes)) if self.rng.random() < 0.5 else None

    def oriented(self, planes: np.ndarray) -> np.ndarray:
        """Planes that meet the goal, each facing the way that it should."""
        return planes

    def violated_pairs(self, planes: np.ndarray) -> np.ndarray:
        """Some short pairs that `planes` get wrong. There are none only if the goal is met."""
        return self._uncut(self._regions(planes))

    def start(self) -> Iterator[np.ndarray]:
        """Planes that meet the goal, chosen greedily; they end early if rounding is in the way."""
        regions = np.zeros(len(self.units), dtype=np.int64)
        fits = 12  # the rounds in which regions are still large enough to be worth a fit
        while len(pairs := self._uncut(regions)):
            ends = self.units[pairs[self.rng.permutation(len(pairs))[:16]]]
            options = list(self._bisectors(ends[:, 0], ends[:, 1]))
            if fits:
                fits -= 1
                options += self._fitted(regions)
            planes = np.array(options)
            values = planes @ self.units.T
            counts = [self._n_uncut(2 * regions + (row > 0)) for row in values]
            left = np.where((abs(values) > self.forster.noise).all(axis=1), counts, np.inf)
            if left.min() >= self._n_uncut(regions):
                return
            regions = np.unique(2 * regions + (values[left.argmin()] > 0), return_inverse=True)[1]
            yield planes[left.argmin()]

    def _regions(self, planes: np.ndarray) -> np.ndarray:
        patterns = np.packbits(self.units @ planes.T > 0, axis=1)
        never_empty = np.c_[patterns, np.zeros(len(patterns), dtype=np.uint8)]
        return np.unique(row_keys(never_empty), return_inverse=True)[1]

    def _n_uncut(self, regions: np.ndarray) -> int:
        alike = np.unique(regions * len(regions) + self.codes, return_counts=True)[1]
        return int((np.bincount(regions) ** 2).sum() - (alike**2).sum()) // 2

    def _mixed(self, regions: np.ndarray) -> np.ndarray:
        """The rows whose region holds several classes."""
        some_class = np.zeros_like(regions)
        some_class[regions] = self.codes
        return np.flatnonzero(np.isin(regions, regions[some_class[regions] != self.codes]))

    def _uncut(self, regions: np.ndarray) -> np.ndarray:
        mixed = self._mixed(regions)
        if not len(mixed):
            return np.zeros((0, 2), dtype=np.int64)
        ends = self.rng.permutation(mixed)[:MOST_VIOLATED]
        for _ in range(2):  # a nearest rival's own nearest rival is nearer still
            starts = np.unique(ends)
            rivals = regions[starts, None] == regions[mixed]
            rivals &= self.codes[starts, None] != self.codes[mixed]
            nearness = np.where(rivals, self.units[starts] @ self.units[mixed].T, -2)
            ends = mixed[nearness.argmax(axis=1)]
        return np.unique(np.sort(np.c_[starts, ends]), axis=0)

    def _bisectors(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Planes about midway between unit vectors, shaken so as to pass through no row."""
        steps, middles = a - b, (a + b) / 2
        steps -= middles * np.sum(steps * middles, axis=1, keepdims=True)  # lengths are rounded
        gaps = np.linalg.norm(steps, axis=1, keepdims=True).clip(min=1e-300)
        return steps / gaps + 1e-3 * gaps * self.rng.uniform(-1, 1, steps.shape)

    def _fitted(self, regions: np.ndarray) -> Iterator[np.ndarray]:
        """Planes between groups of classes, in all the mixed regions and in the largest."""
        mixed = self._mixed(regions)
        largest = mixed[regions[mixed] == np.bincount(regions[mixed]).argmax()]
        for members in [mixed, largest] if len(largest) < len(mixed) else [mixed]:
            units, codes = self.units[members], self.codes[members]
            classes = np.unique(codes)
            for _ in range(min(2 * len(classes) - 3, 6)):
                checkpoint()
                on = np.isin(codes, self.rng.permutation(classes)[: len(classes) // 2])
                plane = max_margin_normal(units, on)
                if plane is None:
                    plane = np.linalg.lstsq(units, on - 0.5)[0]
                if length := np.linalg.norm(plane):
                    yield plane / length


class PolyhedralSeparation(Separation):
    """One cell: all planes are on at the rows of class 1, and at no other row."""

    def allows(self, splits: np.ndarray, members: np.ndarray) -> np.ndarray:
        inside = splits[:, self.codes[members] == 1]
        return (inside == inside[:, :1]).all(axis=1)

    def convex_class(self) -> int:
        return 1

    def oriented(self, planes: np.ndarray) -> np.ndarray:
        return planes * np.sign(planes @ self.units[self.codes.argmax()])[:, None]

    def violated_pairs(self, planes: np.ndarray) -> np.ndarray:
        inside = self.codes == 1
        anchor = inside.argmax()
        sides = self.units @ planes.T > 0
        wrong = np.flatnonzero((sides != sides[anchor]).any(axis=1) == inside)
        wrong = self.rng.permutation(wrong)[: MOST_VIOLATED // 8]
        return np.c_[np.full_like(wrong, anchor), wrong]

    def start(self) -> Iterator[np.ndarray]:
        inside, left = self.units[self.codes == 1], self.units[self.codes == 0]
        centre = inside.mean(axis=0)
        on = np.arange(len(inside) + 1) > 0
        while len(left):
            plane = max_margin_normal(np.r_[left[[np.argmax(left @ centre)]], inside], on)
            if plane is None:
                return
            left = left[left @ plane > 0]
            yield plane
