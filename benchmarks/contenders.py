"""One adapter for each library. Each does its set-up on float32 points and integer labels."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numba
import numpy as np
from scipy.spatial import cKDTree

import voronet
from benchmarks import exports
from benchmarks.race import OURS, Contender, Predict, timed


def ours(make: Callable[[], "voronet.Model"]) -> Contender:
    """The model that `make` compiles or loads."""
    model, set_up = timed(make)
    warm_up = timed(model.prepare)[1]
    return Contender(OURS, lambda Q, threads: model.predict(Q, threads), set_up, warm_up)


def peers(X: np.ndarray, y: np.ndarray, k: int = 1) -> list[Contender]:
    """Every installed peer, in each of the settings that may be its fastest at this width."""
    d = X.shape[1]
    adapters = [
        ("pykdtree", _pykdtree, d < 128 and find_spec("pykdtree")),  # its limit
        ("nanoflann", _nanoflann, d < 128 and find_spec("pynanoflann")),
        ("cKDTree", _ckdtree, True),
        ("FAISS", partial(_faiss, blas=True), find_spec("faiss")),
        ("FAISS", partial(_faiss, blas=False), find_spec("faiss")),
        ("skl2onnx cdist", _cdist, find_spec("skl2onnx")),
    ]
    for name, module in ("scikit-learn", "sklearn"), ("sklearnex", "sklearnex"):
        for algorithm, suits in ("kd_tree", d <= 40), ("brute", d > 4 or len(X) < 10_000):
            adapter = partial(_estimator, module=module, algorithm=algorithm)
            adapters.append((name, adapter, suits and find_spec(module)))
    found = []
    for name, adapter, wanted in adapters:
        if wanted:
            predict, set_up = timed(adapter, X, y, k)
            peer = Contender(name, predict, set_up, timed(predict, X[:1], 1)[1])
            found.append(
                peer._replace(most_rows=exports.most_rows(X)) if adapter is _cdist else peer
            )
    return found


@numba.njit
def vote(neighbours: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each row's commonest label. It is compiled, so that a peer pays little for it."""
    winners = np.empty(len(neighbours), y.dtype)
    for row in range(len(neighbours)):
        most = 0
        for voter in range(neighbours.shape[1]):
            label = y[neighbours[row, voter]]
            votes = 0
            for later in range(voter, neighbours.shape[1]):
                votes += y[neighbours[row, later]] == label
            if votes > most:
                most = votes
                winners[row] = label
    return winners


def _labels(neighbours: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
    return y[neighbours.ravel()] if k == 1 else vote(neighbours, y)


def _pykdtree(X: np.ndarray, y: np.ndarray, k: int) -> Predict:
    from pykdtree.kdtree import KDTree

    tree = KDTree(X)
    return lambda Q, threads: _labels(tree.query(Q, k)[1], y, k)  # the race sets OpenMP's threads


def _nanoflann(X: np.ndarray, y: np.ndarray, k: int) -> Predict:
    from pynanoflann import KDTree

    tree = KDTree(n_neighbors=k, leaf_size=16)
    tree.fit(X)
    return lambda Q, threads: _labels(tree.kneighbors(Q, n_jobs=threads)[1], y, k)


def _ckdtree(X: np.ndarray, y: np.ndarray, k: int) -> Predict:
    tree = cKDTree(X)
    return lambda Q, threads: _labels(tree.query(Q, k, workers=threads)[1], y, k)


def _faiss(X: np.ndarray, y: np.ndarray, k: int, *, blas: bool) -> Predict:
    import faiss

    index = faiss.IndexFlatL2(X.shape[1])
    index.add(X)

    def predict(Q: np.ndarray, threads: int) -> np.ndarray:
        # Left alone, FAISS would keep to its direct loop on calls that the race has cut short.
        faiss.cvar.distance_compute_blas_threshold = 0 if blas else 2**31 - 1
        return _labels(index.search(Q, k)[1], y, k)

    return predict


def _estimator(X: np.ndarray, y: np.ndarray, k: int, *, module: str, algorithm: str) -> Predict:
    """scikit-learn's classifier, or Intel's stand-in for it."""
    neighbors = import_module(f"{module}.neighbors")
    classifier = neighbors.KNeighborsClassifier(k, algorithm=algorithm).fit(X, y)

    def predict(Q: np.ndarray, threads: int) -> np.ndarray:
        classifier.n_jobs = threads
        return classifier.predict(Q)

    return predict


def _cdist(X: np.ndarray, y: np.ndarray, k: int) -> Predict:
    return exports.runner(exports.skl2onnx(X, y, k, optim="cdist"))
