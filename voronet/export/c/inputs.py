"""An input stage in C, before the finished header of the model that takes its features."""

import hashlib
import re
from collections.abc import Callable

import numpy as np

from voronet.core.inputs import Categorical, Encoded, InputStage, Normalisation, Numeric
from voronet.core.inputs.parts import SHORTEST_NORM
from voronet.core.validation import FLOAT64
from voronet.export.c.header import Header, begin
from voronet.export.c.listing import Listing, indented, number, string
from voronet.support.text import as_identifier, distinct_names

# Bytes of Cortex-M0 code, with the compiler's routines for floats where they are called.
_CALL = 96
_COMPARISONS = 400
_CONVERSION = 200
_DOUBLE_ARITHMETIC = 7600
_STACK = 64

_LONGEST_NAME = 22  # two of them and the prefix are within the 63 characters that C99 tells apart
_ROW_FUNCTIONS = "predict|predict_proba|class_distances|kneighbors"


def encoded_header(
    source: Encoded, dtype: np.dtype, prefix: str, write: Callable[[np.dtype, str], Header]
) -> Header:
    """The header for raw rows. ``write(dtype, prefix)`` gives that of the inner model."""
    c = begin(source, dtype, prefix)
    inner = write(dtype, f"{prefix}_encoded")
    _write_stage(c, source.stage)
    flash = inner.flash_bytes + c.flash
    ram = inner.ram_bytes + c.stack
    body = c.fill(
        _BODY,
        inner=inner.text.strip(),
        columns=source.n_features,
        width=source.stage.width,
        enums=_enums(c, source.stage),
        definitions="\n\n".join(c.definitions),
        steps="\n".join(c.steps),
        forwards="\n\n".join(_forwards(c, inner.text)),
    )
    digest = hashlib.sha256(body.encode()).hexdigest()[:12].upper()
    text = c.fill(_FILE, flash=f"{flash:,}", ram=f"{ram:,}", digest=digest, body=body)
    return Header(text + "\n", flash, ram)


def stage_flash_bytes(stage: InputStage, dtype: np.dtype) -> int:
    """What the stage adds to a model's `flash_bytes`."""
    c = Listing("model", dtype)
    _write_stage(c, stage)
    return c.flash


def _enums(c: Listing, stage: InputStage) -> str:
    names = _identifiers(stage.column_names)
    enums = [_enum("The places in a row.", f"{c.prefix}_COLUMN", names, stage.column_names)]
    taken: list[str] = []
    for column, categories in stage.vocabularies.items():
        wanted = [f"{names[column]}_{name}" for name in _identifiers(categories)]
        members = distinct_names(wanted, taken)
        taken += members
        title = f"The categories of {c.prefix}_COLUMN_{names[column]}."
        enums.append(_enum(title, f"{c.prefix}_CATEGORY", members, categories))
    return "\n\n".join(enums)


def _identifiers(texts: tuple[str, ...]) -> tuple[str, ...]:
    names = (as_identifier(text)[:_LONGEST_NAME].rstrip("_") for text in texts)
    return distinct_names([name or str(place) for place, name in enumerate(names)])


def _enum(title: str, start: str, names: tuple[str, ...], texts: tuple[str, ...]) -> str:
    # Without a star, no text can end a comment or begin one.
    shown = (string(text.replace("\0", " ")).replace("*", r"\052") for text in texts)
    lines = (f"    {start}_{name}, /* {text} */" for name, text in zip(names, shown, strict=True))
    return "\n".join([f"/* {title} */", "enum {", *lines, "};"])


