"""How the search keeps its nearest point so far: by distance, or by bisector if condensed."""

from string import Template
from typing import NamedTuple

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import EPSILON
from voronet.core.validation import FLOAT32
from voronet.export.c.listing import Listing, number
from voronet.export.c.storage import Storage, sum_error

_EXACT_SUMS = 2.0**22  # below this, a float holds every sum of products of half numbers


class Leader(NamedTuple):
    """C text. No point further than ``least + slack``, squared, can take the lead."""

    challenge: str  # statements for point `at`, which is ``sums[i]`` away and no further than that
    answer: str  # the leader's class


def by_distance(c: Listing, book: Codebook, storage: Storage) -> Leader:
    """Points within rounding of the least distance are as good as one another."""
    _start(c, storage, "Squared distances within slack of the least are ties.", book.codes.min())
    ties = _tie_tolerance(book, storage, "least")
    widen = f"\nslack = {ties}; /* what rounding may hide */" if ties else ""
    return Leader(c.fill(_BY_DISTANCE, widen=widen), "best")


def by_bisector(
    c: Listing, book: Codebook, storage: Storage, order: np.ndarray, q: str, weigh: str
) -> Leader:
    """Points at nearly the leader's distance are told from it by the sign of their bisector."""
    real = c.type(storage.work)
    fields = {"real": real, "weigh": weigh, "k": storage.table.shape[1], "lanes": order.shape[1]}
    refine = ""
    if storage.remainders is not None:
        c.table("remainders", storage.remainders[order].transpose(0, 2, 1))
        refine = "\n" + c.fill(_REMAINDERS, **fields)
    ties = _tie_tolerance(book, storage, "size")
    sums = _TOLERANT_SUM if ties else _PLAIN_SUM
    c.define(Template(_NEARER).safe_substitute(sums), 288, **fields, refine=refine, ties=ties)
    _start(c, storage, "Squared distances within slack of the least are close calls.", 0)
    share = number(EPSILON[storage.work], storage.work)
    return Leader(c.fill(_BY_BISECTOR, q=q, share=share), f"{c.prefix}_codes[best]")


def _start(c: Listing, storage: Storage, comment: str, best: int) -> None:
    far = number(float(np.finfo(storage.work).max) / 4, storage.work)
    c.step(_START, 32, comment=comment, real=c.type(storage.work), far=far, best=best)


def _tie_tolerance(book: Codebook, storage: Storage, size: str) -> str:
    """The expression that keeps ties among half numbers once sums of `size` outgrow a float."""
    if storage.work != FLOAT32 or not book.embedding.is_identity or (2 * book.points % 1).any():
        return ""
    limit = number(_EXACT_SUMS * storage.scale**2, FLOAT32)
    share = number(2 * sum_error(book.n_features), FLOAT32)
    return f"{size} < {limit} ? 0 : {size} * {share}"


_START = """
/* $comment A tie goes to the first class. */
$real least = $far, slack = 0;
int32_t best = $best;
"""

_BY_DISTANCE = """
const int32_t code = ${p}_codes[at];
if (code >= best && sums[i] >= least - slack) continue;
best = code;
if (sums[i] < least) least = sums[i];$widen
"""

_BY_BISECTOR = """
if (sums[i] >= least - slack && !${p}_nearer(at, best, $q)) continue;
best = at;
least = sums[i];
slack = least * $share;
"""

_NEARER = """
/* Whether q is on point a's side of its bisector with b. Unlike the two squared distances, this
 * sum has no large part that cancels, however far away q is. */
static inline int ${p}_nearer(int32_t a, int32_t b, const $real *q)
{
    $real $sums;
    for (int32_t j = 0; j < $k; j++) {
        const int32_t aj = (a / $lanes * $k + j) * $lanes + a % $lanes;
        const int32_t bj = (b / $lanes * $k + j) * $lanes + b % $lanes;
        const $real pa = ($real)${p}_points[aj], pb = ($real)${p}_points[bj];
        $real apart = pa - pb, around = (pa - q[j]) + (pb - q[j]);$refine
        const $real term = (apart$weigh) * (around$weigh);
        $add
    }
    $decide
}
"""

_PLAIN_SUM = {
    "sums": "sum = 0",
    "add": "sum += term;",
    "decide": "return ${p}_codes[a] < ${p}_codes[b] ? sum <= 0 : sum < 0;",
}

_TOLERANT_SUM = {
    "sums": "sum = 0, size = 0",
    "add": "sum += term, size += term < 0 ? -term : term;",
    "decide": """const float slack = $ties; /* what rounding may hide of a tie */
    return ${p}_codes[a] < ${p}_codes[b] ? sum <= slack : sum < -slack;""",
}

_REMAINDERS = """
        apart += ${p}_remainders[aj] - ${p}_remainders[bj];
        around += ${p}_remainders[aj] + ${p}_remainders[bj];
"""
