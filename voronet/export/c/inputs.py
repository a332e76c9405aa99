"""An input stage in C, around the finished header of the model that takes its features."""

import re
from collections.abc import Callable

import numpy as np

from voronet.core.inputs import Categorical, Encoded, InputStage, Normalisation, Numeric
from voronet.core.inputs.parts import SHORTEST_NORM
from voronet.core.summary import Summary
from voronet.core.validation import FLOAT64
from voronet.export.c import guards
from voronet.export.c.enums import enums
from voronet.export.c.header import Header, begin, finish
from voronet.export.c.listing import Listing, indented, number

_INT32 = np.dtype(np.int32)
_ROW_FUNCTIONS = "predict_proba|class_distances|kneighbors"
_HAS_DOUBLE = "#if DBL_MANT_DIG >= 53"


def encoded_header(
    source: Encoded,
    dtype: np.dtype,
    prefix: str,
    summary: Summary,
    write: Callable[[np.dtype, str], Header],
) -> Header:
    """The header for raw rows. ``write(dtype, prefix)`` gives that of the inner model."""
    c = begin(source, dtype, prefix)
    inner = write(dtype, f"{prefix}_encoded")
    c.definitions += [enums(prefix, source.stage), inner.text.strip()]
    c.flash += inner.flash_bytes
    c.stack += inner.ram_bytes
    _write_stage(c, source.stage)
    c.ending += _forwards(c, inner.text)
    return finish(c, source, summary, guards.static_checks(c))


def stage_flash_bytes(stage: InputStage, dtype: np.dtype) -> int:
    """What the stage adds to a model's `flash_bytes`, at most."""
    c = Listing("model", dtype)
    _write_stage(c, stage)
    return c.linked_bytes


def _forwards(c: Listing, inner: str) -> list[str]:
    """The inner header's further types, macros and functions, under the outer prefix."""
    start = f"{c.prefix}_encoded"
    forwards = []
    public = rf"^(typedef|#define)(?: \w+)? {start}_(probability|distance|NEIGHBORS)\b"
    signature = rf"^static inline int32_t {start}_({_ROW_FUNCTIONS})\(const \w+ \*x(.*)\)$"
    for found in re.finditer(f"{public}|{signature}", inner, re.M):
        kind, word, name, rest = found.groups()
        if kind == "typedef":
            text = f"typedef {start}_{word} {c.prefix}_{word};"
        elif kind:
            text = f"#define {c.prefix}_{word} {start}_{word}"
        else:
            arguments = "".join(f", {word}" for word in re.findall(r"(\w+)(?:,|$)", rest))
            body = indented(c.fill(_CALL, name=name, arguments=arguments))
            text = c.fill(_FORWARD, name=name, rest=rest, body=body)
        is_conditional = f"\n{_HAS_DOUBLE}" in inner[: found.start()]  # that section comes last
        forwards.append(f"{_HAS_DOUBLE}\n{text}\n#endif" if is_conditional else text)
    return forwards


def _write_stage(c: Listing, stage: InputStage) -> None:
    """Define the function that takes `x` to `z`, and make `predict` call it."""
    width = sum(part.width for part in stage.parts)
    name, real = ("z0", FLOAT64) if stage.normalisations else ("z", c.dtype)
    if stage.normalisations:
        c.array(name, real, width)
    if any(isinstance(part, Categorical) for part in stage.parts):
        c.step(_EACH, 32, n=width, statement=f"{name}[j] = 0")
        c.clears(width * real.itemsize)
        c.step("int32_t at;", 0)
    for place, (part, start) in enumerate(stage.placed_parts()):
        if isinstance(part, Numeric):
            _write_numeric(c, part, f"{name}[{start}]", real)
        else:
            _write_categorical(c, part, place, start, name, real)
    for place, step in enumerate(stage.normalisations):
        width = _write_normalisation(c, step, place, width)
    if stage.normalisations:
        last = c.cast(f"z{len(stage.normalisations)}[j]", real, c.dtype)
        c.step(_EACH, 48, n=width, statement=f"z[j] = {last}")
    c.define(_ENCODE, 32, width=width, steps="\n".join(c.steps))
    c.steps = []
    c.step(_CALL, 48, name="predict", arguments="")
    c.stack += width * c.dtype.itemsize


