"""A model as one SELECT. Its innermost subquery reads the cells, and each next one adds a step."""

from collections.abc import Callable, Sequence
from functools import cache

from ftree.core.tree import Model, Tree, trees_of
from ftree.errors import FtreeError
from ftree.export.chain import Chain, chain_of
from ftree.export.columns import (
    leaf_answers,
    leaf_names,
    of_one_type,
    prediction_names,
    probability_names,
    unused,
)
from ftree.export.sql_cells import format_cell
from ftree.export.sql_dialects import Dialect, dialect_named
from ftree.export.sql_forest import forest_steps


def to_sql(
    model: Model,
    table: str | Sequence[str] = "data",
    dialect: str = "sqlite",
    *,
    probabilities: bool = False,
    leaf: bool = False,
    keep: Sequence[str] = (),
) -> str:
    """A SELECT that gives each row of `table` its `prediction`.

    `table` is a name, `schema.name`, or a list of such parts. `dialect` is sqlite, duckdb or
    postgres. `keep` names columns to pass through, such as the table's key.
    """
    trees, sql = trees_of(model), dialect_named(dialect)
    keep = [keep] if isinstance(keep, str) else list(keep)
    if probabilities and not model.classes:
        raise FtreeError("The model predicts numbers, so it has no probabilities. Leave them out.")
    names = [*keep, *prediction_names(model)]
    names += probability_names(model) * probabilities + leaf_names(model) * leaf
    asked = [feature.name for feature in model.used_features]
    _refuse_twins(names, str, "Keep each column once, and none with the name of a result.")
    _refuse_twins(
        names,
        sql.truncate,
        f"{sql.name} truncates both to the same name. Shorten the class, target or column names, "
        "or leave out the probabilities.",
    )
    _refuse_twins(asked, sql.identity, f"To {sql.name} they are one. Rename one, and train again.")

    kept = [unused(f"kept_{at}", asked) for at in range(len(keep))]
    cells = [f"source.{sql.quote(name)} AS {alias}" for name, alias in zip(keep, kept, strict=True)]
    cells += [f"{format_cell(each, sql)} AS {sql.quote(each.name)}" for each in model.used_features]
    chains = [chain_of(tree, sql.test) for tree in trees]
    steps: list[list[str]] = []
    if isinstance(model, Tree):
        rates = _estimates(model, chains[0], sql) if probabilities or not model.classes else []
        predictions = _labels(model, chains[0], sql) or rates
    else:
        each_tree = [_estimates(*pair, sql) for pair in zip(trees, chains, strict=True)]
        steps, predictions, rates = forest_steps(model, each_tree, sql)
    results = [*kept, *predictions, *rates * probabilities]
    results += [_case(chain, str) for chain in chains * leaf]

    source = ".".join(map(sql.quote, table.split(".") if isinstance(table, str) else table))
    # A bare name that matches no column would be taken for text by SQLite; a qualified one is not.
    query = _select(cells or ["1 AS one"], f"{source} AS source{sql.fence if steps else ''}")
    for number, step in enumerate(steps):
        query = _select(["*", *step], f"(\n{query}\n) AS step_{number}{sql.fence}")
    named = [f"{each} AS {sql.quote(name)}" for each, name in zip(results, names, strict=True)]
    return _select(named, f"(\n{query}\n) AS step_{len(steps)}") + "\n"


def _refuse_twins(names: Sequence[str], identity: Callable[[str], str], cure: str) -> None:
    first: dict[str, int] = {}
    for at, name in enumerate(names):
        if (twin := first.setdefault(identity(name), at)) != at:
            raise FtreeError(f"The query would have columns {names[twin]!r} and {name!r}. {cure}")


def _select(columns: Sequence[str], source: str) -> str:
    return "SELECT\n  " + ",\n  ".join(columns) + f"\nFROM {source}"


def _estimates(tree: Tree, chain: Chain, sql: Dialect) -> list[str]:
    """An expression for each probability, or for each predicted number."""
    double = cache(sql.typed_double)
    columns = leaf_answers(tree)[0].T.tolist()
    return [_case(chain, list(map(double, column)).__getitem__) for column in columns]


def _labels(tree: Tree, chain: Chain, sql: Dialect) -> list[str]:
    outputs = [list(map(sql.label, of_one_type(labels))) for labels in tree.output_classes]
    return [
        _case(chain, [labels[code] for code in codes].__getitem__)
        for labels, codes in zip(outputs, leaf_answers(tree)[1].T.tolist(), strict=True)
    ]


def _case(chain: Chain, answer: Callable[[int], str], margin: str = "\n  ") -> str:
    """The chain as a CASE that gives each leaf's answer. Tests that change nothing are left out."""
    otherwise = answer(chain.leaf)
    cases = [(test, _case(then, answer, margin + "  ")) for test, then in chain.cases]
    while cases and cases[-1][1] == otherwise:
        cases.pop()
    if not cases:
        return otherwise
    whens = "".join(f"{margin}  WHEN {test} THEN {then}" for test, then in cases)
    return f"CASE{whens}{margin}  ELSE {otherwise}{margin}END"
