"""From the sums and splits of each depth to a tree's arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ftree.core.arrays import SUBSET, THRESHOLD, spans
from ftree.core.convert import Classes
from ftree.core.frontier import Splits
from ftree.core.objective import Objective
from ftree.core.problem import Problem
from ftree.core.tally import Census
from ftree.data.table import PERIOD_MONTHS, Array, Feature
from ftree.kernels.layout import FIRST, ROWS, WEIGHT, Summary

# Microseconds that a threshold is rounded down to, if no training row moves; the last that fits.
_ROUNDING_UNITS = {"date": (1e6, 86_400e6), "time": (1e6, 60e6)}
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # each is exact


class Tier(NamedTuple):
    census: Census
    splits: Splits


def joined(tiers: Sequence[Tier]) -> Tier:
    """All depths as one."""

    def summary(parts: Sequence[Summary]) -> Summary:
        return Summary(*map(_end_to_end, zip(*parts, strict=True)))

    steered, real, medians = zip(*(tier.census for tier in tiers), strict=True)
    whole = summary(steered)
    census = Census(
        whole,
        whole if real[0] is steered[0] else summary(real),
        None if medians[0] is None else np.concatenate(medians),
    )
    return Tier(
        census, Splits(*map(_end_to_end, zip(*(each.splits for each in tiers), strict=True)))
    )


def fields_of(tier: Tier, problem: Problem) -> dict[str, Array]:
    """The fields of `Arrays` for some nodes. Of the problem, only names and types are read."""
    described = statistics(tier.census, problem.classes, problem.objective)
    return questions(tier.splits, problem.features, problem.has_short_thresholds) | described


def _end_to_end(parts: Sequence[Array]) -> Array:
    # np.concatenate would compare the records' types field by field, for every part.
    return np.concatenate(parts, dtype=parts[0].dtype, casting="no")


def estimates_of(summary: Summary, medians: Array | None, classes: Classes) -> Array:
    """Each node's class shares, means or medians."""
    nodes, extent, sums = summary
    if classes:
        return np.asarray(sums[:, FIRST:] / sums[:, WEIGHT, None])
    if medians is not None:
        return medians
    offsets = (
        sums[:, FIRST : FIRST + extent.shape[2]] / sums[:, WEIGHT, None] / nodes["scale"][:, None]
    )
    return np.where(
        nodes["mixed"][:, None], np.minimum(extent[:, 0] + offsets, extent[:, 1]), extent[:, 1]
    )


def statistics(census: Census, classes: Classes, objective: Objective) -> dict[str, Array]:
    """The fields of `Arrays` that describe each node's rows."""
    (nodes, _, sums), steered = census.real, census.steered
    loss = steered.nodes["loss"] * steered.nodes["unit"]
    estimate = estimates_of(census.real, census.medians, classes)
    observed, variance = sums[:, FIRST:], sums[:, :0]
    if not classes:
        moments = sums[:, FIRST:].reshape(len(sums), 3, -1) / sums[:, WEIGHT, None, None]
        spread = np.maximum(moments[:, 1] - moments[:, 0] ** 2, 0) * nodes["mixed"][:, None]
        scale = nodes["scale"][:, None]
        observed = estimate if census.medians is None else estimates_of(census.real, None, ())
        variance = spread / scale / scale
    return {
        "rows": sums[:, ROWS],
        "weight": sums[:, WEIGHT],
        "impurity": loss / steered.sums[:, WEIGHT],
        "loss": loss,
        "observed": observed,
        "variance": variance,
        "estimate": estimate,
        "label": objective.decide(estimate, classes),
    }


