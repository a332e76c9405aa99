"""The central test: the rational oracle, predict, a saved copy, the network and ONNX all agree."""

import numpy as np
import onnxruntime
from hypothesis import given

import voronet
from tests.oracle import lattices, nearest_classes, run_network


def run_onnx(model, form, Q):
    session = onnxruntime.InferenceSession(model.to_onnx(form=form).SerializeToString())
    return session.run(["label"], {"X": Q})[0]


@given(table=lattices())
def test_every_form_gives_the_nearest_class(tmp_path_factory, table):
    X, y, Q = table
    tied = [nearest_classes(X, y, query) for query in Q]
    model, path = voronet.compile(X, y), tmp_path_factory.mktemp("chain") / "m.vnet"
    model.save(path)
    first_of_ties = [
        model.predict(Q),
        voronet.load(path).prepare().predict(Q),
        *(run_onnx(model, form, Q) for form in ["scores", "grid"][: 1 + (X.shape[1] <= 3)]),
    ]
    for answers in first_of_ties:
        assert answers.tolist() == [classes[0] for classes in tied]
    any_of_ties = [
        run_network(model.network, Q),
        run_onnx(model, "layers", Q),
        voronet.convert(model.network).prepare().predict(Q),
    ]
    for answers in any_of_ties:
        assert np.all([answer in classes for answer, classes in zip(answers, tied, strict=True)])
