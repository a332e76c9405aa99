"""How the search keeps its k nearest points, by insertion, and measures the distance to one."""

import numpy as np

from voronet.core.validation import FLOAT32, FLOAT64
from voronet.export.c.leader import tie_tolerance
from voronet.export.c.listing import Listing, largest, number
from voronet.export.c.nearest import Search

# Powers of two: a sum beyond the first, or below its inverse, is taken again with its gaps scaled
# down by the second or up by the third. The largest square is then a normal number.
_RESCALING = {FLOAT32: (100, 80, 100), FLOAT64: (900, 700, 700)}


def write_ranking(
    c: Listing, search: Search, fields: dict[str, object], k: object, keys: str, nearest: str
) -> None:
    """Fill `nearest` and `keys` with k points and their sums: by distance, then class."""
    ties = tie_tolerance(c, search, "least")
    if ties:
        c.called |= {"int32 from float32", "float32 from signed", "int64 *"}
        doubled = number(2 / search.storage.scale, FLOAT32)
        term = "(int64_t)whole * whole" if search.power == 2 else "whole < 0 ? -whole : whole"
        point = search.point(c, "at")
        c.define(_WHOLE_SUM, 288, width=search.width, point=point, doubled=doubled, term=term)
    close_call = c.fill(_CLOSE_CALL, ties=ties) + "\n" if ties else ""
    c.define(_BEFORE, 176, **fields, close_call=close_call or "    (void)q;\n")
    c.step(_START, 96, **fields, most=largest(search.work))
    names = {"k": k, "keys": keys, "nearest": nearest}
    search.visit_near(c, fields, c.fill(_INSERT, **fields, **names, ties=ties or 0))


def define_distance(c: Listing, search: Search, fields: dict[str, object]) -> None:
    """Define ``measure(at, row)``, for a storage that measures."""
    work = search.work
    point = search.point(c, "at")
    if search.storage.scale != 1:
        point += f" * {number(1 / search.storage.scale, work)}"
        c.uses(work, "*")
    # It takes the row before any scaling, in which that might overflow.
    row = c.dtype if fields["row"] == "x" else search.storage.origin.dtype
    terms = {"point": point, "given": c.type(row), "value": c.cast("row[j]", row, work)}
    if search.power == 1:
        c.define(_MANHATTAN, 96, **fields, **terms)
        return
    c.uses(work, "/")
    limit, down, up = _RESCALING[c.real]
    powers = {"huge": limit, "tiny": -limit, "down": -down, "up": up}
    sizes = {name: number(np.ldexp(1.0, power), work) for name, power in powers.items()}
    c.define(_EUCLIDEAN, 376, **fields, **terms, **sizes, most=largest(work))


_WHOLE_SUM = """
/* A point's sum without rounding, if its gaps from q are half numbers; otherwise -1. */
static inline int64_t ${p}_whole(int32_t at, const float *q)
{
    int64_t sum = 0;
    for (int32_t j = 0; j < $width; j++) {
        const float gap = (q[j] - $point) * $doubled;
        if (gap > 16777216.0f || gap < -16777216.0f) return -1;
        const int32_t whole = (int32_t)gap;
        if ((float)whole < gap || (float)whole > gap) return -1;
        sum += $term;
    }
    return sum;
}
"""

_BEFORE = """
/* Whether point a, with this sum, ranks before point b, whose sum is least. */
static inline int ${p}_before(int32_t a, $real sum, int32_t b, $real least, const $real *q)
{
$close_call    return ${p}_codes(a) < ${p}_codes(b) ? sum <= least : sum < least;
}
"""

_CLOSE_CALL = """
    const float slack = $ties; /* what rounding may hide */
    if (sum > least - slack && sum < least + slack) {
        const int64_t first = ${p}_whole(a, q), second = ${p}_whole(b, q);
        if (first >= 0 && second >= 0)
            return ${p}_codes(a) < ${p}_codes(b) ? first <= second : first < second;
    }
"""

_START = """
$real least = $most, slack = $most; /* their sum is infinite until k points are found */
int32_t found = 0;
"""

_INSERT = """
if (at >= $count) break;
int32_t place = found;
for (; place > 0; place--) {
    if (!${p}_before(at, sums[i], $nearest[place - 1], $keys[place - 1], $q)) break;
    if (place >= $k) continue;
    $nearest[place] = $nearest[place - 1];
    $keys[place] = $keys[place - 1];
}
if (place >= $k) continue;
$nearest[place] = at;
$keys[place] = sums[i];
if (found < $k) found++;
if (found < $k) continue;
least = $keys[$k - 1];
slack = $ties;
"""

_MANHATTAN = """
static inline $real ${p}_measure(int32_t at, const $given *row)
{
    $real sum = 0;
    for (int32_t j = 0; j < $width; j++) {
        const $real gap = ($value - $point)$weigh;
        sum += $term;
    }
    return sum;
}
"""

_EUCLIDEAN = """
/* The distance to a point. Squares that leave the range are taken again in another unit. */
static inline $real ${p}_measure(int32_t at, const $given *row)
{
    $real unit = 1, sum = 0, root = 1;
    for (int pass = 0; pass < 2; pass++) {
        sum = 0;
        for (int32_t j = 0; j < $width; j++) {
            const $real gap = ($value - $point) * unit$weigh;
            sum += gap * gap;
        }
        if (pass || (sum > $tiny && sum < $huge)) break;
        unit = sum < 1 ? $up : $down;
    }
    if (!(sum > 0 && sum <= $most)) return sum;
    while (root * root > sum) root /= 16;
    while (root * root < sum) root *= 4;
    /* Heron's method falls to the root from above. */
    for ($real next; (next = (root + sum / root) / 2) < root;) root = next;
    return root / unit;
}
"""
