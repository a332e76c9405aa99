"""The gradient of a softened network, and descent along it.

A plane whose sum is z is on with probability s(z) = 1 / (1 + exp(-z)), so a cell fires with
probability p, the product over its links. A row is right with probability

    P = prod(1 - p of earlier cells) * (1 - prod(1 - p of its own cells)),

and costs (1 - P**q) / q. That is -log P for q = 0; a larger q gives up on hopeless rows.
"""

from typing import NamedTuple

import numpy as np

from voronet.support import simd
from voronet.support.jit import borrowing, kernel

BLOCK = 64  # rows, one a lane
BATCH = 4 * BLOCK
_REACH = 5.0  # a plane whose sum is larger than this is taken to be sure


class Soft(NamedTuple):
    """A draft in float32, with its links as lists."""

    weights: np.ndarray
    bias: np.ndarray
    starts: np.ndarray  # (cells + 1,)
    planes: np.ndarray  # (links,)
    signs: np.ndarray  # (links,)
    ranks: np.ndarray
    last: int
    q: float


class Pulls(NamedTuple):
    """Room for what one block of rows asks of the planes."""

    columns: np.ndarray  # (d, BLOCK)
    codes: np.ndarray  # (BLOCK,)
    sums: np.ndarray  # (planes, BLOCK)
    depths: np.ndarray  # (cells, BLOCK): the least signed sum among a cell's links
    odds: np.ndarray  # (2, BLOCK): the two factors of P
    lanes: np.ndarray  # for each pull, its row in the block,
    planes: np.ndarray  # its plane,
    forces: np.ndarray  # minus the cost's derivative by that plane's sum,
    shares: np.ndarray  # and its cell's p / (1 - p), negative for an earlier cell


class Steps(NamedTuple):
    """Each plane's local frame, and Adam's moments in it."""

    centres: np.ndarray  # (planes, d)
    inverses: np.ndarray  # (planes, d, d): of the covariance of the rows that pull on it
    pulled: np.ndarray  # (planes, d + 1)
    speed: np.ndarray  # (planes, d + 1)
    energy: np.ndarray  # (planes,)


@borrowing
def _depths(net: Soft, rows: np.ndarray, ranks: np.ndarray, picks: np.ndarray, room: Pulls) -> None:
    d = rows.shape[1]
    for lane in range(BLOCK):
        row = simd.get(picks, lane)
        simd.put(room.codes, lane, simd.get(ranks, row))
        for j in range(d):
            simd.put(room.columns, j * BLOCK + lane, simd.get(rows, row * d + j))
    for k in range(len(net.bias)):
        sums = simd.splat(simd.get(net.bias, k), BLOCK)
        for j in range(d):
            column = simd.load(room.columns, j * BLOCK, BLOCK)
            sums = simd.fma(column, simd.get(net.weights, k * d + j), sums)
        simd.store(room.sums, k * BLOCK, sums)
    for cell in range(len(net.ranks)):
        depth = simd.splat(np.float32(1e30), BLOCK)
        for link in range(simd.get(net.starts, cell), simd.get(net.starts, cell + 1)):
            sums = simd.load(room.sums, simd.get(net.planes, link) * BLOCK, BLOCK)
            depth = simd.minimum(sums * simd.get(net.signs, link), depth)
        simd.store(room.depths, cell * BLOCK, depth)


