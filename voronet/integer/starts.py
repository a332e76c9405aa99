"""Where training starts: local discriminant axes (Sugiyama 2007), and k-means in each class."""

import warnings

import numpy as np

from voronet.integer.batches import Batches
from voronet.integer.inputs import Bulk
from voronet.integer.shapes import Shape, allocate
from voronet.integer.student import Student
from voronet.support.arrays import sample_indices

_SAMPLE = 4000
_WIDEST, _LEADING = 400, 128  # beyond so many features, axes are sought among principal ones
_MARGIN = 1.25  # clipping starts this far beyond the bulk
_RIDGE = 1.0  # of the mean variance among neighbours


def start(shape: Shape, batches: Batches, bulk: Bulk, rng: np.random.Generator) -> Student:
    """A student of this shape, whose features are scaled by `bulk`."""
    width = batches.rows.shape[1]
    largest = bulk.reach.max() or 1.0
    learnt = {}
    if shape.tail is None:
        reach = np.full(width, largest)
    else:
        reach = _MARGIN * np.where(bulk.reach > 0, bulk.reach, largest)
        learnt = {"move": np.zeros(width), "log_gain": np.zeros(width)}
    centre = bulk.centre.astype(np.float32)
    student = Student(shape, centre, reach.astype(np.float32), learnt, codes=np.empty(0))
    picks = sample_indices(len(batches.rows), _SAMPLE, rng)
    rows = batches.rows[picks]
    features = student.features(rows)
    if shape.axes is None:
        learnt["log_scale"] = np.log(1.1 * 2 ** (shape.bits - 1))
    else:
        steps = student.features(rows + batches.differences(picks, rng)) - features
        axes = _discriminant_axes(features, steps, shape.axes, rng)
        learnt["weights"] = axes * _grid_scale(axes, shape.weight_bits)
        z = features @ student.weights
        scale = _grid_scale(z - z.mean(axis=0), shape.bits)
        learnt["log_scale"] = np.log(scale)
        learnt["bias"] = -0.5 - scale * z.mean(axis=0)
    learnt["prototypes"], student.codes = _class_means(student, batches, rng)
    z = student.coordinates(rows)[:256]
    squares = np.square(z[:, None] - student.points).sum(axis=2).min(axis=1)
    learnt["log_sharpness"] = -np.log(np.median(squares) + 0.25)
    student.learnt = {name: np.array(values, np.float32) for name, values in learnt.items()}
    return student


def _grid_scale(values: np.ndarray, bits: int) -> float:
    """The factor that puts the grid's ends a few root mean squares out; more, the finer it is."""
    size = float(np.sqrt(np.mean(np.square(values)))) or 1.0
    return 2 ** (bits - 1) / (1.3 + 0.35 * bits) / size


def _discriminant_axes(
    features: np.ndarray, steps: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Axes (d, count) along which rows vary most, for how little neighbours of a class do."""
    from scipy.linalg import eigh

    width = features.shape[1]
    centred = features - features.mean(axis=0, dtype=np.float64)
    if width > _WIDEST:  # the eigenvectors of all features would take longer than training
        from sklearn.utils.extmath import randomized_range_finder

        seed = int(rng.integers(2**31))
        padded = np.pad(centred, [(0, max(0, _LEADING - len(centred))), (0, 0)])
        leading = randomized_range_finder(padded.T, size=_LEADING, n_iter=1, random_state=seed)
        return leading @ _discriminant_axes(features @ leading, steps @ leading, count, rng)
    local = (steps.T @ steps).astype(np.float64)
    local += (_RIDGE * np.trace(local) / width + 1e-9) * np.eye(width)
    axes = eigh(centred.T @ centred, local, subset_by_index=[width - count, width - 1])[1]
    # All axes share one grid. A rotation evens out their spreads, and changes no distance.
    return axes @ np.linalg.qr(rng.standard_normal((count, count)))[0]


def _class_means(
    student: Student, batches: Batches, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Prototypes in the order of their classes, and those classes."""
    from scipy.cluster.vq import kmeans2

    counts = allocate(student.shape.n_prototypes, np.bincount(batches.codes))
    means = []
    for code in np.flatnonzero(counts):
        count = counts[code]
        own = np.flatnonzero(batches.codes == code)
        picks = rng.choice(own, max(min(len(own), 20 * count), count), replace=len(own) < count)
        z = student.coordinates(batches.rows[picks]).astype(np.float64)
        with warnings.catch_warnings(action="ignore"):  # an empty cluster keeps its place
            means.append(kmeans2(z, z[:count], iter=5, minit="matrix")[0])
    return np.vstack(means), np.repeat(np.arange(len(counts)), counts)
