"""The columns of statistics beside a tree's text."""

from collections.abc import Callable, Iterator
from math import isnan

import numpy as np

from ftree.data.table import Array
from ftree.render.estimates import format_count, format_probability, rank_classes
from ftree.render.outline import Output, select_output
from ftree.render.sheet import Sheet
from ftree.render.summaries import largest_classes
from ftree.render.words import percent, rounded

_MOST_CLASS_COLUMNS = 6
_SHORT_HEADING = 6

TextColumn = tuple[list[str], bool]  # a heading and a cell a node; and whether they align left


def iter_layouts(
    sheet: Sheet, outputs: tuple[Output, ...], regression: bool, digits: int, is_adjusted: bool
) -> Iterator[list[TextColumn]]:
    """The columns that could follow the row count, from the widest layout to the narrowest."""
    first, several = outputs[0], len(outputs) > 1
    if regression:
        both: list[TextColumn] = []
        for at, output in enumerate(outputs):
            name = f"{output.name} " if several else ""
            means = _worded(sheet.means[:, at], lambda mean: rounded(mean, digits))
            sds = _worded(sheet.variances[:, at], lambda variance: rounded(variance**0.5, 3))
            mean_heading = f"observed {name}mean" if is_adjusted else f"{name}mean"
            both += [([mean_heading, *means], False), ([name + "sd", *sds], False)]
        yield both
        yield both[::2]
    elif first.classes and sheet.counts[0].any():
        if not several and len(first.classes) <= _MOST_CLASS_COLUMNS:
            for names in (first.classes, _shortened(first.classes)):
                yield (_format_probabilities if is_adjusted else _format_shares)(sheet, names)
        brief = several or max(map(len, first.classes)) > 10
        for most in range(2 if brief else 3, 0, -1):
            if is_adjusted:
                yield _format_top_probabilities(sheet, outputs, most)
            else:
                yield [_listed(output, sheet, most, several) for output in outputs]
        if is_adjusted:
            yield _format_top_probabilities(sheet, outputs, 1)[::2]  # without the counts


def _format_shares(sheet: Sheet, class_names: tuple[str, ...]) -> list[TextColumn]:
    weight = np.where(sheet.counts.any(axis=1), sheet.weight, np.nan)
    return [
        ([name, *_worded(counts / weight, percent)], False)
        for name, counts in zip(class_names, sheet.counts.T, strict=True)
    ]


def _format_probabilities(sheet: Sheet, class_names: tuple[str, ...]) -> list[TextColumn]:
    """A column for each class's probability, and one for all the observed counts."""
    columns = [
        ([f"P({name})", *_worded(probabilities, format_probability)], False)
        for name, probabilities in zip(class_names, sheet.probabilities.T, strict=True)
    ]
    return [*columns, _format_counts(sheet, sheet.counts)]


def _format_top_probabilities(
    sheet: Sheet, outputs: tuple[Output, ...], class_count: int
) -> list[TextColumn]:
    """For each output, the probabilities of `class_count` classes, and their observed counts."""
    columns: list[TextColumn] = []
    for output_index, output in enumerate(outputs):
        labels = [select_output(prediction, output_index) for prediction in sheet.predictions]
        probabilities = sheet.probabilities[:, output.span]
        ranking = rank_classes(probabilities, np.array(list(map(output.find_class, labels))))
        class_indices = ranking[:, :class_count]
        top_probabilities = np.take_along_axis(probabilities, class_indices, 1)
        cells = [
            ", ".join(
                f"{output.classes[index]}: {format_probability(probability)}"
                for index, probability in zip(*node_values, strict=True)
                if not isnan(probability)
            )
            for node_values in zip(class_indices.tolist(), top_probabilities.tolist(), strict=True)
        ]
        counts = np.take_along_axis(sheet.counts[:, output.span], class_indices, 1)
        heading = f"P({output.name})" if len(outputs) > 1 else "predicted"
        columns += [([heading, *cells], True), _format_counts(sheet, counts)]
    return columns


def _format_counts(sheet: Sheet, counts: Array) -> TextColumn:
    """Each node's `counts` as `62 / 56`, aligned; with row weights, as shares."""
    is_weighted = bool((sheet.weight != sheet.rows).any() or (counts % 1).any())
    weights = np.where(sheet.counts.any(axis=1), sheet.weight, 0).tolist()
    class_columns = []
    for class_counts in counts.T.tolist():
        texts = [
            format_count(count, weight, is_weighted) if weight else ""
            for count, weight in zip(class_counts, weights, strict=True)
        ]
        width = max(map(len, texts))
        class_columns.append([text and text.rjust(width) for text in texts])
    cells = [" / ".join(filter(None, texts)) for texts in zip(*class_columns, strict=True)]
    return ["observed", *cells], False


def _worded(numbers: Array, word: Callable[[float], str]) -> list[str]:
    """Each distinct number is put into words once. NaN gets none."""
    distinct, places = np.unique(numbers, return_inverse=True)
    words = [word(each) if each == each else "" for each in distinct.tolist()]
    return list(map(words.__getitem__, places.tolist()))


def _shortened(names: tuple[str, ...]) -> tuple[str, ...]:
    """Their beginnings, or else their ends, if those tell them apart."""
    size = _SHORT_HEADING
    starts = tuple(name if len(name) <= size else name[: size - 1] + "…" for name in names)
    ends = tuple(name if len(name) <= size else "…" + name[1 - size :] for name in names)
    return next(each for each in (starts, ends, names) if len(set(each)) == len(set(names)))


def _listed(output: Output, sheet: Sheet, most: int, named: bool) -> TextColumn:
    heading = output.name if named else "largest classes" if most > 1 else "largest"
    largest = largest_classes(output, sheet.counts, sheet.weight, most)
    return [heading, *map(", ".join, largest)], True
