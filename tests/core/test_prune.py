from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ftree
from ftree import FtreeError, Leaf, Node, Stats, Threshold, Tree
from tests import oracle
from tests.marks import ignore_unseen_warnings
from tests.strategies import FOR_CLASSES, cases

modes = st.sampled_from(["binary", "multiway"])


def errors(answers, truth, weights, criterion):
    if criterion in FOR_CLASSES:
        return ((answers != truth).T * weights).sum()
    return (abs(answers - truth).T ** (2 if criterion == "squared_error" else 1) * weights).sum()


@ignore_unseen_warnings
@given(cases((*FOR_CLASSES, "squared_error", "absolute_error"), most_rows=80), modes)
def test_reduced_error_finds_the_smallest_best_subtree(case, split):
    half = len(case.y) // 2
    tree, aside = case.take(range(half)).build(split=split), case.take(range(half, len(case.y)))
    cut = partial(
        ftree.prune_reduced_error, data=aside.columns, target=aside.y, weights=aside.weights
    )
    small = cut(tree)
    assert oracle.is_pruning_of(small.root, tree.root)
    assert cut(small) == small

    reaching = {id(node): rows for node, rows in oracle.nodes_with_rows(tree, aside.columns)}

    def cost(node):
        rows = reaching[id(node)]
        return errors(np.array(node.prediction), aside.y[rows], aside.weights[rows], case.criterion)

    least, size = oracle.best_pruning(tree.root, cost)
    answers = ftree.predict(small, aside.columns).reshape(aside.y.shape)
    assert errors(answers, *aside[1:]) == pytest.approx(least)
    assert len(ftree.leaves(small)) == size


@given(cases(most_rows=80), modes)
def test_the_path_is_nested_and_each_tree_on_it_is_the_best(case, split):
    tree = case.build(split=split)
    path = ftree.pruning_path(tree)
    pruned = [ftree.prune_cost_complexity(tree, alpha) for alpha in path.alphas]
    assert [len(ftree.leaves(each)) for each in pruned] == path.leaves.tolist()
    assert path.alphas[0] == 0
    assert path.leaves[-1] == 1
    for large, small in pairwise(pruned):
        assert large != small
        assert oracle.is_pruning_of(small.root, large.root)
    total = tree.root.stats.weight
    for alpha, size, impurity in zip(*path, strict=True):
        least, _ = oracle.best_pruning(tree.root, lambda node, a=alpha: node.stats.loss / total + a)
        assert impurity + alpha * size == pytest.approx(least, abs=1e-9)


@given(cases(FOR_CLASSES), modes)
def test_pessimistic_pruning_gives_a_subtree_and_is_idempotent(case, split):
    tree = case.build(split=split)
    small = ftree.prune_pessimistic(tree)
    assert oracle.is_pruning_of(small.root, tree.root)
    assert ftree.prune_pessimistic(small) == small


def test_pessimistic_pruning_of_quinlans_example():
    # Leaves of 6, 9 and 1 rows are judged at 3.27 errors, and one leaf of 16 at about 2.5.
    ends = [
        Leaf("d", Stats(counts=(6, 0))),
        Leaf("d", Stats(counts=(9, 0))),
        Leaf("r", Stats(counts=(0, 1))),
    ]
    tree = Tree(Node(ftree.Multiway("vote", ["n", "y", "u"]), ends))
    assert ftree.prune_pessimistic(tree).root == Leaf("d", Stats(counts=(15, 1)))
    assert ftree.prune_pessimistic(tree, confidence=0.9) == tree


def test_equal_strengths_are_pruned_together():
    tree = ftree.build({"x": [1, 2, 3, 4]}, [0, 2, 10, 12], task="regression")
    path = ftree.pruning_path(tree)
    assert path.alphas.tolist() == [0, 0.5, 25]
    assert path.leaves.tolist() == [4, 2, 1]


def test_prune_goes_bottom_up_and_takes_a_bare_node():
    tree = ftree.build({"x": range(8)}, list("aabbabbb"))
    seen = []

    def twigs(node):
        seen.append(node)
        return all(isinstance(child, Leaf) for child in node.children)

    assert ftree.prune(tree, twigs).root == Leaf("b", tree.root.stats)
    assert seen[-1].split == tree.root.split
    assert ftree.prune(tree.root, twigs) == Leaf("b", tree.root.stats)
    assert ftree.prune(tree, lambda node: False) == tree


def test_a_pruned_node_predicts_from_its_training_rows():
    tree = ftree.build({"x": [1, 2, 3]}, list("aab"))
    small = ftree.prune_reduced_error(tree, {"x": [1, 1, 1, 3]}, list("bbba"))
    assert small.root == Leaf("a", tree.root.stats)


def test_pruning_without_the_statistics_for_it_is_refused():
    by_hand = Tree(Node(Threshold("x", 1), [Leaf("a"), Leaf("b")]))
    with pytest.raises(FtreeError, match="refit"):
        ftree.prune_cost_complexity(by_hand, 0.1)
    with pytest.raises(FtreeError, match="class counts"):
        ftree.prune_pessimistic(ftree.build({"x": [1, 2, 3]}, [0.5, 1.5, 2.5]))
