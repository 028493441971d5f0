"""Made-up rows for guided search: each is a mix of two real neighbours, labelled by a forest."""

import numpy as np
from attrs import evolve

from ftree.core.bags import bags_for
from ftree.core.build import Grower
from ftree.core.objective import class_spans
from ftree.core.predict import estimates, reached
from ftree.core.problem import Problem
from ftree.core.tree import Forest, arrays_of
from ftree.data.table import Array
from ftree.data.validation import ValidatedTable
from ftree.options import Bagging, BuildOptions
from ftree.threads import thread_map

MOST_COPIES = 16
_TREES = 10  # of each kind; three times as many made the forest better, but not the tree
_REACH = 8  # how far apart, in a tree's order of leaves, two rows may be and count as neighbours
_SHARPNESS = 3


def enlarged(real: Problem, copies: int, options: BuildOptions, threads: int | None) -> Problem:
    """The real rows, and after them `copies` made-up rows for each, with its weight."""
    n, guide = len(real), _guide(real, options, threads)
    random = np.random.RandomState(np.random.PCG64(options.seed))
    own, other = [np.arange(n)], [np.arange(n)]
    for tree in guide.trees[:copies]:
        leaves = arrays_of(tree).first_leaf[reached(tree, real.table, threads, n)]
        order = np.lexsort((random.random_sample(n), leaves))
        near = np.arange(n) + random.randint(1, _REACH + 1, n) * random.choice([-1, 1], n)
        own.append(order)
        other.append(order[near.clip(0, n - 1)])
    firsts, seconds = np.concatenate(own), np.concatenate(other)
    table = ValidatedTable(
        [
            column.take(np.where(random.randint(2, size=len(firsts), dtype=bool), firsts, seconds))
            for column in real.table.columns
        ]
    )
    beliefs = estimates(guide, table.take(np.arange(n, len(firsts))), threads)
    labels = _drawn_classes(beliefs, real, random) if real.classes else beliefs.T
    weights = None if real.weights is None else real.weights[firsts]
    y = np.ascontiguousarray(np.hstack([real.y, labels]))
    return evolve(real, table=table, y=y, weights=weights, kept=None, groups=None, times=None)


def _guide(real: Problem, options: BuildOptions, threads: int | None) -> Forest:
    """Bagged trees and extra trees in turn: each kind is the better guide on some tables."""
    by_numbers = "absolute_error" if options.criterion == "absolute_error" else "squared_error"
    bagged = BuildOptions(
        criterion="gini" if real.classes else by_numbers,
        max_features="sqrt" if real.classes else 0.5,
        max_bins=options.max_bins,
        level_penalty=True,
        threads=threads,
    )
    extra = evolve(bagged, splitter="random", max_features=0.5 if real.classes else 0.7)
    growers = Grower(real, bagged), Grower(real, extra)
    bags = bags_for(len(real), "", Bagging(n_trees=2 * _TREES), options.seed)
    jobs = [(growers[bag.number % 2], evolve(bag, bootstrap=bag.number % 2 == 0)) for bag in bags]
    with thread_map(threads) as mapper:
        return Forest.join_unchecked(mapper(lambda job: job[0].bagged_tree(job[1]), jobs))


def _drawn_classes(beliefs: Array, real: Problem, random: np.random.RandomState) -> Array:
    """Outputs x rows of class numbers, drawn with a bias to the likeliest, which is less noisy."""
    # With class weights or costs the likeliest class is not the one to predict, so it gets no bias.
    steered = real.objective.class_weight or real.objective.costs
    drawn = []
    for span in class_spans(real.classes):
        running = (beliefs[:, span] ** (1 if steered else _SHARPNESS)).cumsum(axis=1)
        lots = random.random_sample((len(running), 1)) * running[:, -1:]
        drawn.append((running[:, :-1] <= lots).sum(axis=1))
    return np.array(drawn)
