import csv
import math
import pickle
from pathlib import Path

import numpy as np
import pytest

import ftree
from ftree.experiment import trials
from ftree.experiment.gains import node_gains
from ftree.experiment.summary import summary
from tests.marks import ignore_unpredicted_warnings, ignore_unseen_warnings

SPECS = Path(__file__).parents[2] / "specs"
N = 120


def columns(seed=0, n=N):
    random = np.random.default_rng(seed)
    x = random.normal(size=n).round(3)
    return {
        "x": x,
        "noise": random.normal(size=n).round(3),
        "y": np.where(x + random.normal(size=n) > 0.7, "yes", "no"),
    }


@pytest.fixture
def write(tmp_path):
    def write(data, name="data.csv"):
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows([list(data), *zip(*data.values(), strict=True)])
        return str(tmp_path / name)

    return write


@pytest.fixture
def run(write):
    def run(data, target="y", dataset=(), mapper=map, **keys):
        dataset = {"path": write(data), "target": target, **dict(dataset)}
        return ftree.run({"dataset": dataset, **keys}, mapper=mapper)

    return run


def recording(jobs):
    """A mapper that, like a cluster's, can only pass what pickles."""

    def mapper(task, given):
        jobs.extend(given)
        task, given = pickle.loads(pickle.dumps((task, given)))
        return pickle.loads(pickle.dumps(list(map(task, given))))

    return mapper


def metric(result, name, output=0):
    return next(each for each in result.outcomes[output].metrics if each.name == name)


def gains_of(name):
    result = ftree.run(SPECS / name)
    return result, node_gains(result)


def test_the_classroom_spec_gives_the_known_gains():
    _, nodes = gains_of("titanic-id3.yaml")
    expected = {"Pclass": 0.109, "Sex": 0.493, "SibSp": 0.037, "Parch": 0.010}
    assert dict(nodes[0].gains) == pytest.approx(expected, abs=5e-4)
    assert [(node.conditions, node.asked) for node in nodes[:3]] == [
        ((), "Sex"),
        (("Sex = male",), "Pclass"),
        (("Sex = male", "Pclass = 1"), "SibSp"),
    ]


def test_gains_are_of_the_rows_that_the_tree_was_grown_on():
    result, nodes = gains_of("mushroom.yaml")
    root = result.model.root
    below = sum(each.stats.rows * ftree.entropy(each.stats.counts) for each in root.children)
    gain = ftree.entropy(root.stats.counts) - below / root.stats.rows
    assert nodes[0].gains[0] == ("odor", pytest.approx(gain))


def test_the_weather_spec_gives_quinlans_tree():
    result, nodes = gains_of("weather.yaml")
    assert nodes[0].gains[0] == ("outlook", pytest.approx(0.247, abs=5e-4))
    assert len(result.leaves) == 5


@pytest.mark.parametrize(
    ("name", "score", "least"),
    [
        ("titanic", "auc", 0.8),
        ("iris", "accuracy", 0.9),
        ("mushroom", "f1", 0.99),
        ("diabetes", "r2", 0.2),
    ],
)
def test_each_shipped_spec_learns(name, score, least):
    assert ftree.run(SPECS / f"{name}.yaml").scores[score] >= least


def test_a_holdout_keeps_the_model_that_it_scored(run):
    result = run(columns())
    assert (len(result.train), len(result.test)) == (96, 24)
    assert result.model == ftree.fit(result.train, "y")
    assert result.scores == dict(ftree.evaluate(result.model, result.test))
    assert (
        metric(result, "brier").unpruned.value == ftree.evaluate(result.unpruned, result.test).brier
    )


@ignore_unpredicted_warnings
def test_the_baseline_knows_only_the_training_rows(run, write):
    test = {"x": [0, 0, 0, 0], "noise": [0] * 4, "y": ["yes", "yes", "yes", "no"]}
    keys = {"evaluation": {"test_path": write(test, "test.csv")}, "class_weight": {"yes": 99}}
    assert metric(run(columns(), **keys), "accuracy").baseline.value == 0.25
    cheapest = metric(run(columns(), costs={"yes": {"no": 50}}, **keys), "cost")
    assert cheapest.baseline.value == 0.25


