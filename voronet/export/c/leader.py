"""How the search keeps its nearest point so far: by distance, or by bisector if condensed."""

from string import Template

import numpy as np

from voronet.core.precision import EPSILON
from voronet.core.validation import FLOAT32
from voronet.export.c.listing import Listing, number
from voronet.export.c.nearest import Search
from voronet.export.c.storage import sum_error

_EXACT_SUMS = 2.0**22  # below this, a float holds every sum of products of half numbers


def by_distance(c: Listing, search: Search, fields: dict[str, object]) -> str:
    """Write the search, and return the expression for the class. The nearest sum is ``least``.

    Points within rounding of the least distance are as good as one another.
    """
    _start(c, search, "Sums within slack of the least are ties.", search.book.codes.min())
    ties = tie_tolerance(c, search, "least")
    widen = f"\nslack = {ties}; /* what rounding may hide */" if ties else ""
    search.visit_near(c, fields, c.fill(_BY_DISTANCE, widen=widen))
    return "best"


def by_bisector(c: Listing, search: Search, fields: dict[str, object]) -> str:
    """Write the search of a condensed table, and return the expression for the class.

    A row may be near a dropped point and far from all that are left, so that nearly the nearest of
    those is not good enough. Of two points a and b at nearly one distance from a row q, the nearer
    is told by the sign of their bisector, in which nothing large cancels:

        |a - q|² - |b - q|² = Σ (a - b)((a - q) + (b - q))
    """
    refine = ""
    if (remainders := search.storage.remainders) is not None:
        c.table("remainders", search.in_blocks(remainders))
        refine = "\n" + c.fill(_REMAINDERS, **fields, a=search.place("a"), b=search.place("b"))
        c.flash += 96
    ties = tie_tolerance(c, search, "size")
    nearer = Template(_NEARER).safe_substitute(_TOLERANT_SUM if ties else _PLAIN_SUM)
    points = {"a": search.point(c, "a"), "b": search.point(c, "b")}
    c.define(nearer, 376, **fields, **points, refine=refine, ties=ties)
    _start(c, search, "Sums within slack of the least are close calls.", 0)
    share = number(EPSILON[search.work], search.work)
    search.visit_near(c, fields, c.fill(_BY_BISECTOR, **fields, share=share))
    return f"{c.prefix}_codes(best)"


def _start(c: Listing, search: Search, comment: str, best: int) -> None:
    far = number(float(np.finfo(search.work).max) / 4, search.work)
    c.step(_START, 96, comment=comment, real=c.type(search.work), far=far, best=best)


def tie_tolerance(c: Listing, search: Search, size: str) -> str:
    """The expression that keeps ties among half numbers once sums of `size` outgrow a float."""
    book = search.book
    if search.work != FLOAT32 or not book.embedding.is_identity or (2 * book.points % 1).any():
        return ""
    c.uses(FLOAT32, "*")
    c.flash += 40
    limit = number(_EXACT_SUMS * search.storage.scale**search.power, FLOAT32)
    share = number(2 * sum_error(book.n_features), FLOAT32)
    return f"{size} < {limit} ? 0 : {size} * {share}"


_START = """
/* $comment A tie goes to the first class. */
$real least = $far, slack = 0;
int32_t best = $best;
"""

_BY_DISTANCE = """
const int32_t code = ${p}_codes(at);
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
    for (int32_t j = 0; j < $width; j++) {
        const $real pa = $a;
        const $real pb = $b;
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
    "decide": "return ${p}_codes(a) < ${p}_codes(b) ? sum <= 0 : sum < 0;",
}

_TOLERANT_SUM = {
    "sums": "sum = 0, size = 0",
    "add": "sum += term, size += term < 0 ? -term : term;",
    "decide": """const float slack = $ties; /* what rounding may hide of a tie */
    return ${p}_codes(a) < ${p}_codes(b) ? sum <= slack : sum < -slack;""",
}

_REMAINDERS = """
        const $real ra = ${p}_remainders($a);
        const $real rb = ${p}_remainders($b);
        apart += ra - rb;
        around += ra + rb;
"""
