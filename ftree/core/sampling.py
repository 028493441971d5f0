"""Which rows are held out: at random within each stratum, by whole units, or by time."""

from itertools import pairwise
from typing import Any

import numpy as np

from ftree.core.row_hashes import mix_bits
from ftree.core.sampling_units import (
    Population,
    create_population,
    format_copies_note,
    get_times,
    rank_values,
)
from ftree.data.arguments import get_named_columns, resolve_arguments
from ftree.data.convert import as_table
from ftree.data.suspects import find_id_columns
from ftree.data.table import Array, Table
from ftree.errors import FtreeError, warn
from ftree.rules import FRACTION, whole

type Parts = tuple[Array, Array]  # the training rows and the test rows, each in order


def split_rows(
    data: Any,
    fraction: float = 0.25,
    seed: int = 0,
    target: Any = None,
    group: Any = None,
    time: Any = None,
) -> tuple[Table, Table]:
    """Two tables: the rows to train on, and `fraction` of the rows held out.

    With `target`, each class has the same share in both. With `group`, no group is in both. With
    `time`, the latest rows are held out. Each of the three is a column's name or one value a row.
    """
    table = as_table(data)
    arguments = {"target": target, "group": group, "time": time}
    roles = resolve_arguments(data, table, arguments)
    named = {name for value in arguments.values() for name in get_named_columns(value, table.names)}
    candidates = [table.column(name) for name in sorted(table.names) if name not in named]
    id_names = find_id_columns(candidates)
    population = create_population(
        len(table),
        [column for column in candidates if column.name not in id_names],
        [column.values for column in roles.get("target", ())],
        [table.column(name).values for name in id_names],
        roles["group"][0].values if "group" in roles else None,
        get_times(roles["time"][0]) if "time" in roles else None,
    )
    train, test = holdout_rows(
        population, FRACTION.check("fraction", fraction), whole(0).check("seed", seed)
    )
    if not len(test):
        raise FtreeError(too_few_to_split(len(table), group is not None, time is not None))
    if population.copy_count:
        warn(format_copies_note(population.copy_count, len(table)))
    if lost := len(table) - len(train) - len(test):
        warn(f"{lost:,} of the latest rows are in neither part: their groups began earlier.")
    return table.take(train), table.take(test)


def too_few_to_split(n: int, by_group: bool, by_time: bool) -> str:
    """Why no rows could be held out."""
    need = {
        (False, False): "at least two rows",
        (True, False): "at least two groups",
        (False, True): "at least two different times",
        (True, True): "a group that begins among the latest rows; set only one of group and time",
    }[by_group, by_time]
    return f"No row can be held out of {n:,}. That takes {need}."


def holdout_rows(population: Population, fraction: float, seed: int) -> Parts:
    """Training and test rows. The test part is empty only if no division is possible.

    Without times this is a systematic sample with a random start: every unit has the same
    probability, and every stratum gives its share to within one unit.
    """
    times = population.times
    if times is not None:
        if len(cuts := _time_cuts(times, np.array([1 - fraction]))):
            return _split_by_time(times < cuts[0], times >= cuts[0], population.unit_indices)
    elif len(population) > 1:
        random = _create_generator(seed)
        positions, unit_count = _shuffle_units(population, random)
        if unit_count > 1:
            test_count = min(max(round(fraction * unit_count), 1), unit_count - 1)
            start = random.randint(unit_count, dtype=np.int64)
            return _split_by_mask((positions * test_count + start) % unit_count < test_count)
    return np.arange(len(population)), np.arange(0)


