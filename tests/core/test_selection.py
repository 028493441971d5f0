"""What the default `fit` chooses on hard kinds of data, and by each metric."""

import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import ftree
from ftree.core.tree import arrays_of
from tests.core.helpers import fit_with_diagnostics
from tests.marks import ignore_leak_warnings, ignore_unpredicted_warnings

pytestmark = [ignore_leak_warnings, ignore_unpredicted_warnings]


def count_leaves(tree):
    return int(arrays_of(tree).n_leaves[0])


def create_rare_event(row_count, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=row_count)
    return {"x": x}, random.random(row_count) < 1 / (1 + np.exp(6 - 2.5 * x))


def create_percentile_classes(row_count, class_count, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(row_count, 4))
    ranks = np.argsort(np.argsort(x.sum(axis=1) + random.normal(size=row_count)))
    return x, (ranks * class_count // row_count).astype(str)


def test_a_rare_event_keeps_the_leaves_that_rank_it():
    tree = ftree.fit(*create_rare_event(10_000, 0), min_samples_leaf=500)
    assert ftree.evaluate(tree, *create_rare_event(100_000, 1)).auc >= 0.91


@pytest.mark.parametrize("seed", range(3))
def test_heavy_tailed_amounts_keep_the_split_on_their_frequency(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(20_000, 3))
    has_claim = random.random(20_000) < np.where(x[:, 0] > 0.5, 0.15, 0.04)
    tree = ftree.fit(x, has_claim * random.lognormal(7, 1.3, 20_000))
    assert (count_leaves(tree), tree.root.split.feature) == (2, "x0")
    assert tree.root.split.value == pytest.approx(0.5, abs=0.1)


def test_random_labels_give_one_leaf():
    leaf_counts = []
    for seed in range(20, 40):
        random = np.random.default_rng(seed)
        tree = ftree.fit(random.normal(size=(2000, 8)), random.integers(0, 2, 2000))
        leaf_counts.append(count_leaves(tree))
    assert leaf_counts.count(1) >= 19 and max(leaf_counts) <= 4


def test_many_classes_give_a_small_tree_that_ranks():
    train, test = (create_percentile_classes(8000, 100, seed) for seed in (0, 1))
    tree, reference = ftree.fit(*train), ftree.build(*train, max_leaf_nodes=30)
    assert count_leaves(tree) <= 30
    assert ftree.evaluate(tree, *test).auc > ftree.evaluate(reference, *test).auc > 0.65


def test_many_classes_need_no_memory_for_unpruned_trees():
    x, y = create_percentile_classes(6000, 300)
    ftree.fit(x[:600], y[:600])  # loads the kernels
    peak_bytes = []
    for grow in (ftree.fit, partial(ftree.build, max_depth=8)):
        tracemalloc.start()
        grow(x, y, threads=1)
        peak_bytes.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peak_bytes[0] < 2 * peak_bytes[1]


def test_a_large_table_needs_few_folds_unless_they_are_set():
    data, y = create_rare_event(100_000, 0)
    for pruning, tree_count in (({}, 2), ({"folds": 4}, 5)):
        totals = []
        ftree.fit(
            data, data["x"] + y, lambda _, total, add=totals.append: add(total), pruning=pruning
        )
        assert totals[-1] == tree_count


def test_a_large_noisy_table_gives_about_a_thousand_leaves_unless_more_are_allowed():
    random = np.random.default_rng(0)
    x = random.normal(size=(150_000, 8))
    y = x.sum(axis=1) + random.normal(size=150_000)
    assert 500 < count_leaves(ftree.fit(x, y)) < 1150
    assert count_leaves(ftree.fit(x, y, max_leaf_nodes=20_000)) > 1500


def test_a_large_table_without_noise_is_grown_as_deep_as_it_needs():
    random = np.random.default_rng(0)
    x, steps = random.random(60_000) * 3000, random.normal(size=3000)
    tree = ftree.fit({"x": x}, steps[x.astype(int)], max_leaf_nodes=20_000)
    assert ftree.evaluate(tree, {"x": np.arange(3000) + 0.5}, steps).r2 > 0.99


@pytest.mark.parametrize(
    ("row_count", "bit_count", "used_count"), [(20_000, 10, 10), (60_000, 6, 3)]
)
@pytest.mark.parametrize("seed", range(2))
def test_parity_is_kept_whole(row_count, bit_count, used_count, seed):
    x = np.random.default_rng(seed).integers(0, 2, (row_count, bit_count))
    y = x[:, :used_count].sum(axis=1) % 2
    assert (ftree.predict(ftree.fit(x, y), x) == y).all()


@pytest.mark.parametrize(("first_count", "second_count"), [(5, 5), (4, 4), (3, 997), (3, 57)])
def test_a_few_separable_rows_are_split(first_count, second_count):
    y = ["a"] * first_count + ["b"] * second_count
    data = {"x": np.arange(len(y)) / 2}
    assert ftree.predict(ftree.fit(data, y), data).tolist() == y


@pytest.mark.parametrize(("row_count", "rare_count"), [(60_000, 100), (5000, 10)])
def test_a_separable_rare_class_is_predicted(row_count, rare_count):
    x = np.random.default_rng(0).normal(size=(row_count, 3))
    y = np.where(x[:, 1] > 0, "a", "b")
    y[:rare_count] = "c"
    x[:rare_count, 0] += 20
    assert (ftree.predict(ftree.fit(x, y), x) == y).all()


@pytest.mark.parametrize("options", [{"costs": {"y": {"n": 50}}}, {"class_weight": {"y": 200}}])
def test_weighted_classes_keep_the_labels_of_separable_rows(options):
    data = {"x": np.r_[0:50, 1000:1050] / 2}
    y = np.where(data["x"] > 250, "y", "n")
    assert (ftree.predict(ftree.fit(data, y, **options), data) == y).all()


def test_shrinkage_does_not_flatten_a_tree_whose_pruning_is_set():
    table = ftree.read_table(Path(__file__).parents[2] / "specs/data/weather.csv")
    tree = ftree.fit(table, "play", split="multiway", pruning="pessimistic")
    assert (count_leaves(tree), ftree.evaluate(tree, table).accuracy) == (5, 1)


@pytest.mark.parametrize("role", ["group", "time"])
def test_one_unusual_group_or_period_does_not_decide_alone(role):
    random = np.random.default_rng(0)
    x, block_indices = random.normal(size=(60_000, 2)), np.arange(60_000) // 12_000
    y = np.where(block_indices < 4, 2 * (x[:, 0] > 0), 1) + random.normal(size=60_000)
    assert count_leaves(ftree.fit(x, y, max_depth=4, **{role: block_indices})) == 2


def test_one_outlier_gets_no_leaf_of_its_own():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(1000, 3)), random.normal(size=1000)
    y[0] = 1e6
    assert count_leaves(ftree.fit(x, y)) == 1


