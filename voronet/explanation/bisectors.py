"""A radius for one neighbour, certified by the bisectors with every point of another class.

Let z be the mapped row, p a base point of its class and r an unlike one. The lead
``f = (|z - r|² - |z - p|²) / 2`` is linear in the user's row, with gradient ``g = M (p - r)``.
Any form of the model may answer r only if ``|z - r| <= (1 + ε) |z - p|``, which is
``f <= c |z - p|²`` with ``c = ε + ε² / 2``. A step of length t moves z by at most ``L t``, where
L is the norm of M. So r cannot answer while ``f - |g| t > c (|z - p| + L t)²``.

For cosine, divide M by the length of z and let w be the moved row on that scale. Multiplied by
``|w|``, the condition is ``w · (p - r) > 2 c (|w| - w · p)``, and the right side is at most
``c |w - p|²``. So the same bound holds.

Each r may be held off by a different p; the radius is the least over all r.
"""

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import EPSILON, ROUNDOFF64
from voronet.explanation.distances import divisor, moves, operator_norm, term_size
from voronet.support.arrays import chunks

_LIKE_NEIGHBOURS = 16  # base points of the row's class that are tried as p


class BisectorBound:
    def __init__(
        self, book: Codebook, row: np.ndarray, mapped: np.ndarray, free: np.ndarray
    ) -> None:
        embedding = book.embedding
        self.points, self.mapped = book.sites, mapped
        norm = operator_norm(moves(embedding, free))
        self.width = max(len(row), len(mapped))
        self.unit_map = moves(embedding, free / (norm or 1))
        self.stretch = norm / divisor(embedding, row)  # M = unit_map * stretch
        self.roundoff = 4 * (len(row) + len(mapped) + 4) * ROUNDOFF64
        self.map_error = self.roundoff * term_size(embedding, row)
        # Normalised points are of unit length only to within rounding.
        self.floor = self.roundoff if embedding.metric.normalises else 0.0
        self.band = EPSILON[book.dtype] * (1 + EPSILON[book.dtype] / 2)

    def radius(self, like: np.ndarray, unlike: np.ndarray) -> float:
        """`like` are the points of the row's class, nearest first, and `unlike` all others."""
        if not len(unlike):
            return np.inf
        like = like[:_LIKE_NEIGHBOURS]
        steps = self._steps(like[0], unlike)
        worst = unlike[[steps.argmin()]]
        ceiling = max(self._steps(point, worst)[0] for point in like)
        for point in like[1:]:
            if (short := steps < ceiling).any():
                steps[short] = np.maximum(steps[short], self._steps(point, unlike[short]))
        return float(steps.min() / self.stretch * (1 - 1e-9)) if self.stretch else np.inf

    def _steps(self, point: int, unlike: np.ndarray) -> np.ndarray:
        """For each of the `unlike`, the ``L t`` up to which `point` holds it off."""
        parts = (self.points[unlike[part]] for part in chunks(len(unlike), self.width))
        return np.concatenate([self._solve(self.points[point], part) for part in parts])

    def _solve(self, point: np.ndarray, unlike: np.ndarray) -> np.ndarray:
        gaps = point - unlike
        gap = np.linalg.norm(gaps, axis=1)
        away = self.mapped - point
        distance = np.linalg.norm(away)
        slope = np.linalg.norm(self.unit_map.pull_back(gaps), axis=1)
        slope += self.roundoff * gap + self.floor + 2 * self.band * distance
        lead = gaps @ away + gap**2 / 2
        lead -= gap * (self.map_error + self.roundoff * (distance + gap)) + self.floor
        lead = np.maximum(lead - self.band * distance**2, 0)
        # The positive root of band s² + slope s = lead, in the form that does not cancel.
        below = slope + np.hypot(slope, 2 * np.sqrt(self.band * lead))
        return np.divide(2 * lead, below, out=np.zeros_like(lead), where=below > 0)
