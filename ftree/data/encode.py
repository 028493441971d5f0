"""A column as its distinct values, and each row's position among them.

Long columns of text are grouped by a 64-bit hash. With so few groups, two that have the same hash
are a chance of under 1 in 10^9.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np

from ftree.data.table import BLANK, Array, read_only

_FEWEST_ROWS = 5_000  # for fewer, loading the kernel costs more than it saves
_MOST_GROUPS = 1 << 17
_FEW = 30  # cells that a library gives faster one by one than in one call


def group(rows: int, keys: Callable[[], Array]) -> tuple[Array, Array] | None:
    """Each row's group and each group's first row, if there are many rows and few groups.

    `keys` gives an integer for each row that stands for its value.
    """
    if rows < _FEWEST_ROWS:
        return None
    from ftree.kernels.grouping import group_keys  # loads numba

    given = np.ascontiguousarray(keys())
    wide = given.view(np.uint64) if given.itemsize == 8 else given.astype(np.uint64)
    wide.setflags(write=False)  # so that one compiled form serves all
    most = min(1 << (rows // 4).bit_length(), _MOST_GROUPS)
    slots = np.full(2 * most, -1, np.int32)
    firsts, codes = np.empty(most, np.int64), np.empty(rows, np.int32)
    found = group_keys(wide, slots, firsts, codes)
    return None if found < 0 else (codes, firsts[:found])


def _hashes(letters: Any, ends: Array) -> Array:
    """A key for each text in a buffer."""
    from ftree.kernels.grouping import hash_texts

    if (size := int(ends[-1])) < 8:
        letters, size = (bytes(letters) if size else b"").ljust(8), 8
    words: Array = np.ndarray(size - 7, np.uint64, letters, strides=(1,))
    keys = np.empty(len(ends) - 1, np.uint64)
    hash_texts(read_only(words), read_only(ends), keys)
    return keys


def encode_list(cells: list[Any]) -> tuple[Array, list[Any]]:
    distinct: dict[Any, int] = defaultdict(count().__next__)
    return np.fromiter(map(distinct.__getitem__, cells), np.int32, len(cells)), list(distinct)


def encode_numpy(cells: Array) -> tuple[Array, list[Any]]:
    rows, found = len(cells), None
    if cells.dtype.kind in "US":
        letters, width = np.ascontiguousarray(cells), cells.itemsize
        found = group(rows, lambda: _hashes(letters, np.arange(0, (rows + 1) * width, width)))
    elif cells.dtype == object:  # rows often hold the very same objects, which their addresses show
        found = group(rows, lambda: np.frombuffer(cells.tobytes(), np.intp))
        with suppress(TypeError, ValueError):
            found = found or group(rows, lambda: _text_hashes(cells.tolist()))
    return (found[0], cells[found[1]].tolist()) if found else encode_list(cells.tolist())


def _text_hashes(texts: list[str]) -> Array:
    """Fails if a cell is not text, or holds the character that parts them here."""
    letters = np.frombuffer("\0".join(["", *texts, ""]).encode(), np.uint8)
    if len(ends := (letters == 0).nonzero()[0]) != len(texts) + 1:
        raise ValueError
    return _hashes(letters, ends)


def encode_polars(texts: Any) -> tuple[Array, list[Any]]:
    if found := group(len(texts), lambda: texts.hash().to_numpy()):
        codes, firsts = found
        few = len(firsts) < _FEW
        return codes, [texts[i] for i in firsts.tolist()] if few else texts.gather(firsts).to_list()
    if len(texts) < _FEWEST_ROWS:
        return encode_list(texts.to_list())
    codes = (texts.rank("dense").cast(int) - 1).fill_null(BLANK).to_numpy().astype(np.int32)
    rows = np.empty(codes.max() + 2, np.int64)  # one for each code, and the last for BLANK
    rows[codes] = np.arange(len(codes))
    return codes, texts.gather(rows[:-1]).to_list()


def encode_arrow(texts: Any) -> tuple[Array, list[Any]]:
    """From an array of the type large_string."""

    def keys() -> Array:
        _, ends, letters = texts.buffers()
        found = _hashes(letters, np.frombuffer(ends, np.int64, len(texts) + 1, 8 * texts.offset))
        if texts.null_count:
            found[texts.is_null().to_numpy(zero_copy_only=False)] = 1  # the empty text has 0
        return found

    if found := group(len(texts), keys):
        codes, firsts = found
        few = len(firsts) < _FEW
        return codes, [texts[i].as_py() for i in firsts] if few else texts.take(firsts).tolist()
    encoded = texts.dictionary_encode()
    return arrow_codes(encoded), encoded.dictionary.tolist()


def arrow_codes(encoded: Any) -> Array:
    codes = encoded.indices
    return np.asarray((codes.fill_null(BLANK) if codes.null_count else codes).to_numpy())
