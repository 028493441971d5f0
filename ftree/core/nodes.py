"""`Node` and `Leaf`: the model itself, with the training statistics that each one keeps."""

import math
from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np
from attrs import Factory, field, frozen

from ftree.core.splits import Split
from ftree.errors import FtreeError

# A label or a number; with several outputs, a tuple of them.
type Prediction = Any


def _floats(values: Iterable[float]) -> tuple[float, ...]:
    try:
        if not isinstance(values, str | dict):
            return tuple(map(float, values))
    except TypeError, ValueError:
        pass
    raise FtreeError(f"Statistics are lists of finite numbers, such as [9, 5], not {values!r}.")


def _number(value: float) -> float:
    if not isinstance(value, float | int | Real) or value != value:
        raise FtreeError(f"A node's rows, weight, impurity and loss are numbers, not {value!r}.")
    return float(value)


def _if_known(value: float | None) -> float | None:
    return None if value is None else _number(value)


def _rows(value: float) -> int:
    if type(value) is int:
        return value
    if math.isinf(_number(value)):
        raise FtreeError("A node's rows and counts must be finite.")
    return math.ceil(round(value, 6))


def _plain(prediction: Prediction) -> Prediction:
    """The prediction with nothing mutable in it."""
    if prediction is None or type(prediction) in (str, float, int, bool):
        return prediction
    if isinstance(prediction, np.generic):
        return _plain(prediction.item())
    if isinstance(prediction, list | tuple | np.ndarray):
        return tuple(map(_plain, prediction))
    raise FtreeError(f"A prediction is text, a number or a boolean, not {prediction!r}.")


@frozen(kw_only=True)
class Stats:
    """The training rows that reached a node. `Stats()` says that none are known.

    For classes, `counts` has each class's weight in the order of `Tree.classes`, several outputs
    side by side. `probabilities` are their shares, unless a constraint or shrinkage moved them.
    For numbers, `means` and `variances` have one entry an output. `impurity` is by the tree's
    criterion, and `loss` is that times the weight; class weights count in these two alone.
    """

    counts: tuple[float, ...] = field(default=(), converter=_floats)
    rows: int = field(
        default=Factory(lambda stats: sum(stats.counts), takes_self=True), converter=_rows
    )
    weight: float = field(
        default=Factory(lambda stats: sum(stats.counts) or stats.rows, takes_self=True),
        converter=_number,
    )
    probabilities: tuple[float, ...] = field(
        default=Factory(
            lambda stats: [count / stats.weight for count in stats.counts if stats.weight],
            takes_self=True,
        ),
        converter=_floats,
    )
    means: tuple[float, ...] = field(default=(), converter=_floats)
    variances: tuple[float, ...] = field(
        default=Factory(lambda stats: [0.0] * len(stats.means), takes_self=True), converter=_floats
    )
    impurity: float | None = field(default=None, converter=_if_known)
    loss: float | None = field(default=None, converter=_if_known)


def pooled(parts: Sequence[Stats]) -> Stats:
    """The statistics of several nodes' rows together. Impurity can't be had from the parts."""
    parts = [part for part in parts if part.rows and part.weight]
    if not parts:
        return Stats()
    if len({(len(part.counts), len(part.means), len(part.variances)) for part in parts}) > 1:
        raise FtreeError("The children's statistics differ in length. Give each the same classes.")
    weights = [part.weight for part in parts]
    means = np.array([part.means for part in parts])
    mean = np.dot(weights, means) / sum(weights)
    spread = np.array([part.variances for part in parts]) + (means - mean) ** 2
    return Stats(
        counts=np.sum([part.counts for part in parts], axis=0),
        rows=sum(part.rows for part in parts),
        weight=sum(weights),
        means=mean,
        variances=np.dot(weights, spread) / sum(weights),
    )


@frozen
class Leaf:
    """An answer."""

    prediction: Prediction = field(converter=_plain)
    stats: Stats = Stats()

    def __attrs_post_init__(self) -> None:
        if self.prediction is None or not isinstance(self.stats, Stats):
            raise FtreeError("A Leaf takes a prediction and, if you have them, its Stats.")


def _children(children: Iterable["Node | Leaf"]) -> tuple["Node | Leaf", ...]:
    if not isinstance(children, tuple | list | Iterable):
        raise FtreeError(f"Give a Node's children as a list, not {children!r}.")
    children = tuple(children)
    for child in children:
        if not isinstance(child, Node | Leaf):
            raise FtreeError(f"A child is a Node or a Leaf, not {child!r}.")
    return children


@frozen(eq=False, repr=False, getstate_setstate=False)
class Node:
    """A question, and one child for each answer. `prediction` is what it would say as a leaf.

    Comparing, hashing and pickling go through a flat list, so that no tree is too deep for them.
    """

    split: Split
    children: tuple["Node | Leaf", ...] = field(converter=_children)
    stats: Stats = Factory(
        lambda node: pooled([child.stats for child in node.children]), takes_self=True
    )
    prediction: Prediction = field(default=None, converter=_plain)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.split, Split) or not isinstance(self.stats, Stats):
            raise FtreeError(
                "A Node takes a Threshold, Subset, Multiway or IsMissing, then its children and, "
                "if you have them, its Stats."
            )
        if len(self.children) != self.split.n_children:
            raise FtreeError(
                f"The split on {self.split.feature!r} needs {self.split.n_children} children, "
                f"but has {len(self.children)}."
            )
        below = sum([child.stats.rows for child in self.children])
        if below not in (0, self.stats.rows):
            raise FtreeError(
                f"The node that splits on {self.split.feature!r} has {self.stats.rows} rows, but "
                f"its children have {below}. Leave its stats out to have them added up."
            )

    def _parts(self) -> tuple[Any, ...]:
        return tuple(
            (each.split, each.stats, each.prediction) if isinstance(each, Node) else each
            for each in preorder(self)
        )

    def _key(self) -> tuple[Any, ...]:
        # A node's own prediction follows from the rest, and a tree written by hand leaves it out.
        return tuple(part if isinstance(part, Leaf) else part[:2] for part in self._parts())

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Node) and self._key() == other._key())

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_parts, (self._parts(),)

    def __repr__(self) -> str:
        below = [
            f"Node({child.split!r}, ...)" if isinstance(child, Node) else repr(child)
            for child in self.children
        ]
        return f"Node(split={self.split!r}, children=({', '.join(below)}), stats={self.stats!r})"


def preorder(root: Node | Leaf) -> Iterator[Node | Leaf]:
    """Every node, each before its children, from left to right."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        if isinstance(node, Node):
            waiting.extend(reversed(node.children))


def _from_parts(parts: tuple[Any, ...]) -> Node | Leaf:
    made: list[Node | Leaf] = []
    for part in reversed(parts):
        if isinstance(part, Leaf):
            made.append(part)
        else:
            split, *rest = part
            made.append(Node(split, [made.pop() for _ in range(split.n_children)], *rest))
    return made[0]
