"""A walk along the edges of an order-k Voronoi diagram in the plane, in exact integers.

An edge is made of the centres of the circles through two points that have fewer than k rows inside,
and more than k with those two. It ends at a vertex, where the circle meets a third point. A point
that enters is a Delaunay neighbour of one that the circle holds, so a step tries O(k) points, and
the O(k n) edges take O(k**2 n). Each point has some copies, and a class that perturbs its distance.
"""

from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from functools import cmp_to_key, partial
from typing import NamedTuple

import numpy as np

from voronet import progress
from voronet.support.bareiss import as_integers
from voronet.support.cancellation import checkpoint


class Circle(NamedTuple):
    """A vertex of the diagram."""

    inside: frozenset[int]
    ring: list[int]  # the three or more points on it, anticlockwise


class Facet(NamedTuple):
    """An edge of the diagram, directed so that its circles grow on the left of p -> q."""

    inside: frozenset[int]
    p: int
    q: int
    cells: tuple[int, int]  # a key for the cell on the side of each


class CircleWalk:
    """`places` ascend, one number for equal `points`, and the Delaunay `edges` join them."""

    def __init__(
        self,
        points: np.ndarray,
        codes: list[int],
        copies: list[int],
        places: np.ndarray,
        edges: np.ndarray,
    ) -> None:
        whole = as_integers(points)
        whole -= whole.min(axis=0)
        self.points: list[list[int]] = whole.tolist()
        self.codes = codes
        self.copies = copies
        # No two cells have the same sum of their k rows. Both coordinates fit in one integer.
        base = whole.max() * sum(copies) + 1
        self.keys = [x * base + y for x, y in self.points]

        starts = np.searchsorted(places, np.arange(places[-1] + 2)).tolist()
        members = list(map(range, starts, starts[1:]))
        around = list(map(list, members))
        for a, b in edges.tolist():
            around[a] += members[b]
            around[b] += members[a]
        self.neighbours = [around[place] for place in places.tolist()]
        self.first_edge = starts[edges[0, 0]], starts[edges[0, 1]]

    def facets(self, k: int) -> Iterator[Facet]:
        """Each edge of the diagram of order `k`, once."""
        p, q = self.first_edge
        circle = self._end(frozenset(), p, q) or self._end(frozenset(), q, p)
        assert circle is not None
        # The diagrams of any two successive orders share a vertex.
        while (held := self._held(circle)) <= k:
            ends = (end for _, end in self._search(circle, held - 1) if end)
            circle = next(end for end in ends if self._held(end) > held)
        with progress.bar("Tracing the vote") as advance:
            for facet, _ in self._search(circle, k):
                advance(1)
                yield facet

    def _held(self, circle: Circle) -> int:
        return sum(self.copies[point] for point in (*circle.inside, *circle.ring))

    def _search(self, start: Circle, k: int) -> Iterator[tuple[Facet, Circle | None]]:
        """Breadth first through the diagram, which is connected: each edge and its far end."""
        waiting = deque([start])
        rings = {tuple(sorted(start.ring))}
        walked = set()
        while waiting:
            checkpoint()
            for facet in self._leaving(waiting.popleft(), k):
                if facet.cells[::-1] not in walked:
                    walked.add(facet.cells)
                    end = self._end(facet.inside, facet.p, facet.q)
                    yield facet, end
                    if end and (ring := tuple(sorted(end.ring))) not in rings:
                        rings.add(ring)
                        waiting.append(end)

    def _leaving(self, circle: Circle, k: int) -> Iterator[Facet]:
        """The edges from a vertex. Along each, the arc of the ring from q to p moves inside."""
        copies, keys, ring = self.copies, self.keys, circle.ring
        places_left = k - sum(copies[point] for point in circle.inside)
        inner_key = sum(copies[point] * keys[point] for point in circle.inside)
        for at, q in enumerate(ring):
            left, key = places_left, inner_key
            arc = list[int]()
            for p in ring[at + 1 :] + ring[:at]:
                if left <= 0:
                    break
                if left < copies[p] + copies[q]:
                    of_p, of_q = min(left, copies[p]), min(left, copies[q])
                    beside_p = key + of_p * keys[p] + (left - of_p) * keys[q]
                    beside_q = key + of_q * keys[q] + (left - of_q) * keys[p]
                    yield Facet(circle.inside.union(arc), p, q, (beside_p, beside_q))
                arc.append(p)
                left -= copies[p]
                key += copies[p] * keys[p]

    def _end(self, inside: frozenset[int], p: int, q: int) -> Circle | None:
        """The vertex at which a `Facet` ends, or None if it is a ray."""
        met = self._first_met(inside, p, q)
        if not met:
            return None
        if len(met) > 1:
            delays = [self._delay(p, q, point) for point in met]
            least = min(delays)
            met = [point for point, delay in zip(met, delays, strict=True) if delay == least]
        ring = sorted([q, *met], key=cmp_to_key(partial(self._cross, p)), reverse=True)
        return Circle(inside.difference(met), [p, *ring])

    def _first_met(self, inside: frozenset[int], p: int, q: int) -> list[int]:
        """The points that enter on the left or leave on the right first, classes aside.

        The circle meets r when its centre has moved in proportion to (r - p).(r - q) / cross.
        """
        points = self.points
        px, py = points[p]
        dx, dy = points[q][0] - px, points[q][1] - py
        met = list[int]()
        least_dot, least_cross = 1, 0
        tried = set[int]()
        sources = [p, q, *inside]
        while fresh := set().union(*(self.neighbours[point] for point in sources)) - tried:
            for point in fresh:
                x, y = points[point]
                x -= px
                y -= py
                cross = dx * y - dy * x
                if cross < 0 if point in inside else cross > 0:
                    dot = x * (x - dx) + y * (y - dy)
                    if cross < 0:
                        dot, cross = -dot, -cross
                    lead = least_dot * cross - dot * least_cross
                    if lead > 0:
                        least_dot, least_cross = dot, cross
                        met = [point]
                    elif lead == 0:
                        met.append(point)
            for point in inside:
                x, y = points[point][0] - px, points[point][1] - py
                if (x * (x - dx) + y * (y - dy)) * least_cross < least_dot * (dx * y - dy * x):
                    return met
            # On an empty circle, points are neighbours only of the next ones around it.
            tried |= fresh
            sources = met
        return met

    def _delay(self, p: int, q: int, point: int) -> Fraction:
        """In proportion, how much later the perturbation lets the circle meet `point`."""
        (px, py), (qx, qy), (x, y) = self.points[p], self.points[q], self.points[point]
        along = (x - px) * (qx - px) + (y - py) * (qy - py)
        square = (qx - px) ** 2 + (qy - py) ** 2
        codes = self.codes
        lift = (codes[point] - codes[p]) * square - (codes[q] - codes[p]) * along
        return Fraction(lift, self._cross(p, q, point))

    def _cross(self, p: int, q: int, point: int) -> int:
        """Positive if `point` is on the left of p -> q."""
        (px, py), (qx, qy), (x, y) = self.points[p], self.points[q], self.points[point]
        return (qx - px) * (y - py) - (qy - py) * (x - px)
