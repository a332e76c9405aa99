"""A model's cells, planes and boundary within a window, as shapes or pixels in its square."""

from itertools import pairwise

import numpy as np
from scipy.spatial import HalfspaceIntersection

from voronet.core.codebook import Codebook
from voronet.core.evaluation import plane_sums
from voronet.core.network import Network
from voronet.core.precision import CONDENSED_DIMENSIONS
from voronet.explanation.rows import answer_codes
from voronet.model import Model
from voronet.plot.window import Window
from voronet.support.arrays import chunks

SQUARE = np.array([[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]])
_PIECE = 1 / 250  # the longest part of an edge that is taken to be all boundary or none
_ASIDE = 1e-5  # how far from an edge its two sides are classified
_FEWEST_PIXELS, _MOST_PIXELS = 120, 720  # along a raster's side
_RASTER_WORK = 1e11  # multiplications

Cells = tuple[list[np.ndarray], np.ndarray]  # polygons, to be painted in order, and their classes


def voronoi_cells(book: Codebook, window: Window) -> Cells:
    """Where each base point is the nearest.

    In a plane of the input space each point's score is linear, even after a map and for cosine, so
    the cells are the faces of the solid above all the scores.
    """
    embedding = book.embedding
    middle = embedding.affine(window.centre)
    if embedding.metric.normalises:
        gaps, heights = book.sites, book.sites @ middle
    else:
        gaps = book.sites - middle
        heights = -np.einsum("ij,ij->i", gaps, gaps) / 2
    scores = np.c_[gaps @ embedding.linear(window.axes).T, heights]
    scores -= scores[heights.argmax()]
    # A point that is behind the middle's winner at all four corners has no cell here.
    peaks = abs(scores[:, :2]).sum(axis=1) + scores[:, 2]
    seen = np.append(heights.argmax(), np.flatnonzero(peaks > 0))
    scores = scores[seen] / (peaks.max() or 1)

    walls = [[1, 0, 0, -1], [-1, 0, 0, -1], [0, 1, 0, -1], [0, -1, 0, -1], [0, 0, 1, -3]]
    floors = np.insert(scores, 2, -1, axis=1)
    solid = HalfspaceIntersection(np.r_[floors, walls], np.array([0.0, 0.0, 1.5]), False, "Q12")
    faces = np.concatenate(solid.dual_facets)
    corners = solid.intersections[:, :2].repeat(list(map(len, solid.dual_facets)), axis=0)
    corners, faces = corners[faces < len(seen)], faces[faces < len(seen)]
    faces, owner, sizes = np.unique(faces, return_inverse=True, return_counts=True)
    inside = np.transpose([np.bincount(owner, column) / sizes for column in corners.T])
    order = np.lexsort((np.arctan2(*(corners - inside[owner]).T), owner))
    return np.split(corners[order], sizes.cumsum()[:-1]), book.codes[seen[faces]]


def plane_equations(net: Network, window: Window) -> np.ndarray:
    """Each plane as (a, b, c), which is on where ``a u + b v + c >= 0``."""
    return np.c_[net.weights @ window.axes.T, plane_sums(net, window.centre[None])]


def network_cells(net: Network, window: Window) -> Cells:
    """The default class, then each cell from the last to the first, which wins."""
    equations, links = plane_equations(net, window), net.links
    polygons, codes = [SQUARE], [net.default_class]
    for (start, end), code in zip(pairwise(links.indptr), net.cell_class, strict=True):
        polygon = SQUARE
        for plane, sign in zip(links.indices[start:end], links.data[start:end], strict=True):
            sums = polygon @ equations[plane, :2] + equations[plane, 2]
            polygon = _clip(polygon, sums, (sums >= 0) == (sign > 0))
        if len(polygon):
            polygons.insert(1, polygon)
            codes.insert(1, code)
    return polygons, np.array(codes)


