"""Which nodes a row could reach, if one of its cells were different."""

import numpy as np

from ftree.kernels.jit import kernel
from ftree.kernels.layout import Array
from ftree.kernels.walk import child_of

ON_PATH, OUT_OF_REACH = -1, -2


@kernel
def mark_reach(steps: Array, levels: Array, n_children: Array, values: Array, needs: Array) -> None:
    """For the first loaded row, set `needs` to the one feature that bars the way to each node."""
    needs[0] = ON_PATH
    for node in range(len(steps)):
        if not n_children[node]:
            continue
        step, so_far = steps[node], needs[node]
        feature = np.int64(step["feature"])
        taken = child_of(step, levels, values[feature, 0])
        aside = feature if so_far in (np.int64(ON_PATH), feature) else OUT_OF_REACH
        for child in range(n_children[node]):
            needs[step["first_child"] + child] = so_far if child == taken else aside
