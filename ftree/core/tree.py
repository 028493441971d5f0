"""`Tree` and `Forest`: nodes, together with what they predict and from which columns."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast, final

import numpy as np
from attrs import evolve, field, frozen

from ftree.core.arrays import Arrays
from ftree.core.convert import Classes, to_arrays, to_nodes
from ftree.core.nodes import Leaf, Node, Stats, preorder
from ftree.core.objective import Objective, class_spans
from ftree.core.positive_class import infer_positive_classes
from ftree.core.schema import (
    check_objective,
    checked_features,
    class_tuples,
    classes_of,
    features_of,
    target_names,
)
from ftree.core.schema import sorted_levels as sorted_levels
from ftree.core.training_schema import TrainingSchema
from ftree.data.table import Feature, Level
from ftree.errors import FtreeError

if TYPE_CHECKING:
    from ftree.core.steps import Steps

type Task = Literal["classification", "regression"]


class Places(NamedTuple):
    """Where a model's used features stand: among all its features, and in a 2-D array of floats."""

    among_features: tuple[int, ...]
    in_array: tuple[int, ...]  # empty if they are not all plain columns of such an array


class _Schema:
    """What trees and forests alike can tell from their target and classes."""

    __slots__ = ()
    target: str | tuple[str, ...]
    classes: tuple[Any, ...]

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def targets(self) -> tuple[str, ...]:
        """The name of each output, be there one or several."""
        return (self.target,) if isinstance(self.target, str) else self.target

    @property
    def output_classes(self) -> Classes:
        """The classes of each output, be there one or several; empty for numbers."""
        return (self.classes,) if self.classes and isinstance(self.target, str) else self.classes

    @property
    def positive_class(self) -> Any:
        """The class of precision, recall, F1 and AUC, or None; a tuple for several targets."""
        labels = get_positive_classes(cast("Model", self))
        return labels if len(labels) > 1 else next(iter(labels), None)


@frozen
class Bag:
    """How a forest's tree drew its rows, so that the others can be found again.

    `data` is a digest of the training rows, and `number` the tree's place among the seed's trees.
    """

    seed: int
    number: int
    draws: int
    bootstrap: bool
    data: str


@final
@frozen(init=False, repr=False, getstate_setstate=False, match_args=False)
class Tree(_Schema):
    """A root, with its target, its sorted classes and the columns that it may ask about.

    With several outputs, `target` is a tuple of names and `classes` a tuple of tuples. A tree for
    numbers has no classes. For a tree written by hand, `classes` and `features` are read off the
    nodes if left out: leaves that all predict floats make a tree for numbers. A feature that no
    split uses keeps its name and type, but none of its categories.
    """

    __match_args__ = ("root", "target", "classes")

    _arrays: Arrays = field(alias="root")
    target: str | tuple[str, ...]
    classes: tuple[Any, ...]
    features: tuple[Feature, ...]
    objective: Objective
    bag: Bag | None
    schema: TrainingSchema = field(eq=False)
    # A grown tree makes its nodes on first use: a forest has millions that nobody looks at.
    _root: Node | Leaf | None = field(init=False, eq=False)

    def __init__(
        self,
        root: Node | Leaf | Arrays,
        target: str | Iterable[str] = "target",
        classes: Iterable[Any] | None = None,
        features: Iterable[Feature] | None = None,
        objective: Objective = Objective(),  # noqa: B008 (frozen)
        bag: Bag | None = None,
        schema: TrainingSchema = TrainingSchema(),  # noqa: B008 (frozen)
    ) -> None:
        names = target_names(target)
        if isinstance(root, Arrays):
            arrays, nodes = root, None
            outputs = class_tuples(classes or (), len(names))
            features = tuple(features or ())
        elif isinstance(root, Node | Leaf):
            found = classes_of(root, len(names)) if classes is None else classes
            outputs = class_tuples(found, len(names))
            features = features_of(root) if features is None else checked_features(features)
            check_objective(objective, sum(map(len, outputs)))
            arrays = to_arrays(root, features, outputs, len(names), objective)
            # Inner nodes that were written without a prediction get theirs from the arrays.
            complete = all(each.prediction is not None for each in preorder(root))
            nodes = root if complete else None
        else:
            raise FtreeError(f"A tree's root is a Node or a Leaf, not {root!r}.")
        single = len(names) == 1
        self.__attrs_init__(
            arrays,
            names[0] if single else names,
            outputs[0] if single and outputs else outputs,
            _drop_unused_levels(features, arrays),
            objective,
            bag,
            schema,
        )
        object.__setattr__(self, "_root", nodes)

    @property
    def root(self) -> Node | Leaf:
        root = self._root
        if root is None:
            root = to_nodes(self._arrays, self.features, self.output_classes)
            object.__setattr__(self, "_root", root)
        return root

    @cached_property
    def used_features(self) -> tuple[Feature, ...]:
        """The features that some node asks about."""
        return tuple(self.features[index] for index in _find_used_indices(self._arrays))

    @cached_property
    def _places(self) -> Places:
        return _places_of(self)

    @cached_property
    def _steps(self) -> "Steps":
        from ftree.core.steps import Steps  # loads numba

        return Steps(self._arrays, any(each.has_levels for each in self.features))

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree, (
            self._arrays,
            self.target,
            self.classes,
            self.features,
            self.objective,
            self.bag,
            self.schema,
        )

    def __repr__(self) -> str:
        return f"<Tree for {self.target!r} with {self._arrays.n_leaves[0]} leaves>"

    def _repr_svg_(self) -> str:
        """Jupyter's hook. It goes by the public name, so that the core imports no renderer."""
        import ftree

        return ftree.to_svg(self)


