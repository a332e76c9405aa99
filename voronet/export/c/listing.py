"""Collects a header's tables and functions, and counts the flash and stack that they take."""

from string import Template
from textwrap import fill, indent

import numpy as np

from voronet.core.precision import narrowed
from voronet.core.validation import FLOAT32, FLOAT64
from voronet.export.c import routines

# gcc puts the entries of a table this short into the code, and then writes a + -b as a - b or
# 2 * a as a + a. That would link a routine of up to 1.8 kB which nothing else needs.
_SHORT_TABLE = 16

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


def commented(text: str) -> str:
    return fill(text, 96, initial_indent="/* ", subsequent_indent=" * ") + " */"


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


def largest(dtype: np.dtype) -> str:
    return "FLT_MAX" if dtype == FLOAT32 else "DBL_MAX"


class Listing:
    """Part of a header: definitions, then the statements of the function being written.

    In templates, ``${p}`` is the prefix, and ``$input`` the type of a row's values.
    """

    def __init__(self, prefix: str, dtype: np.dtype) -> None:
        self.public = prefix  # of the names that users see, and of the macros that read flash
        self.prefix = prefix
        self.dtype = dtype
        self.real = FLOAT64 if dtype == FLOAT64 else FLOAT32  # holds any value of a row
        self.definitions: list[str] = []
        self.steps: list[str] = []
        self.ending: list[str] = []  # what follows `predict`
        self.flash = 0  # bytes of tables and code
        self.stack = 0
        self.needs_double = False
        self.called: set[str] = set()
        self._code = 0
        self._defined: set[str] = set()

    def branch(self, namespace: str = "") -> "Listing":
        """A listing for other functions than `predict`, which add nothing to its size.

        It shares the definitions so far, unless it has a `namespace` of its own.
        """
        other = Listing(self.public, self.dtype)
        other.prefix += namespace
        other._defined = set(self._defined)
        return other

    @property
    def linked_bytes(self) -> int:
        """A bound on what a Cortex-M0 program gains at -Os.

        The templates' sizes are the least that covered 300 random models linked by gcc 12, with a
        margin. Doubles take a fifth more code, as each needs two registers.
        """
        widening = self._code // 5 if self.needs_double else 0
        return self.flash + widening + routines.linked_bytes(self.called)

    def type(self, dtype: np.dtype) -> str:
        """The C name of a type that the header uses."""
        self.needs_double |= dtype == FLOAT64
        return c_type(dtype)

    def uses(self, dtype: np.dtype, operators: str) -> None:
        """Count the routines behind these operators, of which ``<`` stands for all comparisons."""
        self.called |= {f"{dtype.name} {operator}" for operator in operators.split()}

    def cast(self, value: str, source: np.dtype, target: np.dtype) -> str:
        if source == target:
            return value
        self.called.add(routines.conversion(source, target))
        return f"({self.type(target)}){value}"

    def table(self, word: str, values: np.ndarray) -> str:
        """Define a flat array in flash, once, and return its name. ``name(at)`` reads an entry."""
        name = f"{self.prefix}_{word}"
        if self._is_new(name):
            declaration = f"{self.type(values.dtype)} {name}[{values.size}] {self.public}_FLASH"
            reader = f"#define {name}(at) {self.read(values.dtype, name, 'at')}"
            lines = initialiser(values)
            self.definitions.append(f"static const {declaration} = {{\n{lines}\n}};\n{reader}")
            self.flash += values.nbytes
        return name

    def indices(self, word: str, values: np.ndarray) -> str:
        """A `table` of whole numbers in the narrowest type; or none, if each is its own index."""
        name = f"{self.prefix}_{word}"
        if not np.array_equal(values.ravel(), np.arange(values.size)):
            narrow = narrowed(values)
            return self.table(word, values if narrow.dtype.kind == "f" else narrow)
        if self._is_new(name):
            self.definitions.append(f"#define {name}(at) (at)")
        return name

    def entry(self, word: str, values: np.ndarray, index: str, dtype: np.dtype) -> str:
        """Define a table, and return the expression for one of its entries as `dtype`."""
        name = self.table(word, values)
        short = values.size <= _SHORT_TABLE
        value = self.read(values.dtype, name, index, opaque=True) if short else f"{name}({index})"
        return self.cast(value, values.dtype, dtype)

    def read(self, dtype: np.dtype, pointer: str, index: str, *, opaque: bool = False) -> str:
        """The expression for a number in flash; if `opaque`, one that no compiler works out."""
        if opaque:
            pointer = f"{self.public}_OPAQUE({c_type(dtype)}, {pointer})"
        if dtype.itemsize == 8:
            return f"{self.public}_READ64({pointer}, {index}, {c_type(dtype)})"
        if dtype == FLOAT32:
            return f"{self.public}_READF({pointer}, {index})"
        return f"(({c_type(dtype)}){self.public}_READ{8 * dtype.itemsize}({pointer}, {index}))"

    def fill(self, template: str, **fields: object) -> str:
        text = Template(template.strip("\n"))
        return text.substitute(fields, p=self.prefix, input=self.type(self.dtype))

    def define(self, template: str, code_bytes: int, **fields: object) -> None:
        """Add a function, once. Its Cortex-M0 code takes at most `code_bytes`."""
        text = self.fill(template, **fields)
        if self._is_new(text):
            self.definitions.append(text)
            self._count(code_bytes)

    def step(self, template: str, code_bytes: int, **fields: object) -> None:
        """Add statements, whose Cortex-M0 code takes at most `code_bytes`."""
        self.steps.append(indented(self.fill(template, **fields)))
        self._count(code_bytes)

    def close(self, comment: str, name: str, parameters: str) -> None:
        """Make the statements so far a public function of a row `x` and of `parameters`."""
        head = f"{self.public}_{name}(const {self.public}_input *x, {parameters})"
        body = "\n".join(self.steps)
        self.definitions.append(
            f"{commented(comment)}\nstatic inline int32_t {head}\n{{\n{body}\n}}"
        )
        self.steps = []

    def array(self, name: str, dtype: np.dtype, length: int, *, zeroed: bool = False) -> None:
        """Declare an array on the stack."""
        self.step(f"{self.type(dtype)} {name}[{length}];", 0)
        if zeroed:  # for an initialiser, even a freestanding compiler would call memset
            self.step(f"for (int32_t j = 0; j < {length}; j++) {name}[j] = 0;", 24)
            self.clears(length * dtype.itemsize)
        self.stack += length * dtype.itemsize

    def assign(self, name: str, length: int, value: str) -> None:
        """Set each entry ``j`` of an array."""
        self.step(_EACH, 40, name=name, n=length, value=value)
        if value == "x[j]" and length > 1:  # a hosted compiler makes a call of this loop
            self.called.add("memcpy")

    def clears(self, size: int) -> None:
        """Count the call that a hosted compiler makes of a loop that zeroes `size` bytes."""
        if size > 4:
            self.called.add("memset")

    def require_finite(self, name: str, dtype: np.dtype, length: int) -> None:
        """Make the function give -1 unless the array `name` is finite."""
        if dtype.kind == "f":
            self.uses(dtype, "<")
            self.step(_FINITE, 56, x=name, n=length, most=largest(dtype))

    def _count(self, code_bytes: int) -> None:
        self._code += code_bytes
        self.flash += code_bytes

    def _is_new(self, definition: str) -> bool:
        is_new = definition not in self._defined
        self._defined.add(definition)
        return is_new


_EACH = """
for (int32_t j = 0; j < $n; j++) $name[j] = $value;
"""

_FINITE = """
for (int32_t j = 0; j < $n; j++)
    if (!($x[j] >= -$most && $x[j] <= $most)) return -1;
"""
