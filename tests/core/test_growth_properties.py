import copy
import itertools
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ftree
from ftree import Leaf, Node
from ftree.core import binning, frontier, plots, settings, subtrees, workspace
from ftree.data.convert import as_table
from tests import oracle
from tests.marks import ignore_unseen_warnings
from tests.strategies import FOR_CLASSES, FOR_NUMBERS, cases

modes = st.sampled_from(["binary", "multiway"])


def coarse_bins(count=3):
    """So few bins that even a small table has to be searched inside them."""
    return mock.patch.multiple(binning, FEW_VALUES=count, BINS=count)


def lanes_up_to(rows):
    """With 0, every node is searched by its histograms."""
    return mock.patch.object(settings, "LANE_ROWS", rows)


def splits(tree):
    return ftree.fold(tree, lambda leaf: None, lambda node, below: (node.split, below))


def assert_every_split_is_best(case, split, min_leaf, lane_rows=0):
    with coarse_bins(), lanes_up_to(lane_rows):
        tree = case.build(split=split, min_samples_leaf=min_leaf)
    for node, rows in oracle.nodes_with_rows(tree, case.columns):
        part = case.take(rows)
        best = oracle.best_gain(*part, split == "multiway", min_leaf)
        assert node.stats.rows == len(rows)
        assert node.stats.impurity == pytest.approx(oracle.impurity(*part[1:]), abs=1e-9)
        if isinstance(node, Leaf):
            assert best is None or (part.y == part.y[0]).all()
        else:
            goes = oracle.routes(node, case.columns, rows)
            gain = oracle.gain(part.y, part.weights, goes, case.criterion)
            assert gain == pytest.approx(best, abs=1e-8)
            assert gain > -1e-12


@pytest.mark.parametrize("lane_rows", [0, 64])
@given(cases(("gini", "entropy", "squared_error", "poisson")), st.integers(1, 3))
def test_two_way_splits_score_as_brute_force(lane_rows, case, min_leaf):
    assert_every_split_is_best(case, "binary", min_leaf, lane_rows)


@pytest.mark.parametrize("lane_rows", [0, 64])
@given(cases(("absolute_error",), kinds=("few", "many")), st.integers(1, 3))
def test_thresholds_by_absolute_error_score_as_brute_force(lane_rows, case, min_leaf):
    assert_every_split_is_best(case, "binary", min_leaf, lane_rows)


@pytest.mark.parametrize("n_rows", [40, 300, 3000])
@pytest.mark.parametrize("n_outputs", [1, 2])
def test_bounds_on_absolute_error_never_hide_the_best_column(n_rows, n_outputs):
    for seed in range(12):
        random = np.random.default_rng(seed)
        x = random.normal(size=(n_rows, 12))
        x[:, :6] = x[:, :1] + 0.05 * x[:, :6]  # close rivals
        y = (0.3 * x[:, :1] + random.standard_t(2, (n_rows, n_outputs))).round(seed % 3)
        x[:, ::2][random.random((n_rows, 6)) < 0.1] = np.nan
        weights = random.lognormal(size=n_rows) if seed % 2 else None
        tree = ftree.build(x, y, criterion="absolute_error", weights=weights, max_depth=2)
        for path in [(), (0,), (1,)]:
            if isinstance(node := ftree.subtree(tree, path), Node):
                searched_in_full = ftree.runner_ups(tree, x, path, y, weights=weights)
                assert node.split == searched_in_full[0].split


@given(cases(("gini", "entropy", *FOR_NUMBERS)))
def test_multiway_splits_score_as_brute_force(case):
    assert_every_split_is_best(case, "multiway", 1)


@given(cases(("gain_ratio",), most_outputs=1))
def test_gain_ratio_picks_the_best_ratio_among_gains_of_at_least_the_average(case):
    tree = case.build(split="multiway", max_depth=1)
    found = ftree.runner_ups(tree, case.columns, (), case.y, weights=case.weights, split="multiway")
    ratios = {}
    for each in found:
        values = case.columns[each.split.feature]
        goes = np.array([each.split.route(value) for value in values])
        best = oracle.best_gain({"": values}, *case[1:], multiway=True)
        assert each.gain == pytest.approx(best, abs=1e-9)
        if best >= np.mean([other.gain for other in found]) - 1e-9:
            ratios[each.split] = best / ftree.entropy(np.bincount(goes, case.weights))
    if isinstance(tree.root, Node):
        assert ratios[tree.root.split] == pytest.approx(max(ratios.values()), abs=1e-8)


