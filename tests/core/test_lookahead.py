from datetime import date, timedelta
from functools import cache
from itertools import combinations

import numpy as np
import pytest

import ftree
from ftree.core import lookahead
from ftree.core.nodes import preorder
from ftree.core.problem import pose
from ftree.options import BuildOptions

COSTS = {0: {1: 5, 2: 0.5}, 1: {0: 2, 2: 3}, 2: {2: 0.25}}


def look(data, target, max_depth=3, **options):
    return ftree.build(data, target, search="lookahead", max_depth=max_depth, **options)


def raw_table(rng, n, span=4):
    """A number, a number with blanks and a category with blanks."""
    return {
        "a": rng.integers(0, span, n).astype(float),
        "b": np.where(rng.random(n) < 0.2, np.nan, rng.integers(0, span, n)),
        "c": [[None, "ash", "elm", "oak"][code] for code in rng.integers(0, 4, n)],
    }


def questions(table):
    """The answers to every question that a tree can ask."""
    for name in "ab":
        values = table[name]
        yield np.isnan(values)
        for cut in np.unique(values):
            yield values <= cut
            yield (values <= cut) | np.isnan(values)
    for size in (1, 2):
        for levels in combinations([None, "ash", "elm", "oak"], size):
            yield np.array([level in levels for level in table["c"]])


def leaf_loss(y, weights, options):
    """Of one output's values in one leaf."""
    criterion, mean = options.get("criterion"), np.average(y, weights=weights)
    if criterion == "squared_error":
        return weights @ (y - mean) ** 2
    if criterion == "absolute_error":
        return min(weights @ abs(y - median) for median in y)
    if criterion == "poisson":
        return weights @ (y * np.log(np.where(y, y, 1) / mean)) if mean else np.inf
    weights = weights * [options.get("class_weight", {}).get(each, 1) for each in y]
    costs = options.get("costs", {})
    return min(
        weights @ [costs.get(truth, {}).get(answer, int(truth != answer)) for truth in y]
        for answer in range(3)
    )


def loss_on(rows, y, options):
    weights = options.get("weights", np.ones(len(y)))[rows]
    return sum(leaf_loss(each[rows], weights, options) for each in y.reshape(len(y), -1).T)


def loss_of(tree, table, y, options):
    leaf = ftree.apply(tree, table)
    return sum(loss_on(leaf == each, y, options) for each in np.unique(leaf))


def brute_force(table, y, depth, options):
    answers = [frozenset(np.flatnonzero(each).tolist()) for each in questions(table)]
    weights = options.get("weights", np.ones(len(y)))

    def big_enough(rows):
        least = options.get("min_weight_fraction_leaf", 0) * weights.sum()
        return len(rows) >= options.get("min_samples_leaf", 1) and weights[[*rows]].sum() >= least

    @cache
    def best(rows, depth):
        if not depth or len(rows) < options.get("min_samples_split", 2):
            return loss_on([*rows], y, options)
        parts = {(rows & yes, rows - yes) for yes in answers}
        losses = [
            best(left, depth - 1) + best(right, depth - 1)
            for left, right in parts
            if big_enough(left) and big_enough(right)
        ]
        return min([best(rows, 0), *losses])

    return best(frozenset(range(len(y))), depth)


# Values of the target, outputs, whether rows have weights, and options.
CASES = {
    "two classes": (2, 1, False, {}),
    "three classes": (3, 1, False, {}),
    "weights": (3, 1, True, {}),
    "class weights": (2, 1, False, {"class_weight": {1: 2.5}}),
    "costs": (3, 1, True, {"costs": COSTS, "class_weight": {2: 3}}),
    "two outputs of classes": (3, 2, False, {}),
    "least rows in a leaf": (2, 1, False, {"min_samples_leaf": 3}),
    "least rows to split": (3, 1, False, {"min_samples_split": 9}),
    "least weight": (3, 1, True, {"min_weight_fraction_leaf": 0.15}),
    "squared error": (9, 1, True, {"criterion": "squared_error"}),
    "two outputs of numbers": (9, 2, False, {"criterion": "squared_error", "min_samples_leaf": 2}),
    "absolute error": (9, 1, True, {"criterion": "absolute_error"}),
    "poisson": (4, 1, False, {"criterion": "poisson"}),
}


