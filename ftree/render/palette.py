"""Colours that colour-blind readers can tell apart. Words say the same wherever one is used."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from ftree.core.nodes import Leaf, Node, Prediction, Stats
from ftree.render.outline import Outline, Output, select_output

# Okabe and Ito's seven, then three dark ones of Paul Tol's "muted" scheme.
CLASS_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#882255", "#999933"),
)
OTHER = "#a7afba"
# Viridis without its palest end, from light to dark: the order shows in grey too.
RAMP = ("#c2df23", "#52c569", "#1e9b8a", "#2d708e", "#433e85", "#440154")
MOST_OUTPUTS = 4  # that a card and a legend have room for

Mix = list[tuple[str, float]]  # colours, with shares that add up to 1


@frozen
class Classes:
    """The colours of one output's classes. Past ten, the rarest share a grey."""

    output: Output
    colours: tuple[str, ...]

    def mix(self, counts: Sequence[float]) -> Mix:
        merged: dict[str, float] = {}
        for colour, count in zip(self.colours, counts, strict=False):
            if count:
                merged[colour] = merged.get(colour, 0) + count
        merged = dict(sorted(merged.items(), key=lambda pair: pair[0] == OTHER))
        return [(colour, count / sum(merged.values())) for colour, count in merged.items()]

    def mix_of(self, stats: Stats) -> Mix:
        return self.mix(stats.counts[self.output.span])

    def position(self, label: str, stats: Stats) -> int | None:
        """Where a predicted label stands. Without the classes' names, the likeliest is taken."""
        if label in self.output.classes:
            return self.output.classes.index(label)
        probabilities = stats.probabilities[self.output.span]
        return probabilities.index(max(probabilities)) if probabilities else None


@frozen
class Numbers:
    """One output's scale: predictions run from `low` to `high`, spreads within `axis`."""

    output: Output
    at: int
    low: float
    high: float
    axis: tuple[float, float]

    def colour(self, value: float) -> str:
        place = fraction(value, self.low, self.high) * (len(RAMP) - 1)
        step = min(int(place), len(RAMP) - 2)
        return blend(RAMP[step], RAMP[step + 1], place - step)

    def mix_of(self, stats: Stats) -> Mix:
        return [(self.colour(stats.means[self.at]), 1.0)] if stats.means else []


Scale = Classes | Numbers


def scales(shown: Outline) -> list[Scale]:
    """One an output."""
    if shown.regression:
        return [_numbers(shown, at) for at in range(len(shown.outputs))]
    return [_classes(output, shown.entries[0].node.stats) for output in shown.outputs]


def _classes(output: Output, root: Stats) -> Classes:
    counts = root.counts[output.span] or (0,) * len(output.classes)
    largest = sorted(range(len(counts)), key=lambda at: -counts[at])[: len(CLASS_COLOURS)]
    given = dict(zip(sorted(largest), CLASS_COLOURS, strict=False))
    return Classes(output, tuple(given.get(at, OTHER) for at in range(len(counts))))


def _numbers(shown: Outline, at: int) -> Numbers:
    ends = [entry.node for entry in shown.entries if isinstance(entry.node, Leaf)]
    known = [(part(end, at), end.stats) for end in ends if end.prediction != ""] or [(0, Stats())]
    values = np.array([value for value, _ in known], float)
    spreads = np.sqrt([stats.variances[at] if stats.variances else 0 for _, stats in known])
    means = np.array([stats.means[at] if stats.means else value for value, stats in known], float)
    axis = float((means - spreads).min()), float((means + spreads).max())
    return Numbers(shown.outputs[at], at, float(values.min()), float(values.max()), axis)


def part(node: Node | Leaf, at: int) -> Prediction:
    """A node's prediction for one output."""
    return select_output(node.prediction, at)


def fraction(value: float, low: float, high: float) -> float:
    """How far a value lies from `low` to `high`, between 0 and 1."""
    span = high / 2 - low / 2
    return min(1.0, max(0.0, (value / 2 - low / 2) / span)) if span else 0.5


def blend(colour: str, other: str, share: float) -> str:
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(ours + (theirs - ours) * share) for ours, theirs in pairs).hex()


def tint(colour: str) -> str:
    return blend(colour, "#ffffff", 0.88)
