from pathlib import Path

import numpy as np
import pytest

from ftree.data.convert import as_table
from ftree.data.read import read_table
from ftree.data.suspects import find_id_columns, find_leaking_features, id_like

DATA = Path(__file__).parents[2] / "specs" / "data"


def find_leaks(table, target):
    features = [column for column in table.columns if column.name != target]
    return find_leaking_features(features, table.column(target))


def test_ids():
    random = np.random.default_rng(0)
    scattered = random.choice(10**6, 50, replace=False)
    table = as_table(
        {
            "name": [f"n{i}" for i in range(50)],
            "row": random.permutation(50) + 1,
            "CustomerID": scattered,
            "paid": scattered,
            "year": np.arange(1970, 2020),
            "shop_id": scattered % 5,
            "score": random.random(50),
        }
    )
    assert [each.name for each in table.columns if id_like(each)] == ["name", "row", "CustomerID"]


def test_columns_that_give_a_rare_class_away():
    random = np.random.default_rng(0)
    left = np.sort(random.random(20_000) < 0.005)
    table = as_table(
        {
            "left": left,
            "status": np.where(left, "closed", "open"),
            "left_on": np.where(left, random.random(20_000), np.nan),
            "constant": np.ones(20_000),
            "hint": left + random.normal(size=20_000),
            "name": [f"n{i}" for i in range(20_000)],
        }
    )
    assert find_leaks(table, "left") == ["status", "left_on"]


def test_a_column_that_is_the_target_in_other_units():
    random = np.random.default_rng(0)
    price = random.lognormal(5, 1, 500)
    data = {"price": price, "euros": (0.9 * price).round(), "size": price * random.random(500)}
    assert find_leaks(as_table(data), "price") == ["euros"]


@pytest.mark.parametrize(
    ("name", "target", "rows"),
    [
        ("titanic", "Survived", 891),
        ("mushroom", "class", 8124),
        ("iris", "species", 150),
        ("diabetes", "progression", 442),
        ("weather", "play", 14),
    ],
)
def test_the_examples_are_honest(name, target, rows):
    table = read_table(DATA / f"{name}.csv", target=target)
    assert (len(table), find_leaks(table, target)) == (rows, [])


@pytest.mark.parametrize(
    ("name", "is_id"),
    [("pid", True), ("userid", True), ("account_no", True), ("paid", False), ("valid", False)],
)
def test_sparse_unique_integers_are_ids_by_their_name(name, is_id):
    values = np.random.default_rng(0).choice(10**7, 60, replace=False)
    assert id_like(as_table({name: values}).column(name)) == is_id


def test_unique_integers_too_dense_for_chance_are_ids():
    random = np.random.default_rng(0)
    table = as_table(
        {"dense": 5000 + random.choice(3000, 1000, replace=False), "grid": np.arange(1000) * 5}
    )
    assert find_id_columns(table.columns) == ["dense"]


@pytest.mark.parametrize("values", [list(range(30)), [f"n{i}" for i in range(30)]])
def test_the_only_feature_that_varies_stays(values):
    assert find_id_columns(as_table({"id": values, "constant": [1] * 30}).columns) == []
