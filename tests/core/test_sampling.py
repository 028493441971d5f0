from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ftree
from ftree.core.problem import pose
from ftree.core.sampling import fold_rows, holdout_rows
from ftree.core.sampling_units import Population
from ftree.options import BuildOptions

codes = st.lists(st.integers(0, 5), min_size=2, max_size=60).map(np.array)
seeds = st.integers(0, 2**63 - 1)
fractions = st.floats(0.01, 0.99)


def make_population(row_count, strata=None, groups=None, times=None):
    strata = np.zeros(row_count, int) if strata is None else strata
    return Population(strata, np.arange(row_count) if groups is None else groups, times)


def get_values(table, name):
    return table.column(name).values


@given(codes, fractions, seeds)
def test_a_holdout_divides_the_rows_in_two(strata, fraction, seed):
    train, test = holdout_rows(make_population(len(strata), strata), fraction, seed)
    assert len(train) and len(test)
    assert sorted([*train, *test]) == list(range(len(strata)))
    assert list(test) == sorted(test)


def test_each_class_gives_up_its_share_to_within_a_row():
    strata = np.repeat([0, 1, 2, 3], [900, 90, 9, 1])
    for seed in range(5):
        _, test = holdout_rows(make_population(1000, strata), 0.2, seed)
        assert len(test) == 200
        assert np.abs(np.bincount(strata[test], minlength=4) - [180, 18, 1.8, 0.2]).max() < 1


@pytest.mark.parametrize(
    "y",
    [
        np.append(np.zeros(70), np.arange(1, 31) * 10.5),
        np.arange(100) * 0.5,
        np.append(np.zeros(97), [1, 2, 3]),
        np.array([*"a" * 60, *"b" * 38, "c", "d"]),
    ],
)
def test_every_row_has_the_same_probability_of_being_held_out(y):
    data = {"x": np.random.default_rng(0).random(100), "y": y}
    test_sets = [ftree.split_rows(data, 0.2, seed, "y")[1] for seed in range(400)]
    frequencies = np.mean([np.isin(data["x"], get_values(test, "x")) for test in test_sets], axis=0)
    assert np.abs(frequencies - 0.2).max() < 0.08


def test_zero_inflated_amounts_are_spread_over_the_holdout_and_the_folds():
    data = {"x": np.random.default_rng(0).random(100), "y": [0] * 70 + list(np.arange(30) + 1.5)}
    _, test = ftree.split_rows(data, 0.2, target="y")
    assert np.count_nonzero(get_values(test, "y")) == 6
    problem = pose(data, "y", BuildOptions())
    folds = fold_rows(problem.population, 5, 0)
    assert [np.count_nonzero(problem.y[0, test]) for _, test in folds] == [6] * 5


def test_the_holdout_does_not_depend_on_the_order_of_rows_or_columns():
    random = np.random.default_rng(0)
    data = {"id": np.arange(300), "x": random.integers(0, 4, 300), "y": random.integers(0, 2, 300)}
    order = random.permutation(300)
    shuffled = {name: data[name][order] for name in reversed(data)}
    first, second = (ftree.split_rows(rows, target="y")[1] for rows in (data, shuffled))
    assert set(get_values(first, "id")) == set(get_values(second, "id"))


@pytest.mark.parametrize(
    "options", [{}, {"pruning": "reduced_error"}, {"search": "guided", "max_depth": 3}]
)
def test_fit_gives_one_tree_in_any_order_of_rows(example_data, options):
    table = ftree.read_table(example_data / "titanic.csv", drop=["PassengerId", "Name", "Ticket"])
    orders = [np.random.default_rng(seed).permutation(len(table)) for seed in range(3)]
    assert len({ftree.fit(table.take(order), "Survived", **options) for order in orders}) == 1


def make_noise(row_count, column_count, cardinality=None):
    random = np.random.default_rng(0)
    shape = (column_count, row_count)
    columns = random.integers(0, cardinality, shape) if cardinality else random.random(shape)
    y = random.integers(0, 2, row_count)
    return {f"c{index}": values for index, values in enumerate(columns)} | {"y": y}


def make_full_grid():
    columns = np.indices((4, 4, 4, 4)).reshape(4, -1)
    return {f"c{index}": values for index, values in enumerate(columns)} | {"y": columns.sum(0) > 6}


def repeat_rows(data, counts):
    return {name: values.repeat(counts) for name, values in data.items()}


@pytest.mark.parametrize(
    "data",
    [
        repeat_rows(make_noise(300, 1), 2),
        repeat_rows(make_noise(300, 12, cardinality=3), 2),
        repeat_rows(make_full_grid(), 2),
        repeat_rows(make_noise(300, 5), [1] * 295 + [6] * 5),
    ],
)
def test_copies_stay_on_one_side(data):
    with_ids = data | {"id": np.arange(len(data["y"]))}
    with pytest.warns(ftree.FtreeWarning, match="rows are copies"):
        parts = ftree.split_rows(with_ids, target="y")
    train, test = (
        set(zip(*(get_values(part, name) for name in data), strict=True)) for part in parts
    )
    assert test and not train & test


def test_copies_do_not_flatter_pruning_or_out_of_bag_scores():
    data = repeat_rows(make_noise(400, 5), 2)
    with pytest.warns(ftree.FtreeWarning, match="400 of 800 rows are copies"):
        assert len(ftree.leaves(ftree.fit(data, "y"))) < 30
    assert ftree.oob_score(ftree.build_forest(data, "y"), data).accuracy < 0.6