def _find_used_indices(arrays: Arrays) -> list[int]:
    return list(np.flatnonzero(np.bincount(arrays.feature, arrays.n_children)).tolist())


def _drop_unused_levels(features: tuple[Feature, ...], arrays: Arrays) -> tuple[Feature, ...]:
    """So that a saved, pickled or exported model discloses no value that it doesn't need."""
    if not any(feature.levels for feature in features):
        return features
    used_indices = set(_find_used_indices(arrays))
    return tuple(
        feature.drop_levels() if feature.levels and index not in used_indices else feature
        for index, feature in enumerate(features)
    )


def arrays_of(tree: Tree) -> Arrays:
    """The tree's flat form, for ftree's own fast paths."""
    return tree._arrays


def has_nodes(tree: Tree) -> bool:
    """Was it given its nodes, or has it made them by now?"""
    return tree._root is not None


def steps_of(tree: Tree) -> "Steps":
    """The tree as the walking kernels take it."""
    return tree._steps


def _trees(trees: Iterable[Tree]) -> tuple[Tree, ...]:
    return tuple(trees) if isinstance(trees, Iterable) else ()


@frozen(repr=False)
class Forest(_Schema):
    """Trees that answer together, by the mean of their probabilities or numbers."""

    trees: tuple[Tree, ...] = field(converter=_trees)
    features: tuple[Feature, ...] = field(init=False, eq=False)

    def __attrs_post_init__(self) -> None:
        self._join_trees()
        for index, tree in enumerate(self.trees):
            _check_labels(index, tree)

    @classmethod
    def join_unchecked(cls, trees: Iterable[Tree]) -> "Forest":
        """A forest of trees that were grown for it or saved in it, whose labels need no check."""
        forest = object.__new__(cls)
        object.__setattr__(forest, "trees", tuple(trees))
        forest._join_trees()
        return forest

    def _join_trees(self) -> None:
        if not self.trees or not all(isinstance(tree, Tree) for tree in self.trees):
            raise FtreeError("A forest takes a list of one Tree or more.")
        for name in ("target", "classes", "objective"):
            if any(getattr(tree, name) != getattr(self, name) for tree in self.trees):
                raise _create_mismatch_error(name)
        object.__setattr__(self, "features", _merge_features(self.trees))

    @property
    def target(self) -> str | tuple[str, ...]:  # type: ignore[override]
        return self.trees[0].target

    @property
    def classes(self) -> tuple[Any, ...]:  # type: ignore[override]
        return self.trees[0].classes

    @property
    def schema(self) -> TrainingSchema:
        return self.trees[0].schema

    @property
    def objective(self) -> Objective:
        return self.trees[0].objective

    @cached_property
    def used_features(self) -> tuple[Feature, ...]:
        used = {feature.name for tree in self.trees for feature in tree.used_features}
        return tuple(feature for feature in self.features if feature.name in used)

    @cached_property
    def _places(self) -> Places:
        return _places_of(self)

    def __repr__(self) -> str:
        return f"<Forest for {self.target!r} with {len(self.trees)} trees>"


