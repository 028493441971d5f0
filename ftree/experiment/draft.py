"""A first spec for a data file: what ftree makes of it, written out to be read and changed."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve

from ftree.core.targets import settle_task
from ftree.data.table import Column, Table
from ftree.errors import FtreeError, FtreeWarning
from ftree.experiment.document import parse_yaml
from ftree.experiment.keys import SECTIONS, Spec
from ftree.experiment.preparing import leaks, roles_of
from ftree.experiment.record import inline, spec_values
from ftree.experiment.sources import read_dataset, usable_rows
from ftree.experiment.spec import spec_from
from ftree.render.words import counted, rounded, safe, value_text

_MOST_GRADES = 10
_COMMENT_COLUMN = 36
_SHOWN = {
    "pruning": ("cost_complexity", "or none, pessimistic, reduced_error"),
    "evaluation": ("{test_fraction: 0.2}", "or {folds: 5}, {test_path: FILE}, none"),
    "seed": ("0", "settles which rows are held out"),
}
_OFFERED = {
    "max_depth": ("4", "the most questions on any path"),
    "min_samples_leaf": ("20", "the fewest rows in a leaf"),
    "group": ("COLUMN", "test on other patients, shops, ... than those trained on"),
    "time": ("COLUMN", "test on the latest rows"),
    "sweep": ("{max_depth: [2, 4, 8]}", "compare settings, and use the best"),
    "forest": ("{n_trees: 100}", "many trees: more accurate, but not readable"),
}


def draft(data: Path, targets: Sequence[str], overrides: Iterable[str], folder: Path | None) -> str:
    """The spec's text. Its paths are relative to `folder`, or absolute if that is None."""
    target = targets[0] if len(targets) == 1 else list(targets)
    text = inline({"dataset": {"path": str(data), "target": target}})
    spec = spec_from(*parse_yaml(text.encode(), "ftree init", numbered=False), overrides, Path())
    raw = read_dataset(spec)
    notes = list(raw.notes)
    table = usable_rows(raw, spec, spec.dataset.path, notes)
    roles = roles_of(raw, spec)
    leaking = {name: target for target, name in leaks(table, roles)}
    notes += [f"Column {name!r} alone gives {each!r} away." for name, each in leaking.items()]
    task, why = _task(spec, table, notes)
    for note in notes:
        warnings.warn(note, FtreeWarning, stacklevel=2)

    values = spec_values(spec, folder or Path())
    dataset = values["dataset"] | ({} if folder else {"path": spec.dataset.path})
    if spec.test_path and not folder:
        values["evaluation"]["test_path"] = spec.test_path
    ids = [name for name, role in roles.items() if role == "id"]
    lines = [
        f"# {safe(data.name)}: {counted(len(raw), 'row')}. Run this spec with: ftree run FILE",
        *(f"# {safe(note)}" for note in notes),
        "dataset:",
        _line(1, "path", inline(dataset["path"]), "if not absolute, relative to this file"),
        _line(1, "target", inline(dataset["target"])),
        *_lines_set(spec, dataset, ("dataset",), but=("path", "target", "drop", "types")),
        _line(1, "drop", inline([*spec.dataset.drop, *ids]), "ids, and whatever else to leave out"),
        _line(1, "types", "", "number, category, date, time, or a list of levels in order"),
    ]
    for column in raw.columns:
        if column.name not in ids:
            kind = list(column.feature.levels) if column.feature.kind == "ordered" else None
            warning = "GIVES THE TARGET AWAY; " * (column.name in leaking)
            lines.append(
                _line(2, column.name, inline(kind or column.feature.kind), warning + _facts(column))
            )
    lines += [_line(0, "task", task, why), *_lines_set(spec, values, (), but=("dataset", "task"))]
    lines += [_line(0, key, *rest) for key, rest in _SHOWN.items() if (key,) not in spec.places]
    lines += ["", "# More to try; `ftree schema` lists every key."]
    lines += [
        _line(0, key, *rest, off=True)
        for key, rest in _OFFERED.items()
        if (key,) not in spec.places
    ]
    return "\n".join(lines) + "\n"


def _task(spec: Spec, table: Table, notes: list[str]) -> tuple[str, str]:
    """A run refuses to guess whether whole numbers are grades or counts. A draft says its guess."""
    targets = tuple(map(table.column, spec.dataset.targets))
    try:
        return settle_task(targets, spec), ""
    except FtreeError:
        if spec.task or spec.criterion:
            raise
    few = all(
        each.feature.has_levels or len(np.unique(each.values)) <= _MOST_GRADES for each in targets
    )
    task, other = ("classification", "regression")[:: 1 if few else -1]
    settle_task(targets, evolve(spec, task=task))
    notes.append(
        f"The target could be classes or amounts. Check that task: {task} is what you mean."
    )
    return task, f"a guess: or {other}"


def _lines_set(
    spec: Spec, values: dict[str, Any], at: tuple[str, ...], but: Sequence[str]
) -> Iterator[str]:
    """The keys that were set on the command line."""
    for key, value in values.items():
        if (*at, key) in spec.places and key not in but:
            if key in SECTIONS and isinstance(value, dict):
                value = {name: each for name, each in value.items() if each is not None}
            yield _line(len(at), key, inline(value))


def _line(depth: int, key: str, value: str, comment: str = "", off: bool = False) -> str:
    text = f"{'# ' * off}{'  ' * depth}{inline(key)}: {value}".rstrip()
    return f"{text:{_COMMENT_COLUMN - 2}}  # {comment}" if comment else text


def _facts(column: Column) -> str:
    blanks, levels = column.blanks(), column.feature.levels
    if blanks.all():
        return "empty"
    if column.feature.has_levels:
        some = ", ".join(f"{value_text(level):.16}" for level in levels[:3])
        text = some if len(levels) <= 3 else f"{len(levels):,} levels: {some}, ..."
    else:
        ends = np.nanmin(column.values), np.nanmax(column.values)
        feature = column.feature
        text = " to ".join(
            rounded(end, 6) if feature.kind == "number" else value_text(feature.decode_number(end))
            for end in ends
        )
    return text + (f"; {int(blanks.sum()):,} missing" if blanks.any() else "")
