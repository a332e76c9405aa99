"""One adapter for each library. Each does its set-up on float32 points and integer labels."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import numpy as np
from scipy.spatial import cKDTree
from sklearn.neighbors import KNeighborsClassifier

import voronet
from benchmarks import exports
from benchmarks.race import OURS, Contender, Predict, timed


def ours(make: Callable[[], "voronet.Model"]) -> Contender:
    """The model that `make` compiles or loads."""
    model, set_up = timed(make)
    warm_up = timed(model.prepare)[1]
    return Contender(OURS, lambda Q, threads: model.predict(Q, threads), set_up, warm_up)


def peers(X: np.ndarray, y: np.ndarray) -> list[Contender]:
    """Every installed peer, in each of the settings that may be its fastest at this width."""
    d = X.shape[1]
    adapters = [
        ("pykdtree", _pykdtree, d < 128 and find_spec("pykdtree")),  # its limit
        ("cKDTree", _ckdtree, True),
        ("FAISS", partial(_faiss, blas=True), find_spec("faiss")),
        ("FAISS", partial(_faiss, blas=False), find_spec("faiss")),
        ("scikit-learn", partial(_scikit_learn, algorithm="kd_tree"), d <= 40),
        ("scikit-learn", partial(_scikit_learn, algorithm="brute"), d > 4 or len(X) < 10_000),
        ("skl2onnx cdist", _cdist, find_spec("skl2onnx")),
    ]
    found = []
    for name, adapter, wanted in adapters:
        if wanted:
            predict, set_up = timed(adapter, X, y)
            peer = Contender(name, predict, set_up, timed(predict, X[:1], 1)[1])
            found.append(
                peer._replace(most_rows=exports.most_rows(X)) if adapter is _cdist else peer
            )
    return found


def _pykdtree(X: np.ndarray, y: np.ndarray) -> Predict:
    from pykdtree.kdtree import KDTree

    tree = KDTree(X)
    return lambda Q, threads: y[tree.query(Q)[1]]  # the race sets OpenMP's threads


def _ckdtree(X: np.ndarray, y: np.ndarray) -> Predict:
    tree = cKDTree(X)
    return lambda Q, threads: y[tree.query(Q, workers=threads)[1]]


def _faiss(X: np.ndarray, y: np.ndarray, *, blas: bool) -> Predict:
    import faiss

    index = faiss.IndexFlatL2(X.shape[1])
    index.add(X)

    def predict(Q: np.ndarray, threads: int) -> np.ndarray:
        # Left alone, FAISS would keep to its direct loop on calls that the race has cut short.
        faiss.cvar.distance_compute_blas_threshold = 0 if blas else 2**31 - 1
        return y[index.search(Q, 1)[1][:, 0]]

    return predict


def _scikit_learn(X: np.ndarray, y: np.ndarray, *, algorithm: str) -> Predict:
    classifier = KNeighborsClassifier(1, algorithm=algorithm).fit(X, y)

    def predict(Q: np.ndarray, threads: int) -> np.ndarray:
        classifier.n_jobs = threads
        return classifier.predict(Q)

    return predict


def _cdist(X: np.ndarray, y: np.ndarray) -> Predict:
    return exports.runner(exports.skl2onnx(X, y, optim="cdist"))
