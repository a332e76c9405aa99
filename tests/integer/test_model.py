"""An integer model behind `Model`: every door gives the same classes."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import voronet
from tests.integer.books import defined_class, hard_floats, hard_inputs, random_book
from voronet.core.evaluation import classify
from voronet.core.integer_codebook import IntegerCodebook, Projection
from voronet.export.onnx.runner import OnnxModel


def whole(seed, **sizes):
    return replace(random_book(seed, **sizes), rounding=None)


@pytest.mark.parametrize("seed", range(6))
def test_predict_follows_the_definition_before_and_after_its_kernels_load(seed):
    book = whole(seed, most_features=8)
    names = np.array([f"c{code:03}" for code in book.classes])
    model = voronet.Model(replace(book, classes=names))
    rows = hard_inputs(book)
    due = [names[defined_class(book, row)] for row in rows]
    assert model.predict(rows).tolist() == due
    assert model.prepare().predict(rows).tolist() == due
    assert names[model.predict_proba(rows).argmax(axis=1)].tolist() == due
    np.testing.assert_allclose(model.predict_proba(rows).sum(axis=1), 1)
    with pytest.raises(ValueError, match="row 0"):
        model.predict(np.full((1, book.n_features), np.nan))


@pytest.mark.parametrize("seed", range(10))
def test_files_keep_the_model(seed, tmp_path):
    book = replace(random_book(seed), sharpness=0.37)
    model = voronet.Model(book)
    model.save(tmp_path / "m.vnet")
    model.to_onnx(tmp_path / "m.onnx")
    loaded = voronet.load(tmp_path / "m.vnet")
    rows = hard_floats(book)
    assert loaded.to_c().text == model.to_c().text
    assert loaded.summary().bytes == model.to_c().flash_bytes
    np.testing.assert_array_equal(loaded.predict_proba(rows), model.predict_proba(rows))
    np.testing.assert_array_equal(OnnxModel(tmp_path / "m.onnx").predict(rows), model.predict(rows))


@pytest.mark.parametrize("seed", range(4))
def test_the_network_of_a_linear_model_is_exact_on_whole_numbers_ties_included(seed):
    rng = np.random.default_rng(seed)
    axes = 1 + seed % 3
    projection = Projection(rng.integers(-2, 2, (axes, 3)), 2, rng.integers(-3, 3, axes), 0)
    points = rng.integers(-4, 4, (12, axes))
    book = IntegerCodebook(points, 3, np.arange(12) // 4, np.arange(3), 1, projection=projection)
    rows = np.vstack([list(product(range(-5, 6), repeat=3)), hard_inputs(book)]).astype(np.int16)
    scores = np.sort(book.class_scores(rows), axis=1)
    assert (scores[:, 0] == scores[:, 1]).any()
    found = classify(voronet.Model(book).network, rows.astype(float))
    np.testing.assert_array_equal(found, book.classify(rows))


def test_a_model_that_bends_its_input_has_a_network_on_its_coordinates_only():
    book = next(b for b in map(whole, range(50)) if b.clipping and len(b.codes) < 9)
    model = voronet.Model(book)
    with pytest.raises(ValueError, match="clips its features"):
        _ = model.network
    rows = hard_inputs(book)
    network = voronet.Model(model.source.over_coordinates()).network
    np.testing.assert_array_equal(classify(network, book.coordinates(rows)), book.classify(rows))


@pytest.mark.parametrize("seed", range(4))
def test_verify_passes_its_own_onnx_and_fails_another_models(seed):
    book = random_book(seed, most_features=6)
    rows = hard_floats(book)[:60] if book.rounding else hard_inputs(book)
    model = voronet.Model(book)
    labels = model.predict(rows)
    other = voronet.Model(replace(book, prototypes=book.prototypes[::-1]))
    assert voronet.verify(model, rows, labels, probes=100).ok
    assert voronet.verify(model.to_onnx(), rows, labels, source=model, probes=100).ok
    assert not voronet.verify(other.to_onnx(), rows, labels, source=model, probes=100).ok


def test_int16_is_refused_where_it_would_mean_other_rows():
    floats = next(book for book in map(random_book, range(9)) if book.rounding)
    with pytest.raises(ValueError, match="fitted to floats"):
        voronet.Model(floats).to_c(dtype="int16")
    with pytest.raises(ValueError, match="float32 or float64, not 'int16'"):
        voronet.compile([[0], [1]], [0, 1]).to_onnx(dtype="int16")
