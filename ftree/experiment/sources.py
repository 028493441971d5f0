"""The files that a spec names: their tables, the rows that can be used, and their hashes."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from attrs import asdict, evolve

import ftree
from ftree.data.options import ReadOptions
from ftree.data.parts import files_of, is_in_parts
from ftree.data.read import read_like, read_table
from ftree.data.table import Table
from ftree.errors import FtreeError
from ftree.experiment.checking import at_key, check_data, located
from ftree.experiment.keys import Record, Spec, values_of
from ftree.threads import Mapper


def read_dataset(spec: Spec) -> Table:
    """The data file, but only the columns that the spec can use."""
    dataset, named = spec.dataset, named_columns(spec)
    try:
        table = read_table(
            dataset.path,
            target=dataset.target,
            only=None if spec.features is None else [*dataset.targets, *named],
            named=named,
            **values_of(dataset, ReadOptions),
        )
    except FtreeError:
        check_data(spec)  # a fault of the spec's is told with its line, and with all the others
        raise
    check_present(spec, table.names)
    return table


def named_columns(spec: Spec) -> list[str]:
    roles = [name for name in (spec.weights, spec.group, spec.time) if name is not None]
    return [*spec.named_features, *roles, *(spec.monotonic_cst or ())]


def check_present(spec: Spec, names: Collection[str]) -> None:
    for name in (*spec.dataset.targets, *named_columns(spec)):
        if name not in names:
            check_data(spec)
            message = f"Column {name!r} is dropped, but the spec uses it. Take it out of drop."
            raise located(spec, ("dataset", "drop"), message)


def read_test(spec: Spec, path: str, train: Table, notes: list[str]) -> Table:
    features = [each.feature for each in train.columns if each.name not in spec.dividers]
    with at_key(spec, ("evaluation", "test_path")):
        test = read_like(path, features, **test_options(spec))
        notes += test_notes(spec, test.notes)
        return usable_rows(test, spec, path, notes)


def test_options(spec: Spec) -> dict[str, Any]:
    options = values_of(spec.dataset, ReadOptions)
    for of_one_file in ("drop", "types", "skip_lines"):
        del options[of_one_file]
    return options


def test_notes(spec: Spec, from_reading: Iterable[str]) -> Iterator[str]:
    yield from (f"In the test file: {note}" for note in from_reading)
    if spec.record and spec.record.data_sha256 == spec.record.test_sha256:
        yield "The test file is the same as the data, so the scores flatter the model."


def usable_rows(table: Table, spec: Spec, path: str, notes: list[str]) -> Table:
    """The rows that have a target and some weight, so that no others are drawn for a test."""
    unusable = np.zeros(len(table), bool)
    reasons = [(table.column(name).blanks(), f"no {name!r}") for name in spec.dataset.targets]
    if spec.weights in table and not table.column(spec.weights).feature.has_levels:
        reasons.append((table.column(spec.weights).values == 0, "a weight of 0"))
    for rows, reason in reasons:
        if count := int((rows & ~unusable).sum()):
            notes.append(left_out(count, path, reason))
        unusable |= rows
    if unusable.all():
        raise FtreeError(" ".join([f"{Path(path).name} has no row that can be used.", *notes[-1:]]))
    return table.take(~unusable) if unusable.any() else table


def left_out(count: int, path: str, reason: str) -> str:
    return f"Left out {count:,} of the rows of {Path(path).name}, with {reason}."


def sha256(path: str | None, mapper: Mapper = map) -> str | None:
    """A file's hash; for parts, the hash of their hashes."""
    if path is not None and is_in_parts(path):
        hashes = mapper(sha256, list(map(str, files_of(path))))
        return hashlib.sha256(" ".join(map(str, hashes)).encode()).hexdigest()
    try:
        if path is None or not Path(path).is_file():  # a pipe can be read only once
            return None
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError, ValueError:  # the reader will say what is wrong
        return None


def recorded(spec: Spec, data_hash: str | None, test_hash: str | None) -> tuple[Spec, list[str]]:
    """The spec with a record of this run, and notes on how it differs from the one that it had."""
    record = Record(version=ftree.__version__, data_sha256=data_hash, test_sha256=test_hash)
    return evolve(spec, record=record), list(_changes(spec.record, record))


def _changes(before: Record | None, now: Record) -> Iterator[str]:
    subjects = {
        "version": "ftree's version",
        "data_sha256": "The data",
        "test_sha256": "The test file",
    }
    for key, value in asdict(before or Record()).items():
        if value not in (None, getattr(now, key)):
            yield f"{subjects[key]} has changed since the spec was written. Results may differ."
