"""Files named .dat: LVQ_PAK's data, or else text of another kind."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice

import numpy as np

from voronet.io.lvq_pak import Point, has_header, read_points
from voronet.io.tables.table_file import BLOCK_VALUES, ReadOptions, RowBlock, TableFile


def read(path: str, options: ReadOptions, resources: ExitStack) -> TableFile:
    if not has_header(path):
        from voronet.io.tables import text

        return text.read(path, options, resources)
    return LvqPakFile(path, resources.enter_context(closing(read_points(path))))


class LvqPakFile(TableFile):
    """The labels, if the first row has one, count as one more column."""

    def __init__(self, path: str, points: Iterator[Point]) -> None:
        first = next(points)
        self.path, self.points, self.width = path, chain([first], points), len(first.values)
        self.label_column = self.width
        self.columns = list(range(self.width + bool(first.label)))

    def unchecked_blocks(self, features: list[int], verbatim: list[int]) -> Iterator[RowBlock]:
        size = 1 + BLOCK_VALUES // (self.width + 16)  # a row's objects weigh as much as 16 values
        while points := list(islice(self.points, size)):
            lines, rows, words = zip(*points, strict=True)
            values = np.array(rows)
            cells = [
                list(words) if column == self.label_column else values[:, column].tolist()
                for column in verbatim
            ]
            yield RowBlock(values.take(features, axis=1), cells, np.array(lines))
