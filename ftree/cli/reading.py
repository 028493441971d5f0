"""`--set dataset.KEY=VALUE`, for the commands that read a file by a model's types."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from ftree.cli.messages import without_keywords
from ftree.errors import FtreeError


@contextmanager
def reading_options(overrides: Sequence[str] | None) -> Iterator[dict[str, Any]]:
    """Keywords for `read_batches`. An unclear file's message gets the argument that settles it."""
    from ftree.data.options import UnclearFileError

    options = {}
    if overrides:
        from ftree.experiment.spec import reading_overrides

        options = reading_overrides(overrides)
    try:
        yield options
    except FtreeError as error:
        message = without_keywords(str(error))
        if isinstance(error, UnclearFileError) or message != str(error):
            raise FtreeError(_with_argument(message)) from None
        raise


def _with_argument(message: str) -> str:
    """A message that names a spec's key, with the argument that sets it in place of the keyword."""
    for named in re.finditer(r"\b(dataset\.\w+): ", message):
        with suppress(ValueError):
            end = json.JSONDecoder().raw_decode(message, named.end())[1]
            value = re.sub(r'^"([a-z][\w-]*)"$', r"\1", message[named.end() : end])
            return f"{message} (With this command: --set {shlex.quote(f'{named[1]}={value}')})"
    return f"{message} (With this command: --set dataset.KEY=VALUE)"
