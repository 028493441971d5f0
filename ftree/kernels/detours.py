"""Where a row would end up if one of its cells came from another row: permutation importance.

Only a column on the row's own path can change its leaf, and only from the first node at which the
other cell goes another way. So the work grows with the depth, and not with the number of columns.

`values` is rows x versions x columns: version 0 is the row itself, and each later one is another
row that lends its cells. `column_of` gives each feature's column.
"""

from ftree.kernels.jit import kernel
from ftree.kernels.layout import Array
from ftree.kernels.walk import child_of


@kernel
def add_detours(
    steps: Array,
    levels: Array,
    answer: Array,
    column_of: Array,
    values: Array,
    rows: Array,
    path: Array,
    last_changed: Array,
    totals: Array,
    changes: Array,
) -> None:
    """Add each row's `answer` to `totals`, and to `changes` what each borrowed cell does to it.

    `changes` is rows x lenders x columns x width. `path` has room for every node on a way down.
    `last_changed` (lenders x columns) must start at -1.
    """
    for row in rows:
        node = depth = 0
        while steps[node]["first_child"]:
            path[depth], step, depth = node, steps[node], depth + 1
            at = column_of[step["feature"]]
            node = step["first_child"] + child_of(step, levels, values[row, 0, at])
        path[depth] = leaf = node
        for k in range(answer.shape[1]):
            totals[row, k] += answer[leaf, k]

        for above in range(depth):
            fork = steps[path[above]]
            column = column_of[fork["feature"]]
            for lender in range(changes.shape[1]):
                value = values[row, lender + 1, column]
                node = fork["first_child"] + child_of(fork, levels, value)
                if node == path[above + 1] or last_changed[lender, column] == row:
                    continue
                last_changed[lender, column] = row
                while steps[node]["first_child"]:
                    step = steps[node]
                    at = column_of[step["feature"]]
                    version = (lender + 1) * (at == column)
                    value = values[row, version, at]
                    node = step["first_child"] + child_of(step, levels, value)
                for k in range(answer.shape[1]):
                    changes[row, lender, column, k] += answer[node, k] - answer[leaf, k]
