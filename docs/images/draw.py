"""Draws the pictures of the docs: ``python docs/images/draw.py [NAME ...]``."""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_digits, load_iris, load_wine

import voronet
from voronet import plot

INNER = [
    (5.8, 4.1), (5.1, 2.6), (3.9, 3.7), (6.4, 4.8), (4.8, 3.3), (5.5, 6.0), (4.7, 5.7),
    (7.2, 3.4),
]  # fmt: skip
OUTER = [
    (8.3, 9.6), (0.8, 2.9), (9.5, 0.7), (2.0, 5.2), (7.0, 8.5), (7.6, 5.9), (0.1, 9.2),
    (8.9, 7.0), (1.4, 0.4), (3.6, 8.1), (8.6, 1.5), (1.1, 6.6), (6.1, 10.0), (9.8, 4.4),
    (2.3, 7.8), (7.3, 1.1), (8.0, 8.9), (0.5, 2.2), (4.2, 9.4), (9.2, 2.7), (6.7, 7.1),
    (3.4, 0.5), (8.4, 4.9), (0.9, 8.3), (9.7, 9.0), (2.8, 6.8), (7.8, 0.1), (0.3, 4.6),
]  # fmt: skip


def planes() -> Figure:
    X = np.r_[INNER, OUTER]
    y = np.repeat(["class B", "class A"], [len(INNER), len(OUTER)])
    exact = voronet.compile(X, y)
    small = exact.minimize(X, y, keep="training", objective="planes")
    figure = plot.compare(exact, small, X, y, cells=False, planes=True)
    figure.set_size_inches(10, 5.3)
    for ax, name, model in zip(figure.axes, ("Exact", "Minimised"), (exact, small), strict=True):
        right = np.sum(model.predict(X) == y)
        ax.set_title(f"{name}: {model.network.n_planes} planes", size=17, weight="bold", pad=9)
        ax.set(xticks=[], yticks=[], ylabel="")
        ax.set_xlabel(f"{right} of {len(y)} points classified correctly", size=11)
    return figure


def wine_slice() -> Figure:
    wine = load_wine()
    X, y = wine.data, wine.target_names[wine.target]
    return plot.regions(voronet.compile(X, y, scale=True), X, y)


def wiring() -> Figure:
    iris = load_iris(as_frame=True)
    X, y = iris.data, iris.target_names[iris.target]
    return plot.wiring(voronet.compile(X, y).minimize(X, y, keep="training"))


def frontier() -> Figure:
    X, y = load_digits(return_X_y=True)
    return plot.frontier(voronet.compile(X, y).frontier(X, y, n_jobs=1))


def u_matrix() -> Figure:
    X, y = load_digits(return_X_y=True)
    return plot.u_matrix(voronet.SOM((14, 18), topology="hexagonal").fit(X, y))


PICTURES = {
    "planes": planes,
    "slice": wine_slice,
    "wiring": wiring,
    "frontier": frontier,
    "u-matrix": u_matrix,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or PICTURES:
        PICTURES[name]().savefig(Path(__file__).with_name(f"{name}.png"), dpi=130)