@given(cases(most_rows=300), st.sampled_from([2, 5, 17]), st.sampled_from([None, 1]))
def test_bins_never_change_an_exact_tree(case, count, max_features):
    usual = case.build(max_features=max_features)
    for lane_rows in (0, 12):  # bins come from a sample, or from ranks
        with coarse_bins(count), lanes_up_to(lane_rows):
            assert case.build(max_features=max_features) == usual


@pytest.mark.parametrize("seed", range(16))
def test_bounds_in_large_noisy_nodes_never_hide_the_best_threshold(seed):
    random, n = np.random.default_rng(seed), 12_000
    x = random.normal(size=(n, 40))
    x[:, ::3][random.random((n, 14)) < 0.1] = np.nan
    y = random.standard_t(3 + 10 * (seed % 2), (n, 1 + seed // 8))
    y[(x[:, 1] > 0.3) & (x[:, 1] < 0.3 + seed / 1000)] += 1.5  # a bump that one bin can hold
    options = {"weights": random.lognormal(size=n) if seed & 2 else None, "max_depth": 4}
    with coarse_bins(2):  # nearly every row is sorted
        expected = ftree.build(x, y, **options)
    for count in (30, 300):
        with coarse_bins(count):
            assert ftree.build(x, y, **options) == expected


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["two classes", "a rare class", "four classes", "counts"])
def test_logarithmic_bounds_never_hide_the_best_threshold(kind, seed):
    random, row_count = np.random.default_rng(seed), 12_000
    x = random.normal(size=(row_count, 6))
    signal = x[:, :3].sum(axis=1) + random.normal(size=row_count)
    x[:, ::2][random.random((row_count, 3)) < 0.1] = np.nan
    y = {
        "two classes": signal > 0,
        "a rare class": signal > 4.5,
        "four classes": np.digitize(signal, [-2, 0, 3]).astype(str),
        "counts": random.poisson(np.exp(signal / 3)),
    }[kind]
    options = {
        "criterion": "poisson" if kind == "counts" else "entropy",
        "weights": random.lognormal(size=row_count) if seed % 2 else None,
        "max_depth": 3,
    }
    with coarse_bins(2):  # nearly every row is sorted
        expected = ftree.build(x, y, **options)
    for bin_count in (30, 300):
        with coarse_bins(bin_count):
            assert ftree.build(x, y, **options) == expected


@pytest.mark.parametrize("common", [0.0, 0.7, np.inf])
def test_a_common_value_has_a_bin_to_itself(common):
    random = np.random.default_rng(0)
    x = np.where(random.random(100_000) < 0.9, common, random.normal(size=100_000))
    binned = binning.bin_features(as_table({"x": x}), {}).binned
    (code,) = set(binned.codes[x == common])
    assert binned.lows[code] == binned.highs[code] == common


def test_a_search_that_can_gather_only_a_few_columns_at_once():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(6000, 12)), random.normal(size=6000)
    expected = ftree.build(x, y, min_samples_leaf=20)
    with mock.patch.object(workspace, "_ANY_GATHER", 0):
        assert ftree.build(x, y, min_samples_leaf=20, threads=2) == expected


@given(
    cases(most_rows=100),
    modes,
    st.sampled_from([{}, {"max_bins": 5}, {"min_weight_fraction_leaf": 0.1}, {"max_features": 1}]),
)
def test_lanes_never_change_a_tree(case, split, options):
    with lanes_up_to(0):
        without = case.build(split=split, **options)
    assert case.build(split=split, **options) == without


