"""The checks that `fit`, `build_forest` and a run make of a training table, and their messages."""

from collections.abc import Iterator, Sequence

from ftree.data.retype import as_category
from ftree.data.sentinels import find_target_codes
from ftree.data.suspects import find_id_columns, find_leaking_features
from ftree.data.table import Column
from ftree.errors import FtreeError, warn
from ftree.options import BuildOptions


def screen_features(
    features: Sequence[Column],
    targets: Sequence[Column],
    is_classification: bool,
    options: BuildOptions,
) -> list[Column]:
    """The features without id columns. Warns of those and of leaks; refuses codes in a target."""
    for target in targets:
        check_target_codes(target)
    id_names = []
    if options.features is None:
        id_names = find_id_columns(features, exempt_names=options.monotonic_cst or ())
    features = [column for column in features if column.name not in id_names]
    leaks = find_leaks(features, list(map(as_category, targets)) if is_classification else targets)
    for note in format_screening_notes(id_names, leaks, has_features=bool(features)):
        warn(note)
    return features


def find_leaks(features: Sequence[Column], targets: Sequence[Column]) -> list[tuple[str, str]]:
    """Each target's name, with that of each feature that gives it away."""
    return [
        (target.name, name)
        for target in targets
        for name in find_leaking_features(features, target)
    ]


def format_screening_notes(
    id_names: Sequence[str], leaks: Sequence[tuple[str, str]], has_features: bool
) -> Iterator[str]:
    for name in id_names:
        note = f"Column {name!r} looks like an id, and is left out. To use it, name it in features."
        if not has_features:
            raise FtreeError(f"There is no column to learn from. {note}")
        yield note
    for target, name in leaks:
        yield (
            f"Column {name!r} alone gives {target!r} away. If it won't be known when you predict, "
            "leave it out of features, or add it to a spec's dataset.drop."
        )


def check_target_codes(target: Column) -> None:
    if codes := find_target_codes(target):
        raise FtreeError(
            f"The target {target.name!r} has {' and '.join(map(str, codes))}, far from its other "
            f"values. If that means missing, set missing={{{target.name!r}: {codes}}}; if it is "
            f"real, set missing={{{target.name!r}: []}}."
        )
