"""Rows grouped by key, in one pass over a hash table; and keys for texts.

keys    uint64, one a row
slots   int32, a power of two of them, all -1: the group in each slot of the table
firsts  int64, fewer than the slots: each group's first row
codes   int32, one a row: its group, numbered as they appear
ends    int64: a row's text is the bytes from `ends[row]` up to `ends[row + 1]`
words   uint64, overlapping: `words[i]` is the eight bytes from byte `i` on
"""

import numpy as np

from ftree.data.table import Array
from ftree.kernels.jit import inlined, kernel

_SCATTER = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)


@inlined
def _mixed(key: np.uint64) -> np.uint64:
    return np.uint64(np.multiply(key ^ (key >> np.uint64(32)), _SCATTER))


@kernel
def group_keys(keys: Array, slots: Array, firsts: Array, codes: Array) -> int:
    """Fill `firsts` and `codes`. Returns the number of groups, or -1 if `firsts` is too short."""
    count, mask = 0, np.uint64(len(slots) - 1)
    for row in range(len(keys)):
        key = keys[row]
        slot = (_mixed(key) >> np.uint64(40)) & mask
        while slots[slot] >= 0 and keys[firsts[slots[slot]]] != key:
            slot = (slot + np.uint64(1)) & mask
        if slots[slot] < 0:
            if count == len(firsts):
                return -1
            slots[slot], firsts[count] = count, row
            count += 1
        codes[row] = slots[slot]
    return count


@kernel
def hash_texts(words: Array, ends: Array, keys: Array) -> None:
    """Fill `keys`. Texts of up to 16 bytes take one path, so that no branch is guessed wrong."""
    last = len(words) - 1
    for row in range(len(keys)):
        start, size = ends[row], ends[row + 1] - ends[row]
        tail = start + max(size - 8, 0)
        if start <= last:
            first, final = words[start], words[tail]
        else:  # within the very last word
            first = final = words[last] >> np.uint64(8 * min(start - last, 7))
        own = _FIRST_BYTES[min(size, 8)]
        key = _mixed(_mixed(first & own) + np.uint64(size))
        while start + 8 < tail:
            start += 8
            key = _mixed(_mixed(key ^ words[start]))
        keys[row] = key ^ (final & own)
