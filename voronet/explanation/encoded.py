"""An explanation of encoded features, put in terms of the raw columns.

The radius is for the numbers alone: categories and missing cells stay as they are. So does a
number that the input stage treats specially, and no other may move as far as such a number.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from voronet.core.embedding import Metric
from voronet.core.inputs import Encoded, InputStage, Normalisation, Numeric
from voronet.core.inputs.cells import cut, raw_columns
from voronet.core.inputs.parts import NORMS, SHORTEST_NORM
from voronet.explanation.distances import operator_norm
from voronet.explanation.result import Explanation
from voronet.explanation.rows import as_one_row


def explain_encoded(source: Encoded, x: Any, explain: Callable[..., Explanation]) -> Explanation:
    """`explain` takes the inner source, its row, and a mask of the features that may move."""
    stage = source.stage
    table = as_one_row(x, stage.names)
    features = stage.transform(table)
    if len(features) != 1:
        raise ValueError(f"expected one row, not {len(features)}")
    cells = next(stage.pieces(table))[1][0]
    room = _room(stage, cells)
    moving = [isinstance(part, Numeric) and room[part.column] > 0 for part in stage.parts]
    free = np.repeat(moving, [part.width for part in stage.parts])
    why = explain(source.inner, features[0], None if stage.normalisations else free)

    copies = Counter(part.column for part, moves in zip(stage.parts, moving, strict=True) if moves)
    radius = np.inf
    if copies:
        metric = Metric.named(why.norm)
        radius = _before_normalising(stage, table, why.radius, metric)
        radius /= max(copies.values()) ** (1 / metric.power)
        radius = min(radius, *room[list(copies)])
    row = _raw_row(stage, table, cells)
    return _translated(replace(why, radius=float(radius)), stage, row)


def _room(stage: InputStage, cells: np.ndarray) -> np.ndarray:
    """How far each column's number is from one at which its features jump; 0 if it is none."""
    room = np.where(np.isnan(cells), 0, np.inf)
    room[list(stage.vocabularies)] = 0
    for part in stage.parts:
        if room[column := part.column]:
            jumps = dict(part.replaced) if isinstance(part, Numeric) else part.categories
            room[column] = abs(np.array(list(jumps)) - cells[column]).min(initial=room[column])
    return room


def _before_normalising(stage: InputStage, table: Any, radius: float, metric: Metric) -> float:
    """How far the parts' features may move, for the normalised ones to stay within `radius`."""
    rows = [replace(stage, normalisations=()).transform(table)]
    for step in stage.normalisations:
        rows.append(step.apply(rows[-1]))
    for step, row in reversed(list(zip(stage.normalisations, rows, strict=False))):
        stretch = operator_norm(replace(step.embedding, metric=metric))
        radius = _before_dividing(step, row, radius, metric) / stretch if stretch else np.inf
    return radius


def _before_dividing(step: Normalisation, row: np.ndarray, radius: float, metric: Metric) -> float:
    """In any norm, u / |u| and v / |v| are at most 2 |u - v| / |u| apart (Massera and Schäffer)."""
    span = step.embedding.affine(row)[0, step.start : step.stop]
    length = float(np.linalg.norm(span, NORMS[step.norm]))
    if length < 2 * SHORTEST_NORM:
        return 0.0
    change_of_norm = len(span) ** abs(1 / metric.power - 1 / NORMS[step.norm])
    return min(radius, min(radius, 1) * length / (2 * change_of_norm))


def _raw_row(stage: InputStage, table: Any, cells: np.ndarray) -> dict[str, Any]:
    """The cells that the model reads, by name; None for a missing one."""
    columns = raw_columns(table, stage.names, stage.n_columns)
    row = {}
    for column in sorted({part.column for part in stage.parts}):
        is_text = column in stage.vocabularies
        value = str(cut(columns[column], slice(1))[0]) if is_text else float(cells[column])
        row[stage.column_names[column]] = None if np.isnan(cells[column]) else value
    return row


def _translated(why: Explanation, stage: InputStage, row: dict[str, Any]) -> Explanation:
    names = dict(zip(why.row, stage.encoded_names, strict=True))

    def renamed(values: dict[str, float]) -> dict[str, float]:
        return {names[name]: value for name, value in values.items()}

    def decoded(point: Any) -> Any:
        if stage.normalisations:
            return replace(point, values=renamed(point.values))
        cells = stage.decode(np.array([list(point.values.values())]))[0]
        values = dict(zip(stage.column_names, cells.tolist(), strict=True))
        return replace(point, values={name: values[name] for name in row})

    def reweighted(planes: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(replace(plane, weights=renamed(plane.weights)) for plane in planes)

    return replace(
        why,
        row=row,
        encoded=renamed(why.row),
        base_point=why.base_point and decoded(why.base_point),
        rival=why.rival and decoded(why.rival),
        neighbors=tuple(map(decoded, why.neighbors)),
        inequalities=reweighted(why.inequalities),
        exclusions=reweighted(why.exclusions),
    )
