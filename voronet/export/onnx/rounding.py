"""How far a float32 product can be out, also in a runtime that rounds its factors first.

GPUs do that by default: TF32 keeps 10 of the 23 bits.
"""

import numpy as np

from voronet.core.precision import ROUNDOFF32
from voronet.export.onnx.graph import Graph, ints

_SIDE = 32  # of the probe's matrices: whole tiles for a GPU, and a microsecond for a CPU
_THIRDS = np.float32(4 / 3)  # cut to m bits in any way, it changes by 2^-m / 4 of itself or more
_FLOAT32_LOSS = 2 * _SIDE * ROUNDOFF32  # more than the probe loses in full float32


def sum_error(d: int) -> float:
    """The relative error of a float32 score in `d` dimensions."""
    return (d + 8) * ROUNDOFF32


def projection_gain(k: int) -> float:
    """How much a score's error grows if it is taken along `k` axes.

    Each coordinate along them is out by that share of the vector's length, so all by √k times it.
    """
    return 1 + 3 * k**0.5


def measure_error(g: Graph, rows: str, d: int) -> str:
    """`sum_error`, plus what this runtime's `MatMul` loses by rounding its factors.

    A probe is squared. If that loses a share of it, no product loses more than four times as
    much. The probe takes its sign from the first of the `rows`, which may not be empty, or it
    would be folded to a constant on the CPU.
    """
    first = g.cast(g.Slice(rows, ints(0, 0), ints(1, 1)), np.float32)
    thirds = g.Expand(_THIRDS, ints(_SIDE, _SIDE))
    probe = g.Where(g.Less(first, np.float32(0)), g.Neg(thirds), thirds)
    due = _SIDE * _THIRDS * _THIRDS
    loss = g.Abs(g.Sub(g.ReduceMax(g.MatMul(probe, probe), keepdims=0), due))
    excess = g.Relu(g.Sub(loss, np.float32(due * _FLOAT32_LOSS)))
    return g.Add(g.Mul(excess, np.float32(5 / due)), np.float32(1.01 * sum_error(d)))