def _forwards(c: Listing, inner: str) -> list[str]:
    """The inner header's public types, macros and functions of a row, under the outer prefix."""
    start = f"{c.prefix}_encoded"
    forwards = []
    for word in re.findall(rf"^typedef \w+ {start}_(input|probability|distance);", inner, re.M):
        forwards.append(f"typedef {start}_{word} {c.prefix}_{word};")
    for word in re.findall(rf"^#define {start}_(CLASSES|NEIGHBORS|OUTLIER) ", inner, re.M):
        forwards.append(f"#define {c.prefix}_{word} {start}_{word}")
    forwards = ["\n".join(forwards)]
    signature = rf"^static inline int32_t {start}_({_ROW_FUNCTIONS})\(\s*const \w+ \*x([^)]*)\)"
    for found in re.finditer(signature, inner, re.M):
        name, rest = found.groups()
        rest = " ".join(rest.split())
        arguments = "".join(f", {word}" for word in re.findall(r"(\w+)(?:,|$)", rest))
        function = c.fill(_FORWARD, name=name, rest=rest, arguments=arguments)
        before = inner[: found.start()]
        is_conditional = before.rfind(f"\n{_HAS_DOUBLE}") > before.rfind("\n#endif")
        forwards.append(f"{_HAS_DOUBLE}\n{function}\n#endif" if is_conditional else function)
    return forwards


def _write_stage(c: Listing, stage: InputStage) -> None:
    """The statements that take `x` to `z`."""
    width = sum(part.width for part in stage.parts)
    c.stack += _STACK + stage.width * c.dtype.itemsize
    c.flash += _CALL + _COMPARISONS
    name = "z"
    if stage.normalisations:
        name = "z0"
        c.array(name, FLOAT64, width)
        c.flash += _DOUBLE_ARITHMETIC
    if any(isinstance(part, Categorical) for part in stage.parts):
        c.step(f"for (int32_t j = 0; j < {width}; j++) {name}[j] = 0;", 200)  # it may call memset
        c.step("int32_t at;", 0)
    if stage.vocabularies:
        c.define(_INDEX, 120 + _CONVERSION)
    if any(_is_searched(part) for part in stage.parts):
        c.define(_SEARCH, 120)
    for place, (part, start) in enumerate(stage.placed_parts()):
        if isinstance(part, Numeric):
            _write_numeric(c, part, f"{name}[{start}]")
        else:
            _write_categorical(c, part, place, name, start)
    for place, step in enumerate(stage.normalisations):
        width = _write_normalisation(c, step, place, width)
    if stage.normalisations:
        last = f"z{len(stage.normalisations)}"
        c.step(f"for (int32_t j = 0; j < {width}; j++) z[j] = ($input){last}[j];", 40)


def _is_searched(part: Numeric | Categorical) -> bool:
    return isinstance(part, Categorical) and bool(part.categories) and not part.is_text


def _write_numeric(c: Listing, part: Numeric, target: str) -> None:
    cell = f"x[{part.column}]"
    value = cell if part.fill is None else f"{cell} == {cell} ? {cell} : {_literal(c, part.fill)}"
    for old, new in part.replaced:
        value = f"({value}) == {_literal(c, old)} ? {_literal(c, new)} : ({value})"
    comparisons = len(part.replaced) + int(part.fill is not None)
    size = c.dtype.itemsize * (4 + 8 * comparisons)
    c.step(f"{target} = {_widened(target, value)};", size)


def _literal(c: Listing, value: float) -> str:
    return number(value, c.dtype)


def _widened(target: str, value: str) -> str:
    return value if target.startswith("z[") else f"(double)({value})"


def _write_categorical(c: Listing, part: Categorical, place: int, name: str, start: int) -> None:
    n = len(part.categories)
    cell = f"x[{part.column}]"
    if part.is_text:
        entry = f"{c.prefix}_index({cell}, {n})"
    elif n:
        keys = c.table(f"keys{place}", np.array(part.categories, c.dtype))
        entry = f"{c.prefix}_search({cell}, {keys}, {n})"
    else:
        entry = f"{cell} == {cell}"
    refused = np.isnan(part.values)
    slots = np.where(refused, -1, start + part.slots)
    slot = c.table(f"slots{place}", slots.astype(np.min_scalar_type(-slots.max() - 2))) + "[at]"
    values = np.where(refused, 0, part.values).astype(c.dtype if name == "z" else FLOAT64)
    value = c.table(f"values{place}", values) + "[at]"
    c.step(f"at = {entry};", 24 + 2 * c.dtype.itemsize)
    if refused.any():
        c.step(f"if ({slot} < 0) return 0;", 20)
    c.step(f"{name}[{slot}] = {value};", 28 + 2 * c.dtype.itemsize)