def questions(
    splits: Splits, features: Sequence[Feature], has_short_thresholds: bool = False
) -> dict[str, Any]:
    """The fields of `Arrays` that describe each node's split."""
    records, routes = splits
    parts = {
        name: records[name] for name in ("kind", "n_children", "missing", "unseen", "n_levels")
    }
    low, high, feature = records["low"], records["high"], records["column"]
    cuts, threshold = (parts["kind"] == THRESHOLD).nonzero()[0], np.zeros(len(records))
    threshold[cuts] = midpoints(low[cuts], high[cuts])
    if has_short_thresholds:
        is_number = np.array([each.kind == "number" for each in features])
        nodes = cuts[is_number[feature[cuts]]]
        threshold[nodes] = shorten_thresholds(threshold[nodes], low[nodes], high[nodes])
    parts |= {"feature": feature, "threshold": threshold}
    parts |= {"level_code": routes[:, 0], "level_child": routes[:, 1]}
    kinds = [each.kind for each in features]
    for index, kind in enumerate(kinds):
        if kind in _ROUNDING_UNITS:
            nodes = cuts[feature[cuts] == index]
            threshold[nodes] = _round_temporal_thresholds(
                features[index], threshold[nodes], low[nodes], high[nodes]
            )
    if "ordered" in kinds:  # their thresholds are on the levels' ranks
        ranked = np.array([kind == "ordered" for kind in kinds])[feature] & (
            parts["kind"] == THRESHOLD
        )
        counts = np.where(ranked, parts["threshold"] + 1, parts["n_levels"]).astype(np.int64)
        pairs = np.zeros((counts.sum(), 2), np.int32)
        pairs[:, 0] = spans(np.zeros_like(counts), counts)
        pairs[~np.repeat(ranked, counts)] = routes
        parts |= {"level_code": pairs[:, 0], "level_child": pairs[:, 1], "n_levels": counts}
        for name, value in (("kind", SUBSET), ("unseen", 1), ("threshold", 0)):
            parts[name] = np.where(ranked, value, parts[name])
    return parts


def midpoints(low: Array, high: Array) -> Array:
    """Halfway from low to high, never high itself, and 0.15 rather than 0.15000000000000002."""
    with np.errstate(all="ignore"):
        middle = low / 2 + high / 2
        digits = 14 - np.floor(np.log10(np.maximum(-low, high)))
        power = _POWERS_OF_TEN.take(digits.astype(np.intp), mode="clip")
        short = np.rint(middle * power) / power
    middle = np.where((low <= middle) & (middle < high) & (low > -np.inf), middle, low)
    return (
        np.where((low <= short) & (short < high) & (digits >= 0) & (digits < 23), short, middle)
        + 0.0
    )


def shorten_thresholds(middle: Array, low: Array, high: Array) -> Array:
    """The decimals of fewest digits strictly between `low` and `high`, each nearest its middle."""
    with np.errstate(all="ignore"):
        # The float32 for 0.4 exceeds 0.4, but a threshold of 0.4 would be on that value.
        is_single = (low.astype(np.float32) == low) & (high.astype(np.float32) == high)
        margin = is_single * np.minimum(np.maximum(-low, high) * 2.0**-24, (high - low) / 4)
        low, high = low + margin, high - margin
        # The gap holds a multiple of 10**-digits, and at most one multiple of a larger power.
        digits = np.floor(-np.log10(high - low)) + 1
        shortest = middle
        for digit_count in (digits + 1, digits, digits - 1):
            power = _POWERS_OF_TEN.take(np.abs(digit_count).astype(np.intp), mode="clip")
            rounded = np.where(
                digit_count < 0, np.rint(middle / power) * power, np.rint(middle * power) / power
            )
            # 100 has no fewer significant digits than 50, which is nearer the middle.
            is_longer = (digit_count < 0) & (np.abs(rounded) == power) & (np.abs(shortest) < power)
            shortest = np.where((low < rounded) & (rounded < high) & ~is_longer, rounded, shortest)
    return np.asarray(shortest + 0.0)


def _round_temporal_thresholds(feature: Feature, middle: Array, low: Array, high: Array) -> Array:
    """Thresholds from `low` to below `high` that are whole seconds, minutes, days or periods."""
    rounded = np.floor(middle)
    for unit in _ROUNDING_UNITS[feature.kind]:
        coarser = middle // unit * unit
        rounded = np.where(coarser >= low, coarser, rounded)
    if month_count := PERIOD_MONTHS.get(feature.notation.unit or ""):
        # At a period's last microsecond, a threshold also holds for dates within the period.
        months = rounded.astype(np.int64).astype("M8[us]").astype("M8[M]").astype(np.int64)
        next_period = ((months // month_count + 1) * month_count).astype("M8[M]")
        period_end = (next_period.astype("M8[us]").astype(np.int64) - 1).astype(np.float64)
        rounded = np.where(period_end < high, period_end, rounded)
    return np.asarray(rounded)
