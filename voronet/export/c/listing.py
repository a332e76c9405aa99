"""Collects a header's tables and functions, and counts the flash and stack that they take."""

from string import Template
from textwrap import indent

import numpy as np

from voronet.core.validation import FLOAT32, FLOAT64

_PLAIN = frozenset(range(32, 127)) - frozenset(b'"\\?')  # two question marks start a trigraph


def c_type(dtype: np.dtype) -> str:
    return {FLOAT32: "float", FLOAT64: "double"}.get(dtype, f"{dtype.name}_t")


def number(value: float, dtype: np.dtype) -> str:
    """The shortest literal that reads back as exactly `value` in `dtype`."""
    if dtype.kind != "f":
        return str(value) if value > -(2**63) else "INT64_MIN"
    digits = np.format_float_scientific(dtype.type(value), trim="0", exp_digits=1)
    return digits.removesuffix("e+0") + ("f" if dtype == FLOAT32 else "")


def string(text: str | bytes) -> str:
    """An ASCII literal of `text` in UTF-8. Octal escapes, unlike hex ones, have a fixed length."""
    content = text if isinstance(text, bytes) else text.encode(errors="surrogatepass")
    if 0 in content:
        raise ValueError(f"{text!r} holds a NUL character, which would end a C string; rename it")
    return '"' + "".join(chr(b) if b in _PLAIN else f"\\{b:03o}" for b in content) + '"'


def indented(code: str) -> str:
    """`code` one level deeper, but for the preprocessor's lines."""
    return indent(code, "    ", lambda line: not line.startswith("#"))


def unroll(most: int) -> str:
    """What stops gcc -O3 from unrolling a loop over lanes and vectorising the one around it."""
    return f"#if defined(__GNUC__) && __GNUC__ >= 8\n#pragma GCC unroll {most}\n#endif"


def initialiser(values: np.ndarray) -> str:
    """The lines between the braces of a flat array."""
    flat = values.ravel()
    width = {1: 16, 2: 8, 4: 4, 8: 4}[values.itemsize]
    return "\n".join(
        "    " + ", ".join(number(v, flat.dtype) for v in flat[at : at + width].tolist()) + ","
        for at in range(0, len(flat), width)
    )


class Listing:
    """The part of a header that classifies: definitions, then the body of `predict`.

    In templates, ``${p}`` is the prefix, and ``$input`` the type of a row's values.
    """

    def __init__(self, prefix: str, dtype: np.dtype) -> None:
        self.prefix = prefix
        self.dtype = dtype
        self.definitions: list[str] = []
        self.steps: list[str] = []
        self.flash = 0
        self.stack = 0
        self.needs_double = False

    def type(self, dtype: np.dtype) -> str:
        """The C name of a type that the header uses."""
        self.needs_double |= dtype == FLOAT64
        return c_type(dtype)

    def table(self, word: str, values: np.ndarray) -> str:
        """Define a flat constant array, and return its name.

        With one `word` after the prefix, the names of two prefixes can never be the same.
        """
        name = f"{self.prefix}_{word}"
        declaration = f"static const {self.type(values.dtype)} {name}[{values.size}]"
        self.definitions.append(f"{declaration} = {{\n{initialiser(values)}\n}};")
        self.flash += values.nbytes
        return name

    def fill(self, template: str, **fields: object) -> str:
        text = Template(template.strip("\n"))
        return text.substitute(fields, p=self.prefix, input=self.type(self.dtype))

    def define(self, template: str, code_bytes: int, **fields: object) -> None:
        """Add a function, whose machine code takes about `code_bytes`."""
        self.definitions.append(self.fill(template, **fields))
        self.flash += code_bytes

    def step(self, template: str, code_bytes: int, **fields: object) -> None:
        """Add statements to `predict`, whose machine code takes about `code_bytes`."""
        self.steps.append(indented(self.fill(template, **fields)))
        self.flash += code_bytes

    def array(self, name: str, dtype: np.dtype, length: int, *, zeroed: bool = False) -> None:
        """Declare an array on the stack of `predict`."""
        self.step(f"{self.type(dtype)} {name}[{length}];", 0)
        if zeroed:  # for an initialiser, even a freestanding compiler would call memset
            self.step(f"for (int32_t j = 0; j < {length}; j++) {name}[j] = 0;", 24)
        self.stack += length * dtype.itemsize

    def require_finite(self, name: str, dtype: np.dtype, length: int) -> None:
        """Make `predict` give -1 unless the array `name` is finite."""
        most = "FLT_MAX" if dtype == FLOAT32 else "DBL_MAX"
        self.step(_FINITE, 80, x=name, n=length, most=most)


_FINITE = """
for (int32_t j = 0; j < $n; j++)
    if (!($x[j] >= -$most && $x[j] <= $most)) return -1;
"""
