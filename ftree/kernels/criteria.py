"""The criteria, as functions of summed statistics.

Some rows of weight w have a statistic s for each class or output. Their *score* is the sum of
`term(s, w)`, and their loss is the score that they would have one by one, less their score
together. So the gain of a split is its children's scores less its parent's.

    QUADRATIC     s² / w           Gini for classes, squared error for numbers
    LOGARITHMIC   s log2(s / w)    entropy for classes, Poisson deviance for numbers
"""

import numpy as np

from ftree.kernels.jit import helper, inlined
from ftree.kernels.layout import (
    ARGUMENT,
    CUSTOM,
    FIRST,
    LEFT,
    LOGARITHMIC,
    QUADRATIC,
    RIGHT,
    TOTAL,
    WEIGHT,
    Array,
    Record,
    as_float,
    as_int,
)
from ftree.kernels.memory import call

TINY = 1e-300


@inlined
def log2(x: float) -> float:
    """Unlike the C library's, this is the same on every machine, and loops over it vectorise."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # leaves a mantissa between √½ and √2
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    q = z * z
    r = q * q
    # The series of atanh, with its even and odd powers of q summed apart.
    even = 1.0 + r * (1 / 5 + r * (1 / 9 + r * (1 / 13 + r * (1 / 17))))
    odd = 1 / 3 + r * (1 / 7 + r * (1 / 11 + r * (1 / 15 + r * (1 / 19))))
    return as_float(np.int32(exponent)) + 2.8853900817779268 * z * (even + q * odd)


@inlined
def term(criterion: int, statistic: float, weight: float) -> float:
    rate = statistic / (weight + TINY)
    return statistic * (rate if criterion == QUADRATIC else log2(rate + TINY))


@inlined
def custom_score(callback: int, argument: Array) -> float:
    return as_float(-call(callback, as_int(argument.ctypes.data)))


@helper
def add_scores(
    table: Array, n: int, base: Array, sign: float, notes: Array, scores: Array, search: Record
) -> None:
    """Add to `scores[j]` the score of the sum vector `base + sign * table[:, j]`."""
    criterion, argument = search["criterion"], notes[ARGUMENT]
    for j in range(n):
        for k in range(search["width"]):
            argument[k] = base[k] + sign * table[k, j]
        if criterion == CUSTOM:
            scores[j] += custom_score(search["callback"], argument)
        for k in range(FIRST, 0 if criterion == CUSTOM else search["width"]):
            scores[j] += term(criterion, argument[k], argument[WEIGHT])


@helper
def find_gains(
    table: Array, n: int, notes: Array, gains: Array, pers: Array, search: Record
) -> None:
    """The gain of each two-way split that sends `notes[LEFT] + table[:, j]` left.

    These are the sums of `term`, arranged to divide as little as they can.
    """
    weights, base, total = table[WEIGHT], notes[LEFT, WEIGHT], notes[TOTAL, WEIGHT]
    criterion, parent, per_left, per_right = search["criterion"], search["score"], pers[0], pers[1]
    if criterion == QUADRATIC:
        # It comes to d² / q, where d is how far the left sums are from their fair share, and q is
        # the left weight times the right over the total.
        per_total, twins = 1.0 / total, search["twins"]
        for j in range(n):
            balance = (base + weights[j]) * ((total - base - weights[j]) * per_total)
            gains[j], per_left[j] = 0.0, (1.0 + twins) / balance if balance > TINY else 0.0
        for k in range(FIRST + twins, search["width"]):
            sums, first, mean = table[k], notes[LEFT, k], notes[TOTAL, k] * per_total
            for j in range(n):
                distance = (first + sums[j]) - mean * (base + weights[j])
                gains[j] += distance * (distance * per_left[j])
    elif criterion == LOGARITHMIC:
        for j in range(n):
            gains[j] = -parent
            per_left[j] = 1.0 / (base + weights[j] + TINY)
            per_right[j] = 1.0 / (total - base - weights[j] + TINY)
        for k in range(FIRST, search["width"]):
            sums, first, whole = table[k], notes[LEFT, k], notes[TOTAL, k]
            for j in range(n):
                left, right = first + sums[j], whole - first - sums[j]
                left_rate, right_rate = left * per_left[j], right * per_right[j]
                gains[j] += left * log2(left_rate + TINY) + right * log2(right_rate + TINY)
    else:
        for j in range(n):
            gains[j] = -parent
        add_scores(table, n, notes[LEFT], 1.0, notes, gains, search)
        add_scores(table, n, notes[RIGHT], -1.0, notes, gains, search)
