from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ftree
from ftree import FtreeError, IsMissing, Leaf, Node, Subset, Threshold, Tree
from tests.strategies import cases

FEATURES = ["Age", "Fare", "Pclass", "Sex"]
modes = st.sampled_from(["binary", "multiway"])


@pytest.fixture(scope="module")
def table(example_data):
    return ftree.read_table(example_data / "titanic.csv")


@pytest.fixture(scope="module")
def tree(table):
    return ftree.build(table, "Survived", features=FEATURES, max_depth=2)


def asked(tree):
    return ftree.fold(tree, lambda _: set(), lambda node, below: {node.split.feature}.union(*below))


def test_a_new_label_keeps_the_real_rates(tree, table):
    old = ftree.subtree(tree, (0, 0))
    edited = ftree.replace(tree, (0, 0), Leaf(1 - old.prediction))
    changed = ftree.predict(edited, table) != ftree.predict(tree, table)
    assert (changed == (ftree.apply(tree, table) == 0)).all()
    assert (ftree.predict_proba(edited, table) == ftree.predict_proba(tree, table)).all()
    assert ftree.replace(edited, (0, 0), old) == tree


def test_a_branch_written_by_hand_must_be_refitted_before_pruning(tree, table):
    branch = Node(Threshold("SibSp", 2.5), [Leaf(1), Leaf(0)])
    edited = ftree.replace(tree, (0, 0), branch)
    assert "SibSp" in [feature.name for feature in edited.features]
    for prune in (ftree.pruning_path, ftree.prune_pessimistic):
        with pytest.raises(FtreeError, match="refit"):
            prune(edited)
        prune(ftree.refit(edited, table))


@pytest.mark.parametrize("y", [[0, 0, 1, 1, 1], [0.5, 0.5, 1.5, 1.5, 1.5]])
def test_an_edit_is_kept_as_given_or_refused_by_a_constraint(y):
    task = "classification" if y[0] == 0 else "regression"
    tree = ftree.build({"x": range(5)}, y, task=task, monotonic_cst={"x": 1})
    raised = ftree.replace(tree, (0,), Leaf(y[-1]))
    assert ftree.predict(raised, {"x": [0, 4]}).tolist() == [y[-1]] * 2
    with pytest.raises(FtreeError, match="only rise with 'x'"):
        ftree.replace(raised, (1,), Leaf(y[0]))


@given(cases(), modes)
def test_merging_siblings_changes_no_prediction(case, split):
    tree = case.build(split=split, min_samples_leaf=2)
    merged = ftree.merge_siblings(tree)
    assert (ftree.predict(merged, case.columns) == ftree.predict(tree, case.columns)).all()
    assert ftree.merge_siblings(merged) == merged


def test_siblings_merge_to_their_own_label_not_their_parents():
    tree = ftree.build({"x": [1, 2, 3]}, list("abb"))
    assert ftree.merge_siblings(ftree.replace(tree, (1,), Leaf("a"))).root.prediction == "a"


@given(cases(), modes)
def test_refitting_on_the_training_rows_changes_nothing(case, split):
    tree = case.build(split=split)
    assert ftree.refit(tree, case.columns, case.y, case.weights) == tree


def test_refit_needs_only_the_columns_asked_about_and_fills_empty_leaves_from_above():
    tree = ftree.build({"x": [1, 2, 3], "idle": [0, 0, 0]}, [1.5, 2.5, 9.5])
    refitted = ftree.refit(tree, {"x": [1, 1, 3]}, [10, 20, 60])
    assert ftree.predict(refitted, {"x": [1, 2, 3]}).tolist() == [15, 15, 60]
    assert [leaf.stats.rows for leaf in ftree.leaves(refitted)] == [2, 0, 1]
    assert ftree.pruning_path(refitted).leaves.tolist() == [2, 1]


def test_refit_refuses_targets_that_the_tree_cant_take():
    data = {"x": [1, 2]}
    with pytest.raises(FtreeError, match="never seen"):
        ftree.refit(ftree.build(data, ["a", "b"]), data, ["a", "c"])
    with pytest.raises(FtreeError, match="poisson"):
        ftree.refit(ftree.build(data, [1, 2], criterion="poisson"), data, [-1, 2])


