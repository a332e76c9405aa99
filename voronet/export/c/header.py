"""Wraps a codebook's or a network's code in the names and checks that all headers share."""

import hashlib
import json
import re
from dataclasses import dataclass, field, replace
from textwrap import fill
from typing import Any

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.inputs import Encoded
from voronet.core.integer_codebook import IntegerCodebook
from voronet.core.labels import as_plain
from voronet.core.network import Network
from voronet.core.summary import Summary
from voronet.export.c import guards
from voronet.export.c.branches import write_network
from voronet.export.c.functions import write_codebook, write_omission
from voronet.export.c.listing import Listing, number, string
from voronet.io.vnet.inputs import encode_stage

_Source = Codebook | Network | IntegerCodebook | Encoded

MOST_NUMBERS = 50_000_000
DESCRIPTION = "/* For voronet verify: "  # starts the line that describes the model in JSON
_CALL_STACK = 160  # bytes for saved registers and scalars


@dataclass(frozen=True)
class Header:
    """A C header, and what its `predict` takes on a device when built with ``-Os``.

    Attributes
    ----------
    text : str
        ASCII.
    flash_bytes : int
        At least what `predict` adds to a Cortex-M0 program: its tables, its code, and the routines
        that it calls. The header's other functions take flash only if they are called.
    ram_bytes : int
        Stack: the arrays, exactly, and an allowance for registers. There is no other RAM.
    """

    text: str = field(repr=False)
    flash_bytes: int
    ram_bytes: int


def codebook_header(book: Codebook, dtype: np.dtype, prefix: str, summary: Summary) -> Header:
    """The header that gives rows of `dtype` the class of their nearest base points."""
    _require_small(book.sites.size + (0 if book.matrix is None else book.matrix.size))
    c = begin(book, dtype, prefix)
    write_codebook(c, book)
    return finish(c, book, summary, guards.static_checks(c))


def network_header(network: Network, dtype: np.dtype, prefix: str, summary: Summary) -> Header:
    """The header that classifies rows of `dtype` as `network` does."""
    _require_small(network.weights.size + 2 * network.n_links)
    c = begin(network, dtype, prefix)
    write_network(c, network)
    write_omission(c, "a threshold network gives labels only")
    return finish(c, network, summary, guards.static_checks(c))


def _require_small(numbers: int) -> None:
    if numbers > MOST_NUMBERS:
        raise ValueError(
            f"a C header holds up to {MOST_NUMBERS:,} numbers, and this model has {numbers:,}; "
            "use prototypes or minimize it"
        )