def case(name, seed, n, span=4):
    n_values, n_outputs, weighted, options = CASES[name]
    rng = np.random.default_rng(seed)
    y = rng.integers(0, n_values, (n, n_outputs)).squeeze()
    options = options | ({"weights": rng.uniform(0.2, 3, n)} if weighted else {})
    task = "regression" if "criterion" in options else "classification"
    return raw_table(rng, n, span), y, options | {"task": task}


@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("name", CASES)
def test_finds_the_best_tree_of_a_tiny_table(name, depth):
    for seed in range(2):
        table, y, options = case(name, seed, 24)
        tree = look(table, y, depth, **options)
        assert ftree.depth(tree) <= depth
        best = brute_force(table, y, depth, options)
        assert loss_of(tree, table, y, options) == pytest.approx(best)


@pytest.mark.parametrize("name", CASES)
def test_beats_greedy_in_any_order_on_any_threads(name):
    table, y, options = case(name, 0, 300, span=200)
    tree = look(table, y, **options, threads=1)
    greedy = ftree.build(table, y, max_depth=3, **options)
    assert loss_of(tree, table, y, options) < loss_of(greedy, table, y, options)

    order = np.random.default_rng(1).permutation(len(y))
    shuffled = {name: [table[name][row] for row in order] for name in "cba"}
    if "weights" in options:
        options["weights"] = options["weights"][order]
    assert look(shuffled, y[order], **options, threads=3) == tree


def parity(n, n_bits, n_noise=3, seed=0):
    x = np.random.default_rng(seed).integers(0, 8, (n, n_bits + n_noise)) / 8
    return x, (x[:, -n_bits:] >= 0.5).sum(axis=1) % 2


@pytest.mark.parametrize("depth", [2, 3, 4])
def test_learns_parity_among_noise(depth):
    x, y = parity(600, depth)
    assert (ftree.predict(look(x, y, depth), x) == y).all()
    assert (ftree.predict(ftree.build(x, y, max_depth=depth), x) != y).any()


def test_asks_about_dates_and_grades_as_greedy_does():
    grades = ["low", "mid", "high", "top"]
    days = [date(2024, 1, 1) + timedelta(2 * day) for day in range(6)]
    table = {"day": days * 4, "grade": [grade for grade in grades for _ in days]}
    y = [
        (day > days[2]) != (grade in grades[2:]) for day, grade in zip(*table.values(), strict=True)
    ]
    tree = look(table, y, 2, types={"grade": grades})
    asked = {
        each.split.feature: each.split for each in preorder(tree.root) if hasattr(each, "split")
    }
    assert asked["day"].value.date() == date(2024, 1, 6)
    assert asked["grade"].levels == {"low", "mid"}
    assert ftree.predict(tree, table).tolist() == y


def test_orders_many_levels_by_their_rates():
    rng = np.random.default_rng(0)
    level, x = rng.integers(0, 12, 900), rng.random(900)
    table = {"level": [f"n{each}" for each in level], "x": x}
    y = np.where(level % 3 == 0, x > 0.9, x < 0.8)
    assert (ftree.predict(look(table, y, 2), table) == y).all()


def test_level_penalty_keeps_a_column_of_chance_out():
    rng = np.random.default_rng(0)
    x = rng.random(1500)
    table = {"code": [f"n{each}" for each in rng.integers(0, 300, 1500)], "x": x}
    y = rng.random(1500) < 0.4 + 0.2 * (x > 0.5)
    assert look(table, y, 1).root.split.feature == "code"
    assert look(table, y, 1, level_penalty=True).root.split.feature == "x"
    assert look(table, y, 2, level_penalty=True).root.split.feature == "x"


def test_statistics_are_those_of_the_real_rows():
    table, y, options = case("costs", 0, 200)
    tree = look(table, y, **options)
    assert tree == ftree.refit(tree, table, y, weights=options["weights"])
    assert tree.root.stats.counts == pytest.approx(np.bincount(y, options["weights"]))


def test_keeps_splits_that_only_rank_rows():
    x = np.arange(100.0)
    y = (x >= 50) & (x % 5 == 2)
    assert look({"x": x}, y, 1) == ftree.build({"x": x}, y, max_depth=1)


@pytest.mark.parametrize("most", [1, 3, 5])
def test_keeps_to_max_leaf_nodes(most):
    table, y, options = case("three classes", 3, 200, span=50)
    tree = look(table, y, **options, max_leaf_nodes=most)
    greedy = ftree.build(table, y, max_depth=3, max_leaf_nodes=most, **options)
    assert len(list(ftree.leaves(tree))) <= most
    assert loss_of(tree, table, y, options) <= loss_of(greedy, table, y, options)


