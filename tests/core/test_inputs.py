"""What every function does with the data that it is given for a model."""

import pickle
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import ftree
from ftree import Forest, FtreeError, FtreeWarning, Leaf, Node, Subset, Threshold

LEVELS = {"level": ["low", "high"] * 10, "y": [0, 1] * 10}
ROUTING_CALLS = {
    "predict": ftree.predict,
    "predict_proba": ftree.predict_proba,
    "apply": ftree.apply,
    "evaluate": ftree.evaluate,
    "importance": ftree.importance,
    "refit": ftree.refit,
    "prune_reduced_error": ftree.prune_reduced_error,
    "shap_values": ftree.shap_values,
}


def collect_warnings(function, *arguments):
    with warnings.catch_warnings(record=True, action="always") as records:
        function(*arguments)
    return [str(record.message) for record in records]


@pytest.mark.parametrize("function", [ftree.build, ftree.fit, ftree.build_forest])
@pytest.mark.parametrize("parameter", ["target", "weights"])
def test_a_permuted_pandas_index_is_refused(function, parameter):
    frame = pd.DataFrame({"x": np.arange(20) % 7, "y": [0, 1] * 10})
    arguments = {"target": "y", parameter: (frame["y"] + 1).sort_values()}
    with pytest.raises(FtreeError, match=f"index of {parameter} .* in another order"):
        function(frame, **arguments)


def test_a_permuted_index_is_refused_in_scoring_and_splitting():
    frame = pd.DataFrame({"x": range(20), "y": [0] * 10 + [1] * 10})
    tree, permuted = ftree.build(frame, "y"), frame["y"][::-1]
    with pytest.raises(FtreeError, match="another order"):
        ftree.evaluate(tree, frame, permuted)
    with pytest.raises(FtreeError, match="another order"):
        ftree.split_rows(frame, group=permuted)
    assert ftree.evaluate(tree, frame[5:], frame["y"][5:].reset_index(drop=True)).accuracy == 1


@pytest.mark.parametrize("width", [1, 5])
@pytest.mark.parametrize("convert", [np.asarray, np.ndarray.tolist, lambda rows: rows.astype("i4")])
def test_an_array_of_another_width_is_refused(width, convert, tmp_path):
    rows = np.arange(20.0).reshape(10, 2)
    ftree.save(ftree.build(rows, rows[:, 0] > 9), tmp_path / "model.json")
    tree, other = ftree.load(tmp_path / "model.json"), convert(np.zeros((3, width)))
    for call in (
        lambda: ftree.predict(tree, other),
        lambda: ftree.predict_one(tree, other[0]),
        lambda: ftree.evaluate(tree, other, [True] * 3),
    ):
        with pytest.raises(FtreeError, match=f"has {width} columns.* trained on 2"):
            call()


def test_an_array_may_lack_its_trailing_target():
    rows = np.column_stack([np.arange(10), np.zeros(10), np.arange(10) > 4])
    tree = ftree.build(rows, "x2")
    assert (
        list(ftree.predict(tree, rows[:, :2])) == list(ftree.predict(tree, rows)) == [*rows[:, 2]]
    )


@pytest.mark.parametrize(
    "values",
    [
        [2**53, 2**53 + 1],
        [-(2**60), 1 - 2**60],
        [2**53, 2**53 + 1, None],
        [Decimal(2**53), Decimal(2**53 + 1)],
    ],
)
def test_integers_that_doubles_cannot_separate_are_refused(values):
    data = {"x": values, "y": list("abc")[: len(values)]}
    with pytest.raises(FtreeError, match=r"'x' has integers beyond 2\*\*53"):
        ftree.build(data, "y")
    tree = ftree.build(data, "y", types={"x": "category"})
    assert list(ftree.predict(tree, data)) == data["y"]


def test_large_integers_that_stay_distinct_are_accepted():
    data = {"x": [2**60, 2**60, 2**61], "y": list("aab")}
    assert list(ftree.predict(ftree.build(data, "y"), data)) == data["y"]


