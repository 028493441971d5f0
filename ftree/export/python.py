"""A model as one Python module that needs only the standard library."""

import math
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ftree.core.objective import class_spans
from ftree.core.tree import Forest, Model, Tree, trees_of
from ftree.data.levels import MISSING_WORDS, other_spellings, spell
from ftree.data.similar import has_similar_categories
from ftree.data.table import BLANK, PERIOD_MONTHS, Feature, Level
from ftree.explanation.conditions import Condition
from ftree.export.chain import Chain, chain_of
from ftree.export.columns import leaf_answers, stand_ins
from ftree.render.words import in_order


def to_python(model: Model) -> str:
    """The source of a module with `predict(row)`, `apply(row)` and, for classes, `predict_proba`.

    A row is a mapping from column names to cells.
    """
    trees, features = trees_of(model), model.used_features
    jinja = Environment(
        loader=PackageLoader("ftree.export", ""),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return jinja.get_template("python.jinja").render(
        literal=_literal,
        model=model,
        forest=isinstance(model, Forest),
        several=len(model.targets) > 1,
        spans=class_spans(model.output_classes),
        features=features,
        format_call=_format_parser_call,
        sentinels={each.name: values for each in features if (values := stand_ins(each))},
        missing_words=sorted(MISSING_WORDS),
        spellings={each.name: texts for each in features if (texts := _map_spellings(each))},
        parsers=set(map(_get_parser_name, features)),
        bodies=["\n".join(_body(chain_of(tree, _test), _leaves(tree), "    ")) for tree in trees],
    )


def _get_parser_name(feature: Feature) -> str:
    if feature.has_levels:
        return "category"
    is_period = feature.kind == "date" and feature.notation.unit in PERIOD_MONTHS
    return "period" if is_period else feature.kind


def _format_parser_call(feature: Feature) -> str:
    """The call to one of the functions in python_cells.jinja that parses the feature's cell."""
    name, notation = _literal(feature.name), feature.notation
    arguments = [f"row[{name}]"]
    if feature.has_levels:
        arguments.append(f"LEVELS[{name}]")
    if notation.missing is not None:
        arguments.append(f"missing={_literal(notation.missing)}")
    if feature.kind == "number" and notation.decimal == ",":
        arguments.append("decimal_comma=True")
    if feature.has_levels and (similar := _resolve_similar_levels(feature)):
        arguments.append(f"similar={_literal(similar)}")
    if _map_spellings(feature):
        arguments.append(f"spellings=SPELLINGS[{name}]")
    return f"parse_{_get_parser_name(feature)}({', '.join(arguments)})"


def _resolve_similar_levels(feature: Feature) -> str | None:
    """The setting, which is "keep" wherever `check_similar_categories` accepts every text."""
    default = "keep" if has_similar_categories(feature) or feature.notation.partial_levels else None
    return feature.notation.similar_levels or default


def _map_spellings(feature: Feature) -> dict[str, Level]:
    """The merged spellings that the module's own text normalization wouldn't match."""
    if feature.notation.similar_levels == "merge":
        return {}
    return {
        spell(text): feature.levels[code]
        for text, code in other_spellings(feature.levels, feature.notation).items()
        if code != BLANK and spell(text) != spell(feature.levels[code])
    }


def _literal(value: Any) -> str:
    """Source code that gives the value. `repr` keeps any text on one line, and within quotes."""
    if isinstance(value, tuple | list):
        return f"({', '.join(map(_literal, value))}{',' * (len(value) == 1)})"
    if isinstance(value, float) and math.isinf(value):
        return f"float('{value}')"
    if isinstance(value, datetime):
        return repr(value).removeprefix("datetime.").replace(", 0, 0)", ")")
    return repr(value).removeprefix("datetime.") if isinstance(value, time) else repr(value)


def _test(condition: Condition) -> str:
    cell = f"x[{condition.feature.name!r}]"
    if condition.at_most is not None:
        test = f"{cell} <= {_literal(condition.at_most)}"
    elif condition.above is not None:
        test = f"{cell} > {_literal(condition.above)}"
    elif condition.levels:
        listed = ", ".join(map(_literal, in_order(condition.levels, condition.feature)))
        one, many = ("!=", "not in") if condition.outside else ("==", "in")
        single = len(condition.levels) == 1
        test = f"{cell} {one} {listed}" if single else f"{cell} {many} {{{listed}}}"
        if condition.outside == condition.missing:  # None is in no set, and so goes the right way
            return test
    elif condition.outside:
        return "True" if condition.missing else f"{cell} is not None"
    else:
        return f"{cell} is None" if condition.missing else "False"
    return f"{cell} is None or {test}" if condition.missing else f"{cell} is not None and {test}"


def _leaves(tree: Tree) -> list[str]:
    """What each leaf returns: its number, its prediction and, for classes, its probabilities."""
    estimates, codes = (each.tolist() for each in leaf_answers(tree))
    answers = []
    for number, (estimate, labels) in enumerate(zip(estimates, codes, strict=True)):
        outputs = list(map(tuple.__getitem__, tree.output_classes, labels)) or estimate
        parts = [number, outputs if len(outputs) > 1 else outputs[0], estimate]
        answers.append(f"Leaf{_literal(parts if tree.classes else parts[:2])}")
    return answers


def _body(chain: Chain, leaves: list[str], margin: str) -> Iterator[str]:
    for test, then in chain.cases:
        yield f"{margin}if {test}:"
        yield from _body(then, leaves, margin + "    ")
    yield f"{margin}return {leaves[chain.leaf]}"
