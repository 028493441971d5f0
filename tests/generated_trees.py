"""Trees and forests written by hand rather than grown, and rows that probe each of their splits."""

import math
from datetime import datetime, time, timedelta

import numpy as np
from hypothesis import strategies as st

from ftree import (
    Feature,
    Forest,
    IsMissing,
    Leaf,
    Multiway,
    Node,
    Objective,
    Stats,
    Subset,
    Threshold,
    Tree,
)
from ftree.core.nodes import preorder
from ftree.core.tree import trees_of
from ftree.data.table import PERIOD_MONTHS, Notation, to_microseconds

NAMES = [
    "x",
    'size, "in"',
    "select",
    "prediction",
    "sum_0",
    "a.b",
    "%s é 树",
    "`\\\n--",
    "{{0}}",
    "_1",
]
TEXTS = ["R&D", "O'Hara", "<b>", "=1+1", "a", "A", "a\\", '"""', "x\ny", "树", "%s", "7", "None"]
LEVELS = {
    "text": st.sampled_from(TEXTS),
    "integer": st.integers(-3, 70),
    "long": st.integers(2**60, 2**60 + 5),
    "fraction": st.sampled_from([-0.1, 0.3, 1.5, 2.0, 1e-7]),
    "boolean": st.booleans(),
}
UNSEEN = {str: "unheard of", int: 99, float: 0.1 + 0.2}
CUTS = st.floats(allow_nan=False) | st.sampled_from([0.1, 2.45, 1e-9, 1700000001.5, 2.0**53])
MOMENTS = st.datetimes(datetime(1700, 1, 1), datetime(2250, 1, 1)) | st.just(datetime(2024, 2, 29))


def distinct(values, least=1, most=5):
    return st.lists(values, min_size=least, max_size=most, unique=True).map(sorted)


@st.composite
def feature(draw, name):
    kind = draw(st.sampled_from(["number", "number", "date", "time", "period", "text", *LEVELS]))
    if kind == "period":
        return Feature(
            name, "date", notation=Notation(unit=draw(st.sampled_from([*PERIOD_MONTHS])))
        )
    if kind not in LEVELS:
        return Feature(name, kind)
    levels = draw(distinct(LEVELS[kind], 2, 2 if kind == "boolean" else 6))
    if draw(st.booleans()):
        return Feature(name, "category", levels)
    notation = Notation(unseen_is_highest=draw(st.booleans()))
    return Feature(name, "ordered", draw(st.permutations(levels)), notation)