@pytest.mark.parametrize("evaluation", [{"test_fraction": 0.3}, {"folds": 3}])
def test_copies_do_not_inflate_the_scores_of_a_run(evaluation, tmp_path):
    data = repeat_rows(make_noise(400, 5), 2) | {"id": np.arange(800)}
    pl.DataFrame(data).write_csv(tmp_path / "data.csv")
    dataset = {"path": tmp_path / "data.csv", "target": "y"}
    with pytest.warns(ftree.FtreeWarning) as records:
        result = ftree.run({"dataset": dataset, "pruning": "none", "evaluation": evaluation})
    assert any("400 of 800 rows are copies" in str(record.message) for record in records)
    assert result.scores["accuracy"] < 0.6


def test_equal_rows_of_strongly_dependent_columns_are_not_copies():
    random = np.random.default_rng(0)
    party = random.random(500) < 0.5
    votes = {f"vote{index}": party ^ (random.random(500) < 0.1) for index in range(16)}
    assert pose(votes, party, BuildOptions()).population.copy_count == 0


def test_equal_rows_of_a_few_discrete_columns_are_split_as_usual():
    data = make_noise(2000, 3, cardinality=3)
    train, test = ftree.split_rows(data, target="y")
    train_rows, test_rows = (
        Counter(zip(*(get_values(part, name) for name in data), strict=True))
        for part in (train, test)
    )
    assert len(test) == 500
    assert train_rows.keys() == test_rows.keys()
    # Drawn in proportion, the test rows would mirror the training rows' noise.
    assert np.std([test_rows[row] - train_rows[row] / 3 for row in train_rows]) > 2


def test_the_seed_settles_the_draw():
    draws = [list(holdout_rows(make_population(12), 0.25, seed)[1]) for seed in (0, 0, 1)]
    assert draws[0] == draws[1] != draws[2]


def test_strata_of_one_row_each_still_give_the_fraction():
    assert len(holdout_rows(make_population(100, np.arange(100)), 0.25, 0)[1]) == 25


@given(codes, st.integers(2, 12), seeds)
def test_folds_test_each_row_once_with_classes_spread_evenly(strata, folds, seed):
    parts = fold_rows(make_population(len(strata), strata), folds, seed)
    assert len(parts) == min(folds, len(strata))
    assert sorted(row for _, test in parts for row in test) == list(range(len(strata)))
    counts = np.array([np.bincount(strata[test], minlength=6) for _, test in parts])
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


@given(codes, fractions, seeds)
def test_no_group_is_on_both_sides(groups, fraction, seed):
    n, strata = len(groups), np.arange(len(groups)) % 3
    folds = fold_rows(make_population(n, strata, groups), 4, seed)
    distinct = len(set(groups))
    assert len(folds) == (min(4, distinct) if distinct > 1 else 0)
    for train, test in [*folds, holdout_rows(make_population(n, strata, groups), fraction, seed)]:
        assert not set(groups[train]) & set(groups[test])
        assert len(train) + len(test) == n
        assert len(train) and bool(len(test)) == (distinct > 1)


def test_groups_with_a_rare_class_are_spread_over_the_folds():
    groups = np.arange(300) // 3
    strata = np.isin(np.arange(300), [0, 30, 60, 90, 120]).astype(int)
    assert [
        strata[test].sum() for _, test in fold_rows(make_population(300, strata, groups), 5, 0)
    ] == [1] * 5


@given(codes, fractions)
def test_test_rows_are_strictly_later(times, fraction):
    folds = fold_rows(make_population(len(times), times=times), 3, 0)
    assert bool(folds) == (len(set(times)) > 1)
    holdout = [holdout_rows(make_population(len(times), times=times), fraction, 0)] if folds else []
    for train, test in folds + holdout:
        assert times[train].max() < times[test].min()
        assert len(train) == (times < times[test].min()).sum()


def test_folds_in_time_chain_forward():
    parts = fold_rows(make_population(8, times=np.arange(8)), 3, 0)
    assert [(len(train), list(test)) for train, test in parts] == [
        (2, [2, 3]),
        (4, [4, 5]),
        (6, [6, 7]),
    ]


@pytest.mark.parametrize("n", [0, 1])
def test_too_few_rows_give_no_parts(n):
    assert fold_rows(make_population(n), 5, 0) == []
    assert len(holdout_rows(make_population(n), 0.5, 0)[1]) == 0


def test_split_rows_takes_names_or_values():
    data = {"x": list(range(20)), "y": ["a"] * 16 + ["b"] * 4}
    train, test = ftree.split_rows(data, target="y")
    assert (len(train), list(test.column("y").values)) == (15, [0, 0, 0, 0, 1])
    by_values = ftree.split_rows({"x": data["x"]}, target=data["y"])[1]
    assert by_values.column("x") == test.column("x")
    assert list(ftree.split_rows(data, time="x")[1].column("x").values) == [15, 16, 17, 18, 19]


def test_late_rows_of_an_earlier_group_are_not_tested_on():
    data = {"when": [1, 2, 3, 4], "who": ["a", "b", "a", "c"]}
    with pytest.warns(ftree.FtreeWarning, match="1 of the latest rows"):
        _, test = ftree.split_rows(data, 0.5, group="who", time="when")
    assert list(test.column("when").values) == [4]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fraction": 1}, "between 0 and 1"),
        ({"group": "same"}, "two groups"),
        ({"time": "same"}, "holds text"),
        ({"time": "gaps"}, "empty in 1"),
        ({"group": [1, 2]}, "2 values for 3 rows"),
    ],
)
def test_split_rows_names_what_is_wrong(options, message):
    with pytest.raises(ftree.FtreeError, match=message):
        ftree.split_rows({"same": ["a"] * 3, "gaps": [1, None, 2]}, **options)
