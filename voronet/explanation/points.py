"""The nearest base point, and a radius certified against every point of another class.

Let z be the mapped row, p a site of its class and r a rival. The lead
``f = (|z - r|² - |z - p|²) / 2`` is linear in the user's row, with gradient ``g = M (p - r)``.
Any form of the model may answer r only if ``|z - r| <= (1 + ε) |z - p|``, which is
``f <= c |z - p|²`` with ``c = ε + ε² / 2``. A step of length t moves z by at most ``L t``, where
L is the norm of M. So r cannot answer while ``f - |g| t > c (|z - p| + L t)²``.

For cosine, divide M by the length of z and let w be the moved row on that scale. Multiplied by
``|w|``, the condition is ``w · (p - r) > 2 c (|w| - w · p)``, and the right side is at most
``c |w - p|²``. So the same bound holds.

Each rival may be held off by a different p; the radius is the least over all rivals.
"""

import numpy as np
from scipy.spatial.distance import cdist

from voronet.core.codebook import Codebook
from voronet.core.precision import EPSILON, LARGEST_VALUE, ROUNDOFF64
from voronet.core.validation import RowError
from voronet.explanation.result import BasePoint, Explanation

_ALLIES = 16  # sites of the row's class that are tried as p
_BLOCK = 1 << 20


def explain_by_point(book: Codebook, row: np.ndarray, names: tuple[str, ...]) -> Explanation:
    site = book.embed(row[None])[0]
    if not (abs(site) <= LARGEST_VALUE).all():
        raise RowError(0, None, book.fault)
    squares = cdist(site[None], book.sites, "sqeuclidean")[0]
    order = np.lexsort((book.codes, squares))
    own = book.codes[order] == book.codes[order[0]]
    allies, rivals = order[own][:_ALLIES], order[~own]

    def describe(index: int) -> BasePoint:
        values = dict(zip(names, book.decode([index])[0].tolist(), strict=True))
        return BasePoint(int(index), book.labels.item(index), values, float(squares[index] ** 0.5))

    nearest, values = describe(allies[0]), dict(zip(names, row.tolist(), strict=True))
    if not len(rivals):
        return Explanation(nearest.label, np.inf, values, nearest)
    radius = _Certifier(book, row, site).radius(allies, rivals)
    return Explanation(nearest.label, radius, values, nearest, describe(rivals[0]))


def map_terms(book: Codebook, row: np.ndarray) -> tuple[float, float]:
    """What the mapped row is divided by (1 unless cosine), and the size of the map's terms."""
    mapped = row if book.shift is None else row - book.shift
    terms = abs(mapped)
    if book.matrix is not None:
        times = np.multiply if book.matrix.ndim == 1 else np.matmul
        mapped, terms = times(mapped, book.matrix), times(terms, abs(book.matrix))
    if book.offset is not None:
        mapped, terms = mapped + book.offset, terms + abs(book.offset)
    length = np.hypot.reduce(abs(mapped)) if book.metric == "cosine" else 1.0
    return float(length), float(np.hypot.reduce(terms))


class _Certifier:
    def __init__(self, book: Codebook, row: np.ndarray, site: np.ndarray) -> None:
        self.sites, self.site = book.sites, site
        length, terms = map_terms(book, row)
        matrix = np.ones(len(row)) if book.matrix is None else book.matrix
        norm = abs(matrix).max() if matrix.ndim == 1 else np.linalg.norm(matrix, 2)
        self.unit, self.stretch = matrix / (norm or 1), norm / length  # M = unit * stretch
        self.roundoff = 4 * (len(row) + len(site) + 4) * ROUNDOFF64
        self.blur = 0.0 if book.is_plain else self.roundoff * terms / length
        # Cosine sites are of unit length only to within rounding.
        self.floor = self.roundoff * (book.metric == "cosine")
        self.band = EPSILON[book.dtype] * (1 + EPSILON[book.dtype] / 2)

    def radius(self, allies: np.ndarray, rivals: np.ndarray) -> float:
        steps = self._steps(allies[0], rivals)
        worst = rivals[[steps.argmin()]]
        ceiling = max(self._steps(ally, worst)[0] for ally in allies)
        for ally in allies[1:]:
            if (short := steps < ceiling).any():
                steps[short] = np.maximum(steps[short], self._steps(ally, rivals[short]))
        return float(steps.min() / self.stretch * (1 - 1e-9)) if self.stretch else np.inf

    def _steps(self, ally: int, rivals: np.ndarray) -> np.ndarray:
        """For each rival, the ``L t`` up to which `ally` holds it off."""
        parts = np.array_split(rivals, len(rivals) * max(self.unit.shape) // _BLOCK + 1)
        return np.concatenate([self._solve(self.sites[ally], self.sites[part]) for part in parts])

    def _solve(self, ally: np.ndarray, rivals: np.ndarray) -> np.ndarray:
        gaps, away = ally - rivals, self.site - ally
        gap, distance = np.linalg.norm(gaps, axis=1), np.linalg.norm(away)
        gradient = gaps * self.unit if self.unit.ndim == 1 else gaps @ self.unit.T
        slope = np.linalg.norm(gradient, axis=1) + self.roundoff * gap + self.floor
        lead = gaps @ away + gap**2 / 2
        lead -= gap * (self.blur + self.roundoff * (distance + gap)) + self.floor
        lead = np.maximum(lead - self.band * distance**2, 0)
        slope += 2 * self.band * distance
        # The positive root of band s² + slope s = lead, in the form that does not cancel.
        divisor = slope + np.hypot(slope, 2 * np.sqrt(self.band * lead))
        return np.divide(2 * lead, divisor, out=np.zeros_like(lead), where=divisor > 0)
