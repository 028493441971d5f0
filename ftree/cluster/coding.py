"""From parts to shards: a survey settles the problem and its bins, and a second pass codes it."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from attrs import evolve

from ftree.cluster import tasks
from ftree.cluster.connection import thread_total
from ftree.cluster.frontier import Coded
from ftree.cluster.meter import Meter
from ftree.cluster.parts import Parts
from ftree.cluster.reading import Part
from ftree.cluster.screening import add_by_position, screen_parts, sum_class_totals
from ftree.cluster.shards import Shard, Shared
from ftree.cluster.survey import MOST_LEVELS, bins_for, surveyed
from ftree.core import bags
from ftree.core.binning import bin_features
from ftree.core.positive_class import compute_class_totals
from ftree.core.problem import Problem, pose
from ftree.core.quantiles import sketch
from ftree.core.settings import search_settings
from ftree.core.steering import balanced
from ftree.data.convert import conform
from ftree.data.table import Array, Feature, Table
from ftree.errors import FtreeError
from ftree.options import BuildOptions

_SHARD_ROWS = 2**19  # smaller parts are joined, as a task costs a millisecond whatever it does


class _Seen(NamedTuple):
    """What coding tells of some rows: their bins' extents, their classes' weights, a checksum."""

    columns: Array
    lows: Array
    highs: Array
    totals: list[Array]
    checksum: int


def posed(
    parts: Parts, options: BuildOptions, meter: Meter, screen: bool
) -> tuple[Parts, Problem, list[Array]]:
    """The parts with their sizes and types, the problem without its rows, and the bins."""
    assert options.max_bins is not None
    targets, given = parts.reader.targets, evolve(options, types=None, missing=None)
    names = options.features or [name for name in parts.names if name not in parts.reader.roles]
    survey = surveyed(parts, names, options.max_bins, meter)
    survey.counts.check(warn=not len(parts))  # parts that were surveyed before have had their say
    parts = survey.applied(parts)
    if screen:
        names = screen_parts(parts, survey, names, options)
    for name in names:
        if len(survey.profiles[name].seen.feature.levels) > MOST_LEVELS:
            raise FtreeError(
                f"Column {name!r} has more than {MOST_LEVELS:,} levels, the most that a cluster "
                "takes. Leave it out of features, or merge its rare levels."
            )
    problem = pose(
        survey.stand_in(),
        list(targets),
        evolve(given, features=tuple(names)),
        sum_class_totals=partial(sum_class_totals, parts),
    ).take(np.arange(0))
    _check_classes(problem)
    sketches = {name: survey.profiles[name].sketch for name in problem.table}
    numbers = {
        each.name: sketches[each.name] or sketch(np.empty(0), options.max_bins)
        for each in problem.features
        if not each.has_levels
    }
    return parts, problem, bins_for(parts, numbers, options.max_bins)


def coded(
    parts: Parts, problem: Problem, highs: Sequence[Array], options: BuildOptions, meter: Meter
) -> tuple[Coded, Problem]:
    """The shards, and the problem with the class weights that only all its rows could tell."""
    client, threads = parts.client, thread_total(parts.client)
    task = partial(_code, problem, parts.reader.weights, options.max_bins, highs, len(parts))
    steps = parts.each(list(problem.table), task, list(accumulate(parts.sizes[:-1], initial=0)))
    pieces, seen = (tasks.each(client, itemgetter(at), steps) for at in range(2))
    sizes = _shard_sizes(parts.sizes, min(_SHARD_ROWS, len(parts) // threads))
    shards = tasks.recut(client, pieces, parts.sizes, sizes)
    del steps, pieces  # a part's codes are not kept beside its shard
    columns, lows, tops, totals, checksum = parts.total(seen, _merged, meter)

    if options.class_weight == "balanced":
        class_weight = [weight for each in totals for weight in balanced(each)]
        problem = evolve(problem, objective=evolve(problem.objective, class_weight=class_weight))
    objective, n_outputs = problem.objective, len(problem.targets)
    shared = Shared(
        columns,
        lows,
        tops,
        problem.classes,
        n_outputs,
        objective,
        options.criterion or str(objective.criterion),
        search_settings(options, problem),
    )
    row_bytes = len(columns) * np.min_scalar_type(shared.most_bins).itemsize + 8 * n_outputs + 8
    sent, digest = tasks.sent(client, shared), bags.spelled(checksum)
    order = tasks.by_worker(client, shards)
    return Coded(client, threads, shared, sent, shards, sizes, order, row_bytes, digest), problem


def rows_as(problem: Problem, weights: str | None, rows: Table) -> Problem:
    """A part's rows in the terms of the whole problem, with the features that were read."""
    kinds = [
        Feature(name, "category", each)
        for name, each in zip(problem.targets, problem.classes, strict=False)
    ]
    targets = conform(rows, kinds or [Feature(name) for name in problem.targets])
    return evolve(
        problem,
        table=conform(rows, [each for each in problem.features if each.name in rows]),
        y=np.array([column.values for column in targets.columns], np.float64) + 0.0,
        weights=None if weights is None else rows.column(weights).values.astype(np.float64),
        kept=None,
    )


def _check_classes(problem: Problem) -> None:
    for name, labels in zip(problem.targets, problem.classes, strict=False):
        if len(labels) > MOST_LEVELS:
            raise FtreeError(
                f"The target {name!r} has more than {MOST_LEVELS:,} classes, the most that a "
                "cluster takes. If they are amounts, set task: regression."
            )


def _code(
    problem: Problem,
    weights: str | None,
    max_bins: int | None,
    highs: Sequence[Array],
    n_rows: int,
    read: Part,
    first_row: int,
) -> tuple[Shard, _Seen]:
    part = rows_as(problem, weights, read.rows)
    directions = dict(problem.objective.monotonic)
    binned = bin_features(part.table, directions, max_bins, threads=1, highs=highs).binned
    codes = binned.codes.astype(np.min_scalar_type(binned.columns["n_bins"].max()), copy=False)
    few_classes = 0 < max(map(len, part.classes), default=0) <= 256
    y = np.ascontiguousarray(part.y.T, np.uint8 if few_classes else np.float64)
    totals = compute_class_totals(part.classes, part.y, part.weights)
    shard = Shard(
        codes.reshape(len(y), -1), y, np.empty(0) if part.weights is None else part.weights
    )
    return shard, _Seen(
        binned.columns, binned.lows, binned.highs, totals, bags.checksum(part, first_row, n_rows)
    )


def _merged(seen: Sequence[_Seen]) -> _Seen:
    columns, lows, highs, totals, checksums = zip(*seen, strict=True)
    by_output = add_by_position(totals)
    return _Seen(columns[0], np.min(lows, axis=0), np.max(highs, axis=0), by_output, sum(checksums))


def _shard_sizes(sizes: Sequence[int], least: int) -> list[int]:
    joined = [sizes[0]]
    for size in sizes[1:]:
        if joined[-1] + size / 2 < least:
            joined[-1] += size
        else:
            joined.append(size)
    return joined
