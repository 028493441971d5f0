"""A run's result for the terminal: the data, the tree, then how good it is."""

from collections.abc import Iterator
from pathlib import Path

from ftree.cli import layout
from ftree.cli.layout import INDENT, cut, heading, paragraph
from ftree.cli.view_scores import confusion_lines, leaf_lines, score_lines, sweep_lines
from ftree.core.tree import Model, Tree, arrays_of
from ftree.experiment.gains import NodeGains
from ftree.experiment.result import ColumnUse, Result, size_of
from ftree.render.text import to_text
from ftree.render.words import counted, rounded, safe

_MOST_NODES = 100
_MOST_COLUMNS = 30
_MOST_IMPORTANCES = 12
_BAR = 20
_KINDS = {
    "number": "numbers",
    "date": "dates",
    "time": "times",
    "category": "categories",
    "ordered": "ordered",
}
_ROLES = {"target": "target", "id": "ids, left out"}


def view(result: Result, width: int, gains: tuple[NodeGains, ...] = ()) -> str:
    sections = (
        _data_lines(result, width),
        sweep_lines(result, width),
        _model_lines(result, width),
        _gain_lines(result, gains, width),
        leaf_lines(result, width),
        _importance_lines(result, width),
        *(confusion_lines(result, outcome, width) for outcome in result.outcomes),
        score_lines(result, width),
    )
    return "\n".join(line for section in sections for line in section).lstrip("\n")


def _data_lines(result: Result, width: int) -> Iterator[str]:
    name = safe(Path(result.spec.dataset.path).name)
    yield from heading("Data", f"{name}, {counted(result.rows, 'row')}, {result.model.task}")
    groups: dict[str, list[str]] = {"target": [], **{title: [] for title in _KINDS.values()}}
    for column in result.columns:
        title = _ROLES.get(column.role, column.role)
        title = _KINDS[column.feature.kind] if column.role == "feature" else title
        groups.setdefault(title, []).append(_column_text(column))
    if dropped := result.spec.dataset.drop:
        groups["dropped"] = list(map(safe, dropped))
    groups = {title: texts for title, texts in groups.items() if texts}
    yield from layout.with_last_column(
        [[title] for title in groups],
        [layout.listed(texts, _MOST_COLUMNS) for texts in groups.values()],
        width,
        headers=0,
    )


def _column_text(column: ColumnUse) -> str:
    facts = []
    if column.feature.has_levels and column.role in ("feature", "target", "group"):
        nouns = ("class", "classes") if column.role == "target" else ("level",)
        facts.append(counted(len(column.feature.levels), *nouns))
    if column.missing:
        facts.append(f"{column.missing:,} missing")
    return cut(safe(column.feature.name), 40) + (f" ({', '.join(facts)})" if facts else "")


def _size_text(model: Model) -> str:
    size = size_of(model)
    return f"{counted(size['leaves'], 'leaf', 'leaves')}, depth {size['depth']:,}"


def _model_lines(result: Result, width: int) -> Iterator[str]:
    model = result.model
    if not isinstance(model, Tree):
        yield from heading("Forest", f"{counted(len(model.trees), 'tree')}, {_size_text(model)}")
        return
    before = f" (before pruning: {_size_text(result.unpruned)})" if result.unpruned else ""
    yield from heading("Tree", _size_text(model) + before)
    ends = [tier.stop for tier in arrays_of(model).tiers()]
    depth = max(1, sum(end <= _MOST_NODES for end in ends) - 1)
    texts = (to_text(model, depth, most_levels, width - len(INDENT)) for most_levels in (12, 6, 3))
    lines = [INDENT + line for line in min((text.split("\n") for text in texts), key=len)]
    yield layout.dim(lines[0])
    yield from lines[1:-1]
    yield from paragraph(lines[-1].strip(), width) if len(ends) > 1 else lines[-1:]
    if aside := len(result.train) - model.root.stats.rows:
        grown = f"Grown on {model.root.stats.rows:,} training rows"
        yield from paragraph(f"{grown}, and pruned on the other {aside:,}.", width)
    if depth < len(ends) - 1:
        cure = "For all of it, run with --out DIR, then: ftree show DIR/model.json"
        yield from paragraph(f"Shown to depth {depth}. {cure}", width)


def _gain_lines(result: Result, gains: tuple[NodeGains, ...], width: int) -> Iterator[str]:
    if gains:
        yield from heading(
            "Gains", f"of each column at each question, by {result.chosen.criterion}"
        )
    for node in gains:
        where = " and ".join(node.conditions) or "all rows"
        pieces = [*where.split(" "), f"({counted(node.rows, 'row')})"]
        yield from (INDENT + line for line in layout.flow(pieces, width - len(INDENT)))
        ratios = {name: f"ratio {_gain_text(ratio)}  " for name, ratio in node.ratios}
        rows = [
            [
                "",
                cut(safe(name), width - 40),
                _gain_text(gain),
                ratios.get(name, "") + "← asked" * (name == node.asked),
            ]
            for name, gain in node.gains[:_MOST_COLUMNS]
        ]
        yield from layout.table(rows, left=(0, 1, 3), headers=0)
    if any(node.gains[0][0] != node.asked for node in gains if node.gains):
        text = "The greatest gain doesn't always win: see criterion, level_penalty and search."
        yield from paragraph(text, width)


def _gain_text(gain: float) -> str:
    return f"{gain:.3f}" if gain == 0 or 0.001 <= abs(gain) < 1000 else rounded(gain, 3)


def _importance_lines(result: Result, width: int) -> Iterator[str]:
    shown = [each for each in result.importance if each.value][:_MOST_IMPORTANCES]
    if not shown:
        return
    yield from heading("Importance")
    largest = max(abs(each.value) for each in shown)
    decimals = 3 if largest >= 0.01 else 6
    rows = [
        [
            cut(safe(each.feature), width - _BAR - 18),
            f"{each.value:z.{decimals}f}",
            "█" * round(_BAR * each.value / largest) or "▏" * (each.value > 0),
        ]
        for each in shown
    ]
    yield from layout.table(rows, left=(0, 2), headers=0)
    rest = len(result.importance) - len(shown)
    more = (
        ""
        if not rest
        else " Other columns make no difference."
        if len(shown) < _MOST_IMPORTANCES
        else f" The top {len(shown)} of {len(result.importance):,}."
    )
    yield from paragraph(result.importance_note + more, width)