def _merge_features(trees: tuple[Tree, ...]) -> tuple[Feature, ...]:
    """Each feature with its categories, which only the trees that use it have."""
    merged = trees[0].features
    for tree in trees:
        if tree.features == merged:
            continue
        if len(tree.features) != len(merged):
            raise _create_mismatch_error("features")
        for first, second in zip(merged, tree.features, strict=True):
            levels_differ = first.levels and second.levels and first.levels != second.levels
            if levels_differ or first.name != second.name or first.kind != second.kind:
                raise _create_mismatch_error("features")
        merged = tuple(
            first if first.levels else second
            for first, second in zip(merged, tree.features, strict=True)
        )
    return merged


def _create_mismatch_error(attribute: str) -> FtreeError:
    return FtreeError(
        f"The trees differ in their {attribute}. Join only trees grown from the same table."
    )


def _check_labels(index: int, tree: Tree) -> None:
    """A forest averages probabilities, so it would ignore a label that they don't imply."""
    arrays = arrays_of(tree)
    is_leaf = arrays.n_children == 0
    implied_labels = tree.objective.decide(arrays.estimate[is_leaf], tree.output_classes)
    if not np.array_equal(implied_labels, arrays.label[is_leaf]):
        raise FtreeError(
            f"Tree {index} has a leaf whose label is not the one that its probabilities imply, and "
            "a forest averages probabilities alone. Give that Leaf Stats whose counts or "
            "probabilities favour its label."
        )


Model = Tree | Forest


def get_positive_classes(model: Model) -> tuple[Level | None, ...]:
    """One for each target. If the model doesn't record them, its roots' class counts decide."""
    if model.schema.positive_classes or not model.classes:
        return model.schema.positive_classes
    totals = np.sum([arrays_of(tree).observed[0] for tree in trees_of(model)], axis=0)
    classes = model.output_classes
    return infer_positive_classes(classes, lambda: [totals[span] for span in class_spans(classes)])


def update_schema[M: Model](model: M, **changes: Any) -> M:
    schema = evolve(model.schema, **changes)
    trees = [evolve(tree, root=arrays_of(tree), schema=schema) for tree in trees_of(model)]
    return cast(M, Forest.join_unchecked(trees) if isinstance(model, Forest) else trees[0])


def places_of(model: Model) -> Places:
    return model._places


def _places_of(model: Model) -> Places:
    place, used = {each.name: at for at, each in enumerate(model.features)}, model.used_features
    plain = all(
        re.fullmatch("x(0|[1-9][0-9]*)", each.name)
        and each.kind == "number"
        and not each.notation.missing
        for each in used
    )
    in_array = tuple(int(each.name[1:]) for each in used if plain)
    return Places(tuple(place[each.name] for each in used), in_array)


def trees_of(model: Model) -> tuple[Tree, ...]:
    if not isinstance(model, Model):
        raise FtreeError(f"Expected a Tree or a Forest, not {type(model).__name__}.")
    return model.trees if isinstance(model, Forest) else (model,)


def as_model(model: Model | Node | Leaf) -> Model:
    """A bare node as a tree that gives its leaves' predictions. It lacks their classes' counts."""
    if not isinstance(model, Node | Leaf):
        trees_of(model)
        return model
    bare: dict[int, Node | Leaf] = {}
    for each in reversed(list(preorder(model))):
        if isinstance(each, Leaf):
            bare[id(each)], answer = Leaf(each.prediction), each.prediction
        else:
            bare[id(each)] = Node(each.split, [bare[id(child)] for child in each.children], Stats())
    n_outputs = len(answer) if isinstance(answer, tuple) else 1
    return Tree(bare[id(model)], [f"target{output}" for output in range(n_outputs)])