@pytest.mark.parametrize("spelling", ["Low", "low.", "LOW "])
def test_a_similar_spelling_is_an_error_until_the_option_settles_it(spelling):
    tree, row = ftree.build(LEVELS, "y"), {"level": spelling}
    for call in (lambda: ftree.predict(tree, [row]), lambda: ftree.predict_one(tree, row)):
        with pytest.raises(FtreeError, match=f"{spelling!r}.*'low'.*similar_levels"):
            call()
    merged = ftree.build(LEVELS, "y", similar_levels="merge")
    assert ftree.predict(merged, [row])[0] == ftree.predict_one(merged, row) == 0
    with pytest.warns(FtreeWarning, match="unseen category"):
        ftree.predict(ftree.build(LEVELS, "y", similar_levels="keep"), [row])


def test_merging_joins_the_training_categories_of_a_frame():
    data = {"level": ["low", "low", "LOW", "high"], "y": [0, 0, 0, 1]}
    assert ftree.build(data, "y", similar_levels="merge").features[0].levels == ("high", "low")


@pytest.mark.parametrize("name", ROUTING_CALLS)
def test_unseen_categories_give_one_warning_with_counts(name):
    data = {"level": ["low", "high", "mid", "top"], "y": [0, 1, 0, 1]}
    (message,) = collect_warnings(ROUTING_CALLS[name], ftree.build(LEVELS, "y"), data)
    assert "2 of 4 rows had an unseen category" in message
    assert "'level' (2)" in message


def test_one_row_warns_at_the_callers_line():
    with pytest.warns(FtreeWarning, match=r"1 of 1 rows .* 'level' \(1\)") as records:
        ftree.predict_one(ftree.build(LEVELS, "y"), {"level": "mid"})
    assert records[0].filename == __file__


@pytest.mark.parametrize("data", [np.full((3, 1), np.nan), {"x0": [None] * 3}])
def test_a_used_column_that_is_all_missing_gives_a_warning(data):
    tree = ftree.build(np.arange(4.0)[:, None], list("aabb"))
    with pytest.warns(FtreeWarning, match="All 3 rows had a missing value in 'x0'"):
        ftree.predict(tree, data)


def test_a_hand_written_tree_does_not_know_which_categories_are_unseen():
    tree = ftree.Tree(Node(Subset("sex", ["female"]), [Leaf(1), Leaf(0)]))
    assert collect_warnings(ftree.predict, tree, {"sex": ["female", "male"]}) == []


def test_an_unknown_ordered_category_is_routed_as_missing():
    data = {"size": ["S", "S", "L", None], "y": list("aaba")}
    tree = ftree.build(data, "y", types={"size": ["S", "L"]})
    with pytest.warns(FtreeWarning, match="unseen"):
        assert list(ftree.predict(tree, {"size": ["XS", "L", None]})) == ["a", "b", "a"]
    with pytest.warns(FtreeWarning, match="unseen"):
        assert ftree.predict_one(tree, {"size": "XS"}) == "a"


@pytest.mark.parametrize(
    ("labels", "message"), [(["no.", "yes."], "'no.'.*'no'"), ([0, 1], r"\(0, 1\).*'no', 'yes'")]
)
def test_labels_in_another_spelling_are_refused(labels, message):
    tree = ftree.build({"x": [1, 2], "y": ["no", "yes"]}, "y")
    with pytest.raises(FtreeError, match=message):
        ftree.evaluate(tree, {"x": [1, 2], "y": labels})