def _write_normalisation(c: Listing, step: Normalisation, place: int, d: int) -> int:
    """Take the `d` values of ``z{place}`` to the next array, and return its length."""
    embedding = step.embedding
    k = embedding.affine(np.empty((0, d))).shape[1]
    name = f"z{place + 1}"

    def term(sign: str, word: str, index: str) -> str:
        values = getattr(embedding, word)
        if values is None or (word != "matrix" and not values.any()):
            return ""
        return f" {sign} {c.table(f'{word}{place}', values)}[{index}]"

    c.array(name, FLOAT64, k, zeroed=embedding.mixes_features)
    value = f"(z{place}[j]{term('-', 'shift', 'j')})"
    if embedding.mixes_features:
        statement = f"{name}[i] += {value}{term('*', 'matrix', f'j * {k} + i')}"
        c.step(_EACH, 120, n=d, statement=f"for (int32_t i = 0; i < {k}; i++) {statement}")
    else:
        c.step(_EACH, 80, n=d, statement=f"{name}[j] = {value}{term('*', 'matrix', 'j')}")
    if offset := term("+", "offset", "j"):
        c.step(_EACH, 64, n=k, statement=f"{name}[j] = {name}[j]{offset}")
    total = {"l1": "norm + size", "l2": "norm + size * size", "max": "size > norm ? size : norm"}
    c.step(
        _NORMALISE,
        320,
        z=name,
        start=step.start,
        stop=step.stop,
        total=total[step.norm],
        root="\n" + indented(_ROOT.strip()) if step.norm == "l2" else "",
        least=number(SHORTEST_NORM, FLOAT64),
    )
    return k


_HAS_DOUBLE = "#if DBL_MANT_DIG >= 53"

_FILE = """
/* A classifier of raw columns, written by voronet. Its interface is at the end of this file.
 * ${p}_predict takes about $flash bytes of flash and $ram of stack. */
#ifndef ${p}_H$digest
#define ${p}_H$digest

$body

#endif
"""

_BODY = """
$inner

/* A raw row has ${p}_FEATURES values. Each is a number, a category from below, ${p}_UNKNOWN for
 * any other text, or NAN for a missing cell. */
#define ${p}_FEATURES $columns
#define ${p}_UNKNOWN (-1)

$enums

$definitions

/* The $width features of a raw row, and whether it has them. */
static inline int ${p}_encode(const $input *x, $input *z)
{
$steps
    return 1;
}

$forwards
"""

_FORWARD = """
/* ${p}_encoded_$name, for a raw row. */
static inline int32_t ${p}_$name(const ${p}_input *x$rest)
{
    ${p}_input z[${p}_encoded_FEATURES];
    return ${p}_encode(x, z) ? ${p}_encoded_$name(z$arguments) : -1;
}
"""

_INDEX = """
/* The category x among n; then n for a missing cell, and n + 1 for anything else. */
static inline int32_t ${p}_index($input x, int32_t n)
{
    if (x != x) return n;
    return x >= 0 && x < ($input)n && ($input)(int32_t)x == x ? (int32_t)x : n + 1;
}
"""

_SEARCH = """
/* The place of x among n sorted keys; then n for a missing cell, and n + 1 for anything else. */
static inline int32_t ${p}_search($input x, const $input *keys, int32_t n)
{
    int32_t low = 0, high = n;
    if (x != x) return n;
    while (high - low > 1) {
        const int32_t middle = (low + high) / 2;
        if (keys[middle] <= x) low = middle;
        else high = middle;
    }
    return keys[low] == x ? low : n + 1;
}
"""

_EACH = """
for (int32_t j = 0; j < $n; j++) $statement;
"""

_NORMALISE = """
{
    double norm = 0;
    for (int32_t j = $start; j < $stop; j++) {
        const double size = $z[j] < 0 ? -$z[j] : $z[j];
        norm = $total;
    }
    if (!(norm <= DBL_MAX)) return 0;$root
    if (norm >= $least)
        for (int32_t j = $start; j < $stop; j++) $z[j] /= norm;
}
"""

_ROOT = """
const double square = norm; /* Heron's method falls to the root from above. */
if (square > 0) {
    norm = square > 1 ? square : 1;
    for (double next; (next = (norm + square / norm) / 2) < norm;) norm = next;
}
"""