@pytest.mark.parametrize(("criterion", "mae"), [("squared_error", 2.5), ("absolute_error", 1.75)])
def test_the_baseline_for_numbers_suits_the_criterion(run, criterion, mae):
    data = {"x": [5, 3, 8, 1], "y": [0, 0, 0.5, 6.5]}
    result = run(data, criterion=criterion, evaluation="none", pruning="none")
    assert metric(result, "mae").baseline.value == pytest.approx(mae, abs=0.13)
    assert list(result.outcomes[0].predicted) == list(result.outcomes[0].actual) == data["y"]


def test_the_leaf_table_counts_weighted_test_rows_by_sorted_class(run):
    data = columns() | {"w": np.arange(N) % 3 + 1}
    result = run(data, dataset={"types": {"y": ["yes", "no"]}}, weights="w", pruning="none")
    assert [each.name for each in result.model.features] == ["noise", "x"]
    reached, weights = ftree.apply(result.model, result.test), result.test.column("w").values
    is_yes = result.test.column("y").values == 0
    for leaf in result.leaves:
        here = reached == leaf.number
        assert leaf.test.rows == here.sum()
        if here.any():
            assert leaf.test.counts == (weights[here & ~is_yes].sum(), weights[here & is_yes].sum())


def test_folds_give_a_spread_and_refit_on_all_rows(run):
    result = run(columns(), evaluation={"folds": 4})
    accuracy = metric(result, "accuracy").model
    assert accuracy.value == pytest.approx(np.mean(accuracy.folds))
    assert accuracy.spread == pytest.approx(np.std(accuracy.folds, ddof=1))
    assert np.sum(result.outcomes[0].confusion) == N
    assert result.model == ftree.fit(columns(), "y")
    assert "refitted on all 120 rows" in result.method


def test_classes_stay_aligned_when_a_fold_lacks_one(run):
    y = [-1] + [7] * 20 + [10] * 20
    data = {"x": [each + at / 100 for at, each in enumerate(y)], "y": y}
    with pytest.warns(ftree.FtreeWarning, match="gives 'y' away|never predicts label -1"):
        result = run(data, task="classification", evaluation={"folds": 3}, pruning="none")
    assert result.outcomes[0].classes == (-1, 7, 10)
    assert result.outcomes[0].confusion == ((0, 1, 0), (0, 20, 0), (0, 0, 20))


def test_the_task_is_settled_on_all_rows(run):
    data = {"x": np.arange(101) % 7, "y": np.arange(101)}  # any part has at most 100 values
    assert run(data, evaluation={"folds": 2}).model.task == "regression"
    with pytest.raises(ftree.FtreeError, match="Set task"):
        run({"x": np.arange(99) % 7, "y": np.arange(99)})


@pytest.mark.parametrize("evaluation", [{"folds": 3}, {"test_fraction": 0.3}])
@pytest.mark.parametrize("role", ["group", "time"])
def test_every_split_follows_groups_and_time(run, role, evaluation):
    key, jobs = np.arange(N) * 7 % 20, []
    keys = {role: "key", "evaluation": evaluation, "sweep": {"max_depth": [1, 2]}, "sweep_folds": 2}
    result = run(columns() | {"key": key}, mapper=recording(jobs), **keys)
    assert "key" not in [each.name for each in result.model.features]
    tested = [job for job in jobs if job.test is not None]
    assert len(tested) > 4 and all(getattr(job.spec, role) == "key" for job in jobs)
    for job in tested:
        assert not set(key[job.train]) & set(key[job.test])
        assert role == "group" or key[job.train].max() < key[job.test].min()


