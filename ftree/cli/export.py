"""`ftree export`: a saved model as a query, a program, rules or a picture."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ftree.cli.output import check_output, write_output
from ftree.errors import FtreeError
from ftree.export.formats import FORMATS, written_as


def export(
    model: Annotated[Path, Argument(help="A saved model, such as model.json.")],
    to: Annotated[str, Option(metavar="FORMAT", help=f"One of {', '.join(FORMATS)}.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write here, not to standard output.")
    ] = None,
    tree: Annotated[
        int | None, Option(metavar="N", min=0, help="Of a forest, take only this tree, from 0.")
    ] = None,
    dialect: Annotated[
        str | None, Option(metavar="NAME", help="sql: sqlite (the default), duckdb or postgres.")
    ] = None,
    table: Annotated[
        str | None, Option(metavar="NAME", help="sql: the table to read (by default, data).")
    ] = None,
    probabilities: Annotated[
        bool | None, Option("--probabilities", help="sql: add each class's probability.")
    ] = None,
    leaf: Annotated[bool | None, Option("--leaf", help="sql: add the leaf's number.")] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="sql: pass a column through. Repeatable.")
    ] = None,
    brief: Annotated[
        bool | None, Option("--brief", help="rules: don't mention blanks and unseen levels.")
    ] = None,
    max_depth: Annotated[
        int | None, Option(metavar="N", min=0, help="text, dot, svg, png: cut the tree here.")
    ] = None,
) -> None:
    """Write a model as SQL, Python, ONNX, rules or a picture."""
    from ftree.core.tree import trees_of
    from ftree.storage.files import load

    check_output(out, [], model)
    loaded = load(model)
    if tree is not None:
        trees = trees_of(loaded)
        if tree >= len(trees):
            raise FtreeError(f"There is no tree {tree}. Choose from 0 to {len(trees) - 1}.")
        loaded = trees[tree]
    options = {
        "dialect": dialect,
        "table": table,
        "probabilities": probabilities,
        "leaf": leaf,
        "keep": keep,
        "brief": brief,
        "max_depth": max_depth,
    }
    content = written_as(to, loaded, {key: x for key, x in options.items() if x is not None})
    write_output(out, content)
