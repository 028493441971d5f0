import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ftree
from ftree.core import guided
from ftree.core.problem import pose
from ftree.core.tree import arrays_of
from ftree.options import FitOptions
from tests.strategies import cases


def hills(n=300, seed=0):
    random = np.random.default_rng(seed)
    data = {name: random.random(n) for name in "abcde"}
    y = np.sin(3 * data["a"]) + data["b"] + data["c"] + random.normal(0, 0.3, n)
    return data, y


def assert_real_statistics(tree, *refit_on, **options):
    ours, real = arrays_of(tree), arrays_of(ftree.refit(tree, *refit_on, **options))
    for name in ours.by_name().keys() - (set() if tree.classes else {"estimate"}):
        np.testing.assert_array_equal(getattr(ours, name), getattr(real, name), name)
    assert ours.rows.min() > 0


@settings(max_examples=30)
@given(cases(), st.sampled_from(["binary", "multiway"]), st.integers(1, 3))
def test_statistics_and_limits_count_real_rows(case, split, fewest):
    tree = case.build(search="guided", split=split, min_samples_leaf=fewest, min_samples_split=5)
    assert_real_statistics(tree, case.columns, case.y, case.weights)
    arrays = arrays_of(tree)
    assert (arrays.rows[1:] >= fewest).all()
    assert (arrays.rows[arrays.n_children > 0] >= 5).all()


@pytest.mark.parametrize("pruning", ["cost_complexity", {"alpha": 0.002}, "none"])
def test_a_fitted_tree_has_real_statistics_and_is_saved(pruning, tmp_path):
    data, y = hills()
    tree = ftree.fit(data, y, search="guided", pruning=pruning)
    assert_real_statistics(tree, data, y)
    ftree.save(tree, tmp_path / "model.json")
    assert ftree.load(tmp_path / "model.json") == tree


def test_it_beats_greedy_search_on_new_rows():
    (data, y), (new, truth) = hills(), hills(4000, seed=1)
    greedy, ours = (ftree.fit(data, y, search=search) for search in ("greedy", "guided"))
    assert ftree.evaluate(ours, new, truth).r2 > ftree.evaluate(greedy, new, truth).r2 + 0.05


def test_rows_outside_a_fold_have_no_effect_on_its_tree():
    (data, y), (other, other_y) = hills(), hills(seed=1)
    inside, options = np.arange(300) < 200, FitOptions(search="guided")
    mixed = {name: np.where(inside, data[name], other[name]) for name in data}
    one, two = (
        guided.GuidedGrower(pose(*given, options), options).tree(np.flatnonzero(inside))
        for given in ((data, y), (mixed, np.where(inside, y, other_y)))
    )
    assert one == two


@pytest.mark.parametrize("role", ["group", "time"])
def test_no_held_out_group_or_later_row_reaches_a_forest(role, monkeypatch):
    seen, enlarged = [], guided.enlarged

    def spy(real, *rest):
        seen.append(np.bincount((real.groups if role == "group" else real.times).astype(int)))
        return enlarged(real, *rest)

    monkeypatch.setattr(guided, "enlarged", spy)
    ftree.fit(*hills(), search="guided", threads=1, **{role: np.arange(300.0) // 10})
    assert len(seen) == 6
    for counts in seen[:-1]:
        assert counts.sum() < 300
        assert set(counts) == ({0, 10} if role == "group" and 0 in counts else {10})


def test_the_seed_settles_the_tree_and_threads_do_not():
    data, y = hills()
    tree = ftree.build(data, y, search="guided", threads=1)
    assert tree == ftree.build(data, y, search="guided", threads=3)
    assert tree != ftree.build(data, y, search="guided", seed=1)


def test_limits_on_size_hold():
    data, y = hills()
    assert ftree.depth(ftree.build(data, y, search="guided", max_depth=3)) == 3
    assert arrays_of(ftree.build(data, y, search="guided", max_leaf_nodes=7)).n_leaves[0] == 7
    for limit in ({"min_weight_fraction_leaf": 0.1}, {"min_samples_leaf": 30}):
        arrays = arrays_of(ftree.build(data, y, search="guided", **limit))
        assert arrays.rows.min() >= 30
        assert arrays.n_leaves[0] >= 4


@pytest.mark.parametrize("classes", [False, True])
def test_monotonic_constraints_hold(classes):
    data, y = hills()
    tree = ftree.fit(data, y > 1.6 if classes else y, search="guided", monotonic_cst={"a": 1})
    answers = []
    for a in np.linspace(0, 1, 30):
        moved = data | {"a": np.full(300, a)}
        answers.append(
            ftree.predict_proba(tree, moved)[:, 1] if classes else ftree.predict(tree, moved)
        )
    assert np.diff(answers, axis=0).min() == 0 < np.diff(answers, axis=0).max()


def test_dates_grades_and_blanks_are_split_on():
    random = np.random.default_rng(0)
    days, grade = random.integers(0, 400, 400), random.choice(["low", "mid", "top"], 400)
    x = np.where(random.random(400) < 0.3, np.nan, random.random(400))
    data = {"day": np.datetime64("2020-01-01") + days, "grade": grade, "x": x}
    y = (days > 200) & (grade != "low") & np.isfinite(x)
    tree = ftree.fit(data, y, search="guided", types={"grade": ["low", "mid", "top"]})
    assert (ftree.predict(tree, data) == y).all()
    assert arrays_of(tree).n_leaves[0] == 4


@pytest.mark.parametrize(
    "steering", [{}, {"class_weight": "balanced"}, {"costs": {True: {False: 10}}}]
)
def test_a_rare_class_is_ranked(steering):
    random = np.random.default_rng(0)
    data = {name: random.random(2000) for name in "abc"}
    y = random.random(2000) < np.where(data["a"] > 0.8, 0.25, 0.02)
    tree = ftree.fit(data, y, search="guided", **steering)
    assert tree.root.split.feature == "a"
    assert tree.root.split.value == pytest.approx(0.8, abs=0.05)
