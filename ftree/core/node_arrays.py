"""Nodes' statistics and predictions as arrays, with what was not written by hand filled in."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from ftree.core.nodes import Leaf, Node, Stats
from ftree.core.objective import Objective, class_spans
from ftree.data.table import Array, Level
from ftree.errors import FtreeError, suggest


def node_arrays(
    nodes: Sequence[Node | Leaf],
    classes: Sequence[Sequence[Level]],
    n_outputs: int,
    objective: Objective,
) -> dict[str, Array]:
    """The fields of `Arrays` that aren't about splits. The nodes stand level by level."""
    stats = _stats_arrays([node.stats for node in nodes], classes, n_outputs)
    given = [at for at, node in enumerate(nodes) if node.prediction is not None]
    answers = [nodes[at].prediction if n_outputs > 1 else (nodes[at].prediction,) for at in given]
    for answer in answers:
        if not isinstance(answer, tuple) or len(answer) != n_outputs:
            raise FtreeError(f"The tree has {n_outputs} targets, but a node predicts {answer!r}.")
    if classes:
        return stats | _class_arrays(nodes, given, answers, classes, objective)
    return stats | _number_arrays(nodes, given, answers, stats["observed"])


def _matrix(rows: Sequence[tuple[float, ...]], width: int, what: str) -> Array:
    for row in rows:
        if len(row) not in (0, width):
            raise FtreeError(
                f"A node has {len(row)} {what}, where this tree needs {width}. "
                "Check the Stats, and the target and classes that the Tree is given."
            )
    return np.array([row or (0.0,) * width for row in rows]).reshape(len(rows), width)


def _stats_arrays(
    stats: Sequence[Stats], classes: Sequence[Sequence[Level]], n_outputs: int
) -> dict[str, Array]:
    n_numbers = 0 if classes else n_outputs
    counts = _matrix([each.counts for each in stats], sum(map(len, classes)), "class counts")
    means = _matrix([each.means for each in stats], n_numbers, "means")
    return {
        "rows": np.array([each.rows for each in stats]),
        "weight": np.array([each.weight for each in stats], float),
        "impurity": np.array([each.impurity for each in stats], float),
        "loss": np.array([each.loss for each in stats], float),
        "observed": counts if classes else means,
        "variance": _matrix([each.variances for each in stats], n_numbers, "variances"),
    }


def _number_arrays(
    nodes: Sequence[Node | Leaf], given: list[int], answers: list[Any], means: Array
) -> dict[str, Array]:
    """Each node's estimate: its prediction, or else its mean, or else that of its leaves."""
    for answer in answers:
        for each in answer:
            if not isinstance(each, float | Real):
                raise FtreeError(f"The tree predicts numbers, but a node says {each!r}.")
    estimate = means.copy()
    estimate[given] = answers
    has_means = np.array([bool(node.stats.means) for node in nodes])
    _fill_from_leaves(nodes, estimate, has_means)
    has_rows = np.array([node.stats.rows > 0 for node in nodes])
    return {
        "observed": np.where((has_rows & ~has_means)[:, None], estimate, means),
        "estimate": estimate,
        "label": np.empty((len(nodes), 0)),
    }


def _class_arrays(
    nodes: Sequence[Node | Leaf],
    given: list[int],
    answers: list[Any],
    classes: Sequence[Sequence[Level]],
    objective: Objective,
) -> dict[str, Array]:
    """Probabilities and labels. Either follows from the other, or both from the node's leaves."""
    rates = [node.stats.probabilities for node in nodes]
    estimate = _matrix(rates, sum(map(len, classes)), "probabilities")
    has_rates = np.array(list(map(bool, rates)))
    bare, named = ~has_rates[given], np.empty((len(given), len(classes)), np.int32)
    for output, (labels, span) in enumerate(zip(classes, class_spans(classes), strict=True)):
        code = {each: at for at, each in enumerate(labels)}
        for stranger in {answer[output] for answer in answers}.difference(code):
            raise FtreeError(f"{stranger!r} is not a class of this tree. {suggest(stranger, code)}")
        named[:, output] = [code[answer[output]] for answer in answers]
        estimate[np.array(given)[bare], span.start + named[bare, output]] = 1.0
    shares = estimate.copy()
    filled = _fill_from_leaves(nodes, shares, has_rates)
    label = objective.decide(shares, classes)
    label[given] = named
    for span, codes in zip(class_spans(classes), label.T, strict=True):
        estimate[filled, span.start + codes[filled]] = 1.0
    return {"estimate": estimate, "label": label}


def _fill_from_leaves(nodes: Sequence[Node | Leaf], estimate: Array, known: Array) -> list[int]:
    """Give each node that says nothing of itself the mean of its leaves. Returns their places."""
    silent = [at for at, node in enumerate(nodes) if node.prediction is None and not known[at]]
    if silent:
        votes = np.array([node.stats.weight or 1.0 for node in nodes])
        totals, stop = estimate * votes[:, None], len(nodes)
        for at in reversed(range(len(nodes))):
            if count := len(getattr(nodes[at], "children", ())):
                below, stop = slice(stop - count, stop), stop - count
                totals[at], votes[at] = totals[below].sum(axis=0), votes[below].sum()
        estimate[silent] = totals[silent] / votes[silent, None]
    return silent
