"""A tree as a list of its nodes, each with its place and its words: what every renderer draws."""

from collections.abc import Mapping, Sequence
from math import floor, log10

from attrs import frozen

from ftree.core.nodes import Leaf, Node, Prediction, preorder
from ftree.core.objective import class_spans
from ftree.core.splits import Multiway, Split, Subset
from ftree.core.tree import Tree
from ftree.core.walk import Treelike
from ftree.data.table import Feature, Level
from ftree.render.estimates import has_adjusted_predictions
from ftree.render.trunk import trunk
from ftree.render.words import Answer, answers, prediction_text, safe, value_text

USUAL_ROUTE = "Blanks and unlisted values take the branch with the most rows, unless marked."
_PICTURE_DEPTH, _PICTURE_ENDS = 16, 100


@frozen(eq=False)
class Entry:
    """A node. `parent` is a position in the outline, and `answer` leads here from there."""

    node: Node | Leaf  # a Leaf too where the tree is cut
    depth: int
    parent: int
    answer: Answer | None
    last: bool  # among its siblings
    first_leaf: int  # as `apply` numbers them
    n_leaves: int  # in the whole tree, at or below this node

    @property
    def is_cut(self) -> bool:
        return isinstance(self.node, Leaf) and self.n_leaves > 1


@frozen
class Output:
    """One target. `classes` is empty for numbers, and `span` is their place in `Stats.counts`."""

    name: str
    classes: tuple[str, ...]
    span: slice

    def find_class(self, label: Prediction) -> int:
        """The index of `label` in `classes`, or -1: a bare node doesn't name its classes."""
        name = None if label is None else value_text(label)
        return self.classes.index(name) if name in self.classes else -1


@frozen
class Outline:
    entries: tuple[Entry, ...]  # each before its children, from left to right
    outputs: tuple[Output, ...]
    regression: bool
    digits: int  # enough to tell the leaves' numbers apart
    is_adjusted: bool  # predictions differ from the observed shares or means

    def prediction(self, node: Node | Leaf) -> str:
        """Empty for a node that was written by hand without one."""
        if node.prediction is None:
            return ""
        return prediction_text(node.prediction, self.regression, self.digits)

    def feature_above(self, entry: Entry) -> str:
        parent = self.entries[entry.parent].node
        assert isinstance(parent, Node)
        return parent.split.feature

    def condition(self, entry: Entry, most: int | None = None) -> str:
        """What leads to this node from its parent, naming at most `most` levels."""
        return (
            entry.answer.condition(self.feature_above(entry), most) if entry.answer else "all rows"
        )


def outline(tree: Treelike, max_depth: int | None = None, max_ends: int | None = None) -> Outline:
    """The nodes down to `max_depth`. With `max_ends`, the largest that leave so many ends open."""
    root, sizes = trunk(tree, max_depth, max_ends)
    features = {each.name: each for each in tree.features} if isinstance(tree, Tree) else {}
    entries: list[Entry] = []
    n_before = 0
    waiting: list[tuple[Node | Leaf, int, int, Answer | None, bool, Possible]]
    waiting = [(root, 0, -1, None, True, {})]
    for size in sizes:
        node, depth, parent, answer, last, possible = waiting.pop()
        entries.append(Entry(node, depth, parent, answer, last, n_before, size))
        if isinstance(node, Leaf):
            n_before += size
            continue
        ways = ways_out(node.split, [each.stats.rows for each in node.children], features, possible)
        for at, (way, left) in reversed(list(enumerate(ways))):
            last = at == len(ways) - 1
            waiting.append((node.children[at], depth + 1, len(entries) - 1, way, last, left))
    regression = tree.task == "regression" if isinstance(tree, Tree) else bool(root.stats.means)
    digits = digits_for(root.stats.means, root.stats.variances)
    is_adjusted = has_adjusted_predictions(tree)
    return Outline(tuple(entries), outputs_of(tree), regression, digits, is_adjusted)


def pictured(tree: Treelike, max_depth: int | None) -> Outline:
    """What a picture shows: down to the depth asked for, or else as much as can be taken in."""
    return outline(tree, *((_PICTURE_DEPTH, _PICTURE_ENDS) if max_depth is None else (max_depth,)))


Possible = Mapping[str, frozenset[Level]]  # the levels that the questions above have left


def ways_out(
    split: Split, rows: list[int], features: Mapping[str, Feature], possible: Possible
) -> list[tuple[Answer, Possible]]:
    """For each child, whose `rows` are given, its answer and the levels that are left."""
    feature = features.get(split.feature)
    if not isinstance(split, Subset | Multiway):
        return [(way, possible) for way in answers(split, feature, usual=usual_child(rows))]
    here = possible.get(split.feature) or frozenset(feature.levels if feature else ())
    if isinstance(split, Subset):
        groups = [split.levels, here - split.levels]
    else:
        groups = list(split.levels)
        groups[split.unseen] |= here.difference(*groups)
    ways = answers(split, feature, here, usual_child(rows))
    return [
        (way, {**possible, split.feature: group}) for way, group in zip(ways, groups, strict=True)
    ]


def usual_child(rows: list[int]) -> int | None:
    """The last of the children with the most rows, if rows are known."""
    most = max(rows)
    return len(rows) - 1 - rows[::-1].index(most) if most else None


def outputs_of(tree: Treelike) -> tuple[Output, ...]:
    if isinstance(tree, Tree):
        classes = tree.output_classes or ((),) * len(tree.targets)
        return tuple(
            Output(safe(name), tuple(map(value_text, labels)), span)
            for name, labels, span in zip(tree.targets, classes, class_spans(classes), strict=True)
        )
    # A bare node has counts, but doesn't know whose they are.
    first = next(each for each in preorder(tree) if isinstance(each, Leaf))
    if isinstance(first.prediction, tuple):
        return tuple(Output(f"output {at}", (), slice(0)) for at in range(len(first.prediction)))
    numbered = tuple(f"class {at}" for at in range(len(tree.stats.counts)))
    return (Output("prediction", numbered, slice(len(numbered))),)


def select_output(prediction: Prediction, output_index: int) -> Prediction:
    return prediction[output_index] if isinstance(prediction, tuple) else prediction


def digits_for(means: Sequence[float], variances: Sequence[float]) -> int:
    """Four, and more where a large offset would make all predictions look the same."""
    offsets = [
        abs(mean) / variance**0.5
        for mean, variance in zip(means, variances, strict=True)
        if variance
    ]
    return min(15, 3 + floor(log10(max([10.0, *offsets]))))
