"""The public functions of a codebook's header: its label, probabilities and distances."""

import numpy as np

from voronet.core.codebook import Codebook
from voronet.core.precision import OUTLIER, ROUNDOFF64
from voronet.core.validation import FLOAT64
from voronet.export.c import leader
from voronet.export.c.calibration import write_calibrated
from voronet.export.c.listing import Listing, commented, largest, number
from voronet.export.c.nearest import Search
from voronet.export.c.neighbours import define_distance, write_ranking
from voronet.export.c.storage import choose_storage, outlier_radius

_INT32 = np.dtype(np.int32)
_MOST_RADIUS = 1e150  # beyond any distance between valid rows, with a square that is a double


def write_codebook(c: Listing, book: Codebook) -> None:
    """Write the statements of `predict`, and the other functions after it."""
    storage = choose_storage(book, c.real, measures=book.vote.weighs_by_distance)
    search = Search(book, storage)
    if book.vote.n_neighbors > 1:
        _write_vote(c, search, gives_shares=False)
    else:
        _write_nearest(c, search)
    if book.condensed:
        write_omission(c, "this model has dropped interior points; compile it with condense=False")
        return
    others = c.branch()
    _write_probabilities(others, search)
    if storage.measures:
        _write_distances(others, search)
        c.ending += others.definitions
    else:
        c.ending += others.definitions + _distances_apart(c, book)


def write_omission(c: Listing, reason: str) -> None:
    names = f"{c.prefix}_predict_proba, {c.prefix}_class_distances or {c.prefix}_kneighbors"
    c.ending.append(commented(f"There is no {names}: {reason}."))


def _write_nearest(c: Listing, search: Search) -> None:
    fields = search.start(c)
    by_bisector = search.book.condensed and search.power == 2
    answer = (leader.by_bisector if by_bisector else leader.by_distance)(c, search, fields)
    _reject_outliers(c, search, "least")
    c.step(f"return {answer};", 0)


def _reject_outliers(c: Listing, search: Search, least: str) -> None:
    if (radius := outlier_radius(search.book)) is not None:
        limit = min(radius * search.storage.scale, _MOST_RADIUS) ** search.power
        limit *= 1 + 4 * ROUNDOFF64  # the square of a rounded root may fall short
        c.step(f"if ({least} > {number(limit, search.work)}) return {OUTLIER};", 32)


def _write_vote(c: Listing, search: Search, *, gives_shares: bool) -> None:
    vote = search.book.vote
    k = vote.n_neighbors
    fields = search.start(c)
    c.array("keys", search.work, k)
    c.array("nearest", _INT32, k)
    write_ranking(c, search, fields, k, "keys", "nearest")
    _reject_outliers(c, search, "keys[0]")
    tally = {"total": "int32_t", "vote": "1"}
    if vote.weighs_by_distance:
        define_distance(c, search, fields)
        c.uses(search.work, "/")
        square = ""
        if search.book.embedding.metric.normalises:
            square = "\n" + c.fill(_SQUARE, k=k)
        c.step(_WEIGH, 160, **fields, k=k, square=square)
        tally = {"total": c.type(search.work), "vote": "keys[j]"}
    share = ""
    if gives_shares:
        c.step("$total all = 0;", 0, **tally)
        c.step("for (int32_t j = 0; j < $k; j++) all += $vote;", 0, **tally, k=k)
        share = "\n" + c.fill(_SHARE, real=fields["real"], output=c.type(c.real))
    c.step(_TALLY, 160, **tally, k=k, share=share)


def _write_probabilities(c: Listing, search: Search) -> None:
    vote = search.book.vote
    output = c.type(c.real)
    c.define(_PROBABILITY, 0, output=output)
    c.step("for (int32_t c = 0; c < ${p}_CLASSES; c++) probabilities[c] = 0;", 0)
    if vote.n_neighbors > 1:
        _write_vote(c, search, gives_shares=True)
    else:
        c.step("const int32_t best = ${p}_predict(x);\nif (best < 0) return best;", 0)
        if vote.calibration:
            write_calibrated(c, search, vote.calibration)
        else:
            c.step("probabilities[best] = 1;", 0)
        c.step("return best;", 0)
    comment = (
        f"Fills in each class's probability, and returns what {c.public}_predict does. They are "
        "all 0 if that is no class."
    )
    c.close(comment, "predict_proba", f"{output} *probabilities")


def _distances_apart(c: Listing, book: Codebook) -> list[str]:
    """The functions for distances with tables of their own, since `predict` rounds too much."""
    apart = c.branch("_exact")
    _write_distances(apart, Search(book, choose_storage(book, c.real, measures=True)))
    if c.needs_double or not apart.needs_double:
        return apart.definitions
    return [c.fill(_IF_DOUBLE), *apart.definitions, "#endif"]


