"""A network as a branching program, which computes only the planes that a row's path meets.

A class's cells may be tried in any order, and so may a cell's links. With the most used planes
first, cells that start alike share their first tests, and one failed test skips them all.
"""

from typing import NamedTuple

import numpy as np

from voronet.core.network import Network
from voronet.export.c.listing import Listing
from voronet.export.c.planes import write_planes

_MOST_REMEMBERED = 512  # planes whose side is kept during a call, at a byte of stack each


class Program(NamedTuple):
    """Test ``2 k + s`` passes, to the next, if ``planes[k]`` is on (s = 1) or off (s = 0).

    A test that fails moves on by its skip. Test ``2 len(planes) + c`` gives class ``c``.
    """

    planes: np.ndarray  # the most used first
    tests: np.ndarray
    skips: np.ndarray


def make_program(network: Network) -> Program:
    links = network.links
    uses = np.bincount(links.indices, minlength=network.n_planes)
    planes = np.argsort(-uses, kind="stable")
    literals = 2 * np.argsort(planes)[links.indices] + np.where(links.data > 0, 1, 0)
    planes = planes[: np.count_nonzero(uses)]
    cells = [sorted(cell.tolist()) for cell in np.split(literals, links.indptr[1:-1])]
    turns = np.cumsum(np.diff(network.cell_class, prepend=-1) != 0).tolist()
    ends = (2 * len(planes) + network.cell_class).tolist()
    paths = sorted(zip(turns, cells[: network.n_cells], ends, strict=True))
    tests: list[int] = []
    skips: list[int] = []
    passed: list[int] = []  # where the tests of the last path stand
    for _, cell, end in [*paths, (0, [], 2 * len(planes) + network.default_class)]:
        shared = 0
        while shared < min(len(cell), len(passed)) and tests[passed[shared]] == cell[shared]:
            shared += 1
        for at in passed[shared:]:
            skips[at] = len(tests) - at
        passed[shared:] = range(len(tests), len(tests) + len(cell) - shared)
        tests += [*cell[shared:], end]
        skips += [0] * (len(tests) - len(skips))
    return Program(planes, np.array(tests), np.array(skips))


def write_network(c: Listing, network: Network) -> None:
    c.require_finite("x", c.dtype, network.n_features)
    planes, tests, skips = make_program(network)
    if not len(planes):
        c.step(f"(void)x;\nreturn {tests[0]};", 8)
        return
    side = write_planes(c, network, planes)
    c.indices("tests", tests)
    c.indices("skips", skips)
    kept = min(len(planes), _MOST_REMEMBERED)
    c.array("known", np.dtype(np.uint8), kept, zeroed=True)
    c.step(_WALK, 160, ends=2 * len(planes), kept=kept, side=side)


_WALK = """
for (int32_t at = 0;;) {
    const int32_t test = ${p}_tests(at), k = test >> 1;
    if (test >= $ends) return test - $ends;
    int32_t side = k < $kept ? known[k] : 0; /* 0 until computed, then 2 for off and 3 for on */
    if (!side) {
        side = 2 + ($side);
        if (k < $kept) known[k] = (uint8_t)side;
    }
    at += (side ^ test) & 1 ? ${p}_skips(at) : 1;
}
"""
