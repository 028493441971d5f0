"""A node's statistics, and a whole model, in a few words."""

from functools import cache

import numpy as np

from ftree.core.arrays import LEAF
from ftree.core.nodes import Leaf, Node, Prediction, Stats
from ftree.core.tree import Model, Tree, arrays_of, trees_of
from ftree.core.walk import depth
from ftree.data.table import Array
from ftree.render.estimates import format_observed, format_probability, rank_classes
from ftree.render.outline import Outline, Output, select_output
from ftree.render.words import counted, percent, rounded, safe

_MAX_CLASSES = 4


def largest_classes(output: Output, counts: Array, weight: Array, most: int) -> list[list[str]]:
    """For each row of `counts`, which is nodes x classes, its largest shares in words."""
    counts = counts[:, output.span]
    codes = np.argsort(-counts, axis=1, kind="stable")[:, :most]
    shares = np.take_along_axis(counts, codes, 1) / np.where(weight, weight, 1)[:, None]
    text = cache(lambda code, share: f"{output.classes[code]}: {percent(share)}" if share else "")
    return [
        list(filter(None, map(text, *pair)))
        for pair in zip(codes.tolist(), shares.tolist(), strict=True)
    ]


def list_top_classes(output: Output, stats: Stats, label: Prediction, limit: int) -> list[int]:
    """At most `limit` class indices of one node: that of `label`, then the most probable."""
    probabilities = np.array([stats.probabilities[output.span]])
    ranking = rank_classes(probabilities, np.array([output.find_class(label)]))
    return list(ranking[0, :limit].tolist())


def _format_estimates(output: Output, stats: Stats, label: Prediction) -> list[str]:
    probabilities, counts = stats.probabilities[output.span], stats.counts[output.span]
    return [
        f"P({output.classes[index]}) = {format_probability(probabilities[index])}, "
        f"observed {format_observed(counts[index] / stats.weight, stats)}"
        for index in list_top_classes(output, stats, label, _MAX_CLASSES)
    ]


def summary(shown: Outline, node: Node | Leaf) -> list[str]:
    """A node's size, then a line for each output, or for each large class of a single one."""
    stats = node.stats
    lines = [counted(stats.rows, "row")] if stats.rows else []
    for at, output in enumerate(shown.outputs if stats.means or any(stats.counts) else ()):
        if shown.regression:
            mean, deviation = stats.means[at], stats.variances[at] ** 0.5
            name = "observed mean" if shown.is_adjusted else "mean"
            parts = [f"{name} {rounded(mean, shown.digits)}, sd {rounded(deviation, 3)}"]
        elif shown.is_adjusted:
            parts = _format_estimates(output, stats, select_output(node.prediction, at))
        else:
            (parts,) = largest_classes(
                output, np.array([stats.counts]), np.array([stats.weight]), _MAX_CLASSES
            )
        if len(shown.outputs) == 1:
            lines += parts
        elif shown.is_adjusted:
            lines += [f"{output.name}:", *parts]
        else:
            lines.append(f"{output.name}: {', '.join(parts)}")
    return lines


def describe_observed_marks(shown: Outline) -> str:
    """Which parts of a picture are predicted and which observed, where the two differ."""
    predicted = "A leaf's bold number is" if shown.regression else "Probabilities are"
    return f"{predicted} what the tree predicts. Bars and ribbons show the observed training rows."


def describe(model: Model) -> str:
    """Such as `A tree for Survived: 8 leaves, depth 3`."""
    trees = trees_of(model)
    kind = "A tree" if isinstance(model, Tree) else f"A forest of {counted(len(trees), 'tree')}"
    n_leaves = sum(int((arrays_of(tree).kind == LEAF).sum()) for tree in trees)
    return (
        f"{kind} for {safe(', '.join(model.targets))}: {counted(n_leaves, 'leaf', 'leaves')}, "
        f"depth {max(map(depth, trees))}"
    )
