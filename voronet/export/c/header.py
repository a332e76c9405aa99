"""Wraps a codebook's or a network's code in the names and checks that all headers share."""

import hashlib
import re
from dataclasses import dataclass, field, replace
from textwrap import fill

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.integer_codebook import IntegerCodebook
from voronet.core.network import Network
from voronet.core.summary import Summary
from voronet.export.c import guards
from voronet.export.c.branches import write_network
from voronet.export.c.listing import Listing, indented, initialiser, string
from voronet.export.c.nearest import write_codebook
from voronet.export.codebooks import is_condensed, require_sum_of_squares

MOST_NUMBERS = 50_000_000
_CALL_STACK = 160  # bytes for saved registers and scalars


@dataclass(frozen=True)
class Header:
    """A C header, and what its `predict` takes on a device when built with ``-Os``.

    Attributes
    ----------
    text : str
        ASCII.
    flash_bytes : int
        The tables, exactly, and an allowance for the code. Labels, feature names and the
        compiler's software floating point, where they are used, come on top.
    ram_bytes : int
        Stack: the arrays, exactly, and an allowance for registers. There is no other RAM.
    """

    text: str = field(repr=False)
    flash_bytes: int
    ram_bytes: int


def codebook_header(book: Codebook, dtype: np.dtype, prefix: str, summary: Summary) -> Header:
    """The header that gives rows of `dtype` the class of their nearest base point."""
    require_sum_of_squares(book)
    _require_small(book.sites.size + (0 if book.matrix is None else book.matrix.size))
    c = begin(book, dtype, prefix)
    c.require_finite("x", dtype, book.n_features)
    write_codebook(c, book, is_condensed(book, summary))
    return finish(c, book, summary, guards.static_checks(c))


def network_header(network: Network, dtype: np.dtype, prefix: str, summary: Summary) -> Header:
    """The header that classifies rows of `dtype` as `network` does."""
    _require_small(network.weights.size + 2 * network.n_links)
    c = begin(network, dtype, prefix)
    c.require_finite("x", dtype, network.n_features)
    write_network(c, network)
    return finish(c, network, summary, guards.static_checks(c))


def _require_small(numbers: int) -> None:
    if numbers > MOST_NUMBERS:
        raise ValueError(
            f"a C header holds up to {MOST_NUMBERS:,} numbers, and this model has {numbers:,}; "
            "use prototypes or minimize it"
        )


def begin(source: Codebook | Network | IntegerCodebook, dtype: np.dtype, prefix: str) -> Listing:
    """A listing with the functions for `source`'s labels and names."""
    if not isinstance(prefix, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", prefix):
        raise ValueError(
            f"prefix must be an ASCII letter, then letters, digits or underscores, not {prefix!r}"
        )
    c = Listing(prefix, dtype)
    c.definitions.append(_label_function(c, source.classes))
    if source.feature_names is not None:
        names = _text_function(c, "feature", "name of a feature", source.feature_names)
        c.definitions.append(names)
    return c


def finish(
    c: Listing, source: Codebook | Network | IntegerCodebook, summary: Summary, checks: str
) -> Header:
    """The header of a full listing. `checks` go at its top."""
    ram = c.stack + _CALL_STACK
    body = c.fill(
        _BODY,
        checks=checks,
        features=source.n_features,
        classes=len(source.classes),
        definitions="\n\n".join(c.definitions),
        steps="\n".join(c.steps),
    )
    # A .vnet file can put any text in a summary; none of it may end the comment.
    keeps = re.sub(r"[^A-Za-z0-9 .,:+-]", " ", replace(summary, dtype=c.dtype.name).guarantee)
    text = c.fill(
        _FILE,
        keeps=fill(f"It keeps {keeps}.", 96, initial_indent=" * ", subsequent_indent=" * "),
        flash=f"{c.flash:,}",
        ram=f"{ram:,}",
        # Two models with one prefix then clash, where a plain guard would drop the second unseen.
        digest=hashlib.sha256(body.encode()).hexdigest()[:12].upper(),
        body=body,
    )
    return Header(text + "\n", c.flash, ram)


def _label_function(c: Listing, classes: np.ndarray) -> str:
    if classes.dtype.kind in "biu" and int(classes[-1]) < 2**63:
        values = indented(initialiser(classes.astype(np.int64)))
        return c.fill(_INTEGERS, n=len(classes), values=values)
    texts = classes if classes.dtype.kind == "S" else classes.astype(str)
    return _text_function(c, "label", "label of a class", texts.tolist())


def _text_function(c: Listing, word: str, what: str, texts: tuple[str, ...]) -> str:
    values = "\n".join(f"        {string(text)}," for text in texts)
    return c.fill(_TEXTS, word=word, what=what, n=len(texts), values=values)


_FILE = """
/* A classifier written by voronet.
$keeps
 * ${p}_predict takes about $flash bytes of flash and $ram of stack. */
#ifndef ${p}_H$digest
#define ${p}_H$digest

$body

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

/* The class index of a row of ${p}_FEATURES values, or -1 if it can have none. */
static inline int32_t ${p}_predict(const ${p}_input *x)
{
$steps
}
"""

_INTEGERS = """
/* The label of a class, or INT64_MIN for an index that has none. */
static inline int64_t ${p}_label(int32_t at)
{
    static const int64_t labels[$n] = {
$values
    };
    return at >= 0 && at < $n ? labels[at] : INT64_MIN;
}
"""

_TEXTS = """
/* The $what in UTF-8, or "" for an index that has none. */
static inline const char *${p}_$word(int32_t at)
{
    static const char *const texts[$n] = {
$values
    };
    return at >= 0 && at < $n ? texts[at] : "";
}
"""