def fold_rows(population: Population, folds: int, seed: int) -> list[Parts]:
    """Training and test rows for each fold: fewer folds, or none, if the rows allow no more.

    With times, each fold trains on all that came before its test rows.
    """
    if len(population) < 2:
        return []
    if (times := population.times) is not None:
        folds = min(folds, len(times))
        cuts = _time_cuts(times, np.arange(1, folds + 1) / (folds + 1))
        masks = [times < cut for cut in cuts] + [np.ones(len(times), bool)]
        parts = [
            _split_by_time(past, until & ~past, population.unit_indices)
            for past, until in pairwise(masks)
        ]
        return [(train, test) for train, test in parts if len(test)]
    if population.draw_keys is not None:
        fold_indices = draw_by_hash(population.draw_keys, np.arange(1, folds + 1) / folds, seed)
        return [_split_by_mask(fold_indices == fold) for fold in np.unique(fold_indices)]
    random = _create_generator(seed)
    positions, unit_count = _shuffle_units(population, random)
    if (folds := min(folds, unit_count)) < 2:
        return []
    fold_indices = (positions + random.randint(folds, dtype=np.int64)) % folds
    return [_split_by_mask(fold_indices == fold) for fold in range(folds)]


def draw_by_hash(keys: Array, cumulative_fractions: Array, seed: int) -> Array:
    """For each key, the index of the first fraction above a uniform draw that the key decides."""
    bits = mix_bits(mix_bits(mix_bits(keys.copy()) + np.uint64(seed)))
    return np.searchsorted(cumulative_fractions, (bits >> np.uint64(11)) / 2**53, "right")


def sample_rows(row_count: int, sample_size: int, seed: int) -> Array:
    """A simple random sample of row indices, in order."""
    return np.sort(_create_generator(seed).permutation(row_count)[:sample_size])


def _create_generator(seed: int) -> np.random.RandomState:
    # RandomState's draws, unlike Generator's, are promised never to change.
    return np.random.RandomState(np.random.PCG64(seed))


def _shuffle_units(population: Population, random: np.random.RandomState) -> tuple[Array, int]:
    """The position of each row's unit, by stratum and at random within it; and the unit count."""
    unit_indices = population.unit_indices
    sizes = np.bincount(unit_indices)
    if not sizes.all():  # a subset of the rows
        unit_indices, sizes = (np.cumsum(sizes > 0) - 1)[unit_indices], sizes[sizes > 0]
    strata = rank_values(population.strata)
    if sizes.max() == 1:
        keys = np.empty_like(strata)
        keys[unit_indices] = strata
    else:
        # A unit counts as the rarest stratum in it, which is the one that a part could lack.
        by_rarity = np.bincount(strata).argsort(kind="stable")
        rarest = np.full(len(sizes), len(by_rarity))
        np.minimum.at(rarest, unit_indices, by_rarity.argsort()[strata])
        # Units of like size are adjacent, so that the parts get their share of the rows too.
        keys = by_rarity[rarest] * 256 + (4 * np.log2(sizes)).astype(np.int64)
    order = random.permutation(len(sizes))
    keys = keys.astype(np.min_scalar_type(keys.max()))  # narrow keys sort in linear time
    positions = np.empty(len(sizes), np.int64)
    positions[order[keys[order].argsort(kind="stable")]] = np.arange(len(sizes))
    return positions[unit_indices], len(sizes)


def _split_by_mask(test_mask: Array) -> Parts:
    return np.flatnonzero(~test_mask), np.flatnonzero(test_mask)


def _time_cuts(times: Array, shares: Array) -> Array:
    """The distinct times before which these shares of the rows lie, as nearly as ties allow."""
    moments, counts = np.unique(times, return_counts=True)
    before = np.cumsum(counts)[:-1]
    if not len(before):
        return moments[:0]
    nearest = np.searchsorted((before[:-1] + before[1:]) / 2, shares * len(times))
    return np.asarray(moments[1:][np.unique(nearest)])


def _split_by_time(earlier: Array, later: Array, unit_indices: Array) -> Parts:
    """Later rows are tested on, but for those whose unit has been trained on."""
    is_trained = np.bincount(unit_indices, earlier) > 0
    return np.flatnonzero(earlier), np.flatnonzero(later & ~is_trained[unit_indices])
