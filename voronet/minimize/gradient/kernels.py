"""Generalised cross-entropy of a softened network, and Adam with a preconditioner for each plane.

A plane whose sum is z is on with probability s(z) = 1 / (1 + exp(-z)), so a cell fires with
probability p, the product over its links. A row is right with probability

    P = prod(1 - p of earlier cells) * (1 - prod(1 - p of its own cells)),

and costs (1 - P**q) / q. That is -log P for q = 0; a larger q gives up on hopeless rows.
"""

from typing import NamedTuple

import numpy as np

from voronet.support import simd
from voronet.support.jit import inline_no_refcount, kernel

BLOCK = 64  # rows, one a lane
BATCH = 4 * BLOCK
_SATURATED = 5.0  # a plane whose sum is larger than this is taken to be sure


class SoftNetwork(NamedTuple):
    """A network in float32, with its links as lists."""

    weights: np.ndarray
    bias: np.ndarray
    starts: np.ndarray  # (cells + 1,)
    planes: np.ndarray  # (links,)
    signs: np.ndarray  # (links,)
    priorities: np.ndarray
    last: int
    q: float


class Workspace(NamedTuple):
    """Room for one block of rows, and for the nonzero terms of its gradient."""

    columns: np.ndarray  # (d, BLOCK)
    codes: np.ndarray  # (BLOCK,)
    sums: np.ndarray  # (planes, BLOCK)
    depths: np.ndarray  # (cells, BLOCK): the least signed sum among a cell's links
    odds: np.ndarray  # (2, BLOCK): the two factors of P
    lanes: np.ndarray  # for each term, its row in the block,
    planes: np.ndarray  # its plane,
    gradients: np.ndarray  # minus the cost's derivative by that plane's sum,
    shares: np.ndarray  # and its cell's p / (1 - p), negative for an earlier cell


class AdamState(NamedTuple):
    """Each plane's local frame, and Adam's moments in it."""

    centres: np.ndarray  # (planes, d)
    inverses: np.ndarray  # (planes, d, d): of the covariance of the rows that bear on it
    totals: np.ndarray  # (planes, d + 1)
    first_moment: np.ndarray  # (planes, d + 1)
    second_moment: np.ndarray  # (planes,)


@inline_no_refcount
def _depths(
    net: SoftNetwork, rows: np.ndarray, priorities: np.ndarray, picks: np.ndarray, work: Workspace
) -> None:
    d = rows.shape[1]
    for lane in range(BLOCK):
        row = simd.get(picks, lane)
        simd.put(work.codes, lane, simd.get(priorities, row))
        for j in range(d):
            simd.put(work.columns, j * BLOCK + lane, simd.get(rows, row * d + j))
    for k in range(len(net.bias)):
        sums = simd.splat(simd.get(net.bias, k), BLOCK)
        for j in range(d):
            column = simd.load(work.columns, j * BLOCK, BLOCK)
            sums = simd.fma(column, simd.get(net.weights, k * d + j), sums)
        simd.store(work.sums, k * BLOCK, sums)
    for cell in range(len(net.priorities)):
        depth = simd.splat(np.float32(1e30), BLOCK)
        for link in range(simd.get(net.starts, cell), simd.get(net.starts, cell + 1)):
            sums = simd.load(work.sums, simd.get(net.planes, link) * BLOCK, BLOCK)
            depth = simd.minimum(sums * simd.get(net.signs, link), depth)
        simd.store(work.depths, cell * BLOCK, depth)


