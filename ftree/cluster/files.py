"""A spec's folder or glob as parts on the workers, and what a run must know before it fits."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from attrs import evolve
from distributed import Client

from ftree.cluster import tasks
from ftree.cluster.parts import Parts, Source
from ftree.cluster.reading import Reader
from ftree.cluster.screening import SAMPLE_SIZE, create_id_test, find_sample_leaks, sum_class_totals
from ftree.cluster.survey import Survey, surveyed
from ftree.data.listing import Listing, list_parts
from ftree.data.options import ReadOptions
from ftree.data.parts import check_names, or_no_rows
from ftree.data.read import read_like, read_names, read_table
from ftree.data.table import Feature, Table
from ftree.experiment import sources
from ftree.experiment.checking import at_key
from ftree.experiment.keys import Spec, values_of
from ftree.experiment.preparing import Prepared, column_uses, get_names_with_role, roles_of, settled
from ftree.experiment.result import Role


def prepare(spec: Spec, client: Client) -> tuple[Prepared, Parts, Parts | None]:
    """As experiment/preparing.py, with a survey in place of the rows."""
    listing = list_parts(spec.dataset.path)
    raw = _data(spec, listing, client)
    survey = surveyed(raw, raw.names, None)
    hashes = [_sha256(client, path) for path in (spec.dataset.path, spec.test_path)]
    spec, notes = sources.recorded(spec, *hashes)
    notes += [*listing.notes, *survey.notes, *_left_out(survey, spec, spec.dataset.path)]
    parts, stand_in = survey.applied(raw), survey.stand_in()

    sample = parts.sample(parts.names, SAMPLE_SIZE)
    roles = roles_of(stand_in, spec, create_id_test(parts, survey, sample))

    def find_leaks(table: Table, roles: Mapping[str, Role]) -> Any:
        targets = [table.column(name).feature for name in spec.dataset.targets]
        return find_sample_leaks(parts, sample, get_names_with_role(roles, "feature"), targets)

    table = Table(each for each in stand_in.columns if roles[each.name] != "id")
    spec, table = settled(
        spec, stand_in, table, roles, notes, find_leaks, partial(sum_class_totals, parts)
    )
    features = [column.feature for column in table.columns]
    blanks = {name: profile.blanks for name, profile in survey.profiles.items()}
    test = _test(spec, spec.test_path, client, features, notes) if spec.test_path else None
    prepared = Prepared(spec, column_uses(stand_in, table, roles, blanks), tuple(notes))
    return prepared, evolve(parts.typed(features), names=table.names), test


def _data(spec: Spec, listing: Listing, client: Client) -> Parts:
    dataset, named = spec.dataset, sources.named_columns(spec)
    options = {
        "target": dataset.target,
        "named": [*named, *listing.partition_keys],
        **values_of(dataset, ReadOptions),
    }
    files = list(map(str, listing.files))
    headers = client.gather(tasks.each(client, partial(read_names, **options), files))
    wanted = {*dataset.targets, *named}
    names = [
        [
            name
            for name in each
            if name not in dataset.drop and (spec.features is None or name in wanted)
        ]
        for each in headers
    ]
    check_names(names, files)
    sources.check_present(spec, names[0])
    return _parts(spec, client, files, names[0], partial(_read, options))


def _test(
    spec: Spec, path: str, client: Client, features: Sequence[Feature], notes: list[str]
) -> Parts:
    by_name = {feature.name: feature for feature in features}
    read = partial(_read_like, by_name, sources.test_options(spec))
    with at_key(spec, ("evaluation", "test_path")):
        listing = list_parts(path)
        parts = _parts(spec, client, list(map(str, listing.files)), list(by_name), read)
        survey = surveyed(parts, parts.names, None)
        notes += sources.test_notes(spec, [*listing.notes, *survey.notes])
        notes += _left_out(survey, spec, path)
    return survey.applied(parts)


def _parts(spec: Spec, client: Client, files: list[str], names: Sequence[str], read: Any) -> Parts:
    reader = Reader(read, spec.dataset.targets, spec.weights)
    return Parts(client, tuple(names), tuple(Source(file, file) for file in files), reader)


def _left_out(survey: Survey, spec: Spec, path: str) -> list[str]:
    survey.counts.check(warn=False)
    rows, unlabelled, used = survey.counts
    no_target = f"no {' or '.join(map(repr, spec.dataset.targets))}"
    reasons = {no_target: unlabelled, "a weight of 0": rows - unlabelled - used}
    return [sources.left_out(count, path, why) for why, count in reasons.items() if count]


def _sha256(client: Client, path: str | None) -> str | None:
    return sources.sha256(path, lambda task, files: client.gather(tasks.each(client, task, files)))


def _read(options: Mapping[str, Any], file: str, columns: Sequence[str]) -> Table:
    return or_no_rows(partial(read_table, only=columns, **options), file, columns)


def _read_like(
    features: Mapping[str, Feature], options: Mapping[str, Any], file: str, columns: Sequence[str]
) -> Table:
    like = [features[name] for name in columns]
    return or_no_rows(partial(read_like, features=like, **options), file, columns)
