"""The whole cost-complexity path in one pass up the tree and one down, in n log n time.

Below each node lies a heap of *links*: groups of splits that are pruned together, each with the
loss it saves and the leaves it adds. A node's own split takes in every link below that is stronger
than itself, since those can't outlive it. The heaps are skew heaps, the strongest link on top.
"""

from ftree.kernels.jit import helper, kernel
from ftree.kernels.layout import Array, as_int


@helper
def _merge(one: int, other: int, strength: Array, heaps: Array) -> int:
    """`heaps[0]` and `heaps[1]` are each link's two subheaps. Their last place is scratch."""
    hook = top = heaps.shape[1] - 1
    while one >= 0 and other >= 0:
        if strength[one] < strength[other]:
            one, other = other, one
        heaps[0, hook] = hook = one
        one, heaps[1, hook] = heaps[1, hook], heaps[0, hook]
    heaps[0, hook] = max(one, other)
    return as_int(heaps[0, top])


@kernel
def find_strengths(
    parent: Array, saved: Array, added: Array, heaps: Array, below: Array, strength: Array
) -> None:
    """The least alpha at which each node is no longer split. `heaps` and `below` start as -1."""
    for node in range(len(parent) - 1, -1, -1):
        if added[node] == 0:
            continue
        heap = below[node]
        while heap >= 0 and strength[heap] * added[node] >= saved[node]:
            saved[node] += saved[heap]
            added[node] += added[heap]
            heap = _merge(heaps[0, heap], heaps[1, heap], strength, heaps)
        strength[node] = saved[node] / added[node]
        heap = _merge(heap, node, strength, heaps)
        below[parent[node]] = _merge(below[parent[node]], heap, strength, heaps) if node else -1
    for node in range(len(parent)):
        strength[node] = min(strength[node], strength[parent[node]])
