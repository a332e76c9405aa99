"""Every way to get a model's answers. A new index, form or query joins `BACKENDS` with one line.

A back end takes a model that has answered nothing yet, rows of its input type and an empty folder.
"""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import NamedTuple
from unittest.mock import patch

import voronet
from tests.export import c_build, onnx_run
from voronet.export.onnx import scores
from voronet.export.onnx.screens import axes, coarse
from voronet.export.onnx.screens.trial import Trial
from voronet.search import Engine, planner
from voronet.search.grid import build_grid
from voronet.search.indexes import Plan
from voronet.search.sieve import build_sieve
from voronet.search.tree import build_tree, with_havens
from voronet.support.pca import principal_components


class Backend(NamedTuple):
    answer: Callable
    fewest_features: int = 1
    most_features: float = inf
    by_network: bool = False  # which may give any of the tied classes
    query: str = "wrong"  # the oracle's method that judges the result
    marks: tuple = ()

    def takes(self, n_features):
        return self.fewest_features <= n_features <= self.most_features


def numpy_alone(model, Q, folder):
    with patch.object(Engine, "prepare"):
        return model.predict(Q, n_jobs=1)


def planned(model, Q, folder):
    return model.prepare(Q.dtype).predict(Q, n_jobs=1)


def index(build, **options):
    """`predict` through this index, whatever the planner would have chosen."""

    def plan(points, codes, *_, **__):
        return Plan((build(points, codes, **options),), 100.0)

    def answer(model, Q, folder):
        with patch.object(planner, "make_plan", side_effect=plan) as forced:
            answers = planned(model, Q, folder)
        assert forced.called
        return answers

    return answer


def grid(points, codes):
    return build_grid(points, codes, planner.grid_budget(*points.shape))


def tree_with_safe_radii(points, codes):
    return with_havens(build_tree(points, codes, rotate=True, by_class=False), points, codes)


def rotated_sieve(points, codes):
    return build_sieve(points, codes, basis=principal_components(points, 16).axes, by_class=True)


def reloaded(model, Q, folder):
    with patch("voronet.search.searcher._SAVED_ROWS", 0):
        model.save(folder / "m.vnet")
    return planned(voronet.load(folder / "m.vnet"), Q, folder)


def onnx(model, Q, folder, form="scores"):
    return onnx_run.run(model.to_onnx(form=form), Q)[0]


def prefiltered(module):
    """The scores form behind this prefilter, whether or not it saves work."""

    def choose(*table):
        return min(module.offers(Trial(*table)), key=lambda offer: offer[0])[1]()

    def answer(model, Q, folder):
        with patch.object(scores, "choose_screen", side_effect=choose) as forced:
            answers = onnx(model, Q, folder)
        assert forced.called
        return answers

    return answer


def c(model, Q, folder):
    return model.classes[c_build.answers(folder, [(model, Q)], flags=["-O1"])[0]]


def network(answer):
    """A back end, for the model of the explicit network alone."""
    return lambda model, Q, folder: answer(voronet.convert(model.network), Q, folder)


_NETWORK = {"most_features": 5, "by_network": True}

BACKENDS = {
    "numpy": Backend(numpy_alone),
    "planned": Backend(planned),
    "grid": Backend(index(grid), most_features=6),
    "scan": Backend(index(planner.build_scan)),
    "tree": Backend(index(build_tree, rotate=False, by_class=False)),
    "tree, rotated, by class": Backend(index(build_tree, rotate=True, by_class=True)),
    "tree with safe radii": Backend(index(tree_with_safe_radii)),
    "sieve": Backend(index(build_sieve, basis=None, by_class=False), fewest_features=7),
    "sieve, leading axes": Backend(index(rotated_sieve), fewest_features=16),
    "reloaded": Backend(reloaded),
    "onnx scores": Backend(onnx),
    "onnx scores, axes": Backend(prefiltered(axes), fewest_features=24),
    "onnx scores, bytes": Backend(prefiltered(coarse), fewest_features=24),
    "onnx grid": Backend(partial(onnx, form="grid"), most_features=3),
    "onnx layers": Backend(partial(onnx, form="layers"), **_NETWORK),
    "c": Backend(c, marks=(c_build.needs_gcc,)),
    "network, numpy": Backend(network(numpy_alone), **_NETWORK),
    "network, compiled": Backend(network(planned), **_NETWORK),
    "network, reloaded": Backend(network(reloaded), **_NETWORK),
    "network, c": Backend(network(c), marks=(c_build.needs_gcc,), **_NETWORK),
}