def test_a_model_remembers_the_missing_values_of_its_target(tmp_path):
    frame = pl.DataFrame(
        {"x": range(40), "y": [-999.0 if i % 8 == 0 else i / 2 for i in range(40)]}
    )
    frame.write_csv(tmp_path / "data.csv")
    table = ftree.read_table(tmp_path / "data.csv", missing=[-999])
    with pytest.warns(FtreeWarning, match="Left out 5 of 40 rows"):
        ftree.save(ftree.build(table, "y"), tmp_path / "model.json")
        for tree in (ftree.load(tmp_path / "model.json"), ftree.build(frame, "y", missing=[-999])):
            assert ftree.evaluate(tree, frame).r2 == 1


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*np.linspace(3, 6.6, 40), -99, -99, -88, -88], "-99 and -88"),
        ([*np.linspace(3, 6.6, 40), -99, -88], "-99 and -88"),
        ([*np.linspace(3, 6.6, 40), -99.9, -99.9], "-99.9"),
        ([*np.linspace(3, 6.6, 40), -999.99], "-999.99"),
        ([*np.arange(10) * 1.5, -999], "-999"),
        ([*np.arange(10).repeat(4) * 100.5, -999, -999], "-999"),
        ([*np.linspace(1, 5, 30), 998, 998, 999, 999], "998 and 999"),
    ],
)
def test_codes_in_a_target_are_refused(values, codes):
    data = {"x": np.random.default_rng(0).random(len(values)), "y": values}
    with pytest.raises(FtreeError, match=f"has {codes}, far from"):
        ftree.fit(data, "y")
    assert ftree.fit(data, "y", missing={"y": []}).root.stats.rows == len(values)


@pytest.mark.parametrize(
    "values", [np.arange(-120.5, 120), np.arange(100) + 0.0, [-100, 0, 50.5, 100], [99.5, 499, 999]]
)
def test_ordinary_extremes_of_a_target_are_amounts(values):
    y = np.repeat(values, 3)
    data = {"x": np.random.default_rng(0).random(len(y)), "y": y}
    assert ftree.fit(data, "y", task="regression").root.stats.rows == len(y)


@pytest.mark.parametrize("function", [ftree.fit, ftree.build_forest])
def test_ids_are_left_out_and_leaks_reported(function):
    random = np.random.default_rng(0)
    y = random.random(100) < 0.5
    data = {
        "pid": random.choice(10**6, 100, replace=False),
        "status": 1 * y,
        "x": random.random(100),
    }
    with pytest.warns(FtreeWarning) as records:
        model = function(data, y)
    assert [feature.name for feature in model.features] == ["status", "x"]
    assert "'pid' looks like an id" in str(records[0].message)
    assert "'status' alone gives 'target' away" in str(records[1].message)
    assert len(function(data, y, features=["pid", "x"]).features) == 2


def test_a_model_remembers_its_weight_column(tmp_path):
    random = np.random.default_rng(0)
    data = {"x": random.random(50), "w": random.random(50), "y": random.integers(0, 2, 50)}
    ftree.save(ftree.build(data, "y", weights="w", max_depth=2), tmp_path / "model.json")
    tree = ftree.load(tmp_path / "model.json")
    assert ftree.refit(tree, data) == tree
    assert ftree.evaluate(tree, data) == ftree.evaluate(tree, data, weights=data["w"])
    assert ftree.refit(tree, data, weights=False).root.stats.weight == 50
    with pytest.warns(FtreeWarning, match="weight column 'w', which this data lacks"):
        ftree.refit(tree, {"x": data["x"], "y": data["y"]})


def test_pessimistic_pruning_does_not_depend_on_the_unit_of_the_weights(example_data):
    table = ftree.read_table(example_data / "titanic.csv", drop=["PassengerId", "Name", "Ticket"])
    trees = [
        ftree.fit(table, "Survived", pruning="pessimistic", weights=np.full(len(table), weight))
        for weight in (0.001, 1, 1000)
    ]
    assert len({tuple(ftree.apply(tree, table)) for tree in trees}) == 1


@pytest.mark.parametrize("pruning", ["cost_complexity", "reduced_error", {"alpha": 0.0}])
def test_targets_whose_squares_underflow_are_refused_by_pruning(pruning):
    x = np.random.default_rng(0).random(60)
    with pytest.raises(FtreeError, match="underflow"):
        ftree.fit({"x": x}, (np.floor(3 * x) + np.sin(99 * x)) * 1e-170, pruning=pruning)


