"""Where a command's result goes: the path of `--out`, or standard output."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ftree.cli.messages import note
from ftree.errors import FtreeError


class Output(NamedTuple):
    file: BinaryIO
    is_terminal: bool


def check_output(out: Path | None, inputs: Iterable[Path], model: Path | None = None) -> None:
    """Refuse an output that changes one of `inputs`, `model`, or the data of the model's run."""
    from ftree.storage.overlap import check_output_path

    check_output_path(out or "/dev/stdout", [*inputs, model] if model else inputs)
    if out and model:
        check_output_path(out, _find_training_paths(model))


def _find_training_paths(model: Path) -> list[str]:
    """The data paths in the spec.yaml that `ftree run --out` writes beside the model."""
    from ftree.storage.atomic import as_path

    spec_file = as_path(model).parent / "spec.yaml"
    if spec_file.is_file():
        from ftree.experiment.spec import load_spec

        with suppress(FtreeError):  # the file may be another program's
            spec = load_spec(spec_file)
            return [path for path in (spec.dataset.path, spec.test_path) if path]
    return []


@contextmanager
def open_output(out: Path | None) -> Iterator[Output]:
    from ftree.storage.atomic import atomic_file

    if out is None:
        yield Output(sys.stdout.buffer, sys.stdout.isatty())
    else:
        with atomic_file(out) as file:
            yield Output(file, file.isatty())


def write_output(out: Path | None, content: str | bytes) -> None:
    """Write `content` exactly, except that a terminal gets control characters escaped."""
    from ftree.render.words import safe

    with open_output(out) as (file, is_terminal):
        if isinstance(content, bytes):
            if is_terminal:
                raise FtreeError("The format is not text. Name a file for it with --out.")
            file.write(content)
            return
        text = "\n".join(map(safe, content.split("\n"))) if is_terminal else content
        file.write(text.encode())
        file.flush()
    if text != content:
        note(
            "Control characters are shown escaped, so don't copy this text from the terminal. "
            "Write it to a file with --out."
        )
