"""An integer model in ONNX, with the same int32 arithmetic as everywhere else."""

from dataclasses import replace

import numpy as np
import onnx

from voronet.core.integer_codebook import (
    INT16,
    LEAST_INPUT,
    MOST_INPUT,
    MOST_ORIGIN,
    WHOLE_NUMBERS,
    IntegerCodebook,
    Rounding,
)
from voronet.core.precision import NO_CLASS
from voronet.core.summary import Summary
from voronet.export.onnx import names
from voronet.export.onnx.file import wrap
from voronet.export.onnx.graph import Graph, Rows
from voronet.export.onnx.options import OnnxOptions

FORM = "integer"
_SCORES_A_CHUNK = 1 << 18


def integer_to_onnx(
    book: IntegerCodebook, dtype: np.dtype, summary: Summary, options: OnnxOptions
) -> onnx.ModelProto:
    """The model for rows of `dtype`: its int16 input, or floats that it rounds to that."""
    options.require_labels_only("an integer model in ONNX", "leave `outputs` out")
    if (form := options.form) != "auto":
        raise ValueError(f"an integer model has one ONNX form; use form='auto', not {form!r}")
    book.require_input_type(dtype)
    g = Graph("v")
    most = max(1, _SCORES_A_CHUNK // len(book.codes))
    codes = g.classify_in_chunks(
        Rows(names.INPUT, dtype), book.n_features, most, lambda rows: _classify(g, book, rows)
    )
    return wrap(g, codes, book, FORM, replace(summary, dtype=dtype.name), options)


def _classify(g: Graph, book: IntegerCodebook, rows: Rows) -> str:
    if rows.dtype == INT16:
        return _nearest(g, book, g.cast(rows.name, np.int32))
    valid = g.is_finite(g.cast(rows.name, np.float64))
    inputs = _rounded(g, book.rounding or WHOLE_NUMBERS, rows)
    return g.Where(valid, _nearest(g, book, inputs), np.int64(NO_CLASS))


def _rounded(g: Graph, rounding: Rounding, rows: Rows) -> str:
    """`Rounding.apply`. In float64 each step is exact, and `Cast` truncates."""
    single = g.cast(rows.name, np.float32)
    numbers = g.Where(g.IsNaN(single), np.float32(0), single)
    scaled = g.Mul(g.cast(numbers, np.float64), np.ldexp(1.0, rounding.exponent))
    far = 2.0 * MOST_ORIGIN
    bounded = _between(g, scaled, np.float64(-far), np.float64(far))
    whole = g.cast(g.Add(bounded, g.Mul(g.Sign(bounded), np.float64(0.5))), np.int32)
    return _between(g, g.Sub(whole, rounding.origin), np.int32(LEAST_INPUT), np.int32(MOST_INPUT))


def _nearest(g: Graph, book: IntegerCodebook, values: str) -> str:
    def table(array: np.ndarray) -> str:
        return g.packed(np.ascontiguousarray(array, np.int32))

    if book.clipping:
        centre, gain, limit = book.clipping
        scaled = g.Mul(g.Sub(values, table(centre)), table(gain))
        values = _between(g, scaled, np.int32(-limit), np.int32(limit))
    if book.projection:
        products = g.MatMul(values, table(book.projection.weights.T))
        values = g.Add(products, table(book.projection.offset))
    if book.shift:
        # Div rounds towards zero, so take off the remainder, which Mod gives as 0 or more.
        unit = np.int32(1 << book.shift)
        values = g.Div(g.Sub(values, g.Mod(values, unit)), unit)
    squares = book.half_step * np.square(book.prototypes, dtype=np.int64).sum(axis=1)
    scores = g.Sub(table(squares), g.MatMul(values, table(book.prototypes.T)))
    return g.pick(g.packed(book.codes), g.ArgMin(scores, axis=1, keepdims=0))


def _between(g: Graph, value: str, least: np.generic, most: np.generic) -> str:
    return g.Max(g.Min(value, most), least)
