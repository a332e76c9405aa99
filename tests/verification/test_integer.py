"""Integer models are held to their arithmetic, bit for bit."""

from dataclasses import replace

import numpy as np

import voronet
from voronet.core.inputs import Categorical, InputStage, Numeric
from voronet.core.integer_codebook import IntegerCodebook
from voronet.verification.artefacts import open_artefact

BOOK = IntegerCodebook(np.array([[-1, 0], [1, 1]]), 2, np.arange(2), np.arange(2), half_step=500)


def test_one_count_of_the_input_is_a_fault():
    model, X, y = voronet.Model(BOOK), [[-1000, 0], [1000, 1000]], [0, 1]
    artefact = open_artefact(model)
    assert voronet.verify(model.to_onnx(), X, y, source=model, probes=200)
    found = voronet.verify(replace(artefact, run=lambda q: artefact.run(q + 1)), X, y, probes=200)
    assert [check.faults > 0 for check in found.checks] == [False, True]
    assert {each.kind for each in found.differences} == {"fault"}


def test_behind_an_input_stage():
    stage = InputStage([Numeric(0, fill=300), Categorical.one_hot(1, ["on"])], 2, ("t", "switch"))
    model = voronet.Model(BOOK).with_inputs(stage)
    assert voronet.verify(model, [[-1000, "on"], [None, "off"]], [0, 1], probes=200).agreement == 1
    why = model.explain({"t": 300, "switch": "on"})
    assert (why.label, why.base_point.values) == (1, {"t": 1000, "switch": "on"})
    assert 48 < why.radius < 50.5
    assert list(why.probabilities.values()) == model.predict_proba([[300, "on"]])[0].tolist()
