"""Writing a file so that it appears whole or not at all."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ftree.errors import FtreeError
from ftree.storage.staging import open_transaction

type FilePath = str | os.PathLike[str]

_MAX_LINK_DEPTH = 40  # as in Linux


def as_path(path: FilePath) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise FtreeError(f"Expected the path of a file, not {path!r:.80}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises on a name like ~draft)


@contextmanager
def atomic_file(path: FilePath) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` once the block has ended without an error.

    A stream can't be replaced, and is written directly.
    """
    target = as_path(path)
    with translate_write_errors(path):
        if is_stream(target):
            with _open_stream(target) as stream:
                yield stream
        else:
            with open_transaction() as transaction, transaction.open_file(target) as file:
                yield file


def write_file(path: FilePath, content: str | bytes) -> None:
    """Write a whole file at once. Text is written as UTF-8, with its line ends as they are."""
    with atomic_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def translate_write_errors(path: FilePath) -> Iterator[None]:
    """Turn an OSError into an FtreeError that names `path`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except FileNotFoundError as error:
        raise FtreeError(
            f"Can't write {path}: there is no directory {as_path(path).parent}. Create it first."
        ) from error
    except OSError as error:
        raise FtreeError(
            f"Can't write {path}: {error.strerror or error}. Choose another path."
        ) from error


def is_stream(path: Path) -> bool:
    """Whether `path` is a pipe, a device, or an open descriptor such as /dev/stdout."""
    return _find_descriptor(path) is not None or (path.exists() and not path.is_file())


def _open_stream(path: Path) -> BinaryIO:
    descriptor = _find_descriptor(path)
    if descriptor is None:
        return path.open("wb")
    # Opening the path again would truncate a redirected file, and lose its offset and O_APPEND.
    if sys.stdout:
        sys.stdout.flush()
    return open(descriptor, "wb", closefd=False)


def _find_descriptor(path: Path) -> int | None:
    """The descriptor of this process that `path` names, directly or through links."""
    for _ in range(_MAX_LINK_DEPTH):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None
