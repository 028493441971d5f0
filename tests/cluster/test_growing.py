"""Whatever a cluster grows must equal what one machine grows."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import ftree
from ftree.cluster import dealing, frontier
from ftree.core import fit, sampling_units

FEATURES = ["size", "count", "share", "town", "day", "flag"]
USUAL = {"features": FEATURES, "max_bins": 12, "max_depth": 4}


CASES = {
    "to the last row": ("label", {"max_depth": None}),
    "weights": ("label", {"weights": "weight", "criterion": "entropy", "min_samples_leaf": 30}),
    "balanced": ("grade", {"class_weight": "balanced", "weights": "weight"}),
    "costs": ("label", {"costs": {"yes": {"no": 4}}, "min_weight_fraction_leaf": 0.03}),
    "C4.5": ("grade", {"criterion": "gain_ratio", "split": "multiway", "level_penalty": True}),
    "numbers": ("amount", {"weights": "weight", "max_leaf_nodes": 9}),
    "poisson": ("amount", {"criterion": "poisson", "min_impurity_decrease": 1e-3}),
    "monotonic": ("amount", {"monotonic_cst": {"share": -1, "count": 1}}),
    "two outputs": (["label", "grade"], {"class_weight": "balanced"}),
    "two numbers": (["amount", "grade"], {"max_bins": 300}),
    "random": ("grade", {"task": "classification", "splitter": "random", "max_features": 2}),
    "types": ("label", {"types": {"count": "category", "town": list("utsrqp")}}),
    "own criterion": ("label", {"criterion": lambda counts: 1 - counts.max() / counts.sum()}),
}


@pytest.mark.parametrize("case", CASES)
def test_build(rows, in_parts, case):
    target, options = CASES[case]
    tree = ftree.build(in_parts(rows), target, **USUAL | options)
    assert tree == ftree.build(rows, target, **USUAL | options)
    assert len(ftree.leaves(tree)) > 3


@pytest.mark.parametrize("most_bytes", [1, 5_000])
def test_histograms_and_codes_in_any_batches_give_one_tree(rows, in_parts, monkeypatch, most_bytes):
    monkeypatch.setattr(frontier, "BATCH_BYTES", most_bytes)
    options = USUAL | {"max_features": 3, "max_depth": 5, "monotonic_cst": {"size": 1}}
    assert ftree.build(in_parts(rows), "label", **options) == ftree.build(rows, "label", **options)


def test_the_order_and_division_of_rows_have_no_say(rows, in_parts):
    options = USUAL | {"weights": "weight"}
    tree = ftree.build(rows, "amount", **options)
    # Sorted so, some parts lack levels, and the last has only blanks in a column.
    by_town = in_parts(rows.sort_values("town"), range(100, 3000, 290))
    assert ftree.build(by_town, "amount", **options) == tree
    assert ftree.build(in_parts(rows, ()), "amount", **options) == tree


def test_a_dense_cluster_of_values_gets_its_share_of_the_bins(in_parts):
    random = np.random.default_rng(0)
    x = np.append(40.7 + random.normal(size=30_000) / 1e6, random.uniform(-90, 90, 30_000))
    frame = pd.DataFrame({"x": random.permutation(x)}).assign(y=lambda f: f.x > 40.7, blank=np.nan)
    tree = ftree.build(in_parts(frame, (10, 25_000)), "y", max_depth=1)
    assert tree == ftree.build(frame, "y", max_depth=1, max_bins=255)
    assert tree.root.split.value == pytest.approx(40.7, abs=1e-7)


def test_rows_with_no_target_are_left_out_and_counted(rows, in_parts):
    rows = rows.assign(label=rows["label"].where(rows.index >= 903))
    trees = []
    for data in (rows, in_parts(rows)):
        with pytest.warns(ftree.FtreeWarning, match="Left out 903 of 3,000 rows"):
            trees.append(ftree.build(data, "label", **USUAL))
    assert trees[0] == trees[1]


def test_from_parquet(rows, client, tmp_path):
    dd.from_pandas(rows, npartitions=3).to_parquet(tmp_path)
    tree = ftree.build(dd.read_parquet(tmp_path), "label", **USUAL)
    assert tree == ftree.build(rows, "label", **USUAL)


@pytest.mark.parametrize(
    ("target", "pruning"),
    [
        ("label", {"folds": 3}),
        ("amount", {"folds": 2, "rule": "one_se"}),
        ("label", "reduced_error"),
        ("label", "pessimistic"),
        ("amount", {"alpha": 0.05}),
    ],
)
def test_fit(rows, in_parts, target, pruning):
    options = USUAL | {"weights": "weight", "max_depth": 5, "pruning": pruning}
    tree = ftree.fit(in_parts(rows), target, **options)
    assert tree == ftree.fit(rows, target, **options)
    assert tree != ftree.fit(rows, target, **options | {"pruning": "none"})


def test_shrinkage_is_chosen_as_on_one_machine(rows, in_parts):
    options = USUAL | {"pruning": {"folds": 2}, "shrinkage": "auto"}
    assert ftree.fit(in_parts(rows), "label", **options) == ftree.fit(rows, "label", **options)


def test_folds_in_many_blocks_do_not_depend_on_the_parts(rows, in_parts, monkeypatch):
    monkeypatch.setattr(dealing, "BLOCK", 700)
    options = USUAL | {"pruning": "reduced_error"}
    tree = ftree.fit(in_parts(rows), "label", **options)
    assert tree == ftree.fit(in_parts(rows, (1500,)), "label", **options)
    assert tree.root.stats.rows == pytest.approx(2250, abs=75)


def test_folds_in_many_blocks_are_those_of_one_machine(rows, in_parts, monkeypatch):
    options = USUAL | {"pruning": {"folds": 3}, "max_depth": 5}
    monkeypatch.setattr(dealing, "BLOCK", 700)
    monkeypatch.setattr(sampling_units, "MAX_STRATIFIED_ROWS", 700)
    curves = []
    monkeypatch.setattr(fit, "create_curve", lambda grid, *_: curves.append(grid.proper_losses))
    assert ftree.fit(in_parts(rows), "label", **options) == ftree.fit(rows, "label", **options)
    assert curves[0] == pytest.approx(curves[1])


def test_copies_in_different_blocks_stay_on_one_side(rows, in_parts, monkeypatch):
    monkeypatch.setattr(dealing, "BLOCK", 700)
    options = USUAL | {"pruning": "reduced_error", "max_depth": None}
    once = ftree.fit(in_parts(rows[:1500], (600,)), "label", **options)
    twice = ftree.fit(in_parts(pd.concat([rows[:1500]] * 2)), "label", **options)
    assert twice.root.stats.rows == 2 * once.root.stats.rows
    assert len(ftree.leaves(twice)) < 1.5 * len(ftree.leaves(once))


def test_fit_screens_and_infers_as_on_one_machine(rows, in_parts):
    frame = pd.concat([rows[["size", "share", "town"]][:1500]] * 2, ignore_index=True)
    frame["y"] = np.where(frame["share"] > 0.9, "bad", "good")
    frame["pid"] = np.arange(3000) * 7
    trees, messages = [], []
    for data in (frame, in_parts(frame)):
        with pytest.warns(ftree.FtreeWarning) as records:
            trees.append(ftree.fit(data, "y", max_bins=12, max_depth=3, pruning={"folds": 2}))
        messages.append([str(record.message) for record in records])
    assert trees[0] == trees[1]
    assert trees[1].positive_class == "bad"
    assert messages[0] == messages[1]
    assert len(messages[0]) == 3  # an id, a leak and copies
    with pytest.raises(ftree.FtreeError, match="Set positive_class"):
        ftree.build(in_parts(frame), "y", monotonic_cst={"size": 1})


def test_evaluate_takes_weights_and_missing_targets_from_the_model(rows, in_parts):
    frame = rows.assign(amount=rows["amount"].mask(rows["count"] == 0, -999))
    options = {"features": ["size", "town"], "weights": "weight", "missing": [-999]}
    with pytest.warns(ftree.FtreeWarning, match="target is missing"):
        tree = ftree.build(frame, "amount", max_depth=4, **options)
    frame.loc[:9, "town"] = "new"
    scores, messages = [], []
    for data in (frame, in_parts(frame)):
        with pytest.warns(ftree.FtreeWarning) as records:
            scores.append(dict(ftree.evaluate(tree, data)))
        messages.append([str(record.message) for record in records])
    assert scores[1] == pytest.approx(scores[0])
    assert all("unseen category" in each[-1] for each in messages)


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("label", {"class_weight": "balanced", "weights": "weight"}),
        ("amount", {"bootstrap": False, "max_samples": 0.3, "first_tree": 5}),
    ],
)
def test_forest(rows, in_parts, target, options):
    grown = ftree.build_forest(in_parts(rows), target, 3, seed=7, **USUAL | options)
    assert grown == ftree.build_forest(rows, target, 3, seed=7, **USUAL | options)


def test_progress_rises_to_the_end(rows, in_parts):
    seen = []
    ftree.fit(
        in_parts(rows), "label", lambda *step: seen.append(step), pruning={"folds": 2}, **USUAL
    )
    done, totals = zip(*seen, strict=True)
    assert list(done) == sorted(done)
    assert len(set(done)) > 10
    assert set(totals) == {done[-1]}
