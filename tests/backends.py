"""Every way to get a model's answers. A new index, form or query joins `BACKENDS` with one line.

A back end takes a model that has answered nothing yet, rows of its input type and an empty folder.
"""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

import voronet
from tests.export import c_build, onnx_run
from tests.search import builders
from voronet.export.onnx import scores
from voronet.export.onnx.prefilters import int8, pca
from voronet.search import Plan, Searcher, costs, planner
from voronet.support.pca import principal_components


class Backend(NamedTuple):
    answer: Callable
    fewest_features: int = 1
    most_features: float = inf
    by_network: bool = False  # which may give any of the tied classes
    query: str = "wrong"  # the oracle's method that judges the result
    marks: tuple = ()
    rotates: bool = False  # or otherwise holds for the Euclidean norm alone

    def takes(self, n_features):
        return self.fewest_features <= n_features <= self.most_features


def numpy_alone(model, Q, folder, ask="predict"):
    with patch.multiple(costs, LOAD_KERNELS=inf, START_NUMBA=inf):
        return getattr(model, ask)(Q, n_jobs=1)


def compiled(model, Q, folder, ask):
    with patch.multiple(costs, LOAD_KERNELS=0, START_NUMBA=0, NEIGHBOUR_ROWS=0, MEASURED_CLASS=30):
        return getattr(model, ask)(Q, n_jobs=1)


def planned(model, Q, folder):
    return model.prepare(Q.dtype).predict(Q, n_jobs=1)


def index(build, ask="predict"):
    """A query through this index, whatever the planner would have chosen."""

    def plan(base, query, sample):
        if build is not builders.grid:
            return Plan((build(base),), 1.0)
        return Plan((build(base, query.k, query.quorum), builders.build_scan(base)), 1.0)

    def answer(model, Q, folder):
        with patch.object(planner, "make_plan") as forced:
            forced.side_effect = plan
            answers = getattr(model.prepare(Q.dtype), ask)(Q, n_jobs=1)
        assert forced.called
        return answers

    return answer


def nearest_three(model, Q, folder):
    searcher = Searcher.of(model.codebook)
    searcher.make_plan()
    with patch.multiple(costs, LOAD_KERNELS=0, START_NUMBA=0):
        return searcher.nearest(model.codebook.search_space.embedding.apply(Q), 3)[0]


def reloaded(model, Q, folder):
    with patch.object(Searcher, "plan_to_store", Searcher.make_plan):
        model.save(folder / "m.vnet")
    return planned(voronet.load(folder / "m.vnet"), Q, folder)


def onnx(model, Q, folder, form="scores"):
    return onnx_run.run(model.to_onnx(form=form), Q)[0]


def onnx_output(name):
    def answer(model, Q, folder):
        found = onnx_run.run(model.to_onnx(outputs=[name]), Q)[2:]
        return found[::-1] if name == "neighbors" else found[0]

    return answer


def leading_axes(frame, *_):
    return pca.PcaPrefilter(frame, principal_components(frame.placed(slice(None)), 20).axes)


def prefiltered(choose):
    """The scores form behind this prefilter, whether or not it saves work."""

    def answer(model, Q, folder):
        with patch.object(scores, "choose_prefilter", side_effect=choose) as forced:
            answers = onnx(model, Q, folder)
        assert forced.called
        return answers

    return answer


def c(model, Q, folder):
    codes = c_build.answers(folder, [(model, Q)], flags=["-O1"])[0]
    return np.where(codes < 0, codes, model.classes[codes.clip(0)])


def network(answer):
    """A back end, for the model of the explicit network alone."""
    return lambda model, Q, folder: answer(voronet.convert(model.network), Q, folder)


_BUILDERS = {name: build for name, (build, _) in builders.GENERAL_INDEXES.items()}
_NETWORK = {"most_features": 5, "by_network": True}

BACKENDS = {
    "numpy": Backend(numpy_alone),
    "planned": Backend(planned),
    "grid": Backend(index(builders.grid), most_features=6),
    "scan": Backend(index(builders.build_scan)),
    "tree": Backend(index(_BUILDERS["tree"])),
    "tree, rotated": Backend(index(_BUILDERS["tree, rotated, by class"])),
    "tree with safe radii": Backend(index(builders.tree_with_safe_radii)),
    "filtered": Backend(index(_BUILDERS["filtered"]), fewest_features=7),
    "filtered, axes": Backend(index(partial(builders.filtered, axes=16, by_class=True)), 16),
    "three nearest": Backend(nearest_three, fewest_features=7, query="wrong_distances"),
    "reloaded": Backend(reloaded),
    "onnx scores": Backend(onnx),
    "onnx scores, pca": Backend(prefiltered(leading_axes), fewest_features=24),
    "onnx scores, int8": Backend(prefiltered(lambda frame, *_: int8.Int8Prefilter(frame)), 24),
    "onnx grid": Backend(partial(onnx, form="grid"), most_features=3),
    "onnx layers": Backend(partial(onnx, form="layers"), **_NETWORK),
    "c": Backend(c, marks=(c_build.needs_gcc,)),
    "network, numpy": Backend(network(numpy_alone), **_NETWORK),
    "network, compiled": Backend(network(planned), **_NETWORK),
    "network, reloaded": Backend(network(reloaded), **_NETWORK),
    "network, c": Backend(network(c), marks=(c_build.needs_gcc,), **_NETWORK),
}

_QUERIES = {"predict": "wrong", "predict_proba": "wrong_shares", "kneighbors": "wrong_neighbours"}
_FILTERED = partial(builders.filtered, axes=16, by_class=True)

# For models with a vote, the Manhattan metric or outliers; judged by `VoteOracle`.
VOTE_BACKENDS = {
    **{
        f"{name}, {ask}": backend._replace(query=query)
        for ask, query in _QUERIES.items()
        for name, backend in {
            "numpy": Backend(partial(numpy_alone, ask=ask)),
            "grid": Backend(index(builders.grid, ask), most_features=6, rotates=True),
            "scan": Backend(index(builders.build_scan, ask)),
            "tree": Backend(index(partial(builders.build_tree, rotate=False, by_class=True), ask)),
            "filtered": Backend(index(_FILTERED, ask), fewest_features=16, rotates=True),
        }.items()
    },
    "reloaded": Backend(reloaded),
    "onnx scores": Backend(onnx),
    "grid, onnx": Backend(partial(onnx, form="grid"), most_features=3, rotates=True),
    "onnx probabilities": Backend(onnx_output("probabilities"), 4, query="wrong_shares"),
    "onnx neighbors": Backend(onnx_output("neighbors"), most_features=3, query="wrong_neighbours"),
    "onnx class_distances": Backend(
        onnx_output("class_distances"), most_features=3, query="wrong_class_distances"
    ),
    "c": Backend(c, marks=(c_build.needs_gcc,)),
    "numpy, class_distances": Backend(
        partial(numpy_alone, ask="class_distances"), query="wrong_class_distances"
    ),
    "class_distances": Backend(
        partial(compiled, ask="class_distances"), query="wrong_class_distances"
    ),
}
