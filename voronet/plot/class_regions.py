"""Class regions in two features, with the boundary, the cells and the planes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D

from voronet.compiler import convert
from voronet.core import validation
from voronet.core.labels import find_classes
from voronet.core.precision import NO_CLASS
from voronet.explanation.rows import answer_codes
from voronet.model import Model
from voronet.plot import geometry, style
from voronet.plot.subjects import Subject, subject_of
from voronet.plot.window import Window, choose_window

_MOST_MARKS = 5000
_MOST_OUTLINES = 2000  # Voronoi cells that are outlined unasked

# Rows, and their class indices if they are to be marked.
Marks = tuple[np.ndarray, np.ndarray | None]


@style.styled
def regions(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    features: Sequence[int | str] | None = None,
    at: Any = None,
    cells: bool | None = None,
    planes: bool | None = None,
    ax: Axes | None = None,
) -> Any:
    """Draw a model's class regions and boundary; for wider data, a slice through them.

    Parameters
    ----------
    model : Model, or whatever `voronet.convert` takes
    X, y : rows and labels, optional
        They set the window and are marked in it. By default, the model's base points.
    features : two names or indices, optional
        By default the two that best part the classes or, of more than five, two mixtures.
    at : one row, optional
        A row that the slice goes through; by default the median, or for mixtures the mean.
    cells, planes : bool, optional
        Whether to outline the Voronoi cells of the base points, and to draw the network's planes.
        By default, each is drawn if there are few.
    ax : matplotlib Axes, optional
    """
    model = convert(model)
    subject = subject_of(model)
    marks = _marks(subject, X, y)
    window = choose_window(model, *marks, features, at)
    if planes is None:
        planes = subject.has_few_planes()
    title = subject.size(planes)
    ax = style.canvas(ax, 7.4, 5.6)
    keys = _draw(ax, subject, window, marks, cells, planes)
    ax.set_title(title + _slice_note(window))
    style.legend_beside(ax, style.class_keys(model.classes) + keys)
    return ax.figure


@style.styled
def compare(
    before: Any,
    after: Any,
    X: Any = None,
    y: Any = None,
    *,
    features: Sequence[int | str] | None = None,
    at: Any = None,
    cells: bool | None = None,
    planes: bool | None = None,
) -> Any:
    """Draw two models side by side, such as one before and after `minimize`. See `regions`."""
    models = before, after = convert(before), convert(after)
    names = {model.feature_names for model in models} - {None}
    if before.n_features != after.n_features or len(names) > 1:
        raise ValueError("the two models must take the same features")
    if before.classes.tolist() != after.classes.tolist():
        raise ValueError("the two models must have the same classes")
    subjects = list(map(subject_of, models))
    marks = _marks(subjects[0], X, y)
    window = choose_window(before, *marks, features, at)
    lines = [subject.has_few_planes() if planes is None else planes for subject in subjects]
    titles = [subject.size(drawn) for subject, drawn in zip(subjects, lines, strict=True)]
    figure, axes = pyplot.subplots(1, 2, figsize=(10, 5.4), sharey=True, layout="constrained")
    keys: dict[Any, Line2D] = {}
    for ax, subject, drawn, title in zip(axes, subjects, lines, titles, strict=True):
        keys |= {key.get_label(): key for key in _draw(ax, subject, window, marks, cells, drawn)}
        ax.set_title(title)
        ax.label_outer()
    if note := _slice_note(window):
        figure.suptitle(note.strip())
    entries = [*style.class_keys(before.classes), *keys.values()]
    style.legend(figure, entries, loc="outside lower center", ncols=min(len(entries), 7))
    return figure


def _marks(subject: Subject, X: Any, y: Any) -> Marks:
    if X is None:
        if y is not None:
            raise ValueError("y needs its rows X")
        return subject.landmarks()
    model = subject.model
    rows = validation.as_rows(X, model.feature_names, model.n_features)
    if not len(rows):
        raise ValueError("X must have at least one row")
    if y is None:
        return rows, answer_codes(model.predict(rows), model.classes)
    codes = find_classes(validation.as_labels(y, len(rows)), model.classes)
    return rows, np.where(codes == NO_CLASS, len(model.classes), codes)


def _slice_note(window: Window) -> str:
    return f"\n{window.note}; marks are projected" if window.note else ""


def _draw(
    ax: Axes, subject: Subject, window: Window, marks: Marks, cells: bool | None, planes: bool
) -> list[Line2D]:
    """Fill `ax`, and return the legend's entries for its lines."""
    model = subject.model
    if (found := subject.cells(window)) is None:
        keys = _paint_pixels(ax, model, window)
    else:
        keys = _paint_cells(ax, subject, window, found, cells)
    if planes:
        lines = window.place(geometry.plane_lines(model.network, window))
        keys.insert(-1, _trace(ax, "plane", lines, color=style.GREY, lw=0.7, ls=(0, (4, 3))))
    if marks[1] is not None:
        some = np.random.default_rng(0).permutation(len(marks[0]))[:_MOST_MARKS]
        size = float(np.clip(520 / len(some) ** 0.55, 4, 56))
        style.scatter(ax, window.project(marks[0][some]), marks[1][some], len(model.classes), size)

    (left, bottom), (right, top) = window.place(geometry.SQUARE[::2])
    names = window.names
    ax.set(xlim=(left, right), ylim=(bottom, top), xlabel=style.plain(names[0]))
    if len(names) > 1:
        ax.set_ylabel(style.plain(names[1]))
    else:
        ax.set_yticks([])
    return keys


