"""Refusing an output path that is an input, or that would be read as a part of one."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ftree.data.listing import is_in_parts, list_parts
from ftree.errors import FtreeError
from ftree.storage.atomic import FilePath, as_path


def check_output_path(path: FilePath, inputs: Iterable[FilePath]) -> None:
    """Raise if writing `path` changes one of `inputs`: a file, a directory of parts or a glob."""
    output = as_path(path)
    for source in (os.fspath(each) for each in inputs):
        if any(_is_same_file(output, file) for file in _list_files(source)):
            raise FtreeError(
                f"Writing to {path} would overwrite the input {source}. Choose another name."
            )
        if is_in_parts(source) and _matches_parts(output, as_path(source)):
            raise FtreeError(
                f"{path} would be read as a part of the data {source}. Choose a path outside it."
            )


def _list_files(source: str) -> list[Path]:
    with suppress(FtreeError):  # no file matches
        return list_parts(source).files
    return []


def _is_same_file(output: Path, file: Path) -> bool:
    with suppress(OSError):  # one of them doesn't exist
        return output.is_file() and output.samefile(as_path(file))
    return False


def _matches_parts(output: Path, source: Path) -> bool:
    """Whether `output`, which need not exist, lies in the directory or the glob `source`."""
    root = next(path for path in (source, *source.parents) if path.is_dir())
    pattern = "**/*" if root == source else source.relative_to(root)
    # Any directory of the path may be a link, into `root` or out of it.
    absolute = output.absolute()
    for ancestor in (absolute, *absolute.parents):
        resolved = os.path.normpath(os.path.realpath(ancestor) / absolute.relative_to(ancestor))
        with suppress(ValueError):  # it is outside `root`
            if Path(resolved).relative_to(root.resolve()).full_match(pattern):
                return True
    return False