def test_a_forest_refuses_a_label_that_it_would_ignore():
    tree = ftree.build(LEVELS, "y")
    with pytest.raises(FtreeError, match="Tree 1 has a leaf whose label"):
        Forest([tree, ftree.replace(tree, (0,), Leaf(1 - tree.root.children[0].prediction))])


CUSTOMERS = {
    "name": [f"Customer {i}" for i in range(8)],
    "tier": pd.Categorical(["Bronze", "Platinum"] * 4, ordered=True),
    "x": range(8),
    "y": list("aaaabbbb"),
}


def test_a_model_holds_no_value_of_an_unused_column(tmp_path):
    data = pd.DataFrame(CUSTOMERS)
    tree = ftree.build(data, "y", level_penalty=True)
    forest = ftree.build_forest(
        data, "y", 3, features=["tier", "x"], max_features="all", bootstrap=False
    )
    pruned = ftree.prune(ftree.build(data, "y", features=["name"]), lambda node: True)
    for model in (tree, forest, pruned):
        ftree.save(model, tmp_path / "model.json")
        content = (tmp_path / "model.json").read_bytes() + pickle.dumps(model)
        assert b"Customer" not in content and b"Platinum" not in content
        assert ftree.load(tmp_path / "model.json") == model


def test_edits_take_the_categories_of_an_unused_column_from_the_data():
    data = pd.DataFrame(CUSTOMERS)
    tree = ftree.build(data, "y", level_penalty=True)
    assert tree.root.split == Threshold("x", 3.5)
    assert {each.split.feature for each in ftree.runner_ups(tree, data)} == {"name", "tier", "x"}
    assert ftree.force_split(tree, (), "tier", data).root.split.levels == {"Bronze"}
    edited = ftree.replace(tree, (0,), Node(Subset("name", "Customer 1"), [Leaf("b"), Leaf("a")]))
    assert "".join(ftree.predict(edited, data)) == "abaabbbb"
    with pytest.raises(FtreeError, match="doesn't hold its order"):
        ftree.force_split(tree, (), "tier", data.astype({"tier": str}))


def test_out_of_bag_rows_are_found_though_a_category_is_unused():
    data = {"constant": ["k"] * 40, "x": np.arange(40) * 0.5, "y": [0] * 20 + [1] * 20}
    with pytest.warns(FtreeWarning, match="gives 'y' away"):
        forest = ftree.build_forest(data, "y", 30)
    assert forest.features[0].levels == ()
    assert ftree.oob_score(forest, data).accuracy > 0.9


def test_a_permuted_index_is_refused_in_a_mapping_of_series():
    x, y = pd.Series(range(4)), pd.Series([0, 0, 1, 1])
    with pytest.raises(FtreeError, match=r"index of column 'y' .* in another order"):
        ftree.build({"x": x, "y": y[::-1]}, "y")
    with pytest.raises(FtreeError, match=r"index of target .* in another order"):
        ftree.build({"x": x}, y[::-1])


def test_labels_that_are_not_classes_give_a_warning():
    tree = ftree.build({"x": [1, 2], "y": ["no", "yes"]}, "y")
    with pytest.warns(FtreeWarning, match="50% of the rows have a label that is not a class"):
        assert ftree.evaluate(tree, {"x": [1, 2], "y": ["nope", "yes"]}).accuracy == 0.5


def test_fractions_for_a_feature_of_percentages_give_a_warning(tmp_path):
    (tmp_path / "data.csv").write_text("rate,y\n0.5%,a\n0.7%,a\n58%,b\n")
    table = ftree.read_table(tmp_path / "data.csv")
    tree = ftree.build(table, "y")
    (message,) = collect_warnings(ftree.predict, tree, {"rate": [0.005, None, 0.58]})
    assert "No value in 'rate' exceeds 1" in message
    for data in ({"rate": [0.5, 58]}, {"rate": [0.5]}, {"rate": ["0.5%", "0.7%"]}, table):
        assert collect_warnings(ftree.predict, tree, data) == []
