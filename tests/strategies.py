"""Small tables full of ties, blanks and rare levels, with targets and options to match."""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

import ftree

FOR_CLASSES = ("gini", "entropy", "gain_ratio")
FOR_NUMBERS = ("squared_error", "absolute_error", "poisson")


class Case(NamedTuple):
    columns: dict  # lists, with None for a blank
    y: np.ndarray  # rows x outputs
    weights: np.ndarray
    criterion: str

    def build(self, **options):
        options = {"criterion": self.criterion, "weights": self.weights} | options
        return ftree.build(self.columns, self.y, **options)

    def take(self, rows):
        columns = {name: [values[row] for row in rows] for name, values in self.columns.items()}
        return Case(columns, self.y[rows], self.weights[rows], self.criterion)


def _column(random, kind, n):
    values = {
        "few": lambda: random.integers(0, 4, n).astype(float),
        "many": lambda: random.normal(size=n).round(2),
        "text": lambda: random.choice(list("abcde"), n, p=[0.4, 0.3, 0.15, 0.1, 0.05]),
    }[kind]().tolist()
    blank = random.random(n) < random.choice([0, 0, 0.25])
    blank[0] = False
    return [None if missing else value for value, missing in zip(values, blank, strict=True)]


@st.composite
def cases(
    draw,
    criteria=FOR_CLASSES + FOR_NUMBERS,
    kinds=("few", "many", "text"),
    most_outputs=2,
    most_classes=4,
    most_rows=40,
):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, criterion = int(random.integers(2, most_rows + 1)), draw(st.sampled_from(criteria))
    chosen = draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=3))
    columns = {f"c{at}": _column(random, kind, n) for at, kind in enumerate(chosen)}
    shape = (n, draw(st.integers(1, most_outputs)))
    if criterion in FOR_CLASSES:
        y = random.integers(0, draw(st.integers(2, most_classes)), shape)
    else:
        y = random.integers(0, 6, shape) * draw(st.sampled_from([1.0, 0.37]))
        y[0] += 1
    weights = [np.ones(n), random.integers(1, 4, n) * 1.0, random.lognormal(size=n)]
    return Case(columns, y, weights[draw(st.integers(0, 2))], criterion)