def test_runner_ups_are_each_columns_best_split(tree, table):
    found = ftree.runner_ups(tree, table)
    assert found[0].split == tree.root.split
    gains = {name: ftree.information_gain(table, name, "Survived", "gini") for name in FEATURES}
    assert [each.split.feature for each in found] == sorted(gains, key=gains.get, reverse=True)
    assert {each.split.feature: each.gain for each in found} == pytest.approx(gains)
    assert ftree.runner_ups(tree, table, (1,))[0].split == ftree.subtree(tree, (1,)).split
    (other,) = ftree.runner_ups(tree, table, features=["Embarked"])
    assert other.split.feature == "Embarked"


@given(cases(), modes)
def test_forcing_the_split_that_is_there_gives_the_same_tree(case, split):
    tree = case.build(split=split)
    if isinstance(tree.root, Node):
        options = {"weights": case.weights, "split": split}
        assert ftree.force_split(tree, (), tree.root.split, case.columns, case.y, **options) == tree


@pytest.mark.parametrize(
    "limit",
    [
        {"max_depth": 4},
        {"max_leaf_nodes": 9},
        {"min_impurity_decrease": 0.003},
        {"min_weight_fraction_leaf": 0.05},
    ],
)
def test_limits_below_a_forced_split_are_on_the_whole_tree(table, limit):
    tree = ftree.build(table, "Survived", features=FEATURES, **limit)
    for path in [(), (0,), (1,)]:
        name = ftree.subtree(tree, path).split.feature
        assert ftree.force_split(tree, path, name, table, **limit) == tree


def test_a_forced_split_may_bring_in_a_column(tree, table):
    for split in ("Embarked", Subset("Embarked", "C"), IsMissing("Cabin")):
        edited = ftree.force_split(tree, (1,), split, table, max_depth=2)
        assert ftree.subtree(edited, (1,)).split.feature == getattr(split, "feature", split)
        assert ftree.subtree(edited, (0,)) == ftree.subtree(tree, (0,))
        assert ftree.depth(edited) == 2


def test_a_tree_written_by_hand_grows_on_the_columns_named(table):
    rule = Tree(Node(Subset("Sex", "female"), [Leaf(1), Leaf(0)]), "Survived")
    grown = ftree.force_split(rule, (1,), "Pclass", table, features=["Age"], max_depth=3)
    assert asked(grown) == {"Sex", "Pclass", "Age"}


def test_a_level_that_is_new_to_the_tree_is_not_taken_for_a_blank():
    tree = ftree.build({"c": ["p", "q"]}, ["a", "b"])
    data, y = {"c": ["p", "q", "new", None]}, list("aaba")
    assert ftree.runner_ups(tree, data, target=y)[0].split == Subset("c", "new")
    assert ftree.predict(ftree.force_split(tree, (), "c", data, y), data).tolist() == y
    graded = ftree.build({"c": ["p", "q"]}, ["a", "b"], types={"c": ["p", "q"]})
    with pytest.raises(FtreeError, match="'new', which has no place"):
        ftree.force_split(graded, (), "c", data, y)


def test_a_forced_split_that_no_row_passes_predicts_as_its_parent(tree, table):
    edited = ftree.force_split(tree, (), Threshold("Fare", -1), table, max_depth=1)
    rates = ftree.predict_proba(edited, {"Fare": [-2, 2]})
    np.testing.assert_allclose(rates, [tree.root.stats.probabilities] * 2)


def test_edits_that_make_no_sense_are_refused(tree, table):
    force = partial(ftree.force_split, tree, data=table)
    for message, edit in {
        "can't split the rows": lambda: force((0,), "Sex"),
        "Did you mean 'Age'": lambda: force((), "age"),
        "is the target": lambda: force((), "Survived"),
        "name or a split": lambda: force((), 3),
        "doesn't fit": lambda: force((), Threshold("Sex", 1)),
        "no level 'Male'": lambda: force((), Subset("Sex", "Male")),
        "nothing at": lambda: force((0, 0, 0), "Age"),
        "keeps the class_weight": lambda: force((), "Age", class_weight="balanced"),
        "not for classification": lambda: force((), "Age", criterion="poisson"),
        "its root": lambda: ftree.replace(tree, (), tree),
        "not a class": lambda: ftree.replace(tree, (0,), Leaf("dead")),
        "No row": lambda: ftree.runner_ups(tree, table.take(slice(1)), (0,)),
    }.items():
        with pytest.raises(FtreeError, match=message):
            edit()
