"""A stable radix sort of `items[0, :n]` by `keys[0, :n]`. Their second rows are scratch space."""

import numpy as np

from ftree.kernels.jit import helper, inlined
from ftree.kernels.layout import Array, as_int

BLANK_KEY = 2**63 - 1
BUCKETS = 2048
SHORT = 24  # runs up to this long are left to insertion sort


def sorting_space(n: int) -> tuple[Array, Array, Array]:
    """Keys, items and buckets. After the buckets' counts comes a stack of runs to be sorted."""
    buckets = np.empty(BUCKETS + 2 * (n // SHORT + 2), np.int64)
    return np.empty((2, n), np.int64), np.empty((2, n), np.uint32), buckets


@inlined
def sort_key(value: float) -> int:
    """An integer that sorts as the double does."""
    bits = as_int(np.float64(value).view(np.int64))
    return bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)


@inlined
def key_value(key: int) -> float:
    return np.int64(key ^ ((key >> 63) & 0x7FFFFFFFFFFFFFFF)).view(np.float64)


@helper
def sort(keys: Array, items: Array, n: int, buckets: Array) -> None:
    buckets[BUCKETS], buckets[BUCKETS + 1] = 0, n
    stack = BUCKETS + 2 * (n > SHORT)
    while stack > BUCKETS:
        stack -= 2
        start, stop = buckets[stack], buckets[stack + 1]
        run, run_items = keys[0, start:stop], items[0, start:stop]
        least = greatest = run[0]
        for key in run:
            least, greatest = min(least, key), max(greatest, key)
        if least == greatest:
            continue
        shift = 0 if (least < 0) == (greatest < 0) else 1  # lest the difference overflow
        while (greatest >> shift) - (least >> shift) >= min(len(run), BUCKETS):
            shift += 1
        base = least >> shift
        n_buckets = (greatest >> shift) - base + 1
        for bucket in range(n_buckets):
            buckets[bucket] = 0
        for i in range(len(run)):
            keys[1, i], items[1, i] = run[i], run_items[i]
            buckets[(run[i] >> shift) - base] += 1
        position = 0
        for bucket in range(n_buckets):
            size, buckets[bucket] = buckets[bucket], position
            if size > SHORT:
                buckets[stack], buckets[stack + 1] = start + position, start + position + size
                stack += 2
            position += size
        for i in range(len(run)):
            home = (keys[1, i] >> shift) - base
            place = buckets[home]
            run[place], run_items[place] = keys[1, i], items[1, i]
            buckets[home] += 1
    for i in range(1, n):
        key, item, j = keys[0, i], items[0, i], i
        while j > 0 and keys[0, j - 1] > key:
            keys[0, j], items[0, j] = keys[0, j - 1], items[0, j - 1]
            j -= 1
        keys[0, j], items[0, j] = key, item
