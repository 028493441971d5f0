"""What every command says on standard error: errors, notes and progress."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ftree.errors import FtreeWarning

if TYPE_CHECKING:
    from ftree.threads import Progress


def note(text: str) -> None:
    _say("Note", text)


def error(text: str) -> None:
    _say("Error", without_keywords(text))


def without_keywords(text: str) -> str:
    """The message without its hint for those who call `read_table`."""
    return re.sub(r" \(In read_table: [\w=, ]+\)", "", text)


def _say(label: str, text: str) -> None:
    from ftree.render.words import safe

    print(f"{label}: " + "\n".join(map(safe, text.split("\n"))), file=sys.stderr, flush=True)


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """Within this block, each FtreeWarning is a note. The same words are said only once."""
    said: set[str] = set()
    show_other = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *where: Any) -> None:
        if not issubclass(category, FtreeWarning):
            show_other(message, category, *where)
        elif str(message) not in said:
            said.add(str(message))
            note(str(message))

    with warnings.catch_warnings():
        warnings.simplefilter("always", FtreeWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        yield


@contextmanager
def progress_bar(title: str) -> Iterator["Progress | None"]:
    """A callback that draws a bar, which is gone when the work is. None if nobody is watching."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, progress

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn(title, markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    screen = console.Console(stderr=True)
    with progress.Progress(*columns, console=screen, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
