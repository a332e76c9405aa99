"""The keys and arrays of an integer model."""

from typing import Any

import numpy as np

from voronet.core.integer_codebook import Clipping, IntegerCodebook, Projection, Rounding
from voronet.io.vnet.migrations import Header, ReadArray

KIND = "integer"


def encode_integer(book: IntegerCodebook) -> tuple[Header, dict[str, np.ndarray]]:
    header: Header = {
        "kind": KIND,
        "bits": book.bits,
        "half_step": book.half_step,
        "shift": book.shift,
        "sharpness": float(book.sharpness),
        "clipping": None,
        "projection": None,
    }
    arrays = {"prototypes": book.prototypes, "codes": book.codes}
    if book.rounding:
        arrays |= {"exponent": book.rounding.exponent, "origin": book.rounding.origin}
    if book.clipping:
        header["clipping"] = {"limit": book.clipping.limit}
        arrays |= {"centre": book.clipping.centre, "gain": book.clipping.gain}
    if projection := book.projection:
        header["projection"] = {"bits": projection.bits, "bias_shift": projection.bias_shift}
        arrays |= {"weights": projection.weights, "bias": projection.bias}
    return header, arrays


def decode_integer(header: Header, read: ReadArray, shared: dict[str, Any]) -> IntegerCodebook:
    rounding = clipping = projection = None
    if shared["dtype"] != "int16":
        rounding = Rounding(read("exponent"), read("origin"))
    if stated := header["clipping"]:
        clipping = Clipping(read("centre"), read("gain"), stated["limit"])
    if stated := header["projection"]:
        projection = Projection(read("weights"), stated["bits"], read("bias"), stated["bias_shift"])
    return IntegerCodebook(
        read("prototypes"),
        header["bits"],
        read("codes"),
        shared["classes"],
        header["half_step"],
        header["shift"],
        clipping,
        projection,
        rounding,
        shared["feature_names"],
        header["sharpness"],
    )
