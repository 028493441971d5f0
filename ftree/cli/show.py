"""`ftree show`: a saved model, in the terminal."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from ftree.errors import FtreeError

_FOREST_DEPTH = 3


def show(
    model: Annotated[Path, typer.Argument(help="A model file, as written by ftree run --out.")],
    depth: Annotated[
        int | None,
        typer.Option("--depth", "--max-depth", min=0, help="Show only this many questions deep."),
    ] = None,
    tree: Annotated[
        int | None, typer.Option(min=0, help="Which of a forest's trees to show, from 0.")
    ] = None,
) -> None:
    """Print a saved tree, with the training rows at each node."""
    from ftree.core.constraints import describe_constraints
    from ftree.core.tree import Forest, trees_of
    from ftree.render.summaries import describe
    from ftree.render.text import to_text
    from ftree.render.words import counted, safe
    from ftree.storage.files import load

    loaded = load(model)
    trees = trees_of(loaded)
    if tree is not None and tree >= len(trees):
        raise FtreeError(
            f"The model has {counted(len(trees), 'tree')}, so --tree is at most {len(trees) - 1}."
        )
    print(describe(loaded))
    for sentence in describe_constraints(loaded):
        print(safe(sentence))
    if isinstance(loaded, Forest):
        if tree is None and depth is None:
            depth = _FOREST_DEPTH
        print(f"This is tree {tree or 0}. Choose with --tree and --depth.")
    print()
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    _print_tree(to_text(trees[tree or 0], depth, width=width))


def _print_tree(text: str) -> None:
    """On a terminal, answers are bold and the rails are faint."""
    if not sys.stdout.isatty():
        print(text)
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)
    for line in map(Text, text.split("\n")):
        line.highlight_regex(r"^[│├└─ ]+", "dim")
        line.highlight_regex(r"→ .*?(?=  |$)", "bold")
        console.print(line)