def _write_numeric(c: Listing, part: Numeric, target: str, real: np.dtype) -> None:
    size = c.dtype.itemsize
    value = cell = f"x[{part.column}]"
    if part.fill is not None:
        c.uses(c.dtype, "<")
        value = f"({cell} == {cell} ? {cell} : {number(part.fill, c.dtype)})"
        c.flash += 8 * size
    c.step(f"{target} = {c.cast(value, c.dtype, real)};", 4 * real.itemsize)
    for pair in part.replaced:
        c.uses(real, "<")
        old, new = (number(value, real) for value in pair)
        c.step(f"if ({target} == {old}) {target} = {new};", 8 * real.itemsize)


def _write_categorical(
    c: Listing, part: Categorical, place: int, start: int, name: str, real: np.dtype
) -> None:
    n = len(part.categories)
    cell = f"x[{part.column}]"
    c.uses(c.dtype, "<")
    if part.is_text:
        whole = c.cast("x", c.dtype, _INT32)
        c.define(_INDEX, 128, whole=whole, back=c.cast("at", _INT32, c.dtype))
        entry = f"{c.prefix}_index({cell}, {n})"
    elif n:
        low, middle = (c.read(c.dtype, "keys", index) for index in ("low", "middle"))
        c.define(_SEARCH, 128, low=low, middle=middle)
        keys = c.table(f"keys{place}", np.array(part.categories, c.dtype))
        entry = f"{c.prefix}_search({cell}, {keys}, {n})"
    else:
        entry = f"{cell} == {cell}"
    refused = np.isnan(part.values)
    slot = c.indices(f"slots{place}", np.where(refused, -1, start + part.slots)) + "(at)"
    value = c.table(f"values{place}", np.where(refused, 0, part.values).astype(real)) + "(at)"
    c.step(f"at = {entry};", 16 + 2 * c.dtype.itemsize)
    if refused.any():
        c.step(f"if ({slot} < 0) return 0;", 16)
    c.step(f"{name}[{slot}] = {value};", 24 + 2 * real.itemsize)


def _write_normalisation(c: Listing, step: Normalisation, place: int, d: int) -> int:
    """Take the `d` values of ``z{place}`` to the next array, and return its length."""
    embedding = step.embedding
    k = embedding.affine(np.empty((0, d))).shape[1]
    name = f"z{place + 1}"

    def term(sign: str, word: str, index: str) -> str:
        values = getattr(embedding, word)
        if values is None or (word != "matrix" and not values.any()):
            return ""
        c.uses(FLOAT64, sign)
        return f" {sign} {c.table(f'{word}{place}', values)}({index})"

    c.array(name, FLOAT64, k, zeroed=embedding.mixes_features)
    value = f"(z{place}[j]{term('-', 'shift', 'j')})"
    if embedding.mixes_features:
        statement = f"{name}[i] += {value}{term('*', 'matrix', f'j * {k} + i')}"
        c.step(_EACH, 120, n=d, statement=f"for (int32_t i = 0; i < {k}; i++) {statement}")
    else:
        c.step(_EACH, 80, n=d, statement=f"{name}[j] = {value}{term('*', 'matrix', 'j')}")
    if offset := term("+", "offset", "j"):
        c.step(_EACH, 64, n=k, statement=f"{name}[j] = {name}[j]{offset}")
    c.uses(FLOAT64, "+ * / <" if step.norm == "l2" else "+ / <")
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


_ENCODE = """
/* The $width features of a raw row, and whether it has them. */
static inline int ${p}_encode(const $input *x, $input *z)
{
$steps
    return 1;
}
"""

_CALL = """
${p}_input z[${p}_encoded_FEATURES];
return ${p}_encode(x, z) ? ${p}_encoded_$name(z$arguments) : -1;
"""

_FORWARD = """
/* ${p}_encoded_$name, for a raw row. */
static inline int32_t ${p}_$name(const ${p}_input *x$rest)
{
$body
}
"""

_INDEX = """
/* The category x among n; then n for a missing cell, and n + 1 for anything else. */
static inline int32_t ${p}_index($input x, int32_t n)
{
    if (x != x) return n;
    const int32_t at = x >= 0 && x < 16777216 ? $whole : n;
    return at < n && $back == x ? at : n + 1;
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
        if ($middle <= x) low = middle;
        else high = middle;
    }
    return $low == x ? low : n + 1;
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