def test_no_default_probability_is_zero_or_one():
    x = np.arange(200.0)
    shrunk = ftree.predict_proba(ftree.fit({"x": x}, x > 90), {"x": x})
    assert 0 < shrunk.min() < 0.01
    raw = ftree.predict_proba(ftree.fit({"x": x}, x > 90, shrinkage=0), {"x": x})
    assert set(raw.ravel()) == {0, 1}


@pytest.mark.parametrize("metric", ["log_loss", "brier", "auc", "accuracy"])
def test_the_curve_is_in_the_unit_of_evaluate(metric):
    random = np.random.default_rng(0)
    data = {"x": np.arange(4000) % 2 * 1.0}
    y = random.random(4000) < 0.1 + 0.6 * data["x"]
    fitted = fit_with_diagnostics(data, y, pruning={"metric": metric})
    assert (fitted.curve.measure, fitted.curve.leaves) == (metric, (2, 1))
    trees = fitted.tree, ftree.build(data, y, min_samples_split=5000)
    expected = [getattr(ftree.evaluate(tree, data, y), metric) for tree in trees]
    assert fitted.curve.losses == pytest.approx(expected, rel=0.005)


def test_accuracy_drops_the_splits_that_only_rank():
    random = np.random.default_rng(0)
    data = {"x": random.random(8000)}
    y = random.random(8000) < np.array([0.02, 0.3, 0.7, 0.98])[(data["x"] * 4).astype(int)]
    leaf_counts = {
        metric: count_leaves(ftree.fit(data, y, pruning={"metric": metric}))
        for metric in ("log_loss", "brier", "auc", "accuracy")
    }
    assert leaf_counts == {"log_loss": 4, "brier": 4, "auc": 4, "accuracy": 2}


def test_a_metric_that_does_not_apply_is_refused():
    data, y = create_rare_event(500, 0)
    with pytest.raises(ftree.FtreeError, match="no costs are set"):
        ftree.fit(data, y, pruning={"metric": "cost"})
    with pytest.raises(ftree.FtreeError, match="is for classification"):
        ftree.fit(data, data["x"] + y, pruning={"metric": "auc"})


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (1799.2, 1800.22065, 1800),
        (0.1, 0.2, 0.15),
        (5, 101, 50),
        (-0.37, 0.012, 0),
        (-12.61, -12.58, -12.6),
    ],
)
def test_a_threshold_is_the_shortest_decimal_in_the_gap(low, high, expected, dtype):
    x = np.array([low, high] * 20, dtype)[:, None]
    assert ftree.fit(x, ["a", "b"] * 20).root.split.value == expected


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scale", [1e-30, 1e-3, 1.0, 1e9])
@pytest.mark.parametrize("bins", [None, 16])
def test_short_thresholds_move_no_training_row(scale, dtype, bins):
    random = np.random.default_rng(0)
    x = ((1 + random.normal(size=(1500, 2)) * [1, 1e-5]) * scale).astype(dtype)
    y = random.integers(0, 2, 1500)
    options = {"criterion": "gini", "max_bins": bins}
    short, midpoint = ftree.fit(x, y, pruning="none", **options), ftree.build(x, y, **options)
    assert (ftree.apply(short, x) == ftree.apply(midpoint, x)).all()
