"""A text file as blocks of whole lines, in UTF-8 and with a line feed at each line's end."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from ftree.data.options import UnclearFileError, setting
from ftree.data.table import Array
from ftree.errors import FtreeError

BLOCK_BYTES = 4 << 20
_MAX_CELL_BYTES = 8 << 20
_WINDOW = 120_000
COMPRESSED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def blocks(path: Path, encoding: str, width: int = 1, size: int | None = None) -> Iterator[bytes]:
    """Unless `size` is given, blocks grow with the `width` of a table, to hold enough rows."""
    size = size or BLOCK_BYTES * (1 + min(width // 500, 15))
    try:
        unpack = COMPRESSED.get(path.suffix.lower())
        with (unpack or open)(path, "rb") as file:
            if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
                with io.TextIOWrapper(file, encoding) as text:
                    yield from _cut(
                        lambda: (text.read(size) + text.readline()).encode(),
                        lambda: text.readline().encode(),
                    )
            elif unpack:
                yield from _cut(lambda: file.read(size) + file.readline(), file.readline)
            else:
                yield from _cut(lambda: _whole_lines(file, size), file.readline)
    except UnicodeError:
        raise UnclearFileError(
            f"This is not {encoding} text. Name its encoding, such as "
            f"{setting('encoding', 'cp1252')} for Western Windows, or utf-16 for Excel's "
            '"Unicode Text".'
        ) from None
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
        raise FtreeError(f"The file can't be unpacked: {error}. Get a whole copy.") from None


def _whole_lines(file: IO[bytes], size: int) -> bytes:
    """Finding the end first spares a copy of the block."""
    start = file.tell()
    file.seek(start + size)
    rest = len(file.readline())
    file.seek(start)
    return file.read(size + rest)


def _cut(read: Callable[[], bytes], readline: Callable[[], bytes]) -> Iterator[bytes]:
    first = True
    while block := read():
        # A quoted cell may span lines. One that goes on and on is a stray quote.
        pieces, quotes, added_bytes = [block], count(block, '"'), 0
        while quotes % 2 and added_bytes < _MAX_CELL_BYTES and (line := readline()):
            pieces.append(line)
            added_bytes += len(line)
            quotes += line.count(b'"')
        block = b"".join(pieces)
        if first:
            block, first = block.removeprefix(codecs.BOM_UTF8), False
        if not block.isascii():
            block.decode()
        yield block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if _lone_return(block) else block


def windows(block: bytes, overlap: int = 0) -> Iterator[Array]:
    """The bytes in pieces that fit the cache, where NumPy compares them several times as fast."""
    codes = np.frombuffer(block, np.uint8)
    return (codes[at : at + _WINDOW + overlap] for at in range(0, len(codes), _WINDOW))


def count(block: bytes, character: str) -> int:
    """Several times as fast as `bytes.count`."""
    if character.encode() not in block:
        return 0
    return int(sum(np.count_nonzero(codes == ord(character)) for codes in windows(block)))


def _lone_return(block: bytes) -> bool:
    return b"\r" in block and (
        block.endswith(b"\r")
        or any(
            ((codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))).any()
            for codes in windows(block, 1)
        )
    )
