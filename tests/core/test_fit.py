import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import ftree
from ftree.core.tree import arrays_of
from tests.core.helpers import fit_with_diagnostics
from tests.strategies import cases


def size(tree):
    return int(arrays_of(tree).n_leaves[0])


def asked(tree):
    return {feature.name for feature in tree.used_features}


def noisy_steps(n=600, seed=0):
    """Three steps in `a`, and nothing in `b`."""
    random = np.random.default_rng(seed)
    data = {"a": random.random(n), "b": random.random(n)}
    return data, np.floor(3 * data["a"]) + random.normal(0, 0.4, n)


@given(cases(), st.sampled_from(["lowest", "one_se"]))
def test_the_tree_is_the_curves_choice_from_the_pruning_path(case, rule):
    options = {"criterion": case.criterion, "weights": case.weights, "pruning": {"rule": rule}}
    fitted = fit_with_diagnostics(case.columns, case.y, **options)
    assume(fitted.curve)
    curve = fitted.curve
    assert size(fitted.tree) == curve.leaves[curve.chosen] <= size(fitted.unpruned)
    assert (np.diff(curve.leaves) < 0).all()
    assert curve.leaves[-1] == 1
    assert np.isfinite([curve.losses, curve.standard_errors]).all()


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
def test_real_steps_stay_and_noise_goes(criterion):
    tree = ftree.fit(*noisy_steps(), criterion=criterion)
    assert (size(tree), asked(tree)) == (3, {"a"})


def test_pure_noise_mostly_leaves_one_leaf():
    sizes = []
    for seed in range(9):
        data, _ = noisy_steps(300, seed)
        sizes.append(size(ftree.fit(data, np.random.default_rng(seed + 99).random(300))))
    assert np.median(sizes) == 1


def test_a_rule_without_noise_is_kept_whole():
    bits = np.tile(np.arange(8)[:, None] >> np.arange(3) & 1, (20, 1)) * 1.0
    y = bits.sum(axis=1) % 2 == 1
    assert (ftree.predict(ftree.fit(bits, y), bits) == y).all()


@pytest.mark.parametrize("rule", ["lowest", "one_se"])
@pytest.mark.parametrize("rate", [0.005, 0.03])
def test_a_rare_class_keeps_the_splits_that_rank(rule, rate):
    random = np.random.default_rng(0)
    data = {name: random.random(8000) for name in "abc"}
    y = random.random(8000) < rate * np.where(data["a"] > 0.8, 8, 1)
    fitted = fit_with_diagnostics(data, y, pruning={"rule": rule})
    assert fitted.curve.measure == "log_loss"
    assert fitted.tree.root.split.feature == "a"
    assert fitted.tree.root.split.value == pytest.approx(0.8, abs=0.05)
    assert size(fitted.tree) <= 4


def test_a_column_of_many_levels_does_not_win_by_chance():
    random = np.random.default_rng(0)
    data = {"code": [f"c{at}" for at in random.integers(0, 300, 2000)], "x": random.random(2000)}
    y = random.random(2000) < np.where(data["x"] > 0.5, 0.62, 0.38)
    assert ftree.build(data, y, max_depth=1).root.split.feature == "code"
    assert asked(ftree.fit(data, y)) == {"x"}


def test_costs_are_what_is_cross_validated():
    data, y = noisy_steps()
    fitted = fit_with_diagnostics(data, y > 1.5, costs={True: {False: 5}})
    assert fitted.curve.measure == "cost"
    assert "a" in asked(fitted.tree)


def test_one_standard_error_gives_a_smaller_tree():
    data, _ = noisy_steps(1500)
    y = data["a"] + data["b"] + np.random.default_rng(1).normal(0, 0.3, 1500)
    assert 1 < size(ftree.fit(data, y, pruning={"rule": "one_se"})) < size(ftree.fit(data, y))


@pytest.mark.parametrize("scale", [2.0**-400, 2.0**200])
def test_the_size_does_not_depend_on_units(scale):
    data, y = noisy_steps()
    assert size(ftree.fit(data, y * scale)) == 3
    assert size(ftree.fit(data, y, weights=np.full(len(y), scale))) == 3


def test_poisson_targets_may_be_tiny():
    data, y = noisy_steps()
    assert size(ftree.fit(data, (y + 3) * 2.0**-700, criterion="poisson")) == 3


@pytest.mark.parametrize("search", ["greedy", "guided"])
@pytest.mark.parametrize("y", ["a", "aa", "ab", "aab", "abc", "aaaaaaaab"])
def test_tiny_tables_keep_their_classes(y, search):
    data = {"x": np.arange(len(y)) * 1.0}
    tree = ftree.fit(data, list(y), search=search, shrinkage="auto")
    assert tree.classes == tuple(sorted(set(y)))
    assert ftree.predict_proba(tree, data).sum(axis=1) == pytest.approx(1)


def test_groups_keep_near_copies_of_a_row_from_vouching_for_it():
    random = np.random.default_rng(0)
    data = {"x": random.random(100).repeat(6) + 1e-6 * random.random(600)}
    y, group = random.normal(size=100).repeat(6), np.arange(100).repeat(6)
    assert size(fit_with_diagnostics(data, y).tree) > 80
    assert size(fit_with_diagnostics(data, y, group=group).tree) < 10


def test_folds_in_time_order_find_the_steps():
    data, y = noisy_steps(1200)
    assert size(ftree.fit(data, y, time=np.arange(1200))) == 3


def test_reduced_error_tells_the_rows_that_it_grew_on():
    fitted = fit_with_diagnostics(*noisy_steps(), pruning="reduced_error")
    assert len(fitted.rows) == fitted.tree.root.stats.rows == 450


def test_threads_change_nothing_and_progress_counts_the_trees():
    data, y = noisy_steps(10_400)
    steps = []
    tree = ftree.fit(data, y, lambda *step: steps.append(step), max_depth=6, threads=3)
    assert tree == ftree.fit(data, y, max_depth=6, threads=1)
    assert steps == [(done, 11) for done in range(1, 12)]