@kernel
def pull(net: Soft, rows: np.ndarray, ranks: np.ndarray, picks: np.ndarray, room: Pulls) -> int:
    """List in `room` the pulls of the first BLOCK of `picks`, and return their number."""
    _depths(net, rows, ranks, picks, room)
    codes = simd.load(room.codes, 0, BLOCK)
    best = simd.splat(np.float32(-1e30), BLOCK)
    for cell in range(len(net.ranks)):
        depth = simd.load(room.depths, cell * BLOCK, BLOCK)
        best = simd.where(codes == net.ranks[cell], simd.maximum(depth, best), best)
    unsure = simd.bits(best < _REACH) & simd.bits(codes != net.last)
    for lane in range(BLOCK):
        room.odds[0, lane], room.odds[1, lane] = 1.0, 1e-200 if unsure >> lane & 1 else 1.0
    count = 0
    for cell in range(len(net.ranks)):
        depth, rank = simd.load(room.depths, cell * BLOCK, BLOCK), net.ranks[cell]
        own = simd.bits(codes == rank) & unsure & simd.bits(depth >= best - _REACH)
        lanes = own | simd.bits(codes > rank) & simd.bits(depth > -_REACH)
        while lanes:
            lane = simd.lowest_bit(lanes)
            lanes &= lanes - 1
            # A row deep in the wrong cell is treated as just inside, or its pull would vanish.
            inside = max(simd.get(room.depths, cell * BLOCK + lane), 0.0)
            shift, first, product = max(inside - 2 * _REACH, 0.0), count, 1.0
            for link in range(simd.get(net.starts, cell), simd.get(net.starts, cell + 1)):
                plane, sign = simd.get(net.planes, link), simd.get(net.signs, link)
                z = sign * simd.get(room.sums, plane * BLOCK + lane)
                simd.put(room.planes, count, plane)
                simd.put(room.forces, count, z)
                simd.put(room.shares, count, sign)
                count += z - inside < _REACH
            for at in range(first, count):
                against = np.exp(np.float32(min(shift - simd.get(room.forces, at), 20.0)))
                product *= 1.0 + against
                simd.put(room.forces, at, simd.get(room.shares, at) * against / (1 + against))
            p, share = 1 / product, 1 / (product - 1 + 1e-12)
            if own >> lane & 1:
                room.odds[1, lane] += p * (1 - room.odds[1, lane])
            else:
                room.odds[0, lane] *= 1 - p
                share = -share
            for at in range(first, count):
                simd.put(room.lanes, at, lane)
                simd.put(room.shares, at, share)
    for lane in range(BLOCK):
        clear, held = room.odds[0, lane], room.odds[1, lane]
        care = (clear * held) ** net.q if net.q and clear * held < 0.99 else 1.0
        room.odds[0, lane], room.odds[1, lane] = care, care * (1 - held) / held
    for at in range(count):
        share = simd.get(room.shares, at)
        scale = share * simd.get(room.odds, (share > 0) * BLOCK + simd.get(room.lanes, at))
        simd.put(room.forces, at, simd.get(room.forces, at) * scale)
    return count


@kernel
def descend(
    net: Soft,
    rows: np.ndarray,
    ranks: np.ndarray,
    picks: np.ndarray,
    room: Pulls,
    steps: Steps,
    rates: np.ndarray,
    decay: float,
) -> None:
    """One step for each of `rates`, on the next BATCH of `picks`. A rate is in units of z."""
    centres, inverses, pulled, speed, energy = steps
    weights, bias, d, real = net.weights, net.bias, rows.shape[1], np.float32
    turn = np.empty(d, real)
    for t in range(len(rates)):
        for first in range(t * BATCH, (t + 1) * BATCH, BLOCK):
            for at in range(pull(net, rows, ranks, picks[first:], room)):
                row, k, force = picks[first + room.lanes[at]], room.planes[at], room.forces[at]
                if abs(force) > 0.004:
                    for j in range(d):
                        pulled[k, j] += real(force) * (rows[row, j] - centres[k, j])
                    pulled[k, d] += force
        for k in range(len(bias)):
            size = pulled[k, d] ** 2
            if size:
                turn[:] = 0
                for i in range(d):
                    along = pulled[k, i]
                    for j in range(d):
                        turn[j] += along * inverses[k, i, j]
                for j in range(d):
                    size += turn[j] * pulled[k, j]
                    pulled[k, j] = turn[j]
            energy[k] += (size - energy[k]) * max(0.02, 1 / (t + 1))
            gain = real(0.2 / np.sqrt(energy[k] + 0.1))
            for j in range(d + 1):
                # The tiny term keeps an idle plane's speed from becoming subnormal, which is slow.
                speed[k, j] = real(0.8) * speed[k, j] + gain * pulled[k, j] + real(1e-20)
                pulled[k, j] = 0
            rate, keep, moved = real(rates[t]), real(1 - decay * rates[t]), speed[k, d]
            for j in range(d):
                weights[k, j] = keep * weights[k, j] + rate * speed[k, j]
                moved -= speed[k, j] * centres[k, j]
            bias[k] = keep * bias[k] + rate * moved
