"""Sending many rows through a model's trees, in chunks and on threads."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ftree.core.inputs import check_array_width, validate_rows
from ftree.core.tree import Model, places_of, steps_of, trees_of
from ftree.data.table import Array, Table
from ftree.kernels import walk
from ftree.kernels.memory import FLOAT32, FLOAT64, locate, locate_in
from ftree.threads import thread_count, thread_map

_CHUNK = 8000  # rows that are loaded together; not a power of two, which would crowd the cache
# Each tree is fetched once a chunk, so chunks are long; but their cells should stay in the cache.
_FEWEST_ROWS, _MOST_ROWS, _CACHED_BYTES = 2000, 64_000, 4_000_000
_READABLE = frozenset(map(np.dtype, (np.float64, np.float32, np.int64)))


class Cells(NamedTuple):
    """Where the columns that a model asks about lie, and their `places` among its features."""

    sources: Array
    places: Array
    n_features: int
    n_rows: int
    owner: Any  # keeps the columns alive


def cells_of(model: Model, data: Any) -> Cells:
    places, positions = places_of(model)
    if positions and _is_clean_matrix(data) and max(positions) < data.shape[1]:
        # A call on a few rows would spend most of its time on making a Table of them.
        check_array_width(model, data.shape[1])
        sources, n = locate_in(data, positions), len(data)
    else:
        data, n = conformed(model, data)
        sources = locate([column.values for column in data.columns[: len(places)]])
    return Cells(sources, np.array(places, np.int64), len(model.features), n, data)


def conformed(model: Model, data: Any) -> tuple[Table, int]:
    table = validate_rows(model, data)
    return table, len(table)


def _is_clean_matrix(data: Any) -> bool:
    """Whether the kernels can read it as it is, and no column can be all missing."""
    if not (type(data) is np.ndarray and data.ndim == 2 and data.dtype in _READABLE and data.size):
        return False
    # argmax finds a NaN, if the first row has one.
    return len(data) < 2 or not math.isnan(data[0, data[0].argmax()])


def route(
    model: Model,
    cells: Cells,
    visit: Callable[[int, slice, Array], None],
    threads: int | None = None,
) -> None:
    """Call `visit(tree number, rows, their leaves' places)` for each tree on each chunk of rows."""
    trees = list(map(steps_of, trees_of(model)))
    layouts = {(kind, stride) for _, stride, kind in cells.sources.tolist()}
    kind, stride = layouts.pop() if len(layouts) == 1 else (None, 0)
    single = kind == FLOAT32 and all(tree.for_float32 for tree in trees)
    forms: list[Any] = [tree.for_float32 if single else tree.for_float64 for tree in trees]
    row_bytes = max(len(cells.places), 1) * (4 if single else 8)
    size = min(max(_CACHED_BYTES // row_bytes, _FEWEST_ROWS), _MOST_ROWS)
    # Bare steps save each tree about as much time as it takes to look for blanks in three columns.
    worth_a_look = (
        cells.n_rows > _FEWEST_ROWS
        and len(cells.places) < 3 * len(trees)
        and all(steps.dtype in walk.BARE for steps, _ in forms)
    )

    def chunks(part: range) -> Iterator[tuple[slice, tuple[Array, int, int]]]:
        """Rows, and where the kernel finds them: in the user's columns if those are all alike."""
        if single or kind == FLOAT64:
            # A row in a leaf still reads the first feature's cell, so each needs an address.
            columns = np.full(cells.n_features, cells.sources["address"][0])
            columns[cells.places] = cells.sources["address"]
            for start in part[::size]:
                yield slice(start, min(start + size, part.stop)), (columns, stride, start)
        else:
            for rows, values in loaded(cells, part, _CHUNK if len(trees) == 1 else size):
                columns = values.ctypes.data + values.strides[0] * np.arange(len(values))
                yield rows, (columns, values.itemsize, 0)

    def run(part: range) -> None:
        walkers = np.empty(walk.N_WALKERS, walk.WALKER)
        for rows, where in chunks(part):
            ends = np.empty(rows.stop - rows.start, np.int64)
            bare = worth_a_look and not walk.has_blanks(cells.sources, rows.start, len(ends))
            for number, tree in enumerate(trees):
                steps, levels = forms[number]
                if bare:
                    steps = steps.view(walk.BARE[steps.dtype])
                if len(steps) > 1:
                    walk.walk(steps, levels, tree.asks, tree.usual_depth, *where, walkers, ends)
                else:  # a lone leaf may have no cells to read
                    ends[:] = 0
                visit(number, rows, ends)

    n = cells.n_rows
    count = min(thread_count(threads), n * len(trees) // (4 * _CHUNK) + 1)
    in_parts(run, n, min(-(-n // count), 8_000_000 // len(trees)), count)


def in_parts(run: Callable[[range], None], n: int, size: int, threads: int) -> None:
    """Run on `n` rows, in parts of a size that is small enough for Ctrl-C to wait for."""
    if 0 < n <= size:
        run(range(n))
    elif n:
        with thread_map(threads) as mapper:
            list(mapper(run, [range(n)[first : first + size] for first in range(0, n, size)]))


def loaded(cells: Cells, part: range, most: int = _CHUNK) -> Iterator[tuple[slice, Array]]:
    """Chunks of rows as features x rows of doubles, in one buffer that is reused."""
    size = min(len(part), most, max(500, 4_000_000 // max(cells.n_features, 1)))
    values = np.empty((cells.n_features, size))
    for start in part[::size]:
        stop = min(start + size, part.stop)
        walk.load(cells.sources, cells.places, start, stop - start, values)
        yield slice(start, stop), values
