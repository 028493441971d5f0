"""Dividing a column's cells, which core/quantiles.py describes, among its bins."""

from ftree.kernels.jit import kernel
from ftree.kernels.layout import Array


@kernel
def fill_bins(counts: Array, last: Array) -> int:
    """Write each bin's last cell, and return the number of bins."""
    most, left = len(last), 0
    for count in counts:
        left += count
    n = held = 0
    for cell in range(len(counts)):
        # A bin ends before a cell that would overfill it, or when each cell can have its own.
        spare = len(counts) - cell < most - n
        if held and (spare or (held + counts[cell]) * (most - n) > left):
            last[n] = cell - 1
            n, left, held = n + 1, left - held, 0
        held += counts[cell]
    last[n] = len(counts) - 1
    return n + 1
