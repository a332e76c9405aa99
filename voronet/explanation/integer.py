"""Why an integer model gives a row its label, with a radius that allows for all its rounding.

The nearest prototype p leads a rival r by a difference of scores, which changes by
``(p - r) @ dz``. Clipping never lengthens a step of a feature, so that change is at most
``|g| @ |dx|`` for the slopes g by the int16 input. Rounding the input adds a little over 1 to each
``|dx|``, and the shift adds less than 1 to each ``|dz|``. What is left of the lead, over the length
of the slopes in the user's units, is a radius within which r cannot win.
"""

from typing import Any

import numpy as np

from voronet.core.embedding import Embedding
from voronet.core.integer_codebook import MOST_INPUT, WHOLE_NUMBERS, IntegerCodebook
from voronet.core.precision import ROUNDOFF32
from voronet.explanation.result import BasePoint, Explanation
from voronet.explanation.rows import as_row, by_name


def explain_by_prototype(book: IntegerCodebook, x: Any, free: np.ndarray) -> Explanation:
    """A prototype's `values` are those of a row that would map to it if nothing were clipped."""
    row = as_row(x, book.feature_names, book.n_features)
    inputs = book.as_input(row[None])
    scores = book.scores(inputs)[0]
    z = book.coordinates(inputs)[0]
    linear = linear_part(book)

    def describe(index: int) -> BasePoint:
        point = book.prototypes[index] * (2.0 * book.half_step)
        values = by_name(linear.invert(point[None])[0], book.feature_names)
        label = book.classes.item(book.codes[index])
        return BasePoint(index, label, values, float(np.linalg.norm(z - point)))

    index = int(scores.argmin())
    nearest = describe(index)
    values = by_name(row, book.feature_names)
    rivals = np.flatnonzero(book.codes != book.codes[index])
    shares = book.probabilities(book.class_scores(inputs))[0]
    odds = dict(zip(book.classes.tolist(), shares.tolist(), strict=True))
    if not len(rivals):
        return Explanation(nearest.label, np.inf, values, nearest, probabilities=odds)
    gaps = book.prototypes[index] - book.prototypes[rivals].astype(np.float64)
    radius = _radius(book, linear, gaps, scores[rivals] - scores[index], free)
    rival = describe(int(rivals[scores[rivals].argmin()]))
    return Explanation(nearest.label, radius, values, nearest, rival, probabilities=odds)


def linear_part(book: IntegerCodebook) -> Embedding:
    """The map from the user's units to z, were nothing rounded or clipped."""
    exponent, origin = book.rounding or WHOLE_NUMBERS
    scale = np.ldexp(np.ones(book.n_features), exponent)
    centre, gain = book.clipping[:2] if book.clipping else (0, 1)
    middle = (origin.astype(np.float64) + centre) / scale
    factors = scale * gain / 2**book.shift
    if not book.projection:
        return Embedding(middle, factors)
    matrix = factors[:, None] * book.projection.weights.T
    return Embedding(middle, matrix, book.projection.offset / 2**book.shift)


def _radius(
    book: IntegerCodebook, linear: Embedding, gaps: np.ndarray, leads: np.ndarray, free: np.ndarray
) -> float:
    exponent, origin = book.rounding or WHOLE_NUMBERS
    # Either row is rounded to float32, and then to a whole number.
    counts = 1 + 2 * ROUNDOFF32 * (abs(origin) + 2.0 * MOST_INPUT)
    slopes = linear.pull_back(gaps)
    spare = leads - (abs(slopes) * np.ldexp(counts, -exponent)).sum(axis=1)
    if book.shift:
        spare -= abs(gaps).sum(axis=1)
    steepness = np.linalg.norm(slopes * free, axis=1)
    level = np.where(spare >= 0, np.inf, 0.0)
    radii = np.divide(spare.clip(min=0), steepness, out=level, where=steepness > 0)
    return float(radii.min() * (1 - 1e-9))
