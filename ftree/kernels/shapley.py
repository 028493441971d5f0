"""Exact Shapley values of a tree, for a block of rows at a time.

A column that is left out sends a row down every branch, by the branches' shares of the training
weight. For one leaf and one column, let `z` be the product of the shares on the column's edges, and
`o` be 1 if the row takes all those edges and else 0. Shapley's sum over coalitions is then

    value * (o - z) * integral from 0 to 1 of the product of (z + (o - z) t) over the other columns.

That is a polynomial in t, so a few Gauss-Legendre points integrate it exactly. One walk carries
the product at those points down the tree, and its sum over leaves back up. Each edge is credited
with the change that it makes to its column's term. Rows are the last axis of every buffer, so the
inner loops run on several rows at once.
"""

import numpy as np

from ftree.kernels.jit import inlined, kernel
from ftree.kernels.layout import Array
from ftree.kernels.walk import child_of

# The edge into a node. The root's stands for "no earlier edge", and has z = o = 1.
EDGE = np.dtype(
    [
        ("share", np.float64),  # of the siblings' weight
        ("cover", np.float64),  # the product of all shares from the root
        ("z", np.float64),
        ("parent", np.int32),
        ("n_children", np.int32),
        ("earlier", np.int32),  # the nearest edge above that is on the same column
        ("depth", np.int32),
        ("columns", np.int32),  # how many different ones lie on the path
    ],
    align=True,
)


@kernel
def trace(steps: Array, n_children: Array, weight: Array, edges: Array) -> None:
    """Fill in `edges`, which start as zeros. Children with no known weight get equal shares."""
    edges[0]["cover"] = edges[0]["z"] = 1.0
    for node in range(len(steps)):
        count, first = n_children[node], np.int64(steps[node]["first_child"])
        if not count:
            continue
        edges[node]["n_children"] = count
        earlier = node
        while earlier and steps[edges[earlier]["parent"]]["feature"] != steps[node]["feature"]:
            earlier = edges[earlier]["parent"]
        total = 0.0
        for child in range(first, first + count):
            total += weight[child]
        for child in range(first, first + count):
            edge, share = edges[child], weight[child] / total if total else 1 / count
            edge["share"], edge["cover"] = share, share * edges[node]["cover"]
            edge["z"], edge["earlier"] = share * edges[earlier]["z"], earlier
            edge["parent"], edge["depth"] = node, edges[node]["depth"] + 1
            edge["columns"] = edges[node]["columns"] + (earlier == 0)


@kernel
def attribute(
    tree: tuple[Array, Array, Array, Array],
    rule: Array,
    outputs: Array,
    cells: Array,
    rows: tuple[int, int],
    scratch: tuple[Array, Array, Array, Array],
    credits: Array,
) -> None:
    """Add to `credits` (features x estimates x rows), for the `outputs` among the estimates.

    `tree` is its steps, levels, edges and estimates. `rule` has points in one row and their weights
    in the other. `cells` are features x rows, with the rows from `rows[0]` to `rows[1]`.
    `scratch` has, for each depth and each row of a block: the child taken, o, the product at each
    point, and its sum for each output at each point. The sums start as zeros.
    """
    block = scratch[0].shape[1]
    for first in range(0, rows[1] - rows[0], block):
        n = min(block, rows[1] - rows[0] - first)
        if n == 1:  # compiled apart, with no loops over rows
            _walk(tree, rule, outputs, cells, first, 1, scratch, credits, rows[0] + first)
        else:
            _walk(tree, rule, outputs, cells, first, n, scratch, credits, rows[0] + first)


@inlined
def _walk(
    tree: tuple[Array, Array, Array, Array],
    rule: Array,
    outputs: Array,
    cells: Array,
    first: int,
    n: int,
    scratch: tuple[Array, Array, Array, Array],
    credits: Array,
    row: int,
) -> None:
    steps, levels, edges, estimates = tree
    taken, passes, products, sums = scratch
    for i in range(n):
        passes[0, i] = 1.0
        for q in range(rule.shape[1]):
            products[0, q, i] = 1.0
    node = np.int64(0)
    while True:
        depth = np.uint32(edges[node]["depth"])
        if edges[node]["n_children"]:
            step = steps[node]
            values = cells[step["feature"], first:]
            for i in range(n):
                taken[depth, i] = child_of(step, levels, values[i])
            node = np.int64(step["first_child"])
        else:
            for k in range(len(outputs)):
                estimate = estimates[node, outputs[k]]
                for q in range(rule.shape[1]):
                    for i in range(n):
                        sums[depth, k, q, i] = estimate * products[depth, q, i]
            while True:  # up to the nearest node that has a sibling to its right
                if not node:
                    return
                parent = edges[node]["parent"]
                credit = credits[steps[parent]["feature"]]
                _ascend(edges, node, rule, outputs, n, passes, sums, credit, row)
                if node + 1 < steps[parent]["first_child"] + edges[parent]["n_children"]:
                    break
                node = parent
            node += 1
        edge = edges[node]
        depth, before = np.uint32(edge["depth"]), edges[edge["earlier"]]["depth"]
        child = node - np.int64(steps[edge["parent"]]["first_child"])
        for i in range(n):
            passes[depth, i] = passes[before, i] * (taken[depth - 1, i] == child)
        _descend(edges, node, rule, n, passes, products)


@inlined
def _descend(
    edges: Array, node: np.int64, rule: Array, n: int, passes: Array, products: Array
) -> None:
    """Replace the earlier factor of this edge's column by the new one."""
    edge, earlier = edges[node], edges[edges[node]["earlier"]]
    depth, before = np.uint32(edge["depth"]), np.uint32(earlier["depth"])
    above, share, z, old_z = np.uint32(depth - 1), edge["share"], edge["z"], earlier["z"]
    for q in range(rule.shape[1]):
        t = rule[0, q]
        inverse = 1 / (old_z + (1 - old_z) * t)
        on, off = (z + (1 - z) * t) * inverse, z * (1 - t) * inverse
        for i in range(n):
            factor = off if passes[before, i] else share
            products[depth, q, i] = products[above, q, i] * (on if passes[depth, i] else factor)


@inlined
def _ascend(
    edges: Array,
    node: np.int64,
    rule: Array,
    outputs: Array,
    n: int,
    passes: Array,
    sums: Array,
    credit: Array,
    row: int,
) -> None:
    """Credit the edge's column, and hand the sums over the leaves below to the parent."""
    edge, earlier = edges[node], edges[edges[node]["earlier"]]
    depth, before = np.uint32(edge["depth"]), np.uint32(earlier["depth"])
    above, z, old_z = np.uint32(depth - 1), edge["z"], earlier["z"]
    for q in range(rule.shape[1]):
        # How (o - z) / (z + (o - z) t) changes here, for rows that stay on and that fall off.
        t = rule[0, q]
        factor = z + (1 - z) * t
        scale = rule[1, q] / ((old_z + (1 - old_z) * t) * factor * (1 - t))
        on, off = scale * (old_z - z) * (1 - t), -scale * factor
        for k in range(len(outputs)):
            output = np.uint32(outputs[k])
            for i in range(n):
                change, below = off if passes[before, i] else 0.0, sums[depth, k, q, i]
                credit[output, row + i] += (on if passes[depth, i] else change) * below
                sums[above, k, q, i] += below
                sums[depth, k, q, i] = 0.0
