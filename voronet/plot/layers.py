"""A network's wiring, from inputs to classes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from voronet.compiler import convert
from voronet.plot import style

MOST_NODES = 400  # in a layer
_MOST_NAMES = 64
_OFF = "#c8402f"


@style.styled
def wiring(model: Any, *, ax: Axes | None = None) -> Any:
    """Draw the network of a `Model`, or a `Network`: its inputs, planes, cells and classes."""
    net = convert(model).network
    sizes = {"input": net.n_features, "plane": net.n_planes, "cell": net.n_cells}
    tallest = max(*sizes.values(), len(net.classes))
    if tallest > MOST_NODES:
        raise ValueError(
            f"a layer of {tallest:,} is too many to draw, over the limit of {MOST_NODES}; "
            "minimise the model first"
        )
    links = net.links.tocoo()
    palette = style.colours(len(net.classes))
    # Classes stand in order of priority, and planes beside their cells, so that few lines cross.
    order = list(dict.fromkeys([*net.cell_class, net.default_class, *range(len(net.classes))]))
    uses = np.bincount(links.col, minlength=net.n_planes).clip(min=1)
    barycentres = np.bincount(links.col, links.row, net.n_planes) / uses
    inputs = _column(0, np.arange(net.n_features))
    planes = _column(1, barycentres.argsort().argsort())
    cells = _column(2, np.arange(net.n_cells))
    classes = _column(3, np.argsort(order))

    ax = style.canvas(ax, 8.5, float(np.clip(1.6 + 0.22 * tallest, 3.6, 11)))

    def connect(name: str, tails: np.ndarray, heads: np.ndarray, **look: Any) -> None:
        width = float(np.interp(len(tails), [10, 100, 3000], [1.3, 0.7, 0.15]))
        ax.add_collection(
            LineCollection(list(np.stack([tails, heads], 1)), lw=width, gid=name, **look)
        )

    plane, feature = np.nonzero(net.weights)
    connect("weights", inputs[feature], planes[plane], color="#b9bec7")
    keys = []
    for sign, state, colour, dashes in ((1, "on", style.INK, "-"), (-1, "off", _OFF, "--")):
        look: dict[str, Any] = {"color": colour, "ls": dashes}
        some = links.data == sign
        connect(state, planes[links.col[some]], cells[links.row[some]], **look)
        keys.append(Line2D([], [], label=f"the plane must be {state}", **look))
    connect("classes", cells, classes[net.cell_class], color=palette[net.cell_class])

    fills = ("white", "#dfe3ea", style.tinted(palette)[net.cell_class], palette)
    for nodes, fill, marker in zip((inputs, planes, cells, classes), fills, "soso", strict=True):
        size = float(np.clip(520 / max(len(nodes), 1), 2, 13)) ** 2
        ax.scatter(
            nodes[:, 0], nodes[:, 1], size, fc=fill, marker=marker, ec=style.INK, lw=0.7, zorder=3
        )
    names = net.feature_names or [f"x{j}" for j in range(net.n_features)]
    labels = [style.plain(label) for label in net.classes]
    labels[net.default_class] += "\n(default)" if len(labels) < 12 else " (default)"
    _name(ax, inputs, list(map(style.plain, names)), -1)
    _name(ax, classes, labels, 1)
    heads = [style.counted(size, noun) for noun, size in sizes.items()]
    heads = [heads[0], heads[1], f"{heads[2]} (AND)", "classes (OR)"]
    for x, head in enumerate(heads):
        ax.text(x, 1.03, head, ha="center", va="bottom", fontsize=11)
    ax.set(xlim=(-0.15, 3.15), ylim=(-0.02, 1.1))
    ax.set_axis_off()
    style.legend(ax, keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2)
    return ax.figure


def _column(x: int, ranks: np.ndarray) -> np.ndarray:
    return np.c_[np.full(len(ranks), x), 1 - (ranks + 0.5) / max(len(ranks), 1)]


def _name(ax: Axes, nodes: np.ndarray, names: list[str], side: int) -> None:
    if len(names) <= _MOST_NAMES:
        size = 10 if len(names) < 30 else 8
        placing: dict[str, Any] = {"textcoords": "offset points", "va": "center", "size": size}
        for node, name in zip(nodes.tolist(), names, strict=True):
            ax.annotate(name, node, (11 * side, 0), ha="left" if side > 0 else "right", **placing)
