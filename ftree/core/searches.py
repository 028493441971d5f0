"""The grower for each value of the option `search`."""

from typing import Protocol

from ftree.core.build import Grower
from ftree.core.problem import Problem
from ftree.core.tree import Tree
from ftree.data.table import Array
from ftree.options import BuildOptions


class Search(Protocol):
    """Grows unpruned trees on one problem, from any number of threads at once."""

    @property
    def problem(self) -> Problem: ...

    @property
    def options(self) -> BuildOptions: ...

    def tree(
        self, rows: Array | None = None, *, threads: int | None = None, min_loss: float = 0.0
    ) -> Tree:
        """A tree that has learned from these rows alone, or from all.

        A node with a loss of at most `min_loss` need not be split; at infinity, none is.
        """


def grower_for(problem: Problem, options: BuildOptions) -> Search:
    if options.search == "guided":
        from ftree.core.guided import GuidedGrower

        return GuidedGrower(problem, options)
    if options.search == "lookahead":
        from ftree.core.lookahead import LookaheadGrower

        return LookaheadGrower(problem, options)
    return Grower(problem, options)
