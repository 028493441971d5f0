"""The files of a directory or a glob, and the partition columns in their directories' names."""

import glob
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ftree.data.notes import listed
from ftree.errors import FtreeError

_PARTITION = re.compile(r"([^=]+)=([^=]*)")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# Such a table's directory also holds the files of its earlier versions.
_TABLE_MARKERS = {"Delta": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json"}


class Listing(NamedTuple):
    """A key such as "region=" among a reader's `named` adds that partition column to a file."""

    files: list[Path]
    partition_keys: list[str]
    notes: list[str]


def is_in_parts(path: str) -> bool:
    with suppress(OSError):  # the reader will say what is wrong with the name
        whole = Path(path).expanduser()
        return whole.is_dir() or (glob.has_magic(path) and not whole.exists())
    return False


def list_parts(path: str) -> Listing:
    """The files of a directory or a glob, with part-2 before part-10; or else the one file."""
    if not is_in_parts(path):
        return Listing([Path(path)], [], [])
    whole = Path(path).expanduser()
    # A directory that exists is meant as it is, even with brackets in its name.
    root = next(each for each in (whole, *whole.parents) if each.is_dir())
    pattern = "**/*" if root == whole else str(whole.relative_to(root))
    matches = sorted(filter(Path.is_file, root.glob(pattern)), key=_get_sort_key)
    files = [file for file in matches if not any(map(_is_hidden, file.relative_to(root).parts))]
    if not files:
        hint = " Names that start with . or _ are skipped." if matches else ""
        raise FtreeError(
            f"{path}: No file lies there.{hint} Name a file, or a folder or glob of parts."
        )
    _reject_versioned_tables(path, files)
    # An empty suffix is that of _SUCCESS or _metadata, which Spark and Dask write beside the parts.
    data_suffixes = {file.suffix.lower() for file in files} - {""}
    skipped: list[str | int] = [
        str(file.relative_to(root))
        for file in sorted(set(matches).difference(files))
        if file.suffix.lower() in data_suffixes
    ]
    notes = [f"Skipped for a name that starts with ., _ or ~$: {listed(skipped, 'file')}."]
    keys = (f"{name}=" for file in files for name in parse_partitions(file.relative_to(root)))
    return Listing(files, list(dict.fromkeys(keys)), notes if skipped else [])


def parse_partitions(file: Path) -> dict[str, str | None]:
    """The values that Hive-style directories such as `region=North` give to a file's rows."""
    matches = filter(None, map(_PARTITION.fullmatch, file.parent.parts))
    return {
        unquote(match[1]): None if match[2] == _NULL_PARTITION else unquote(match[2])
        for match in matches
    }


def _get_sort_key(file: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file))


def _is_hidden(name: str) -> bool:
    """~$ starts the name of Excel's lock file."""
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)


def _reject_versioned_tables(path: str, files: Sequence[Path]) -> None:
    parents = {file.absolute().parent for file in files if file.suffix.lower() == ".parquet"}
    for directory in {each for parent in parents for each in (parent, *parent.parents)}:
        for table_format, marker in _TABLE_MARKERS.items():
            if any(directory.glob(marker)):
                raise FtreeError(
                    f"{path}: {directory} is a table in {table_format} format, whose files may "
                    "hold rows that were removed. Export its current rows as plain Parquet, or "
                    "load them into a frame."
                )
