"""LVQ_PAK's data files, as tables."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice

import numpy as np

from voronet.io.lvq_pak import Point, read_points
from voronet.io.tables.table import BLOCK_VALUES, Block, Options, Table


def read(path: str, options: Options, resources: ExitStack) -> "Dat":
    return Dat(path, resources.enter_context(closing(read_points(path))))


class Dat(Table):
    """The labels, if the first row has one, count as one more column."""

    def __init__(self, path: str, points: Iterator[Point]) -> None:
        first = next(points)
        self.path, self.points, self.width = path, chain([first], points), len(first.values)
        self.label_column = self.width
        self.columns = list(range(self.width + bool(first.label)))

    def _blocks(self, features: list[int], label: int | None) -> Iterator[Block]:
        size = 1 + BLOCK_VALUES // (self.width + 16)  # a row's objects weigh as much as 16 values
        while points := list(islice(self.points, size)):
            lines, rows, words = zip(*points, strict=True)
            values, labels = np.array(rows), list(words)
            if label != self.label_column:
                labels = [] if label is None else values[:, label].tolist()
            yield Block(values.take(features, axis=1), labels, np.array(lines))