def test_prunes_to_the_best_leaves_and_not_the_first():
    x, y = parity(400, 2)
    noisy = y ^ (np.random.default_rng(0).random(400) < 0.1)
    assert (ftree.predict(look(x, noisy, 3, max_leaf_nodes=4), x) == y).all()


def test_keeps_to_min_impurity_decrease():
    table, y, options = case("squared error", 0, 200, span=50)

    def least_gain(tree):
        nodes = [each for each in preorder(tree.root) if isinstance(each, ftree.Node)]
        gains = [each.stats.loss - sum(c.stats.loss for c in each.children) for each in nodes]
        return min(gains) / tree.root.stats.weight

    assert least_gain(look(table, y, **options)) < 0.1
    assert least_gain(look(table, y, **options, min_impurity_decrease=0.1)) >= 0.1


def test_cuts_only_between_max_bins():
    x = np.random.default_rng(0).permuted(np.tile(np.arange(200.0), (2, 1)), axis=1).T
    tree = look(x, (x[:, 0] < 90) != (x[:, 1] < 60), max_bins=4)
    cuts = {each.split.value for each in preorder(tree.root) if isinstance(each, ftree.Node)}
    assert cuts <= {49.5, 99.5, 149.5}


@pytest.mark.parametrize("factor, offset", [(2.0**-200, 0), (2.0**200, 0), (1, 2.0**40)])
def test_the_scale_of_targets_and_weights_does_not_matter(factor, offset):
    table, y, options = case("squared error", 0, 100, span=30)
    plain = look(table, y, **options)
    scaled = look(table, y * factor + offset, **options | {"weights": options["weights"] * factor})
    assert (ftree.apply(plain, table) == ftree.apply(scaled, table)).all()


def test_a_sample_of_a_long_table_is_the_same_in_any_order(monkeypatch):
    monkeypatch.setattr(lookahead, "MOST_ROWS", 300)
    x, y = parity(3000, 2)
    noisy = y ^ (np.arange(3000) % 10 == 0)
    tree = look(x, noisy, min_samples_leaf=200)
    assert tree == look(x[::-1], noisy[::-1], min_samples_leaf=200)
    assert min(leaf.stats.rows for leaf in ftree.leaves(tree)) >= 200
    assert (ftree.predict(tree, x) == y).all()


def test_a_fold_learns_from_its_own_rows_alone():
    table, y, options = case("three classes", 0, 200, span=50)
    settings = BuildOptions(max_depth=3, **options)
    problem, rows = pose(table, y, settings), np.arange(0, 200, 2)
    alone = lookahead.LookaheadGrower(problem.take(rows), settings).tree()
    assert lookahead.LookaheadGrower(problem, settings).tree(rows) == alone


def test_fit_prunes_the_questions_that_are_noise():
    x, y = parity(500, 2)
    noisy = y ^ (np.random.default_rng(0).random(500) < 0.1)
    pruning = {"rule": "one_se", "folds": 3}
    tree = ftree.fit(x, noisy, search="lookahead", max_depth=3, pruning=pruning)
    assert len(list(ftree.leaves(tree))) < 8
    assert {each.name for each in tree.used_features} == {"x3", "x4"}
    assert (ftree.predict(tree, x) == y).mean() > 0.95


@pytest.mark.parametrize(
    "x, y, depth",
    [
        ([1], ["a"], 3),
        ([1, 1], ["a", "b"], 3),
        ([None, None], ["a", "b"], 2),
        ([1, 2], ["a", "b"], 0),
    ],
)
def test_gives_a_leaf_where_nothing_can_be_asked(x, y, depth):
    assert look({"x": x}, y, depth).root.prediction == "a"


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"max_depth": None}, "max_depth of at most 4, but it is not set"),
        ({"max_depth": 5}, "max_depth of at most 4, but it is 5"),
        ({"split": "multiway"}, "split: multiway"),
        ({"splitter": "random"}, "splitter: random"),
        ({"max_features": 1}, "max_features"),
        ({"monotonic_cst": {"x": 1}}, "monotonic_cst"),
        ({"criterion": lambda stats: stats[2]}, "criterion of your own"),
    ],
)
def test_refuses_what_it_cannot_honour(options, cause):
    with pytest.raises(ftree.FtreeError, match=cause):
        look({"x": [1, 2, 3]}, [0.5, 1.5, 2.5], **options)
