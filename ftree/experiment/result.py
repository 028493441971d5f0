"""What a run found. The terminal view, the JSON and the report all read this one value."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from attrs import field, frozen

from ftree.core.nodes import Prediction, Stats
from ftree.core.tree import Model, Tree, arrays_of, trees_of
from ftree.core.walk import depth
from ftree.data.table import Array, Feature, Level, Table, read_only

if TYPE_CHECKING:
    from ftree.core.selection import Curve
    from ftree.experiment.keys import Spec

type Role = Literal["feature", "target", "weights", "group", "time", "id"]
type ScoredOn = Literal["holdout", "test_file", "folds", "training"]


@frozen
class Elsewhere:
    """Rows that stayed on a cluster's workers."""

    count: int

    def __len__(self) -> int:
        return self.count


type Rows = Table | Elsewhere


@frozen
class ColumnUse:
    """A column of the data file, and the part that it played."""

    feature: Feature
    role: Role
    missing: int


@frozen
class Measured:
    """A score, NaN if undefined. With folds it is their mean, and `spread` their deviation."""

    value: float
    spread: float | None = None
    folds: tuple[float, ...] = ()


@frozen
class Metric:
    """One line of the table of scores."""

    name: str
    label: str
    higher_is_better: bool
    model: Measured
    baseline: Measured
    unpruned: Measured | None = None
    out_of_bag: Measured | None = None


@frozen
class Outcome:
    """How one target was predicted on the scored rows; with folds, on those of all folds.

    For classes, `confusion[actual][predicted]` is a weight of rows, in the order of `classes`.
    One more row, if there is one, is for labels that training never saw. Precision, recall, F1 and
    AUC are those of `positive_class`, or means over the classes if that is None. For numbers,
    `actual` and `predicted` have one entry a row, or on a cluster for a sample of the rows.
    """

    target: str
    metrics: tuple[Metric, ...]
    classes: tuple[Level, ...] = ()
    positive_class: Level | None = None
    confusion: tuple[tuple[float, ...], ...] = ()
    actual: Array = field(kw_only=True, converter=read_only, eq=False, repr=False)
    predicted: Array = field(kw_only=True, converter=read_only, eq=False, repr=False)


@frozen
class LeafUse:
    """A leaf, numbered as by `apply`. `test` is None if the model was given all rows."""

    number: int
    prediction: Prediction
    train: Stats
    test: Stats | None


@frozen
class Importance:
    """How much the score suffers when a column's values are shuffled."""

    feature: str
    value: float


@frozen
class Candidate:
    """One setting of a sweep, cross-validated within the training rows."""

    settings: tuple[tuple[str, Any], ...]
    scores: tuple[tuple[str, Measured], ...]  # the metric that ranks comes first
    leaves: float  # the mean over the folds


@frozen(kw_only=True)
class Result:
    """A model, how it was made, and how good it is."""

    spec: "Spec"  # with every default filled in, the data's hash and the version
    rows: int  # those of the data file that could be used
    columns: tuple[ColumnUse, ...]
    notes: tuple[str, ...]

    model: Model
    unpruned: Tree | None  # None for a forest, and where no pruning was asked for
    curve: "Curve | None"  # what chose the strength of pruning, if anything did

    scored_on: ScoredOn
    method: str  # the same in a sentence or two
    baseline: str  # what the baseline predicts, in words
    outcomes: tuple[Outcome, ...]  # one a target
    leaves: tuple[LeafUse, ...] = field(repr=False)  # empty for a forest
    importance: tuple[Importance, ...]  # largest first; empty if no rows were held out
    importance_note: str  # its unit, and the rows that it was measured on
    sweep: tuple[Candidate, ...]  # best first, and the model has the first one's settings

    train: Rows = field(repr=False)  # the rows that the model was given
    test: Rows | None = field(repr=False)  # rows that it never saw

    @property
    def chosen(self) -> "Spec":
        """The options of the model: the spec's, with the best setting of its sweep."""
        return self.spec.varied(self.sweep[0].settings) if self.sweep else self.spec

    @property
    def scores(self) -> Mapping[str, float]:
        """The model's scores by name. With several targets, the means over them."""
        found: dict[str, list[float]] = {}
        for outcome in self.outcomes:
            for metric in outcome.metrics:
                found.setdefault(metric.name, []).append(metric.model.value)
        return {name: sum(values) / len(values) for name, values in found.items()}


def size_of(model: Model) -> dict[str, int]:
    trees = trees_of(model)
    return {
        "trees": len(trees),
        "leaves": sum(int(arrays_of(tree).n_leaves[0]) for tree in trees),
        "depth": max(map(depth, trees)),
    }
