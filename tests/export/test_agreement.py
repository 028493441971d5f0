"""Each export, run for real, gives exactly what `predict`, `predict_proba` and `apply` give."""

import math
import random
import struct
from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings

from ftree import (
    Feature,
    Forest,
    Leaf,
    Multiway,
    Node,
    Objective,
    Subset,
    Threshold,
    Tree,
    build,
    load,
    read_table,
    save,
)
from ftree.data.table import Notation
from tests.export.engines import run_ftree
from tests.generated_trees import create_leaf, models_and_data, staircase

pytestmark = pytest.mark.filterwarnings("ignore::ftree.FtreeWarning")

EXAMPLES = settings(
    max_examples=settings().max_examples // 2,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


@EXAMPLES
@given(models_and_data())
def test_generated_models(engine, case):
    assert engine(*case) == run_ftree(*case)


def test_rows_on_a_threshold_and_on_either_side(engine):
    source = random.Random(0)
    cuts = [struct.unpack("d", source.randbytes(8))[0] for _ in range(150)]
    cuts += [source.random() * 10.0 ** source.randint(-308, -290) for _ in range(50)]
    cuts += [round(source.random(), source.randint(1, 17)) for _ in range(100)]
    cuts = sorted({*filter(math.isfinite, cuts), 5e-324, 1.7e308, -math.inf, math.inf})
    node = Leaf(1.0)
    for cut in reversed(cuts):
        node = Node(Threshold("x", cut), [Leaf(cut if math.isfinite(cut) else 0.0), node])
    data = {"x": [math.nextafter(cut, to) for cut in cuts for to in (-math.inf, cut, math.inf)]}
    assert engine(Tree(node), data) == run_ftree(Tree(node), data)


@pytest.mark.parametrize("side", [0, 1])
def test_blanks_and_unseen_levels_keep_their_routes(engine, side):
    ends = [Leaf("left"), Leaf("right")]
    names = [leaf.prediction for leaf in ends]
    for split, cells, expected in [
        (Threshold("x", 1, side), [None, math.nan], [names[side]] * 2),
        (Subset("x", ["a"], side), [None, "", "new"], [names[side], names[side], "right"]),
        (Multiway("x", ["a", "b"], side, 1 - side), [None, "new"], [names[side], names[1 - side]]),
    ]:
        assert [row[0] for row in engine(Tree(Node(split, ends)), {"x": cells})] == expected


@pytest.mark.parametrize(
    ("kind", "split", "cells"),
    [
        ("number", Threshold("x", 0, missing=1), [-999.0, -998.0]),
        (
            "date",
            Threshold("x", datetime(2000, 1, 1)),
            [datetime(1900, 1, 1), datetime(1900, 1, 2)],
        ),
        ("category", Multiway("x", ["a", "b"], missing=1, unseen=0), ["?", "!"]),
        ("category", Multiway("x", [1, 2], missing=1, unseen=0), [-999, -998]),
    ],
)
def test_what_meant_missing_in_the_training_file_still_does(engine, kind, split, cells):
    levels = [level for group in getattr(split, "levels", ()) for level in group]
    feature = Feature("x", kind, levels, Notation(missing=("-999", "?", "1900-01-01", "NaN")))
    tree = Tree(Node(split, [Leaf("value"), Leaf("blank")]), features=[feature])
    assert [row[0] for row in engine(tree, {"x": cells})] == ["blank", "value"]


@pytest.mark.parametrize("types", [None, {"x": ["São Paulo", "Bern", "Rome"]}])
def test_levels_that_training_merged_stay_merged(engine, tmp_path, types):
    seen = ["São Paulo", "São Paulo", "SÃO  paulo", "São Paulo."]
    rows = [f"{cell},far" for cell in seen] + ["Bern,near", "Rome,near"] * 4
    (tmp_path / "a.csv").write_text("\n".join(["x,y", *rows]), encoding="utf-8")
    table = read_table(tmp_path / "a.csv", similar_levels="merge", types=types)
    save(build(table, "y"), tmp_path / "model.json")
    tree, data = load(tmp_path / "model.json"), {"x": [*seen, "SÃO PAULO", "bern"]}
    assert engine(tree, data) == run_ftree(tree, data)
    assert [row[0] for row in run_ftree(tree, data)] == ["far"] * 5 + ["near"]


@pytest.mark.parametrize("features", [[], [Feature("x")]])
def test_one_leaf(engine, features):
    tree = Tree(Leaf("O'Hara"), features=features)
    assert engine(tree, {"x": [1.0, None]}) == [["O'Hara", 1.0, 0]] * 2


@pytest.mark.parametrize("deep_side", [0, 1])
def test_three_thousand_levels(engine, deep_side):
    rows = engine(staircase(3000, deep_side), {"x": [0.0, 1.0, 1501.0, 2999.0, 3000.0]})
    assert [(row[0], row[-1]) for row in rows] == [(x % 2, x) for x in (0, 1, 1501, 2999, 3000)]


def stump(left, right, **schema):
    outputs, objective = [schema["classes"]], schema.get("objective", Objective())
    leaves = [create_leaf(list(counts), outputs, objective) for counts in (left, right)]
    return Tree(Node(Threshold("x", 0), leaves), **schema)


def test_more_trees_than_a_sum_in_sql_can_hold(engine):
    forest = Forest([stump([1, at % 7], [at % 3, 1], classes="ab") for at in range(1001)])
    assert engine(forest, {"x": [0.0, 1.0]}) == run_ftree(forest, {"x": [0.0, 1.0]})


def test_more_classes_than_a_function_in_sql_can_take(engine):
    forest = Forest([stump(range(150), range(150, 0, -1), classes=range(150))])
    assert [row[0] for row in engine(forest, {"x": [0.0, 1.0]})] == [149, 0]


def test_a_tie_on_paper_goes_to_the_first_class(engine):
    objective = Objective(class_weight=[0.3, 0.1])  # 3/4 * 0.1 is a little over 1/4 * 0.3
    forest = Forest([stump([1, 3], [1, 4], classes="ab", objective=objective)])
    assert [row[0] for row in engine(forest, {"x": [0.0, 1.0]})] == ["a", "b"]