def get_period_start(moment, unit, offset=0):
    """The start of the period that is `offset` periods after the one that contains `moment`."""
    month_count = PERIOD_MONTHS[unit]
    month = ((12 * moment.year + moment.month - 1) // month_count + offset) * month_count
    return datetime(month // 12, month % 12 + 1, 1)


def make_split(draw, random, feature):
    if random.random() < 0.12:
        return IsMissing(feature.name)
    if not feature.has_levels:
        cut = draw({"date": MOMENTS, "time": st.times(), "number": CUTS}[feature.kind])
        if feature.notation.unit in PERIOD_MONTHS:
            cut = get_period_start(cut, feature.notation.unit, 1) - timedelta(microseconds=1)
        return Threshold(feature.name, cut, random.randrange(2))
    levels = random.sample(feature.levels, random.randint(1, len(feature.levels)))
    if random.random() < 0.5:
        return Subset(feature.name, levels, random.randrange(2))
    count = random.randint(1, len(levels))
    groups = [levels[at::count] for at in range(count)]
    routes = [random.randrange(count), random.randrange(count)]
    if count == 1 or random.random() < 0.3:  # a child for blanks alone, or for unseen levels
        groups.append([])
        routes[random.randrange(2)] = count
    return Multiway(feature.name, groups, *routes)


def create_leaf(counts, outputs, objective):
    """A leaf with the labels that its counts imply, as a forest requires."""
    rows = sum(counts) // len(outputs)
    (codes,) = objective.decide(np.array([counts]) / rows, outputs)
    labels = [classes[code] for classes, code in zip(outputs, codes, strict=True)]
    stats = Stats(counts=counts, rows=rows, weight=rows)
    return Leaf(labels if len(labels) > 1 else labels[0], stats)


def make_leaf(random, outputs, n_outputs, forest_objective):
    """Small counts, so that forests often tie. Outside a forest, a leaf may have any label."""
    rows = random.choice([1, 2, 3, 6, 10])
    if outputs:
        seen = [random.choices(labels, k=rows) for labels in outputs]
        counts = [got.count(x) for got, labels in zip(seen, outputs, strict=True) for x in labels]
        if forest_objective:
            return create_leaf(counts, outputs, forest_objective)
        answer, stats = list(map(random.choice, seen)), Stats(counts=counts, rows=rows, weight=rows)
    else:
        answer = [random.choice([0.0, 1.0, -1e20, 0.1, random.random()]) for _ in range(n_outputs)]
        stats = Stats(rows=rows, means=answer)
    return Leaf(answer[0] if n_outputs == 1 else answer, stats)


@st.composite
def models(draw, forests=None, max_depth=4):
    """Trees and forests, unless `forests` is True or False, for every kind of target and column."""
    random = draw(st.randoms(use_true_random=True))
    features = [draw(feature(name)) for name in draw(distinct(st.sampled_from(NAMES), 1, 4))]
    n_outputs = random.choice([1, 1, 1, 2])
    outputs = [
        draw(distinct(LEVELS[random.choice(["text", *LEVELS])], random.choice([1, 2, 2, 2]), 4))
        for _ in range(n_outputs * (random.random() < 0.75))
    ]
    width = sum(map(len, outputs))

    def amounts():
        return [random.choice([0.1, 0.3, 1.0, 2.0, 3.0]) for _ in range(width)]

    objective = Objective(
        class_weight=amounts() if random.random() < 0.3 else (),
        costs=[amounts() for _ in range(width)] if random.random() < 0.3 else (),
    )

    is_forest = random.random() < 0.5 if forests is None else forests

    def grow(depth):
        if depth == max_depth or random.random() < 0.05 + 0.15 * depth:
            return make_leaf(random, outputs, n_outputs, objective if is_forest else None)
        split = make_split(draw, random, random.choice(features))
        return Node(split, [grow(depth + 1) for _ in range(split.n_children)])

    def tree():
        classes = outputs[0] if len(outputs) == 1 else outputs
        return Tree(grow(0), ["y", 'the "other"'][:n_outputs], classes, features, objective)

    if is_forest:
        return Forest([tree() for _ in range(random.randint(1, 4))])
    return tree()


def probes(model, feature):
    """A blank; each level and a new one; each threshold and the nearest values on either side."""
    if feature.has_levels:
        unseen = UNSEEN.get(type(feature.levels[0]) if feature.levels else str)
        return [None, *feature.levels, *([unseen] if unseen else [])]
    cells = [None, {"date": datetime(2000, 1, 1), "time": time(), "number": 0.0}[feature.kind]]
    unit = feature.notation.unit
    for tree in trees_of(model):
        for node in preorder(tree.root):
            match node:
                case Node(split=Threshold(feature=feature.name, value=cut)) if unit:
                    cells += [get_period_start(cut, unit, offset) for offset in (0, 1)]
                case Node(split=Threshold(feature=feature.name, value=time() as cut)):
                    cells += [feature.decode_number(to_microseconds(cut) + x) for x in (-1, 0, 1)]
                case Node(split=Threshold(feature=feature.name, value=datetime() as cut)):
                    cells += [cut + timedelta(microseconds=step) for step in (-1, 0, 1)]
                case Node(split=Threshold(feature=feature.name, value=cut)):
                    cells += [math.nextafter(cut, -math.inf), cut, math.nextafter(cut, math.inf)]
    return cells if feature.kind != "number" else [*cells, math.nan, math.inf, -math.inf]


@st.composite
def models_and_data(draw, n_rows=60, **options):
    """A model, and a mapping from each of its columns to a list of cells."""
    model, random = draw(models(**options)), draw(st.randoms(use_true_random=True))
    data = {each.name: random.choices(probes(model, each), k=n_rows) for each in model.features}
    return model, data


def rows_of(data):
    return [dict(zip(data, cells, strict=True)) for cells in zip(*data.values(), strict=True)]


def staircase(depth, deep_side=1):
    """A tree that asks about x at each of `depth` levels, and says whether x is odd."""

    def step(x):
        return Leaf(x % 2, Stats(counts=[1 - x % 2, x % 2]))

    if deep_side:
        node = step(depth)
        for x in reversed(range(depth)):
            node = Node(Threshold("x", x + 0.5), [step(x), node])
    else:
        node = step(0)
        for x in range(1, depth + 1):
            node = Node(Threshold("x", x - 0.5), [node, step(x)])
    return Tree(node)
