"""A tree's splits in the forms that kernels/walk.py describes."""

from functools import cached_property

import numpy as np
from attrs import frozen

from ftree.core.arrays import IS_MISSING, LEAF, MULTIWAY, SUBSET, THRESHOLD, Arrays, seal, spans
from ftree.data.table import Array
from ftree.kernels.walk import FEATURE_BITS, LAST_BIT, SHORT32, SHORT64, STEP, UNSEEN, find_sure

type Form = tuple[Array, Array]  # steps, and their listed levels

_MOST_UNCHECKED = 16  # steps that all rows take, before the first check for those that arrived
_NO_LEVELS = seal(np.empty((0, 2), np.int32))


@frozen(eq=False)
class Steps:
    """Each form is made when it is first needed.

    Trees for a table with levels all get full steps, so that one compiled kernel serves them.
    """

    _arrays: Arrays
    _has_levels: bool

    @cached_property
    def asks(self) -> Array:
        return seal(self._arrays.kind != LEAF)

    @cached_property
    def usual_depth(self) -> int:
        rows = self._arrays.rows
        mean = round(float(rows @ self.asks) / max(int(rows[0]), 1))
        return min(max(mean, 1), _MOST_UNCHECKED)

    @cached_property
    def sure(self) -> Array:
        """Most leaves of a forest are pure, and this is quicker to fetch than their estimates."""
        sure = np.empty(len(self._arrays), np.int32)
        find_sure(self._arrays.estimate, sure)
        return seal(sure)

    @cached_property
    def full(self) -> Form:
        arrays = self._arrays
        kind, steps = arrays.kind, np.zeros(len(arrays), STEP)
        steps["threshold"] = np.where(kind == THRESHOLD, arrays.threshold, np.inf)
        steps["feature"], steps["missing"] = arrays.feature, arrays.missing
        steps["first_child"] = arrays.first_child * self.asks
        mask = -((kind == SUBSET) | (kind == IS_MISSING)).astype(np.int64)
        levels = _NO_LEVELS

        if len(arrays.level_code):
            owner = np.repeat(np.arange(len(arrays)), arrays.n_levels)
            listed = kind == MULTIWAY
            listed[owner[arrays.level_code >= LAST_BIT]] = True
            masked = ~listed[owner]
            np.subtract.at(mask, owner[masked], 1 << arrays.level_code[masked].astype(np.int64))

            counts = arrays.n_levels[listed]
            ends = np.cumsum(counts + 1)
            mask[listed], steps["listed"][listed] = ends - counts - 1, counts + 1
            levels = np.empty((counts.sum() + len(counts), 2), np.int32)
            pairs = np.column_stack([arrays.level_code, arrays.level_child])
            levels[spans(mask[listed], counts)] = pairs[~masked]
            levels[ends - 1, 0], levels[ends - 1, 1] = UNSEEN, arrays.unseen[listed]
        steps["mask"] = mask
        return seal(steps), seal(levels)

    @cached_property
    def for_float64(self) -> Form:
        return self._short(SHORT64) or self.full

    @cached_property
    def for_float32(self) -> Form | None:
        return self._short(SHORT32)

    def _short(self, dtype: np.dtype) -> Form | None:
        """None if the tree doesn't fit in them."""
        if self._has_levels:
            return None
        arrays, asking = self._arrays, np.flatnonzero(self.asks)
        kind, features = arrays.kind.take(asking), arrays.feature.take(asking)
        jumps = 2 * np.arange(len(asking)) + 1 - asking
        links = (2 * jumps + arrays.missing.take(asking)) << FEATURE_BITS | features
        cuts = arrays.threshold.take(asking)
        too_large = features.max(initial=0) >> FEATURE_BITS or links.max(initial=0) >> 32
        if too_large or (cuts == np.inf).any():  # no cell is above that
            return None
        with np.errstate(over="ignore", under="ignore"):
            near = cuts.astype(dtype["least"])
            least = np.where(near > cuts, near, np.nextafter(near, np.inf))
        least[kind == IS_MISSING] = -np.inf
        steps = np.zeros(len(arrays), dtype)
        steps["least"] = np.nan
        steps["least"][asking], steps["link"][asking] = least, links
        return seal(steps), _NO_LEVELS
