"""Whether equal rows are copies, or separate observations that agree by chance."""

import numpy as np

from ftree.core.row_hashes import mix_bits
from ftree.data.table import Array

# Bounds on the number of equal rows that independent columns would give a row by chance.
_IMPOSSIBLE_COUNT, _PLAUSIBLE_COUNT = 1e-7, 0.5
_MIN_COPIED_FRACTION = 0.05  # real columns are dependent, so a few rare rows recur naturally
_MIN_PEAK_SIZE = 200  # distinct rows; fewer may be the cells of a small design


def find_copied_rows(fingerprints: Array, counts: Array) -> Array:
    """Which distinct rows, each occurring `counts` times, recur more often than chance explains."""
    row_count = int(counts.sum())
    # A row that makes up much of the table, such as one of all zeros, is a mode of the data.
    is_candidate = (counts > 1) & (counts <= max(10, row_count / 50))
    if _has_multiplicity_peak(counts):
        return np.asarray(is_candidate)
    chance_counts = row_count * np.exp(sum(map(_estimate_log_probabilities, fingerprints.T)))

    def are_often_repeated(mask: Array) -> bool:
        repeats = counts[mask & is_candidate] - 1
        return bool(
            len(repeats) > max(3, 10 * chance_counts[mask].sum())
            and repeats.sum() >= _MIN_COPIED_FRACTION * counts[mask].sum()
        )

    # Chance repeats the rows that are common or have close neighbours; copying repeats any.
    is_rare = chance_counts <= np.median(chance_counts)
    is_widespread = are_often_repeated(is_rare) and are_often_repeated(
        is_rare & ~_has_neighbor(fingerprints)
    )
    bound = _PLAUSIBLE_COUNT if is_widespread else _IMPOSSIBLE_COUNT
    return np.asarray(is_candidate & (chance_counts < bound))


def _has_multiplicity_peak(counts: Array) -> bool:
    """Whether far more rows occur exactly k times than independent sampling allows.

    From any distribution, if f[k] distinct rows occur k times, k! f[k] is log-convex in k.
    """
    frequencies = np.append(np.bincount(counts), 0).astype(np.float64)
    below, peak, above = frequencies[1:-2], frequencies[2:-1], frequencies[3:]
    return bool(((peak >= _MIN_PEAK_SIZE) & (peak**2 > 10 * (below + 3) * (above + 3))).any())


def _estimate_log_probabilities(fingerprints: Array) -> Array:
    """For one column of the distinct rows, the logarithm of each value's frequency."""
    counts = np.bincount(fingerprints)[fingerprints]
    is_unique_fraction = (counts == 1) & (fingerprints % 2 == 1)
    # In a continuous column, a value is far less likely than the 1 / n that its count suggests.
    exponent = 2 if is_unique_fraction.mean() > 0.8 else 1
    return np.asarray(exponent * np.log(counts / len(fingerprints)))


def _has_neighbor(fingerprints: Array) -> Array:
    """Whether another row differs in just one column that has few values."""

    def hash_column(index: int) -> Array:
        return mix_bits(mix_bits(fingerprints[:, index] + np.uint64((index + 1) << 16)))

    row_count, column_count = fingerprints.shape
    row_hashes = sum(map(hash_column, range(column_count)))
    has_neighbor = np.zeros(row_count, bool)
    for index in range(column_count):
        # A neighbour in a continuous column doesn't make an exact match likely.
        if np.count_nonzero(np.bincount(fingerprints[:, index])) <= np.sqrt(row_count):
            _, inverse, counts = np.unique(
                row_hashes - hash_column(index), return_inverse=True, return_counts=True
            )
            has_neighbor |= counts[inverse] > 1
    return has_neighbor