@pytest.mark.parametrize("criterion", ["gini", "gain_ratio", "squared_error", "poisson"])
def test_lanes_never_change_a_tree_of_many_columns(criterion):
    random = np.random.default_rng(0)
    x = random.normal(size=(1500, 43))
    x[:, ::3] = x[:, ::3].round(1)
    x[:, 1::7] = 1 + x[:, 1::7].round(2) * 2.0**-44  # they differ in their last bits alone
    x[:, 5] = np.where(abs(x[:, 5]) > 1, x[:, 5] * np.inf, x[:, 5])
    y = np.floor(np.exp(x[:, 0] + np.sign(x[:, 8] - 1) + x[:, 41]).clip(0, 3))
    x[:, ::4][random.random(x[:, ::4].shape) < 0.2] = np.nan
    with lanes_up_to(0):
        without = ftree.build(x, y, criterion=criterion)
    assert ftree.build(x, y, criterion=criterion) == without


@given(cases(), modes, st.sampled_from([{}, {"max_features": 1}, {"splitter": "random"}]))
def test_subtrees_grow_as_levels_do(case, split, options):
    with mock.patch.object(frontier.RowsInMemory, "suits_subtrees", False):
        by_level = case.build(split=split, **options)
    with mock.patch.object(plots, "_PLOT_SUMS", 1):  # so that the plot fills up again and again
        assert case.build(split=split, **options) == by_level


@pytest.mark.parametrize("size", [1, 300, 3000])
@pytest.mark.parametrize("options", [{}, {"split": "multiway"}, {"class_weight": "balanced"}])
def test_a_plot_that_is_used_many_times_loses_no_node(size, options):
    random = np.random.default_rng(0)
    data = {"x": random.normal(size=4000), "kind": random.choice(list("abcdefgh"), 4000)}
    y = random.choice(list("yn"), 4000)
    in_one_plot = ftree.build(data, y, **options)
    with mock.patch.object(plots, "_PLOT_SUMS", size):
        assert ftree.build(data, y, **options) == in_one_plot


@given(cases(), modes, st.sampled_from([{}, {"max_bins": 3}, {"splitter": "random"}]))
def test_order_of_rows_and_columns_never_matters(case, split, options):
    shuffled = case.take(np.random.default_rng(0).permutation(len(case.y)))
    shuffled = shuffled._replace(columns=dict(reversed(shuffled.columns.items())))
    assert shuffled.build(split=split, **options) == case.build(split=split, **options)


@pytest.mark.parametrize("criterion", FOR_CLASSES + FOR_NUMBERS)
def test_threads_never_matter(criterion):
    random = np.random.default_rng(0)
    n = 70_000
    data = {f"x{at}": random.normal(size=n).round(at + 1) for at in range(3)}
    data["kind"] = random.choice(list("abcdefghijklmnop"), n)
    y = np.floor(np.exp(data["x1"] + random.normal(size=n)).clip(0, 4))
    options = {"criterion": criterion, "weights": random.random(n), "max_depth": 9}
    assert len({ftree.build(data, y, threads=count, **options) for count in (1, 2, 5)}) == 1


@pytest.mark.parametrize("worth_sharing", [0, 10**9])
@pytest.mark.parametrize(
    "options", [{}, {"split": "multiway"}, {"class_weight": "balanced"}, {"max_features": 2}]
)
def test_threads_that_trade_subtrees_never_matter(options, worth_sharing):
    random = np.random.default_rng(0)
    n = 20_000
    data = {f"x{at}": random.normal(size=n).round(at + 1) for at in range(3)}
    data["kind"] = random.choice(list("abcdefghijklmnop"), n)
    y = data["x1"] + (data["kind"] > "h") + random.normal(size=n) > 1
    options = options | {"weights": random.random(n)}
    with mock.patch.object(subtrees, "_WORTH_SHARING", worth_sharing):
        assert len({ftree.build(data, y, threads=count, **options) for count in (1, 2, 5)}) == 1


@pytest.mark.parametrize("turn", [0, 1, 3])
def test_an_interruption_of_one_thread_stops_them_all(turn):
    x, turns, work = (
        np.random.default_rng(0).normal(size=(20_000, 4)),
        itertools.count(),
        plots.Planter.work,
    )

    def interrupted(planter):
        if next(turns) == turn:
            raise KeyboardInterrupt
        return work(planter)

    with mock.patch.object(plots.Planter, "work", interrupted), pytest.raises(KeyboardInterrupt):
        ftree.build(x[:, 1:], x[:, 0], threads=3)
    assert len(ftree.leaves(ftree.build(x[:, 1:], x[:, 0], threads=3))) == len(x)


