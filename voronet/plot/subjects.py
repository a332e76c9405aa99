"""What a picture of regions needs from each kind of model."""

from typing import Any, Protocol

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.integer_codebook import IntegerCodebook
from voronet.core.network import Network
from voronet.explanation.integer import linear_part
from voronet.model import Model
from voronet.plot import geometry
from voronet.plot.style import counted
from voronet.plot.window import Window

_MOST_LINES = 40  # planes that are drawn unasked


class Subject(Protocol):
    model: Model
    cells_tile: bool  # whether they are Voronoi cells; a network's overlap

    def cells(self, window: Window) -> geometry.Cells | None:
        """None if the regions are not to be had as polygons."""

    def landmarks(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Rows that show where the boundary lies, and their classes if they have any."""

    def has_few_planes(self) -> bool: ...

    def size(self, with_planes: bool) -> str: ...


class _CodebookSubject:
    cells_tile = True

    def __init__(self, model: Model, book: Codebook) -> None:
        self.model, self.book = model, book
        self.is_voronoi = book.vote.is_nearest_label and book.embedding.metric.has_planar_bisectors

    def cells(self, window: Window) -> geometry.Cells | None:
        return geometry.voronoi_cells(self.book, window) if self.is_voronoi else None

    def landmarks(self) -> tuple[np.ndarray, np.ndarray]:
        return self.book.decode(np.arange(len(self.book.points))), self.book.codes

    def has_few_planes(self) -> bool:
        builds_quickly = self.book.n_features <= 2 and len(self.book.points) <= _MOST_LINES
        return self.is_voronoi and builds_quickly and self.model.network.n_planes <= _MOST_LINES

    def size(self, with_planes: bool) -> str:
        text = counted(len(self.book.points), "base point")
        if (k := self.book.vote.n_neighbors) > 1:
            text = f"{k:,} neighbours of {text}"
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


class _IntegerSubject(_CodebookSubject):
    """Rounding and clipping bend its cells, so its prototypes serve only as landmarks."""

    def __init__(self, model: Model, book: IntegerCodebook) -> None:
        points = linear_part(book).invert(book.over_coordinates().points)
        super().__init__(model, Codebook(points, book.classes[book.codes], classes=book.classes))
        self.is_voronoi = False


_KINDS: dict[type, Any] = {
    Codebook: _CodebookSubject,
    Network: _NetworkSubject,
    IntegerCodebook: _IntegerSubject,
}


def subject_of(model: Model) -> Subject:
    if model.inputs is not None:
        raise ValueError(
            "a model of raw columns has no plane of numbers to draw; draw its encoded features: "
            "regions(model.inner, model.inputs.transform(X), y)"
        )
    return _KINDS[type(model.source)](model, model.source)
