"""Exact Shapley values: how far each column moves a row's prediction from the average one."""

import weakref
from functools import cache, lru_cache
from typing import Any

import numpy as np
from attrs import frozen

from ftree.core.objective import class_spans
from ftree.core.routing import cells_of, in_parts, loaded
from ftree.core.tree import Model, Tree, arrays_of, steps_of, trees_of
from ftree.data.convert import column_names
from ftree.data.table import Array
from ftree.kernels.shapley import EDGE, attribute, trace
from ftree.threads import thread_count

_BLOCK = 64  # rows that walk a tree together
_FEWEST_IN_A_BLOCK = 4  # fewer are quicker one at a time
_MOST_SUMS = 4_000_000  # a block is smaller where its sums would take more doubles than this
_WORTH_A_THREAD = 200_000  # nodes x rows
_quadrature = cache(np.polynomial.legendre.leggauss)


@frozen(eq=False)
class ShapValues:
    """`base + values.sum(axis=1)` is `predict_proba` for classes, and `predict` for numbers.

    `values` is rows x features x classes (or outputs), with no last axis for a single number. The
    classes of several outputs stand side by side. `base` is the mean over the training rows.
    `features` are all the model's, in the order of the data's columns; any that it lacks come last.
    """

    values: Array
    base: Any
    features: tuple[str, ...]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype, copy=copy)


@frozen(eq=False)
class _Plan:
    """All that doesn't depend on the rows.

    What one class gains the others lose, so in each span of `implied` the first is not worked out.
    """

    trees: list[tuple[Array, Array, Array, Array]]
    rules: list[Array]
    names: tuple[str, ...]
    implied: list[slice]
    outputs: Array
    base: Array
    depths: int
    points: int
    nodes: int


def shap_values(model: Model, data: Any, threads: int | None = None) -> ShapValues:
    """Path-dependent SHAP values, which fill in an unknown cell from the training weights."""
    plan = _plan_for(model)
    cells = cells_of(model, data)
    n, width = cells.n_rows, len(plan.base)
    block = max(1, min(_BLOCK, _MOST_SUMS // (plan.depths * plan.points * width)))
    block = min(block, n) if n >= _FEWEST_IN_A_BLOCK else 1
    credits = np.zeros((len(model.features), width, n))

    def run(part: range) -> None:
        scratch = (
            np.empty((plan.depths, block)),
            np.empty((plan.depths, block)),
            np.empty((plan.depths, plan.points, block)),
            np.zeros((plan.depths, len(plan.outputs), plan.points, block)),
        )
        for rows, values in loaded(cells, part):
            ends = rows.start, rows.stop
            for tree, rule in zip(plan.trees, plan.rules, strict=True):
                attribute(tree, rule, plan.outputs, values, ends, scratch, credits)
            for span in plan.implied:
                credits[:, span.start, rows] = np.subtract.reduce(credits[:, span, rows], axis=1)

    work = n * plan.nodes
    count = min(thread_count(threads), work // _WORTH_A_THREAD + 1)
    in_parts(run, n, block * -(-n // (block * max(count, work // 20_000_000))), count)

    names, places = _as_in_data(plan.names, column_names(data))
    if names != plan.names:
        credits = credits.take(places, axis=0)
    if width == 1 and not model.classes:
        return ShapValues(credits[:, 0].T, plan.base.item(), names)
    return ShapValues(credits.transpose(2, 0, 1), plan.base.copy(), names)


@lru_cache(8)
def _as_in_data(names: tuple[str, ...], columns: tuple[str, ...]) -> tuple[tuple[str, ...], Array]:
    """The features' names in the order of the columns, and their places before."""
    place = {name: at for at, name in enumerate(names)}
    ordered = tuple(name for name in dict.fromkeys([*columns, *names]) if name in place)
    return ordered, np.array([place[name] for name in ordered], np.intp)


# By the model's identity, since its hash takes a pass over its nodes. An entry ends with its model.
_PLANS: dict[int, _Plan] = {}


def _plan_for(model: Model) -> _Plan:
    if id(model) not in _PLANS:
        _PLANS[id(model)] = _plan(model)
        weakref.finalize(model, _PLANS.pop, id(model), None)
    return _PLANS[id(model)]


def _plan(model: Model) -> _Plan:
    trees = [
        (*steps_of(tree).full, _edges(tree), arrays_of(tree).estimate) for tree in trees_of(model)
    ]
    rules, bases = [], []
    for *_, edges, estimate in trees:
        # A rule is exact for a product of the factors of twice as many columns as it has points.
        points, weights = _quadrature(max(1, int(edges["columns"].max() + 1) // 2))
        rules.append(np.array([(points + 1) / 2, weights / 2 / len(trees)]))
        bases.append((edges["cover"] * (edges["n_children"] == 0)) @ estimate)
    implied = [
        span
        for span in class_spans(model.output_classes)
        if all(_add_up_to_one(estimate[:, span]) for *_, estimate in trees)
    ]
    return _Plan(
        trees=trees,
        rules=rules,
        names=tuple(feature.name for feature in model.features),
        implied=implied,
        outputs=np.delete(np.arange(len(bases[0])), [span.start for span in implied]),
        base=np.mean(bases, axis=0),
        depths=max(int(edges[-1]["depth"]) for _, _, edges, _ in trees) + 1,
        points=max(rule.shape[1] for rule in rules),
        nodes=sum(len(steps) for steps, *_ in trees),
    )


def _edges(tree: Tree) -> Array:
    arrays = arrays_of(tree)
    edges = np.zeros(len(arrays), EDGE)
    trace(steps_of(tree).full[0], arrays.n_children, arrays.weight, edges)
    return edges


def _add_up_to_one(rates: Array) -> bool:
    """They always do, except in a tree written by hand."""
    return bool(np.abs(rates @ np.ones(rates.shape[1]) - 1).max() < 1e-14)