@pytest.mark.parametrize("options", [{}, {"max_leaf_nodes": 9}, {"criterion": "absolute_error"}])
def test_an_abandoned_search_looks_at_no_more_columns(options):
    x = np.random.default_rng(0).normal(size=(3000, 3))
    with mock.patch.object(workspace, "abandoned", lambda: bytearray([1])):
        assert isinstance(ftree.build(x, x[:, 0], **options).root, Leaf)


@ignore_unseen_warnings
@given(cases(), modes)
def test_weight_k_is_k_copies(case, split):
    counts = np.random.default_rng(1).integers(0, 4, len(case.y))
    counts[0] = 2
    copies = case.take(np.repeat(np.arange(len(counts)), counts))
    weighted = case.build(weights=counts, split=split)
    copied = copies.build(weights=None, split=split)
    assert splits(weighted) == splits(copied)
    assert np.allclose(ftree.predict(weighted, case.columns), ftree.predict(copied, case.columns))


@given(
    cases(),
    modes,
    st.sampled_from(
        [{}, {"max_bins": 4}, {"splitter": "random", "max_bins": 4}, {"splitter": "random"}]
    ),
)
def test_statistics_add_up_and_count_the_rows_that_arrive(case, split, options):
    with coarse_bins():
        tree = case.build(split=split, **options)
    for node, rows in oracle.nodes_with_rows(tree, case.columns):
        assert node.stats.rows == len(rows) > 0
        assert node.stats.weight == pytest.approx(case.weights[rows].sum())
        if not tree.classes:
            means = np.average(case.y[rows], axis=0, weights=case.weights[rows])
            assert node.stats.means == pytest.approx(means)
        elif isinstance(node, Node):
            below = np.sum([child.stats.counts for child in node.children], axis=0)
            assert node.stats.counts == pytest.approx(below)


@given(
    cases((*FOR_CLASSES, "squared_error", "absolute_error")),
    modes,
    st.sampled_from(["best", "random"]),
)
def test_leaves_are_pure_on_consistent_data(case, split, splitter):
    first = {row: at for at, row in enumerate(zip(*case.columns.values(), strict=True))}
    case = case.take(list(first.values()))
    predicted = ftree.predict(case.build(split=split, splitter=splitter), case.columns)
    assert np.array_equal(predicted.reshape(case.y.shape), case.y)


@given(cases(), modes, st.integers(0, 4), st.integers(2, 9), st.integers(1, 4), st.integers(1, 7))
def test_limits_hold(case, split, depth, to_split, in_leaf, n_leaves):
    tree = case.build(
        split=split,
        max_depth=depth,
        min_samples_split=to_split,
        min_samples_leaf=in_leaf,
        max_leaf_nodes=n_leaves,
        min_impurity_decrease=0.01,
        min_weight_fraction_leaf=0.08,
    )
    assert ftree.depth(tree) <= depth
    assert len(ftree.leaves(tree)) <= n_leaves
    total = tree.root.stats.weight
    for node, _ in oracle.nodes_with_rows(tree, case.columns):
        if isinstance(node, Node):
            assert node.stats.rows >= to_split
            assert min(child.stats.rows for child in node.children) >= in_leaf
            assert min(child.stats.weight for child in node.children) >= 0.08 * total - 1e-9
            saved = node.stats.loss - sum(child.stats.loss for child in node.children)
            assert saved / total >= 0.01 - 1e-9


@given(cases(), modes, st.integers(1, 9))
def test_a_leaf_limit_cuts_the_full_tree(case, split, n_leaves):
    full, limited = case.build(split=split), case.build(split=split, max_leaf_nodes=n_leaves)
    assert oracle.is_pruning_of(limited.root, full.root)
    if split == "binary":
        assert len(ftree.leaves(limited)) == min(n_leaves, len(ftree.leaves(full)))


