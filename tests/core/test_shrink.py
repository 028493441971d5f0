import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ftree
from ftree.core.tree import arrays_of
from tests.core.helpers import fit_with_diagnostics
from tests.strategies import cases


def noisy_slope(n=400, seed=0):
    random = np.random.default_rng(seed)
    data = {"a": random.random(n), "b": random.random(n)}
    return data, data["a"] + data["b"] + random.normal(0, 0.5, n)


def test_a_worked_example():
    data = {"x": [1, 2, 3, 4]}
    tree = ftree.build(data, [0.0, 2.0, 10.0, 12.0], task="regression")
    # The root's step of 5 is halved, and its children's steps of 1 are cut to a third.
    steps = np.array([-2.5 - 1 / 3, -2.5 + 1 / 3, 2.5 - 1 / 3, 2.5 + 1 / 3])
    assert ftree.predict(ftree.shrink(tree, 4), data) == pytest.approx(6 + steps)
    assert ftree.predict(tree, data).tolist() == [0, 2, 10, 12]
    assert ftree.shrink(tree, 0) == tree


@given(cases(), st.sampled_from([0.1, 3, 1e9]))
def test_only_predictions_move_and_by_the_textbook_sum(case, strength):
    tree = case.build()
    shrunk = ftree.shrink(tree, strength)
    before, after = arrays_of(tree), arrays_of(shrunk)
    for name in before.by_name().keys() - {"estimate", "label"}:
        np.testing.assert_array_equal(getattr(before, name), getattr(after, name))
    expected = before.estimate.copy()
    for node, parent in enumerate(before.parent):
        step = before.estimate[node] - before.estimate[parent]
        expected[node] = expected[parent] + step / (1 + strength / before.weight[parent])
    np.testing.assert_allclose(after.estimate, expected, atol=1e-12)
    assert (after.estimate >= 0).all()
    assert (
        ftree.Tree(shrunk.root, tree.target, tree.classes, tree.features, tree.objective) == shrunk
    )


def test_labels_follow_the_probabilities_and_are_saved(tmp_path):
    data = {"x": [1, 2, 3, 4, 5]}
    tree = ftree.shrink(ftree.build(data, list("aaaab")), 20)
    assert ftree.predict(tree, data).tolist() == list("aaaaa")
    assert ftree.predict_proba(tree, data)[-1] == pytest.approx([0.64, 0.36])
    ftree.save(tree, tmp_path / "model.json")
    assert ftree.load(tmp_path / "model.json") == tree


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_monotonic_constraints_hold(classes, seed):
    data, y = noisy_slope(seed=seed)
    tree = ftree.shrink(ftree.build(data, y > 1 if classes else y, monotonic_cst={"a": 1}), 30)
    a, b = np.meshgrid(np.linspace(0, 1, 80), np.linspace(0, 1, 80))
    grid = {"a": a.ravel(), "b": b.ravel()}
    values = ftree.predict_proba(tree, grid)[:, 1] if classes else ftree.predict(tree, grid)
    assert (np.diff(values.reshape(a.shape)) >= 0).all()


def test_a_forest_is_shrunk_tree_by_tree():
    forest = ftree.build_forest(*noisy_slope(), n_trees=2)
    assert ftree.shrink(forest, 5).trees == tuple(ftree.shrink(tree, 5) for tree in forest.trees)


@pytest.mark.parametrize(
    "pruning", ["none", "cost_complexity", "reduced_error", "pessimistic", {"alpha": 1e-3}]
)
def test_fit_chooses_a_strength_that_helps_on_new_rows(pruning):
    (data, y), (new, truth) = noisy_slope(), noisy_slope(4000, seed=1)
    brier_gains = []
    for seed in range(3):
        options = {"pruning": pruning, "seed": seed}
        plain = ftree.fit(data, y > 1, shrinkage=0, **options)
        fitted = fit_with_diagnostics(data, y > 1, shrinkage="auto", **options)
        assert (ftree.apply(fitted.tree, new) == ftree.apply(plain, new)).all()
        assert ftree.fit(data, y > 1, shrinkage=7, **options) == ftree.shrink(plain, 7)
        before, after = (
            ftree.evaluate(tree, new, truth > 1).brier for tree in (plain, fitted.tree)
        )
        brier_gains.append(before - after)
    assert sum(brier_gains) > 0


def test_exact_answers_are_not_shrunk():
    x = np.arange(200) % 4 * 1.0
    assert fit_with_diagnostics({"x": x}, x + 0.5, shrinkage="auto").shrinkage == 0


@pytest.mark.parametrize("strength", [-1, float("nan"), "much"])
def test_a_bad_strength_is_named(strength):
    with pytest.raises(ftree.FtreeError, match="strength"):
        ftree.shrink(ftree.build(*noisy_slope()), strength)
    with pytest.raises(ftree.FtreeError, match="shrinkage"):
        ftree.fit(*noisy_slope(), shrinkage=strength)
