"""What ftree raises and warns of, and the wording that its messages share."""

import os
import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class FtreeError(ValueError):
    """Bad input. The message names the cause and the cure."""


class FtreeWarning(UserWarning):
    """The work went on, but something was left out or looks wrong."""


def warn(message: str) -> None:
    """Issue an FtreeWarning at the caller's own line, however deep in ftree it arises."""
    warnings.warn(message, FtreeWarning, skip_file_prefixes=(f"{Path(__file__).parent}{os.sep}",))


def suggest(name: object, known: Iterable[object]) -> str:
    """A sentence that points from a wrong name to the nearest known one, or lists some."""
    names = [str(each) for each in known]
    if not names:
        return "There is none to choose from."
    folded = {each.casefold(): each for each in names}
    if nearest := get_close_matches(str(name).casefold(), folded, n=1):
        return f"Did you mean {folded[nearest[0]]!r}?"
    more = f" and {len(names) - 12} more" if len(names) > 12 else ""
    return f"Choose from {', '.join(map(repr, names[:12]))}{more}."