def _paint_cells(
    ax: Axes, subject: Subject, window: Window, cells: geometry.Cells, outlined: bool | None
) -> list[Line2D]:
    polygons, codes = cells
    tints = style.tinted(style.colours(len(subject.model.classes)))[codes]
    placed = [window.place(polygon) for polygon in polygons]
    ax.add_collection(PolyCollection(placed, fc=tints, ec=tints, lw=0.4, gid="regions"))
    keys = []
    if outlined is None:
        outlined = len(polygons) <= _MOST_OUTLINES
    if subject.cells_tile and outlined:
        _trace(ax, "Voronoi cell", [np.r_[each, each[:1]] for each in placed], color="white", lw=1)
        keys.append(_white_key("Voronoi cell", "h"))
    segments = window.place(geometry.boundary(subject.model, window, polygons, subject.cells_tile))
    width = float(np.interp(len(segments), [100, 3000], [1.8, 0.5]))
    return [*keys, _trace(ax, "boundary", segments, color=style.INK, lw=width, zorder=3)]


def _paint_pixels(ax: Axes, model: Model, window: Window) -> list[Line2D]:
    pixels = geometry.raster(model, window)
    n_classes = len(model.classes)
    tints = np.r_[style.tinted(style.colours(n_classes)), to_rgba_array("white")]
    extent = tuple(window.place(geometry.SQUARE[::2]).T.ravel())
    placing: dict[str, Any] = {"extent": extent, "origin": "lower", "aspect": "auto"}
    ax.imshow(tints[pixels], interpolation="nearest", gid="regions", **placing)
    keys = []
    if (pixels == n_classes).any():
        keys.append(_white_key(style.plain(model.summary().outlier_label), "s"))
    segments = window.place(geometry.raster_boundary(pixels))
    width = float(np.interp(len(segments) / len(pixels), [4, 40], [1.6, 0.5]))
    return [*keys, _trace(ax, "boundary", segments, color=style.INK, lw=width, zorder=3)]


def _trace(ax: Axes, name: str, paths: Any, **look: Any) -> Line2D:
    """Draw lines, and return their entry for the legend."""
    ax.add_collection(LineCollection(paths, gid=name, capstyle="round", snap=False, **look))
    return Line2D([], [], label=name, **look)


def _white_key(name: str, marker: str) -> Line2D:
    return Line2D([], [], ls="", marker=marker, ms=10, c="white", mec=style.GREY, label=name)
