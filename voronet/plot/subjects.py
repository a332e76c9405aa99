"""What a picture of regions needs from each kind of model."""

from typing import Any, Protocol

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.network import Network
from voronet.model import Model
from voronet.plot import geometry
from voronet.plot.style import counted
from voronet.plot.window import Window

_MOST_LINES = 40  # planes that are drawn unasked


class Subject(Protocol):
    model: Model
    cells_tile: bool  # whether they are Voronoi cells; a network's overlap

    def cells(self, window: Window) -> geometry.Cells: ...

    def landmarks(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Rows that show where the boundary lies, and their classes if they have any."""

    def has_few_planes(self) -> bool: ...

    def size(self, with_planes: bool) -> str: ...


class _CodebookSubject:
    cells_tile = True

    def __init__(self, model: Model, book: Codebook) -> None:
        self.model, self.book = model, book

    def cells(self, window: Window) -> geometry.Cells:
        return geometry.voronoi_cells(self.book, window)

    def landmarks(self) -> tuple[np.ndarray, np.ndarray]:
        return self.book.decode(np.arange(len(self.book.points))), self.book.codes

    def has_few_planes(self) -> bool:
        builds_quickly = self.book.n_features <= 2 and len(self.book.points) <= _MOST_LINES
        return builds_quickly and self.model.network.n_planes <= _MOST_LINES

    def size(self, with_planes: bool) -> str:
        text = counted(len(self.book.points), "base point")
        return f"{text}, {counted(self.model.network.n_planes, 'plane')}" if with_planes else text


class _NetworkSubject:
    cells_tile = False

    def __init__(self, model: Model, net: Network) -> None:
        self.model, self.net = model, net

    def cells(self, window: Window) -> geometry.Cells:
        return geometry.network_cells(self.net, window)

    def landmarks(self) -> tuple[np.ndarray, None]:
        squares = np.square(self.net.weights).sum(axis=1)
        feet = self.net.weights * (self.net.bias / np.where(squares > 0, squares, 1))[:, None]
        return self.net.origin + np.outer([-2, 0, 2], abs(feet).max(axis=0, initial=0)), None

    def has_few_planes(self) -> bool:
        return self.net.n_planes <= _MOST_LINES

    def size(self, with_planes: bool) -> str:
        return f"{counted(self.net.n_planes, 'plane')}, {counted(self.net.n_cells, 'cell')}"


_KINDS: dict[type, Any] = {Codebook: _CodebookSubject, Network: _NetworkSubject}


def subject_of(model: Model) -> Subject:
    return _KINDS[type(model.source)](model, model.source)
