"""Hashes of rows and values that don't depend on the rows' order or on the columns' dtypes."""

from collections.abc import Sequence

import numpy as np

from ftree.data.table import Array

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def hash_rows(columns: Sequence[Array], row_count: int) -> Array:
    """A 64-bit hash of each row, the same for integers, floats and any NaN."""
    hashes = np.zeros(row_count, np.uint64)
    for values in columns:
        hashes += get_bits(values)
        mix_bits(hashes)
    return mix_bits(hashes)


def mix_bits(bits: Array) -> Array:
    """One round of a multiplicative hash, in place."""
    bits ^= bits >> np.uint64(32)
    bits *= _MULTIPLIER
    return bits


def compute_fingerprints(columns: Sequence[Array], rows: Array | slice) -> Array:
    """Rows x columns of 16-bit hashes. The lowest bit is 1 if the value has a fractional part."""

    def compute_column(values: Array) -> Array:
        hashes = (mix_bits(mix_bits(get_bits(values))) >> np.uint64(49)).astype(np.uint16)
        return np.asarray(2 * hashes + (np.floor(values) < values))

    return np.array([compute_column(values[rows]) for values in columns]).T


def get_bits(values: Array) -> Array:
    doubles = np.add(values, 0.0, dtype=np.float64)  # a copy, in which -0.0 is 0.0
    if values.dtype.kind == "f":
        doubles[np.isnan(doubles)] = np.nan
    return doubles.view(np.uint64)
