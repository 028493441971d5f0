"""`save` and `load`."""

import codecs
import os
from collections.abc import Iterator
from typing import Any

import msgspec

from ftree.core.tree import Model, trees_of
from ftree.errors import FtreeError
from ftree.storage.atomic import FilePath, as_path, atomic_file
from ftree.storage.document import (
    FORMAT,
    VERSION,
    Document,
    TooLargeError,
    read_document,
    write_document,
)
from ftree.storage.migration import DocumentV1, migrate_version_1

MAX_BYTES = 4 * 2**30
_SMALLER = "Grow fewer trees, or smaller ones (max_depth, min_samples_leaf)."
_GIVE_A_MODEL = "Give the UTF-8 JSON file that ftree.save or `ftree run --out` wrote."
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class _Stamp(msgspec.Struct):
    """What every version of the format begins with."""

    format: Any = None
    version: Any = None


def save(model: Model, path: FilePath) -> None:
    """Write a tree or a forest as JSON. The file appears whole or not at all."""
    trees_of(model)
    with atomic_file(path) as file:
        file.writelines(_pieces(model))


def to_json(model: Model) -> bytes:
    """The bytes that `save` writes."""
    trees_of(model)
    return b"".join(_pieces(model))


def load(path: FilePath) -> Model:
    """Read the tree or forest that `save` wrote. The file is checked, and nothing in it is run."""
    document = _decode(_read(path), path)
    try:
        return read_document(document)
    except TooLargeError as error:
        raise FtreeError(f"{path} is too large to load: {error} {_SMALLER}") from None
    except FtreeError as error:
        raise _damaged(path, str(error)) from None


def _pieces(model: Model) -> Iterator[bytes]:
    size = 0
    try:
        for piece in write_document(model):
            size += len(piece)
            _check_size(size)
            yield piece
    except TooLargeError as error:
        raise FtreeError(f"The model is too large to save: {error} {_SMALLER}") from None
    except (FtreeError, TypeError, UnicodeEncodeError) as error:
        raise FtreeError(f"The model can't be saved: {error}") from None


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise TooLargeError(f"a model file may take {MAX_BYTES / 2**30:g} GiB at most.")


def _read(path: FilePath) -> bytes:
    source = as_path(path)
    try:
        with source.open("rb") as file:
            _check_size(size := os.fstat(file.fileno()).st_size)
            # A table given by mistake may be huge: look before reading it all.
            start = file.peek().removeprefix(codecs.BOM_UTF8).lstrip()
            if not start.startswith(b"{"):
                raise FtreeError(f"{path} is not an ftree model. {_GIVE_A_MODEL}")
            # Told how much to read, it needs no second copy. A pipe tells no size.
            return (file.read(size) + file.read()).removeprefix(codecs.BOM_UTF8)
    except TooLargeError as error:
        raise FtreeError(f"{path} is too large to load: {error} {_SMALLER}") from None
    except IsADirectoryError:
        raise FtreeError(
            f"{path} is a folder. Give the model file, such as {source / 'model.json'}."
        ) from None
    except OSError as error:
        raise FtreeError(f"Can't read {path}: {error.strerror}. Check the path.") from None


def _decode(content: bytes, path: FilePath) -> Document:
    try:
        return msgspec.json.decode(content, type=Document)
    except _UNREADABLE as error:
        fault = f"{error!s:.200}."
    try:
        stamp = msgspec.json.decode(content, type=_Stamp)
    except _UNREADABLE:
        raise _damaged(path, fault) from None
    if stamp.format != FORMAT:
        raise FtreeError(f"{path} is JSON, but not an ftree model. {_GIVE_A_MODEL}")
    if isinstance(stamp.version, int) and stamp.version > VERSION:
        raise FtreeError(
            f"{path} was saved by a newer ftree, in version {stamp.version} of the format. "
            f"This one reads up to version {VERSION}. Upgrade ftree."
        )
    if stamp.version == 1:
        try:
            return migrate_version_1(msgspec.json.decode(content, type=DocumentV1))
        except _UNREADABLE as error:
            fault = f"{error!s:.200}."
    raise _damaged(path, fault)


def _damaged(path: FilePath, fault: str) -> FtreeError:
    return FtreeError(
        f"{path} is damaged: {fault} Restore it from a copy, or save the model again."
    )