def require_prefix(prefix: str) -> None:
    if not isinstance(prefix, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", prefix):
        raise ValueError(
            f"prefix must be an ASCII letter, then letters, digits or underscores, not {prefix!r}"
        )


def begin(source: _Source, dtype: np.dtype, prefix: str) -> Listing:
    """A listing with the functions for `source`'s labels and names."""
    require_prefix(prefix)
    c = Listing(prefix, dtype)
    c.definitions.append(guards.platform(c))
    inner = source.inner if isinstance(source, Encoded) else source
    outlier_label = inner.vote.outlier_label if isinstance(inner, Codebook) else None
    c.definitions += _label_definitions(c.branch(), source.classes, outlier_label)
    if source.feature_names is not None:
        names = _text_function(c, "feature", "name of a feature", source.feature_names, None)
        c.definitions.append(names)
    return c


def finish(c: Listing, source: _Source, summary: Summary, checks: str) -> Header:
    """The header of a full listing. `checks` go at its top."""
    ram = c.stack + _CALL_STACK
    flash = c.linked_bytes
    summary = replace(summary, dtype=c.real.name)
    rejects = ", -2 for an outlier," if summary.max_distance is not None else ","
    body = c.fill(
        _BODY,
        checks=checks + guards.size_check(c.flash),
        rejects=rejects,
        ending="".join(f"\n\n{text}" for text in c.ending),
        features=source.n_features,
        classes=len(source.classes),
        definitions="\n\n".join(c.definitions),
        steps="\n".join(c.steps),
    )
    # A .vnet file can put any text in a summary; none of it may end the comment.
    keeps = re.sub(r"[^A-Za-z0-9 .,:+-]", " ", summary.guarantee)
    text = c.fill(
        _FILE,
        keeps=fill(f"It keeps {keeps}.", 96, initial_indent=" * ", subsequent_indent=" * "),
        flash=f"{flash:,}",
        ram=f"{ram:,}",
        # Two models with one prefix then clash, where a plain guard would drop the second unseen.
        digest=hashlib.sha256(body.encode()).hexdigest()[:12].upper(),
        body=body,
        description=describe(c, source, summary),
    )
    return Header(text + "\n", flash, ram)


def describe(c: Listing, source: _Source, summary: Summary) -> str:
    """The comment that `runner.HeaderFile` reads. Without a slash, no text can end it."""
    classes = source.classes
    is_counted = classes.dtype.kind in "iu" and np.array_equal(classes, np.arange(len(classes)))
    stated = {
        "prefix": c.prefix,
        "input": c.dtype.name,
        "classes": None if is_counted else [as_plain(label) for label in classes.tolist()],
        "feature_names": source.feature_names,
        "inputs": encode_stage(source.stage) if isinstance(source, Encoded) else None,
        "summary": replace(summary, dtype=c.real.name).as_dict(),
    }
    text = json.dumps(stated).replace("/", "\\u002f").replace("?", "\\u003f")
    return f"{DESCRIPTION}{text} */"


def _label_definitions(c: Listing, classes: np.ndarray, outlier_label: Any) -> list[str]:
    """`label` gives integers if every answer is one, and otherwise text."""
    ends = [*classes[-1:].tolist(), 0 if outlier_label is None else outlier_label]
    if classes.dtype.kind in "biu" and all(isinstance(end, int) and end < 2**63 for end in ends):
        c.indices("labels", classes.astype(np.int64))
        answer = None if outlier_label is None else number(int(ends[-1]), np.dtype(np.int64))
        return [*c.definitions, c.fill(_INTEGERS, n=len(classes), outliers=_for_outliers(answer))]
    texts = classes if classes.dtype.kind == "S" else classes.astype(str)
    answer = None if outlier_label is None else string(str(outlier_label))
    return [_text_function(c, "label", "label of a class", texts.tolist(), answer)]


def _text_function(
    c: Listing, word: str, what: str, texts: tuple[str, ...], outlier: str | None
) -> str:
    values = "\n".join(f"        {string(text)}," for text in texts)
    outliers = _for_outliers(outlier)
    return c.fill(_TEXTS, word=word, what=what, n=len(texts), values=values, outliers=outliers)


def _for_outliers(answer: str | None) -> str:
    return "" if answer is None else f"    if (at == -2) return {answer};\n"


_FILE = """
/* A classifier written by voronet.
$keeps
 * ${p}_predict takes up to $flash bytes of flash and $ram of stack. */
#ifndef ${p}_H$digest
#define ${p}_H$digest

$body

$description
#endif
"""

_BODY = """
#include <float.h>
#include <stdint.h>

$checks

#define ${p}_FEATURES $features
#define ${p}_CLASSES $classes
typedef $input ${p}_input;

$definitions

/* The class index of a row of ${p}_FEATURES values$rejects or -1 if it can have none. */
static inline int32_t ${p}_predict(const ${p}_input *x)
{
$steps
}$ending
"""

_INTEGERS = """
/* The label of a class, or INT64_MIN for an index that has none. */
static inline int64_t ${p}_label(int32_t at)
{
$outliers    return at >= 0 && at < $n ? (int64_t)${p}_labels(at) : INT64_MIN;
}
"""

_TEXTS = """
/* The $what in UTF-8, or "" for an index that has none. */
static inline const char *${p}_$word(int32_t at)
{
    static const char *const texts[$n] = {
$values
    };
$outliers    return at >= 0 && at < $n ? texts[at] : "";
}
"""
