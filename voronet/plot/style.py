"""The look that all pictures share, and users' text on its way into them."""

from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D

INK, GREY = "#20242c", "#7b828e"

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
_FEW = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"]
_MARKERS = "os^DvPX"
_CROWD = 2000
_LONGEST_TEXT = 32
_LONGEST_LEGEND = 40

# A decorator for each picture. Without it, a label such as "$5 to $9" would be read as a formula.
styled = matplotlib.rc_context(
    {
        "text.parse_math": False,
        "text.usetex": False,
        "axes.formatter.use_mathtext": False,
        "axes.edgecolor": GREY,
        "axes.titlesize": 12,
        "xtick.labelsize": 9,
        "ytick.labelsize": 9,
        "legend.frameon": False,
        "legend.fontsize": 9,
    }
)


def canvas(ax: Axes | None, width: float, height: float) -> Axes:
    """`ax`, or the axes of a new figure of this size in inches."""
    return ax or pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def plain(value: Any) -> str:
    """A label or name as one short line; characters that cannot be printed are spelled out."""
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 3] + "..."


def counted(n: int, noun: str) -> str:
    return f"1 {noun}" if n == 1 else f"{n:,} {noun}s"


def colours(n: int) -> np.ndarray:
    """An RGBA row for each of `n` classes."""
    if n <= len(_FEW):
        return to_rgba_array(_FEW[:n])
    # Strong colours first, and no grey, which stands for labels that the model lacks.
    usual, darker = matplotlib.colormaps["tab20"], matplotlib.colormaps["tab20b"]
    strong = np.r_[usual(np.r_[0:14:2, 16, 18]), darker(np.r_[0:20:4, 2:20:4])]
    return np.resize(np.r_[strong, usual(np.r_[1:14:2, 17, 19])], (n, 4))


def tinted(colour: np.ndarray) -> np.ndarray:
    """The pale colour of a class's region."""
    return 1 - 0.24 * (1 - colour)


def scatter(ax: Axes, places: np.ndarray, codes: np.ndarray, n_classes: int, size: float) -> None:
    """Mark `places` by class; the code `n_classes` is for labels that the model lacks."""
    palette = np.r_[colours(n_classes), to_rgba_array(GREY)]
    # Each shape is painted over the last, so in a crowd one class would hide the others.
    markers = _MARKERS if len(places) <= _CROWD else "o"
    for shape, marker in enumerate(markers):
        some = codes % len(markers) == shape
        if some.any():
            (x, y), fill = places[some].T, palette[codes[some]]
            ax.scatter(x, y, size, fill, marker=marker, ec="white", lw=size / 70, zorder=4)


def class_keys(classes: np.ndarray) -> list[Line2D]:
    """A legend entry for each class, unless there are too many to read."""
    if len(classes) > _LONGEST_LEGEND:
        return []
    return [
        Line2D([], [], ls="", marker=_MARKERS[i % len(_MARKERS)], color=colour, label=plain(label))
        for i, (label, colour) in enumerate(zip(classes, colours(len(classes)), strict=True))
    ]


def legend(owner: Any, keys: Sequence[Line2D], **placing: Any) -> None:
    """Add a legend to axes or a figure."""
    if keys:
        # The texts are set afterwards, since matplotlib may drop one that starts with "_".
        drawn = owner.legend(keys, ["-"] * len(keys), **placing)
        for text, key in zip(drawn.get_texts(), keys, strict=True):
            text.set_text(key.get_label())


def legend_beside(ax: Axes, keys: Sequence[Line2D]) -> None:
    legend(ax, keys, loc="upper left", bbox_to_anchor=(1, 1), ncols=len(keys) // 23 + 1)