@ignore_unseen_warnings
@given(cases(), modes)
def test_batch_prediction_equals_the_walk(case, split):
    tree = case.take(range(len(case.y) // 2 + 1)).build(split=split)
    predicted, numbers = ftree.predict(tree, case.columns), ftree.apply(tree, case.columns)
    for node, rows in oracle.nodes_with_rows(tree, case.columns):
        for row in rows if isinstance(node, Leaf) else ():
            one = ftree.predict_one(tree, {name: each[row] for name, each in case.columns.items()})
            assert np.array_equal(predicted[row], node.prediction)
            assert one == node.prediction
            assert ftree.leaves(tree)[numbers[row]] is node


@given(cases(kinds=("few", "many")))
def test_a_rising_change_to_a_feature_keeps_the_partition(case):
    bent = {
        name: [None if value is None else np.exp(3 * value) for value in values]
        for name, values in case.columns.items()
    }
    after = ftree.apply(case._replace(columns=bent).build(), bent)
    assert np.array_equal(after, ftree.apply(case.build(), case.columns))


@given(cases(FOR_NUMBERS[:2]), st.sampled_from([2.0**-70, 3.0, 1e6]), st.sampled_from([0, 1e9]))
def test_the_scale_of_the_target_never_matters(case, scale, offset):
    case = case._replace(y=case.y.round())
    assert splits(case._replace(y=(case.y + offset) * scale).build()) == splits(case.build())


@given(cases(), modes)
def test_no_call_changes_its_arguments(case, split):
    data = {
        name: np.array(each, object if isinstance(each[0], str) else float)
        for name, each in case.columns.items()
    }
    before = copy.deepcopy((data, case.y, case.weights))
    tree = ftree.build(data, case.y, weights=case.weights, criterion=case.criterion, split=split)
    twin = copy.deepcopy(tree)
    ftree.predict(tree, data)[:] = 0
    ftree.prune(tree, lambda node: True)
    ftree.prune_reduced_error(tree, data, case.y)
    ftree.prune_cost_complexity(tree, 0.1)
    ftree.refit(tree, data, case.y)
    assert tree == twin
    np.testing.assert_equal((data, case.y, case.weights), before)
    assert all(each.flags.writeable for each in (*data.values(), case.y, case.weights))


@given(cases(most_classes=2), modes, st.sampled_from([1, -1]))
def test_constraints_hold_on_any_input_after_any_edit(case, split, direction):
    random, n = np.random.default_rng(2), len(case.y)
    case = case._replace(columns=case.columns | {"x": random.integers(0, 9, n).tolist()})
    tree = case.build(split=split, monotonic_cst={"x": direction})
    other = random.permutation(case.y)
    edited = [
        tree,
        ftree.prune_cost_complexity(tree, 0.02),
        ftree.prune_reduced_error(tree, case.columns, other),
        ftree.refit(tree, case.columns, other),
        ftree.force_split(tree, (), ftree.Threshold("x", 3.5), case.columns, other),
    ]
    for each in edited:
        answers = []
        for x in range(-1, 10):
            data = case.columns | {"x": [x] * n}
            if tree.classes:
                rates = ftree.predict_proba(each, data)
                answers.append([one[:, -1] for one in (rates if case.y.shape[1] > 1 else [rates])])
            else:
                answers.append(ftree.predict(each, data))
        assert (direction * np.diff(answers, axis=0) >= 0).all()


@given(st.lists(st.floats(0, 1e300), min_size=1, max_size=9))
def test_measures_keep_to_their_ranges(counts):
    assert 0 <= ftree.entropy(counts) <= np.log2(len(counts))
    assert 0 <= ftree.gini(counts) <= 1 - 1 / len(counts)


@given(st.lists(st.integers(1, 1000), min_size=2, max_size=9))
def test_measures_are_symmetric_and_greatest_for_equal_counts(counts):
    uniform = [1] * len(counts)
    assert ftree.entropy(uniform) == pytest.approx(np.log2(len(counts)))
    assert ftree.gini(uniform) == pytest.approx(1 - 1 / len(counts))
    for measure in (ftree.entropy, ftree.gini):
        assert measure(counts) == pytest.approx(measure(sorted(counts)))
        # Strictly inside the range, which clipping to it could not produce.
        assert len(set(counts)) == 1 or 0 < measure(counts) < measure(uniform)