@kernel
def backpropagate(
    net: SoftNetwork, rows: np.ndarray, priorities: np.ndarray, picks: np.ndarray, work: Workspace
) -> int:
    """List in `work` the gradient's terms for the first BLOCK of `picks`, and count them."""
    _depths(net, rows, priorities, picks, work)
    codes = simd.load(work.codes, 0, BLOCK)
    best = simd.splat(np.float32(-1e30), BLOCK)
    for cell in range(len(net.priorities)):
        depth = simd.load(work.depths, cell * BLOCK, BLOCK)
        best = simd.where(codes == net.priorities[cell], simd.maximum(depth, best), best)
    unsure = simd.bits(best < _SATURATED) & simd.bits(codes != net.last)
    for lane in range(BLOCK):
        work.odds[0, lane] = 1.0
        work.odds[1, lane] = 1e-200 if unsure >> lane & 1 else 1.0
    count = 0
    for cell in range(len(net.priorities)):
        depth = simd.load(work.depths, cell * BLOCK, BLOCK)
        priority = net.priorities[cell]
        own = simd.bits(codes == priority) & unsure & simd.bits(depth >= best - _SATURATED)
        lanes = own | simd.bits(codes > priority) & simd.bits(depth > -_SATURATED)
        while lanes:
            lane = simd.lowest_bit(lanes)
            lanes &= lanes - 1
            # A row deep in the wrong cell is treated as just inside, or its gradient would vanish.
            inside = max(simd.get(work.depths, cell * BLOCK + lane), 0.0)
            shift = max(inside - 2 * _SATURATED, 0.0)
            first = count
            product = 1.0
            for link in range(simd.get(net.starts, cell), simd.get(net.starts, cell + 1)):
                plane, sign = simd.get(net.planes, link), simd.get(net.signs, link)
                z = sign * simd.get(work.sums, plane * BLOCK + lane)
                simd.put(work.planes, count, plane)
                simd.put(work.gradients, count, z)
                simd.put(work.shares, count, sign)
                count += int(z - inside < _SATURATED)  # keeps the term without a branch
            for at in range(first, count):
                against = np.exp(np.float32(min(shift - simd.get(work.gradients, at), 20.0)))
                product *= 1.0 + against
                simd.put(work.gradients, at, simd.get(work.shares, at) * against / (1 + against))
            p = 1 / product
            share = 1 / (product - 1 + 1e-12)
            if own >> lane & 1:
                work.odds[1, lane] += p * (1 - work.odds[1, lane])
            else:
                work.odds[0, lane] *= 1 - p
                share = -share
            for at in range(first, count):
                simd.put(work.lanes, at, lane)
                simd.put(work.shares, at, share)
    for lane in range(BLOCK):
        clear, covered = work.odds[0, lane], work.odds[1, lane]
        care = (clear * covered) ** net.q if net.q and clear * covered < 0.99 else 1.0
        work.odds[0, lane] = care
        work.odds[1, lane] = care * (1 - covered) / covered
    for at in range(count):
        share = simd.get(work.shares, at)
        factor = BLOCK if share > 0 else 0
        scale = share * simd.get(work.odds, factor + simd.get(work.lanes, at))
        simd.put(work.gradients, at, simd.get(work.gradients, at) * scale)
    return count


@kernel
def descend(
    net: SoftNetwork,
    rows: np.ndarray,
    priorities: np.ndarray,
    picks: np.ndarray,
    work: Workspace,
    state: AdamState,
    rates: np.ndarray,
    start: int,
    stop: int,
    decay: float,
) -> None:
    """Steps `start` to `stop`, each on its BATCH of `picks`. `rates` are in units of z."""
    centres, inverses, totals, first_moment, second_moment = state
    weights, bias = net.weights, net.bias
    d = rows.shape[1]
    real = np.float32
    natural = np.empty(d, real)
    for t in range(start, stop):
        for first in range(t * BATCH, (t + 1) * BATCH, BLOCK):
            for at in range(backpropagate(net, rows, priorities, picks[first:], work)):
                row = picks[first + work.lanes[at]]
                k = work.planes[at]
                gradient = work.gradients[at]
                if abs(gradient) > 0.004:
                    for j in range(d):
                        totals[k, j] += real(gradient) * (rows[row, j] - centres[k, j])
                    totals[k, d] += gradient
        for k in range(len(bias)):
            size = totals[k, d] ** 2
            if size:
                natural[:] = 0
                for i in range(d):
                    along = totals[k, i]
                    for j in range(d):
                        natural[j] += along * inverses[k, i, j]
                for j in range(d):
                    size += natural[j] * totals[k, j]
                    totals[k, j] = natural[j]
            second_moment[k] += (size - second_moment[k]) * max(0.02, 1 / (t + 1))
            gain = real(0.2 / np.sqrt(second_moment[k] + 0.1))
            for j in range(d + 1):
                # The tiny term keeps an idle plane's moment from slow, subnormal numbers.
                moment = real(0.8) * first_moment[k, j] + gain * totals[k, j]
                first_moment[k, j] = moment + real(1e-20)
                totals[k, j] = 0
            rate = real(rates[t])
            keep = real(1 - decay * rates[t])
            moved = first_moment[k, d]
            for j in range(d):
                weights[k, j] = keep * weights[k, j] + rate * first_moment[k, j]
                moved -= first_moment[k, j] * centres[k, j]
            bias[k] = keep * bias[k] + rate * moved
