"""The determinants of `predicates` in multiple-precision integers, which compiled code lacks.

A number is a row of signed base-2**24 digits, the lowest first. After a carry each is within half
the base, so that the highest digit that is not 0 gives the sign.
"""

import math

import numpy as np

from voronet.support.tiers import inlined

BITS = 24


@inlined
def carry(number: np.ndarray, length: int) -> None:
    for at in range(length - 1):
        over = (number[at] + (1 << BITS - 1)) >> BITS
        number[at] -= over << BITS
        number[at + 1] += over


@inlined
def add_float(number: np.ndarray, value: float, lowest: int) -> None:
    """Add ``value / 2**lowest``, which is whole."""
    if value != 0:
        fraction, exponent = math.frexp(abs(value))
        whole = int(fraction * 2.0**53)
        sign = 1 if value > 0 else -1
        at, shift = divmod(exponent - 53 - lowest, BITS)
        while whole:
            number[at] += sign * ((whole & (1 << BITS) - 1) << shift)
            whole >>= BITS
            at += 1


@inlined
def add_product(total: np.ndarray, a: np.ndarray, b: np.ndarray, length: int, sign: int) -> None:
    """Add ``sign * a * b``, where `b` has `length` digits."""
    for i in range(len(a) - length + 1):
        if a[i]:
            for j in range(length):
                total[i + j] += sign * a[i] * b[j]


def exact_sign(points: np.ndarray, rows: np.ndarray, m: int, rank: int) -> int:
    lowest, highest = 2000, -2000
    for row in range(m + 1):
        for column in range(points.shape[1]):
            if points[rows[row], column] != 0:
                exponent = math.frexp(points[rows[row], column])[1]
                lowest, highest = min(lowest, exponent - 53), max(highest, exponent)
    width = max(highest - lowest + 8, 53) // BITS + 1
    length = (m + 1) * width + 1
    # The rows: a minor for each subset, the matrix, and one number to work in.
    first = 1 << m
    numbers = np.zeros((first + m * (rank + 1) + 1, length), np.int64)
    for row in range(m):
        entries = first + row * (rank + 1)
        for column in range(points.shape[1]):
            step = numbers[entries + column if column < rank else -1]
            for at in range(width):
                step[at] = 0
            add_float(step, points[rows[row], column], lowest)
            add_float(step, -points[rows[m], column], lowest)
            carry(step, width)
            if m > rank:
                add_product(numbers[entries + rank], step, step, width, 1)
                carry(numbers[entries + rank], 2 * width + 1)
    numbers[0, 0] = 1
    for subset in range(1, first):
        column = -1
        for row in range(m):
            column += subset >> row & 1
        sign = 1
        for row in range(m - 1, -1, -1):
            if subset >> row & 1:
                entry = numbers[first + row * (rank + 1) + column]
                minor = subset ^ 1 << row
                add_product(numbers[subset], entry, numbers[minor], max(column * width, 1), sign)
                sign = -sign
        carry(numbers[subset], length if column == rank else (column + 1) * width)
    for at in range(length - 1, -1, -1):
        if numbers[first - 1, at]:
            return 1 if numbers[first - 1, at] > 0 else -1
    return 0
