"""Made-up rows around the real ones, labelled by the source model, to teach it to a draft."""

from collections.abc import Callable

import numpy as np

from voronet.minimize.coordinates import Frame
from voronet.minimize.draft import Rows
from voronet.search import Searcher

Teacher = Callable[[np.ndarray], np.ndarray]  # the user's rows to class indices

_ANCHORS = 24_000  # real rows that made-up ones lie around
_NEIGHBOURS = 20
_MIX = 0.5
_JITTER = {8: 0.85, 64: 1.2}  # by dimension: the more there are, the further new rows lie from old
_REAL_SHARE = 0.1  # at least
_CLEARLY_FEWER = 0.6
_PIECE_VALUES = 1 << 19


def pool(
    rows: np.ndarray,
    codes: np.ndarray,
    frame: Frame,
    teacher: Teacher,
    accuracy: float,
    size: int,
    rng: np.random.Generator,
) -> Rows:
    """About `size` float32 working rows, shuffled: real ones, and others in their local shape.

    `accuracy` is the teacher's. Where the nearest row in working coordinates is clearly a better
    guide, as it is for features of unlike scales, that labels the made-up rows instead.
    """
    from sklearn.neighbors import NearestNeighbors

    n = len(rows)
    real = np.resize(rng.permutation(n), int(np.clip(n, _REAL_SHARE * size, size / 2)))
    once = Rows(frame.inward(rows[real[:n]]), codes[real[:n]]).narrow()
    parts = [once.take(np.arange(len(real)) % n)]
    chosen = rng.permutation(n)[:_ANCHORS]
    anchors, labels, sites = rows[chosen], codes[chosen], frame.inward(rows[chosen])
    k = int(np.clip(len(anchors) // 12, 1, _NEIGHBOURS))
    neighbours = NearestNeighbors(n_neighbors=k).fit(sites).kneighbors(return_distance=False)
    errors = np.mean(labels[neighbours[:, 0]] != labels)
    guide = Searcher(sites, labels) if errors < _CLEARLY_FEWER * (1 - accuracy) else None
    jitter = np.interp(sites.shape[1], list(_JITTER), list(_JITTER.values()))
    piece = _PIECE_VALUES // rows.shape[1] + 1
    for at in range(len(real), size, piece):
        own = rng.integers(len(anchors), size=min(piece, size - at))
        a, b, c, d, e = (anchors[neighbours[own, i]] for i in rng.integers(k, size=(5, len(own))))
        step = _MIX * (a - anchors[own]) + jitter * (b - c + d - e)
        made = anchors[own] + rng.random((len(own), 1)) * step
        points = frame.inward(made)
        taught = guide.classify(points) if guide else teacher(made)
        known = np.isin(taught, once.codes)
        parts.append(Rows(points[known], taught[known]).narrow())
    joined = Rows.joined(*parts)
    return joined.take(rng.permutation(len(joined.codes)))
