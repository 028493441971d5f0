"""What a model remembers of its training data, beside its features and classes."""

from collections.abc import Collection, Sequence

from attrs import frozen

from ftree.data.table import FileLayout, Level, Notation


@frozen(kw_only=True)
class TrainingSchema:
    """None of this affects a tree's predictions or its equality. An empty field is not recorded."""

    target_notations: tuple[Notation, ...] = ()  # one for each target
    positive_classes: tuple[Level | None, ...] = ()  # one for each target
    weights: str | None = None  # the name of the weight column
    array_widths: tuple[int, ...] = ()  # the column counts that a 2-D array may have
    file_layout: FileLayout = FileLayout()


def get_array_widths(
    names: Sequence[str], feature_names: Collection[str], role_names: Collection[str]
) -> tuple[int, ...]:
    """If the features are columns x0, x1, ...: the data's width, with and without its last roles.

    `role_names` are the targets, weights, groups and times, which rows to predict need not have.
    """
    if not all(name.startswith("x") for name in feature_names):
        return ()
    other_names = set(names).difference(role_names)
    indices = [index for index in range(len(names)) if f"x{index}" in other_names]
    if len(indices) < len(other_names):
        return ()
    return tuple(sorted({indices[-1] + 1, len(names)}))
