"""`search: guided`: greedy search on the real rows and on many more that a forest has labelled.

Deep in a tree a node has few real rows, and its best split is mostly chance. The made-up rows
carry what the forest learned from all of them down to every node.
"""

import math

import numpy as np
from attrs import evolve, frozen

from ftree.core.build import Grower
from ftree.core.edit import recounted
from ftree.core.guided_rows import MOST_COPIES, enlarged
from ftree.core.problem import Problem
from ftree.core.row_hashes import hash_rows
from ftree.core.tree import Tree, arrays_of
from ftree.data.table import Array
from ftree.options import BuildOptions

_ENOUGH_ROWS = 200_000  # made-up ones; a large table gains less from each copy


@frozen(eq=False)
class GuidedGrower:
    """With `for_pruning`, a tree's impurities are those of the enlarged rows.

    They rank its branches far better than the real ones, which `with_real_impurities` puts back.
    """

    problem: Problem
    options: BuildOptions
    for_pruning: bool = False

    def tree(
        self, rows: Array | None = None, *, threads: int | None = None, min_loss: float = 0.0
    ) -> Tree:
        if min_loss == math.inf:
            return Grower(self.problem, self.options).tree(rows, min_loss=min_loss)
        real, options = self.problem if rows is None else self.problem.take(rows), self.options
        # Bags and neighbours are drawn by position, so the rows are sorted by their content first.
        row_hashes = hash_rows([column.values for column in real.table.columns], len(real))
        weights = () if real.weights is None else [real.weights]
        real = real.take(np.lexsort([*weights, *real.y, row_hashes]))
        threads = threads or options.threads
        copies = min(max(_ENOUGH_ROWS // len(self.problem), 2), MOST_COPIES)
        grower = Grower(enlarged(real, copies, options, threads), _scaled(options, copies, threads))
        grower.search["level_penalty"] *= (copies + 1) / 2  # copies are no new evidence
        sketch = grower.tree(min_loss=min_loss)

        guided, arrays = arrays_of(sketch), arrays_of(self._recounted(sketch, real))
        too_small = (arrays.rows < options.min_samples_leaf) | (
            arrays.weight < options.min_weight_fraction_leaf * arrays.weight[0]
        )
        unsplit = arrays.rows < options.min_samples_split
        unsplit[arrays.parent[too_small]] = True
        if not real.classes:  # the mean of a few real rows would throw most of the gain away
            arrays = evolve(arrays, estimate=guided.estimate)
        if self.for_pruning:
            arrays = evolve(arrays, impurity=guided.impurity, loss=guided.loss)
        return evolve(sketch, root=arrays.collapse(unsplit))

    def with_real_impurities(self, tree: Tree) -> Tree:
        real = arrays_of(self._recounted(tree, self.problem))
        return evolve(tree, root=evolve(arrays_of(tree), impurity=real.impurity, loss=real.loss))

    def _recounted(self, tree: Tree, real: Problem) -> Tree:
        return recounted(tree, real, self.options.criterion or real.objective.criterion)


def _scaled(options: BuildOptions, copies: int, threads: int | None) -> BuildOptions:
    """The limits on rows, for the enlarged rows.

    A leaf's real rows vary by about their square root, and a split that leaves too few is lost
    with all below it. So the limit has a margin; one of a single row needs none.
    """
    fewest = options.min_samples_leaf + 2 * math.sqrt(options.min_samples_leaf) - 2.5
    share = options.min_weight_fraction_leaf
    return evolve(
        options,
        min_samples_leaf=min(math.ceil(fewest * (copies + 1)), 2**40),
        min_samples_split=min((options.min_samples_split - 1) * (copies + 1), 2**40),
        min_weight_fraction_leaf=max(min(share * 1.1, 0.5), share),
        threads=threads,
    )
