"""The scratch space that one thread's kernels write to. Pages that stay unused cost no memory."""

from functools import cached_property

import numpy as np

from ftree.core import settings
from ftree.core.criterion import Criterion
from ftree.data.table import Array
from ftree.kernels import levels, sorting
from ftree.kernels.dice import BLOCK
from ftree.kernels.histogram import COPIES, PADDING
from ftree.kernels.lanes import Lanes
from ftree.kernels.layout import ARGUMENT, Binned, Work
from ftree.kernels.median_bounds import MOST_GUESSES, Guesses
from ftree.kernels.median_search import Sweep
from ftree.kernels.network import LANES
from ftree.kernels.request import Hand
from ftree.threads import abandoned

_CACHED_SUMS = 2**15
_ANY_GATHER = 2_000_000  # cells


class Workspace:
    def __init__(self, criterion: Criterion, n_rows: int, most_bins: int) -> None:
        n_codes = max(most_bins, 2) + 1
        width, room = criterion.width, max(n_codes, 2 ** (levels.FEW_LEVELS - 1)) + 8
        self.n_rows, self.n_outputs = n_rows, criterion.n_outputs
        keys, items, buckets = sorting.sorting_space(max(n_rows, room) + 1)
        self.work = Work(
            histogram=np.zeros((max(n_codes, min(COPIES * n_codes, _CACHED_SUMS // width)), width)),
            travel=np.empty(n_codes),
            table=np.empty((width, room)),
            spare=np.empty((2 * width, room)),
            gains=np.empty(room),
            pers=np.empty((2, room)),
            notes=np.zeros((ARGUMENT + 1, width + criterion.n_outputs + 1)),
            active=np.empty(width, np.uint32),
            bins=np.zeros((3, room), np.uint32),
            bitmap=np.zeros((2, n_codes // 64 + 1), np.int64),
            keys=keys,
            items=items,
            buckets=buckets,
        )
        self.argument = self.work.notes[ARGUMENT]
        self.child_of = np.empty(n_codes, np.uint32)

    @cached_property
    def sweep(self) -> Sweep:
        n = self.n_rows + 2
        return Sweep(
            links=np.empty((n, 2), np.uint32),
            orders=np.empty((2, n), np.uint32),
            losses=np.zeros((2, n)),
            medians=np.empty((2, self.n_outputs, n)),
        )

    @cached_property
    def guesses(self) -> Guesses:
        n_codes, small = len(self.child_of), min(self.n_rows, settings.LANE_ROWS)
        return Guesses(
            values=np.empty((self.n_outputs, MOST_GUESSES)),
            totals=np.empty((self.n_outputs, MOST_GUESSES)),
            rows=np.empty((self.n_outputs, self.n_rows, 3)),
            own=np.empty((self.n_outputs, small, MOST_GUESSES)),
            histogram=np.zeros((n_codes, MOST_GUESSES)),
            running=np.empty(MOST_GUESSES),
            losses=np.empty((2, 2, max(n_codes, small))),
        )


def hand_for(binned: Binned, search: Array, width: int, n_rows: int, threads: int) -> Hand:
    p, lane_rows = len(binned.columns), min(int(search["lane_rows"][0]), n_rows) + 1
    at_once = min(p, BLOCK)
    if len(binned.ranks):  # they take twice the memory of codes, so save some here
        at_once = min(at_once, max(p // (2 * threads), _ANY_GATHER // n_rows, 1))
    lanes = Lanes(
        keys=np.empty(LANES * lane_rows, np.uint32),
        columns=np.empty(LANES, np.int64),
        offsets=np.empty(LANES, np.uint32),
        own=np.empty((width, lane_rows)),
        table=np.empty((width, 4 * lane_rows)),
        gains=np.empty(4 * lane_rows),
        pers=np.empty((2, 4 * lane_rows)),
        best=np.empty(3 * 4),
    )
    return Hand(
        gathered=np.empty(at_once * (n_rows + PADDING), binned.codes.dtype),
        deck=np.empty(p, np.int64),
        hopes=np.empty(p),
        places=np.empty(3 * BLOCK, np.int64),
        values=np.empty(n_rows + 3),
        searches=search.copy(),
        abandoned=np.frombuffer(abandoned(), np.bool_),
        lanes=lanes,
    )
