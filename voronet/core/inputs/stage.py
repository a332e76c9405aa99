"""The description from which Python, ONNX, C and saved files all encode raw columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np

from voronet import limits
from voronet.core.frames import Names, as_names
from voronet.core.inputs.cells import ColumnReader, cut, is_missing, raw_columns
from voronet.core.inputs.parts import Categorical, Normalisation, Numeric
from voronet.core.validation import FLOAT32, FLOAT64, RowError
from voronet.support.arrays import chunks
from voronet.support.text import distinct_names

Part = Numeric | Categorical
_PIECE_VALUES = 1 << 22


@dataclass(frozen=True, eq=False, repr=False)
class InputStage:
    """Turns a raw table into features: those of each part in turn, then the normalisations.

    Attributes
    ----------
    parts : sequence of Numeric and Categorical
        Each reads one of the `n_columns` raw columns, which may have `names`.
    marks : sequence of str
        Text that stands for a missing cell, as None, NaN, NA and "" always do. If there are any,
        spaces around a cell and the Unicode form of its accents make no other category.
    vocabularies : dict
        The categories of each column of text, by its number.
    width : int
        The number of features.

    Examples
    --------
    >>> stage = InputStage([Numeric(0, fill=9), Categorical.one_hot(1, ["a", "b"])], 2)
    >>> stage.transform([[None, "b"]]).tolist()
    [[9.0, 0.0, 1.0]]
    """

    parts: Sequence[Part]
    n_columns: int
    names: Names = None
    marks: Sequence[str] = ()
    normalisations: Sequence[Normalisation] = ()
    vocabularies: dict[int, tuple[str, ...]] = field(init=False)
    width: int = field(init=False)
    _readers: dict[int, ColumnReader] = field(init=False)

    def __post_init__(self) -> None:
        limits.check_encoding(self.n_columns, sum(part.width for part in self.parts))
        used = sorted({part.column for part in self.parts})
        if not used or used[0] < 0 or used[-1] >= self.n_columns:
            raise ValueError(f"there must be parts, for columns from 0 to {self.n_columns - 1}")
        vars(self).update(names=as_names(self.names, self.n_columns))
        vars(self).update(marks=tuple(map(str, self.marks)))
        vars(self).update(vocabularies=self._vocabularies())
        vars(self).update(parts=tuple(map(self._in_order, self.parts)))
        vars(self).update(normalisations=tuple(self.normalisations))
        vars(self).update(width=self._width())
        vars(self).update(_readers={column: self._reader(column) for column in used})

    def _vocabularies(self) -> dict[int, tuple[str, ...]]:
        found: dict[int, Any] = {}
        for part in self.parts:
            if isinstance(part, Categorical) and part.is_text:
                found.setdefault(part.column, {}).update(dict.fromkeys(part.categories))
        return {column: tuple(found[column]) for column in sorted(found)}

    def _in_order(self, part: Part) -> Part:
        """The part with its column's vocabulary as its categories, or with its numbers sorted."""
        vocabulary = self.vocabularies.get(part.column)
        if isinstance(part, Categorical) and (part.is_text or not part.categories):
            return part.over(vocabulary or ())
        if vocabulary:
            raise ValueError(f"column {self._shown(part.column)!r} is read as text and as numbers")
        return part if isinstance(part, Numeric) else part.over(sorted(part.categories))

    def _width(self) -> int:
        rows = np.empty((0, sum(part.width for part in self.parts)))
        for step in self.normalisations:
            rows = step.embedding.affine(rows)
            if not 0 <= step.start < step.stop <= rows.shape[1]:
                raise ValueError(f"features {step.start} to {step.stop} cannot be normalised")
        return rows.shape[1]

    def _reader(self, column: int) -> ColumnReader:
        return ColumnReader(self._shown(column), self.vocabularies.get(column, ()), self.marks)

    def _shown(self, column: int) -> str | int:
        return self.names[column] if self.names else column

    def __repr__(self) -> str:
        return f"<InputStage: {self.n_columns} columns to {self.width} features>"

    @property
    def column_names(self) -> tuple[str, ...]:
        """`names`, or else x0, x1, ..."""
        return self.names or tuple(f"x{j}" for j in range(self.n_columns))

    @property
    def encoded_names(self) -> tuple[str, ...]:
        """A name for each feature, such as ``plan=pro``."""
        if any(step.embedding.mixes_features for step in self.normalisations):
            return tuple(f"z{j}" for j in range(self.width))
        columns = self.column_names
        return distinct_names([n for part in self.parts for n in part.names(columns[part.column])])

    @property
    def fits_float32(self) -> bool:
        """Whether the numbers that cells are compared with are all float32 values."""
        keys = [old for part in self.parts for old, _ in getattr(part, "replaced", ())]
        for part in self.parts:
            if isinstance(part, Categorical) and not part.is_text:
                keys += part.categories
        with np.errstate(over="ignore"):
            return np.array_equal(np.array(keys, FLOAT32), keys)

    def placed_parts(self) -> Iterator[tuple[Part, int]]:
        """Each part, and the number of its first feature."""
        starts = accumulate((part.width for part in self.parts), initial=0)
        return zip(self.parts, starts, strict=False)

    def transform(self, X: Any) -> np.ndarray:
        """The finite float64 features (rows, width) of a raw table."""
        columns = raw_columns(X, self.names, self.n_columns)
        limits.check_table(len(columns[0]), self.width)
        features = np.empty((len(columns[0]), self.width))
        for first, _, rows in self._pieces(columns):
            features[first : first + len(rows)] = rows
        return features

    def pieces(self, X: Any) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """A raw table in one piece or more: the first row's number, the cells and the features.

        Cells are floats (rows, n_columns): a number, an index into a vocabulary, -1 for other
        text, or NaN if missing.
        """
        return self._pieces(raw_columns(X, self.names, self.n_columns))

    def cells(self, X: Any) -> np.ndarray:
        """The cells of all of a raw table, as in `pieces`, even of rows that have no features."""
        return self._cells(raw_columns(X, self.names, self.n_columns), slice(0, None))

    def _cells(self, columns: list[Any], piece: slice) -> np.ndarray:
        cells = np.zeros((len(range(len(columns[0]))[piece]), self.n_columns), order="F")
        for column, reader in self._readers.items():
            cells[:, column] = reader.read(cut(columns[column], piece), piece.start)
        return cells

    def _pieces(self, columns: list[Any]) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        n = len(columns[0])
        width = sum(part.width for part in self.parts)
        for piece in chunks(max(n, 1), max(width, self.width, self.n_columns), _PIECE_VALUES):
            first = piece.start
            cells = self._cells(columns, piece)
            rows = np.zeros((len(cells), width))
            refused = self._encode(cells, rows)
            if refused is not None:
                row, column = refused
                (cell,) = cut(columns[column], slice(first + row, first + row + 1)).tolist()
                problem = _problem(cell, cells[row, column])
                raise RowError(first + row, self._shown(column), problem)
            for step in self.normalisations:
                rows = step.apply(rows)
                if not (finite := np.isfinite(rows).all(axis=1)).all():
                    raise RowError(first + int(finite.argmin()), None, step.embedding.fault)
            yield first, cells, rows

    def _encode(self, cells: np.ndarray, rows: np.ndarray) -> tuple[int, int] | None:
        """Fill in `rows`, which are 0. Returns the row and column of the first cell refused."""
        refused = []
        for part, start in self.placed_parts():
            if isinstance(part, Numeric):
                values = part.apply(cells[:, part.column])
                rows[:, start] = values
            else:
                entries = part.entries(cells[:, part.column])
                values = part.values[entries]
                rows[np.arange(len(rows)), start + part.slots[entries]] = values
            if not (finite := np.isfinite(values)).all():
                refused.append((int(finite.argmin()), part.column))
        return min(refused, default=None)

    def decode(self, features: np.ndarray) -> np.ndarray:
        """Raw cells (rows, n_columns), as objects, whose features are nearest to these.

        None stands for a missing cell, an unknown category, and a column that is not read.
        """
        if self.normalisations:
            raise ValueError("normalised features cannot be taken back to raw columns")
        table = np.full((len(features), self.n_columns), None)
        for part, start in reversed(list(self.placed_parts())):
            own = features[:, start : start + part.width]
            if isinstance(part, Numeric):
                table[:, part.column] = own[:, 0]
            elif part.categories:
                cells = np.array([*part.categories, None, None], dtype=object)
                table[:, part.column] = cells[part.nearest_entries(own)]
        return table


def _problem(cell: Any, value: float) -> str:
    if is_missing(cell) or np.isnan(value):
        return "the cell is missing, and the model has no imputer for this column"
    if np.isinf(value):
        return "infinity is not a finite number"
    return f"{cell!r} is not a category that the model knows"


@dataclass(frozen=True, eq=False)
class Encoded:
    """A classifier of raw columns: an input stage, and the source that takes its features."""

    stage: InputStage
    inner: Any

    def __post_init__(self) -> None:
        if isinstance(self.inner, Encoded):
            raise ValueError("this model has an input stage already")
        if self.inner.n_features != self.stage.width:
            raise ValueError(
                f"the input stage gives {self.stage.width} features, but the model takes "
                f"{self.inner.n_features}"
            )

    @property
    def classes(self) -> np.ndarray:
        return self.inner.classes

    @property
    def feature_names(self) -> Names:
        return self.stage.names

    @property
    def n_features(self) -> int:
        return self.stage.n_columns

    @property
    def dtype(self) -> np.dtype:
        return FLOAT32 if self.inner.dtype != FLOAT64 and self.stage.fits_float32 else FLOAT64
