"""The first pass over the parts: what each column holds, in a size that rows don't add to."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from attrs import evolve, frozen

from ftree.cluster.meter import Meter
from ftree.cluster.parts import Parts
from ftree.cluster.reading import Counts, Part
from ftree.core import quantiles
from ftree.core.quantiles import Sketch
from ftree.data.parts import Seen, agreed, few_notes, notes_in, seen_in
from ftree.data.retype import as_feature
from ftree.data.table import BLANK, Array, Column, Table

MOST_LEVELS = 65_535


@frozen(eq=False)
class Profile:
    """One column. `values` are the different ones that its rows have, or else the extremes.

    Past MOST_LEVELS, both they and the feature's levels are cut short.
    """

    seen: Seen
    values: Array
    blanks: int
    sketch: Sketch | None
    levels_by_part: int  # each counted in every part that has it

    @property
    def column(self) -> Column:
        return Column(self.seen.feature, self.values, self.seen.integer)


@frozen(eq=False)
class Survey:
    """`sizes` are the rows that can be used in each part."""

    profiles: Mapping[str, Profile]
    sizes: tuple[int, ...]
    stamps: tuple[int, ...]
    counts: Counts
    notes: Sequence[str]

    def applied(self, parts: Parts) -> Parts:
        """The parts with their sizes, each read by the types that all have agreed on."""
        features = [profile.seen.feature for profile in self.profiles.values()]
        return parts.sized(self.sizes, self.stamps).typed(features)

    def stand_in(self) -> Table:
        """A few rows with every level and every class: enough to settle names, types and task."""
        columns = [profile.column for profile in self.profiles.values()]
        n = max(len(column.values) for column in columns)
        return Table(evolve(column, values=np.resize(column.values, n)) for column in columns)


def surveyed(
    parts: Parts, columns: Sequence[str], max_bins: int | None, meter: Meter | None = None
) -> Survey:
    """Columns of numbers are sketched, if `max_bins` is given."""
    steps = parts.each(columns, partial(_survey, parts.reader.roles, max_bins))
    survey: Survey = parts.total(steps, partial(_merged, max_bins), meter)
    return survey


def bins_for(parts: Parts, sketches: Mapping[str, Sketch], max_bins: int) -> list[Array]:
    """Each column's bins. It takes another pass only if a sketch proves too coarse."""
    crowded = {name: quantiles.crowded(sketch, max_bins) for name, sketch in sketches.items()}
    ranges = {name: each for name, each in crowded.items() if len(each)}
    if not ranges:
        return [quantiles.bins_from(sketch, max_bins) for sketch in sketches.values()]
    steps = parts.each(list(ranges), partial(_sketches, ranges, max_bins))
    finer = parts.total(steps, partial(_merged_sketches, max_bins))
    refined = {name: quantiles.refined(sketches[name], finer[name]) for name in ranges}
    return bins_for(parts, {**sketches, **refined}, max_bins)


def _survey(roles: Sequence[str], max_bins: int | None, part: Part) -> Survey:
    label, whole, rows, counts, stamp = part

    def profile(column: Column) -> Profile:
        blanks, sketch = int(np.count_nonzero(whole.column(column.name).blanks())), None
        if column.feature.has_levels or column.name in roles:
            values = np.unique(column.values)
        elif max_bins:
            sketch = quantiles.sketch(column.values, max_bins)
            values = np.append(sketch.lows[:1], sketch.highs[-1:])
        else:
            numbers = whole.column(column.name).values
            numbers = numbers[~np.isnan(numbers)]
            values = np.array([numbers.min(), numbers.max()]) if len(numbers) else numbers
        return _cut_short(
            Profile(seen_in(column, label), values, blanks, sketch, len(column.feature.levels))
        )

    profiles = {column.name: profile(column) for column in rows.columns}
    return Survey(profiles, (len(rows),), (stamp,), counts, notes_in(whole, label))


def _cut_short(profile: Profile) -> Profile:
    seen, feature, values = profile.seen, profile.seen.feature, profile.values
    if len(feature.levels) > MOST_LEVELS:
        seen = seen._replace(feature=evolve(feature, levels=feature.levels[: MOST_LEVELS + 1]))
        values = values[values <= MOST_LEVELS]
    if len(values) > MOST_LEVELS + 1:
        values = np.append(values[:MOST_LEVELS], values[-1])
    if not len(values):
        values = np.array([BLANK], np.int32) if feature.has_levels else np.array([np.nan])
    return evolve(profile, seen=seen, values=values)


def _merged(max_bins: int | None, surveys: Sequence[Survey]) -> Survey:
    def profile(profiles: Sequence[Profile]) -> Profile:
        seen = agreed([each.seen for each in profiles])
        telling = [each for each in profiles if each.seen.part is not None] or profiles[:1]
        values = [as_feature(each.column, seen.feature).values for each in telling]
        sketches = [each.sketch for each in telling if each.sketch is not None]
        sketch = quantiles.merged(sketches, max_bins) if max_bins and sketches else None
        blanks = sum(each.blanks for each in profiles)
        n_levels = sum(each.levels_by_part for each in profiles)
        return _cut_short(
            Profile(seen, np.unique(np.concatenate(values)), blanks, sketch, n_levels)
        )

    return Survey(
        {name: profile([each.profiles[name] for each in surveys]) for name in surveys[0].profiles},
        tuple(size for each in surveys for size in each.sizes),
        tuple(stamp for each in surveys for stamp in each.stamps),
        Counts.total([each.counts for each in surveys]),
        few_notes([each.notes for each in surveys]),
    )


def _sketches(ranges: Mapping[str, Array], max_bins: int, part: Part) -> dict[str, Sketch]:
    return {
        name: quantiles.sketch(part.rows.column(name).values, max_bins, within)
        for name, within in ranges.items()
    }


def _merged_sketches(max_bins: int, found: Sequence[Mapping[str, Sketch]]) -> dict[str, Sketch]:
    return {name: quantiles.merged([each[name] for each in found], max_bins) for name in found[0]}