def _write_distances(c: Listing, search: Search) -> None:
    book = search.book
    real = c.type(search.work)
    c.define(_DISTANCE, 0, real=real, public=c.public, k=book.vote.n_neighbors)
    reported = "length * length / 2" if book.embedding.metric.normalises else "length"
    classes = len(book.classes)

    fields = search.start(c)
    _require_double_constants(c)
    define_distance(c, search, fields)
    c.step(_NO_DISTANCES, 0, classes=classes, most=largest(search.work))
    scale = number(search.storage.scale, search.work)
    search.visit_all(c, fields, c.fill(_NEAREST_OF_CLASS, **fields, scale=scale))
    c.step(_REPORT_CLASSES, 0, real=real, classes=classes, reported=reported)
    comment = (
        "Fills in the distance to each class's nearest base point. Returns 0, or -1 for a row that "
        "is not valid."
    )
    c.close(comment, "class_distances", f"{real} *distances")

    search.start(c)
    _require_double_constants(c)
    c.indices("rows", search.order if book.table_rows is None else book.table_rows[search.order])
    c.step("if (k < 1) return 0;", 0)
    write_ranking(c, search, fields, "k", "distances", "rows")
    c.step(_REPORT_NEIGHBOURS, 0, **fields, reported=reported)
    comment = (
        "Fills in the distances to the k nearest base points, nearest first, and their rows in the "
        "table given. Returns how many there are, or -1 for a row that is not valid."
    )
    c.close(comment, "kneighbors", f"int32_t k, {real} *distances, int32_t *rows")


def _require_double_constants(c: Listing) -> None:
    """Stop the link of a program that calls this function, though `predict` may need no double."""
    if c.needs_double and c.real != FLOAT64:
        cure = "${p}_build_without_fsingle_precision_constant"
        c.define(f"void {cure}(void);", 0)
        c.step(f"if (sizeof 1.0 != sizeof(double)) {cure}();", 0)


_WEIGH = """
/* A vote is 1 / distance, in units that make the nearest 1. At distance 0, only those count. */
for (int32_t j = 0; j < $k; j++) keys[j] = ${p}_measure(nearest[j], $row);
least = keys[0];
for (int32_t j = 0; j < $k; j++) keys[j] = keys[j] > least ? least / keys[j] : 1;$square
"""

_SQUARE = """
for (int32_t j = 0; j < $k; j++) keys[j] *= keys[j]; /* 1 - cos goes as the squared chord */
"""

_TALLY = """
/* A tied vote goes to the first class. */
int32_t best = 0;
$total most = 0;
for (int32_t j = 0; j < $k; j++) nearest[j] = ${p}_codes(nearest[j]);
for (int32_t i = 0; i < $k; i++) {
    const int32_t code = nearest[i];
    if (code < 0) continue;
    $total votes = 0;
    for (int32_t j = i; j < $k; j++) {
        if (nearest[j] != code) continue;
        votes += $vote;
        nearest[j] = -1; /* counted */
    }$share
    if (code < best ? votes >= most : votes > most) {
        best = code;
        most = votes;
    }
}
return best;
"""

_SHARE = """
    probabilities[code] = ($output)(($real)votes / ($real)all);
"""

_PROBABILITY = """
typedef $output ${p}_probability;
"""

_DISTANCE = """
#define ${public}_NEIGHBORS $k
typedef $real ${public}_distance;
"""

_IF_DOUBLE = """
/* Small distances are exact only in a 64-bit double. On an AVR, that takes -mdouble=64. */
#if DBL_MANT_DIG >= 53
"""

_NO_DISTANCES = """
for (int32_t c = 0; c < $classes; c++) distances[c] = $most * 2;
"""

_NEAREST_OF_CLASS = """
const int32_t code = ${p}_codes(at);
const $real gap = distances[code] * $scale;
if (sums[i] > $term) continue;
const $real length = ${p}_measure(at, $row);
if (length < distances[code]) distances[code] = length;
"""

_REPORT_CLASSES = """
for (int32_t c = 0; c < $classes; c++) {
    const $real length = distances[c];
    distances[c] = $reported;
}
return 0;
"""

_REPORT_NEIGHBOURS = """
$real length = 0;
for (int32_t i = 0; i < found; i++) {
    const $real measured = ${p}_measure(rows[i], $row);
    if (measured > length) length = measured; /* rounding must not undo the order */
    distances[i] = $reported;
    rows[i] = ${p}_rows(rows[i]);
}
return found;
"""
