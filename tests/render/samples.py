"""Trees and tables that the tests of several renderers share."""

from datetime import datetime, timedelta

import numpy as np

from ftree import Feature, Leaf, Multiway, Node, Stats, Subset, Threshold, Tree

AWKWARD_COLUMN = 'size, "in"'
AWKWARD_LABELS = ("</script>", "<b>", "=1+1", "O'Hara", "R&D", "[red]", "a\\N&lt;", "{{ 7 }}")


def leaf(label, *counts):
    return Leaf(label, Stats(counts=counts))


def number_leaf(rows, *means):
    stats = Stats(rows=rows, means=means, variances=[4.0] * len(means))
    return Leaf(means if len(means) > 1 else means[0], stats)


def voyage():
    men = Node(Threshold("age", 6.5, missing=0), [leaf("lived", 2, 18), leaf("died", 170, 10)])
    root = Node(Subset("sex", "female"), [leaf("lived", 25, 75), men])
    features = [Feature("age"), Feature("sex", "category", ["female", "male"])]
    return Tree(root, "fate", features=features)


def awkward():
    n = len(AWKWARD_LABELS)
    ends = [leaf(label, *np.eye(n)[at] * (at + 1)) for at, label in enumerate(AWKWARD_LABELS)]
    return Tree(Node(Multiway(AWKWARD_COLUMN, AWKWARD_LABELS), ends), "<i>target</i>")


def chain(depth):
    node = leaf("a", 1, 0)
    for at in reversed(range(depth)):
        node = Node(Threshold("x", at + 0.5), [leaf("b", 0, 1), node])
    return Tree(node, "y")


def bushy(depth):
    tier = [leaf("ab"[at % 2], 1 - at % 2, at % 2) for at in range(2**depth)]
    for size in (2**power for power in range(1, depth + 1)):
        tier = [
            Node(Threshold("x", size * (at + 1) / 2 - 0.5), tier[at : at + 2])
            for at in range(0, len(tier), 2)
        ]
    return Tree(tier[0], "y")


def wordy():
    """Long names, wide letters, many levels and uneven branches."""
    towns = [f"Town number {at} upon the river" for at in range(300)]
    labels = ("W" * 90, "a label of many words " * 6, "東京都" * 12)
    ends = [leaf(label, *np.eye(3)[at] * 1_234_567 + 1) for at, label in enumerate(labels)]
    deep = Node(Threshold("MMM_" * 30, -1.2345678901234567e-200, missing=0), ends[:2])
    dated = Node(Threshold("when", datetime(2024, 3, 1, 9, 30, 15, 500)), [ends[2], deep])
    groups = [towns[:200], towns[200:202], "Щ" * 70, "x", []]
    many = Node(Multiway("town " * 40, groups, 4, 0), [dated, ends[0], ends[1], dated, ends[2]])
    return Tree(Node(Subset("town " * 40, towns[:250]), [many, dated]), "outcome " * 30)


GRADES = ["low", "middle", "high", "top"]
TYPES = {"grade": GRADES}


def mixed_table(n=400, seed=0):
    """Columns of every kind, with blanks; and targets that depend on all of them."""
    random = np.random.default_rng(seed)
    size, days, minutes = random.normal(size=n).round(2), *random.integers(0, 90, (2, n))
    wood, grade = random.integers(0, 5, n), random.integers(0, 4, n)
    noted = random.random(n) < 0.3
    score = size + days / 40 + minutes / 40 + wood % 2 + grade / 2 + 2 * noted
    start = datetime(2024, 1, 1)

    def holed(values):
        return [None if random.random() < 0.08 else value for value in values]

    return {
        "size": holed(size.tolist()),
        "day": holed(start + timedelta(days=each) for each in days.tolist()),
        "time": holed(start + timedelta(minutes=each) for each in minutes.tolist()),
        "wood": holed(["ash", "elm", "fir", "oak", "yew"][each] for each in wood),
        "grade": holed(GRADES[each] for each in grade),
        "note": [7.0 if each else None for each in noted],
        "class": [["a", "b", "c"][each] for each in np.digitize(score, [3.3, 4.8])],
        "flag": (score > 4).tolist(),
        "score": score,
        "twice": 2 * score + size,
    }


FEATURES = ["size", "day", "time", "wood", "grade", "note"]