def plane_lines(net: Network, window: Window) -> np.ndarray:
    """The ends, of shape (lines, 2, 2), of the planes that cross the window."""
    equations = plane_equations(net, window)
    all_sums = equations[:, :2] @ SQUARE.T + equations[:, 2:]
    lines = [_crossings(SQUARE, sums, sums >= 0)[1] for sums in all_sums]
    return np.reshape([line for line in lines if len(line)], (-1, 2, 2))


def _crossings(
    polygon: np.ndarray, sums: np.ndarray, kept: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The corners that a plane parts from the one before, and where it cuts those edges."""
    after = np.flatnonzero(kept != np.roll(kept, 1))
    share = sums[after] / (sums[after] - sums[after - 1])
    return after, polygon[after] + share[:, None] * (polygon[after - 1] - polygon[after])


def _clip(polygon: np.ndarray, sums: np.ndarray, kept: np.ndarray) -> np.ndarray:
    after, cuts = _crossings(polygon, sums, kept)
    return np.insert(polygon, after, cuts, axis=0)[np.insert(kept, after, True)]


def boundary(model: Model, window: Window, polygons: list[np.ndarray], tile: bool) -> np.ndarray:
    """The segments of the polygons' edges that have different labels on their two sides."""
    starts = np.concatenate(polygons)
    steps = np.concatenate([np.roll(polygon, -1, axis=0) for polygon in polygons]) - starts
    lengths = np.hypot(*steps.T)
    due = (lengths > _ASIDE) & (abs(starts + steps / 2).max(axis=1) < 1 - _ASIDE)
    # Where polygons overlap rather than `tile`, only a part of an edge may show.
    counts = np.where(due, 1 if tile else np.ceil(lengths / _PIECE).astype(int), 0)
    edge = np.repeat(np.arange(len(starts)), counts)
    if not len(edge):
        return np.empty((0, 2, 2))
    rank = np.arange(len(edge)) - (counts.cumsum() - counts)[edge]
    step = steps[edge] / counts[edge, None]
    first = starts[edge] + rank[:, None] * step
    aside = _ASIDE * steps[edge, ::-1] * [1, -1] / lengths[edge, None]

    middle = first + step / 2
    shown = _classify(model, window, middle + aside) != _classify(model, window, middle - aside)
    joined = np.append(False, shown[1:] & shown[:-1]) & (rank > 0)
    ends = shown & ~np.roll(joined, -1)
    return np.stack([first[shown & ~joined], (first + step)[ends]], axis=1)


def raster(model: Model, window: Window) -> np.ndarray:
    """The class index at the middle of each pixel, from the bottom row up; outliers come last."""
    cost = (model.summary().relevant_points or 1) * model.n_features
    affordable = (_RASTER_WORK / cost) ** 0.5 if model.n_features > CONDENSED_DIMENSIONS else np.inf
    # An even side keeps the pixels off the window's middle, which may be cosine's zero vector.
    side = int(np.clip(affordable, _FEWEST_PIXELS, _MOST_PIXELS)) // 2 * 2
    middles = (2 * np.arange(side) + 1) / side - 1
    uv = np.stack(np.meshgrid(middles, middles), axis=2).reshape(-1, 2)
    return _classify(model, window, uv).reshape(side, side)


def raster_boundary(pixels: np.ndarray) -> np.ndarray:
    """The sides that pixels of different classes share, as segments."""
    ends = np.argwhere(pixels[1:] != pixels[:-1])[:, None] + [[1, 0], [1, 1]]
    upright = np.argwhere(pixels[:, 1:] != pixels[:, :-1])[:, None] + [[0, 1], [1, 1]]
    return np.concatenate([ends, upright])[..., ::-1] * (2 / len(pixels)) - 1


def _classify(model: Model, window: Window, uv: np.ndarray) -> np.ndarray:
    parts = chunks(len(uv), model.n_features, 1 << 21)
    answers = np.concatenate([model.predict(window.rows(uv[part])) for part in parts])
    return answer_codes(answers, model.classes)
