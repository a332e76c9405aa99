"""The size-accuracy frontier, a confusion matrix, and the U-matrix of a self-organising map."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from voronet.plot import style
from voronet.support.parameters import require_choice

_SIZES = {"units": "units (planes + cells)", "planes": "planes", "links": "links", "bytes": "bytes"}
_MOST_CLASSES = 40  # in a confusion matrix
_MOST_COUNTED = 20  # classes whose cells show their counts


@style.styled
def frontier(points: Iterable[Any], *, size: str = "units", ax: Axes | None = None) -> Any:
    """Draw accuracy against "units", "planes", "links" or "bytes", as from `Model.frontier`."""
    require_choice("size", size, _SIZES)
    pairs = sorted((getattr(point, size), 100 * point.accuracy) for point in points)
    if not pairs:
        raise ValueError("the frontier has no points")
    sizes, accuracies = np.transpose(pairs)
    ax = style.canvas(ax, 6.8, 4.4)
    colour = style.colours(1)[0]
    # Steps, since a size between two points offers only the smaller one's accuracy.
    ax.step(sizes, np.maximum.accumulate(accuracies), where="post", color=colour, lw=1.2)
    ax.plot(sizes, accuracies, "o", color=colour, mec="white", ms=8, gid="points")
    if sizes[-1] > 8 * max(sizes[0], 2):
        ax.set_xscale("symlog", linthresh=2, linscale=0.3)  # a network may have no units at all
        ticks = np.append(0, np.outer(10.0 ** np.arange(10), [2, 5, 10]))
        ax.xaxis.set_minor_locator(ticker.NullLocator())
    else:
        whole = ticker.MaxNLocator(integer=True)
        ticks = np.array(whole.tick_values(sizes[0], max(sizes[-1], sizes[0] + 1)))
    ax.xaxis.set_major_locator(ticker.FixedLocator(ticks[ticks >= 0].tolist()))
    places = np.c_[ax.xaxis.get_transform().transform(sizes), accuracies]
    room = np.ptp(places, axis=0) * [0.18, 0.05]
    last = np.full(2, np.inf)
    look: dict[str, Any] = {"textcoords": "offset points", "ha": "right", "fontsize": 8.5}
    for (count, accuracy), place in zip(pairs, places, strict=True):
        if (abs(place - last) > room).any():  # clear of the last caption
            ax.annotate(f"{count:,}: {accuracy:.1f}%", (count, accuracy), (-3, 6), **look)
            last = place
    ax.xaxis.set_major_formatter("{x:,.0f}")
    title = f"Accuracy by {'model' if size == 'bytes' else 'network'} size"
    ax.set(xlabel=_SIZES[size], ylabel="accuracy (%)", title=title)
    ax.margins(0.17, 0.1)
    ax.grid(color="#e6e8ec")
    ax.spines[["top", "right"]].set_visible(False)
    return ax.figure


@style.styled
def confusion(score: Any, *, ax: Axes | None = None) -> Any:
    """Draw the confusion matrix of a score from `fit`, shaded by each true label's share of rows.

    `score` has `labels`, and each row's index into them in `truth` and in `answers`.
    """
    truth, answers, n_labels = score.truth, score.answers, len(score.labels)
    wrong = truth != answers
    mistakes = np.bincount(np.r_[truth[wrong], answers[wrong]], minlength=n_labels)
    shown = np.sort(np.argsort(-mistakes, kind="stable")[:_MOST_CLASSES])
    n = len(shown)
    places = np.full(n_labels, n)  # one more row and column take the labels that are left out
    places[shown] = np.arange(n)
    counts = np.zeros((n + 1, n + 1), np.int64)
    np.add.at(counts, (places[truth], places[answers]), 1)
    shares = (counts / counts.sum(axis=1, keepdims=True).clip(min=1))[:n, :n]

    side = float(np.clip(2.6 + 0.4 * n, 4.4, 10))
    ax = style.canvas(ax, side + 0.8, side)
    image = ax.imshow(100 * shares, cmap="Blues", vmin=0, vmax=100)
    ax.figure.colorbar(image, ax=ax, label="% of the true label's rows", shrink=0.6)
    if n <= _MOST_COUNTED:
        for row, column in np.argwhere(shares):
            colour = "white" if shares[row, column] > 0.55 else style.INK
            text = f"{counts[row, column]:,}"
            ax.text(column, row, text, color=colour, ha="center", va="center", size=9)
    names = [style.plain(score.labels[label]) for label in shown]
    ax.set_xticks(range(n), names, rotation=90 if max(map(len, names)) > 3 else 0)
    ax.set_yticks(range(n), names)
    title = f"{1 - wrong.mean():.1%} of {style.counted(len(truth), 'row')} right"
    if n < n_labels:
        title += f"\nthe {n} most confused of {n_labels:,} labels"
    ax.set(xlabel="answer", ylabel="true label", title=title)
    return ax.figure


@style.styled
def u_matrix(som: Any, *, ax: Axes | None = None) -> Any:
    """Draw a fitted `SOM`: dark units lie far from their neighbours, and marks are labels."""
    from voronet.prototypes.som.lattice import Lattice

    heights = som.u_matrix()
    hexagonal = som.topology == "hexagonal"
    places = Lattice(heights.shape[0], heights.shape[1], hexagonal).positions()[:, ::-1]
    corners, radius = (6, 3**-0.5) if hexagonal else (4, 2**-0.5)
    angles = (np.arange(corners) + 0.5) * 2 * np.pi / corners
    tiles = places[:, None] + radius * np.c_[np.cos(angles), np.sin(angles)]

    across, down = np.ptp(tiles, axis=(0, 1))
    ax = style.canvas(ax, 7, float(np.clip(1.1 + 6 * down / across, 2.5, 7)))
    drawn = PolyCollection(tiles, array=heights.ravel(), cmap="Greys", ec="face", lw=0.3)
    drawn.set_clim(heights.min() - 0.08 * np.ptp(heights), heights.max())
    ax.add_collection(drawn)
    label = "mean distance to neighbouring units"
    ax.figure.colorbar(
        drawn, ax=ax, label=label, location="bottom", shrink=0.6, pad=0.03, aspect=30
    )
    if not np.array_equal(som.classes_, np.arange(len(places))):
        labelled = np.delete(places, som.dropped_units_, axis=0)
        size = min(130 / max(heights.shape), 12) ** 2
        style.scatter(ax, labelled, som.codebook_.codes, len(som.classes_), size)
        style.legend_beside(ax, style.class_keys(som.classes_))
    (left, top), (right, bottom) = tiles.min(axis=(0, 1)), tiles.max(axis=(0, 1))
    title = "U-matrix of a {} by {} map".format(*heights.shape)
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", title=title)
    ax.set_axis_off()
    return ax.figure