@pytest.mark.filterwarnings("ignore::ftree.errors.FtreeWarning")
@pytest.mark.parametrize("role", ["group", "time", "weights"])
@pytest.mark.parametrize("keys", [{}, {"forest": {"n_trees": 2}}])
def test_a_column_with_a_role_is_never_a_feature(run, write, role, keys):
    data = {**columns(), "key": np.arange(N) // 6 + 1}
    test = {"test_path": write(data if role == "weights" else columns(1), "test.csv")}
    result = run(data, evaluation=test, **{role: "key"}, **keys)
    assert {feature.name for feature in result.model.features} == {"x", "noise"}
    assert {name for node in node_gains(result) for name, _ in node.gains} <= {"x", "noise"}


@pytest.mark.parametrize(
    ("swept", "line"),
    [("criterion: [gini, poisson]", 4), ("features: [[x], [y]]", 4), ("max_features: [1, 9]", 2)],
)
def test_a_swept_value_that_does_not_suit_the_data_has_its_line(write, tmp_path, swept, line):
    dataset = f"dataset: {{path: {write(columns())}, target: y}}"
    (tmp_path / "s.yaml").write_text(f"{dataset}\nsweep:\n  max_depth: [1, 2, 3]\n  {swept}\n")
    with pytest.raises(ftree.FtreeError, match=f"s.yaml:{line}: "):
        ftree.run(tmp_path / "s.yaml")


def test_a_sweep_never_sees_the_test_rows(run):
    jobs = []
    result = run(columns(), mapper=recording(jobs), sweep={"max_depth": [0, 30, 1]}, pruning="none")
    *inner, final = jobs
    assert len(inner) == 15
    assert all(sorted([*job.train, *job.test]) == list(final.train) for job in inner)
    assert [each.settings[0][1] for each in result.sweep] == [1, 0, 30]
    assert ftree.depth(result.model) == 1


def test_each_fold_sweeps_within_its_own_training_rows(run):
    jobs = []
    keys = {"sweep": {"max_depth": [1, 2]}, "sweep_folds": 2, "evaluation": {"folds": 3}}
    run(columns(), mapper=recording(jobs), **keys)
    for at, outer in enumerate(jobs[16:]):
        for job in jobs[4 * at : 4 * at + 4]:
            assert sorted([*job.train, *job.test]) == list(outer.train)
    assert len(jobs) == 20


def test_the_result_does_not_depend_on_the_mapper(run):
    keys = {"sweep": {"pruning.rule": ["lowest", "one_se"]}, "evaluation": {"folds": 2}}
    ours, theirs = run(columns(), **keys), run(columns(), mapper=recording([]), **keys)
    assert ours.model == theirs.model and summary(ours) == summary(theirs)


def test_progress_counts_every_fit(write):
    steps = []
    spec = {"dataset": {"path": write(columns()), "target": "y"}, "evaluation": {"folds": 3}}
    ftree.run(spec, progress=lambda *step: steps.append(step))
    assert steps == [(1, 4), (2, 4), (3, 4), (4, 4)]


def test_a_test_file_is_read_by_the_training_types(run, write):
    train = {"code": ["07", "7", "a"] * 4, "y": ["p", "q", "q"] * 4}
    test = write({"extra": [1, 2, 3], "y": ["p", "q", "new"], "code": ["07", "7", "7"]}, "test.csv")
    with pytest.warns(ftree.FtreeWarning):
        result = run(train, evaluation={"test_path": test}, pruning="none")
    assert result.outcomes[0].confusion == ((1, 0), (0, 1), (0, 1))


@ignore_unpredicted_warnings
def test_several_targets_are_each_scored(run):
    data = columns() | {"z": np.where(columns(1)["x"] > 0, "up", "down")}
    result = run(data, target=["y", "z"], positive_class={"y": "no", "z": "up"})
    assert [(each.target, each.positive_class) for each in result.outcomes] == [
        ("y", "no"),
        ("z", "up"),
    ]
    both = [metric(result, "accuracy", output).model.value for output in (0, 1)]
    assert result.scores["accuracy"] == pytest.approx(np.mean(both))


@ignore_unseen_warnings
@ignore_unpredicted_warnings
@pytest.mark.parametrize("ids", [np.arange(1, N + 1), [f"p{at}" for at in range(N)]])
def test_an_id_is_left_out_unless_named(run, ids):
    data = columns() | {"who": ids}
    with pytest.warns(ftree.FtreeWarning, match="'who' looks like an id"):
        assert [each.name for each in run(data).model.features] == ["noise", "x"]
    assert [each.name for each in run(data, features=["who"]).model.features] == ["who"]


def test_a_count_that_is_the_only_column_is_learnt_from(run):
    result = run({"x": range(40), "y": np.arange(40) % 2}, pruning="none", evaluation="none")
    assert result.scores["accuracy"] == 1


def test_rows_with_no_target_or_weight_are_counted_and_never_drawn(run):
    data = columns() | {"w": [0] * 10 + [1] * (N - 10)}
    data["y"][-10:] = ""
    with pytest.warns(ftree.FtreeWarning) as notes:
        result = run(data, weights="w")
    assert [str(each.message) for each in notes] == list(result.notes)
    assert result.notes == (
        "Left out 10 of the rows of data.csv, with no 'y'.",
        "Left out 10 of the rows of data.csv, with a weight of 0.",
    )
    assert (len(result.train), len(result.test)) == (80, 20)


def test_importance_is_measured_on_rows_that_were_not_trained_on(run, monkeypatch):
    monkeypatch.setattr(trials, "MOST_SHUFFLED", 150)
    first, second = run(columns(n=1000), pruning="none").importance
    assert first.feature == "x" and abs(second.value) < first.value / 2
    assert run(columns(), evaluation="none").importance == ()


@pytest.mark.parametrize("evaluation", ["none", {"folds": 2}, {"test_fraction": 0.2}])
def test_a_forest_is_the_one_that_python_grows(run, evaluation):
    result = run(columns(), forest={"n_trees": 30}, evaluation=evaluation)
    assert result.model == ftree.build_forest(result.train, "y", n_trees=30)
    out_of_bag = metric(result, "accuracy").out_of_bag.value
    assert out_of_bag == ftree.oob_score(result.model, result.train).accuracy
    assert result.importance[0].feature == "x"


def test_a_forest_that_draws_every_row_has_no_out_of_bag_scores(run):
    result = run(columns(), forest={"n_trees": 3, "bootstrap": False})
    assert metric(result, "accuracy").out_of_bag is None


def test_a_score_that_no_fold_defines_is_nan(run):
    result = run({"x": [3, 1, 2, 9], "y": list("aabb")}, evaluation={"folds": 4})
    assert math.isnan(result.scores["auc"]) and not math.isnan(result.scores["accuracy"])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"features": ["x", "nois"], "weights": "wt"}, "2 problems"),
        ({"positive_class": "yess"}, "Did you mean 'yes'"),
        ({"sweep": {"max_depth": [1]}, "sweep_metric": "rmse"}, "has no rmse"),
        ({"group": "same"}, "at least two groups"),
        ({"time": "same"}, "holds text"),
        ({"group": "same", "dataset": {"drop": ["same"]}}, "is dropped"),
        ({"evaluation": {"test_path": "nowhere.csv"}}, "no such file"),
        ({"weights": "x"}, "row 1 "),
        ({"group": "y"}, "can't be the group too"),
        ({"sweep": {"features": [["x"], ["nois"]]}}, "Did you mean 'noise'"),
        ({"target": ["y", "y"]}, "different names"),
    ],
)
def test_a_spec_that_does_not_suit_its_data_is_refused(run, keys, words):
    with pytest.raises(ftree.FtreeError, match=words):
        run(columns() | {"same": ["a"] * N}, **keys)
