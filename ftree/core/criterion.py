"""A criterion as the kernels take it, be it one of ftree's or the user's own function."""

import ctypes
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from attrs import field, frozen

from ftree.core.convert import Classes
from ftree.core.objective import class_spans
from ftree.data.table import Array
from ftree.errors import FtreeError
from ftree.kernels.layout import ABSOLUTE, CUSTOM, FIRST, LOGARITHMIC, QUADRATIC, TARGET, WEIGHT
from ftree.kernels.memory import CALLBACK, load_float64

_FORMS = {
    "gini": QUADRATIC,
    "squared_error": QUADRATIC,
    "entropy": LOGARITHMIC,
    "gain_ratio": LOGARITHMIC,
    "poisson": LOGARITHMIC,
    "absolute_error": ABSOLUTE,
}


@frozen(eq=False)
class Criterion:
    form: int
    record: Array  # one TARGET
    first_slot: Array
    n_outputs: int
    n_terms: int  # how many amounts a row adds to a sum vector
    width: int  # of a histogram's sum vectors
    node_width: int  # of a node's
    callback: Any = None  # kept alive here
    failures: list[BaseException] = field(factory=list)

    def check(self) -> None:
        """Report what the user's function raised while a kernel was calling it."""
        if self.failures:
            if not isinstance(error := self.failures[0], Exception):
                raise error
            raise FtreeError(
                f"The criterion failed: {error!r}. It takes an array of class counts, or of "
                "weight, mean and variance, and must return the impurity as a finite number."
            ) from error


def criterion_for(given: str | Callable[..., float], classes: Classes, n_outputs: int) -> Criterion:
    form = _FORMS[given] if isinstance(given, str) else CUSTOM
    n_terms = 2 * n_outputs if form == CUSTOM and not classes else n_outputs
    n_stats = sum(map(len, classes)) or n_terms
    starts = [FIRST + span.start for span in class_spans(classes)]
    first_slot = np.array([*starts, FIRST + n_stats], np.int64)
    failures: list[BaseException] = []
    callback, address = None, 0
    if not isinstance(given, str):
        callback = _callback(given, first_slot, n_outputs, failures)
        address = ctypes.cast(callback, ctypes.c_void_p).value or 0
    record = np.array([(form, address, n_stats, bool(classes))], TARGET)
    node_width = FIRST + (n_stats if classes else 3 * n_outputs)
    return Criterion(
        form,
        record,
        first_slot,
        n_outputs,
        n_terms,
        FIRST + n_stats,
        node_width,
        callback,
        failures,
    )


def _callback(
    impurity: Callable[..., float], first_slot: Array, n_outputs: int, failures: list[BaseException]
) -> Any:
    """A C function from a sum vector to its loss. It is compiled, if numba can compile it."""

    def loss_by(function: Callable[..., float]) -> Callable[[int], float]:
        def loss(address: int) -> float:
            weight, total = load_float64(address, 8 * WEIGHT), 0.0
            for output in range(n_outputs if weight > 0 else 0):
                if len(first_slot) > 1:
                    stats = np.empty(first_slot[output + 1] - first_slot[output])
                    for k in range(len(stats)):
                        stats[k] = load_float64(address, 8 * (first_slot[output] + k))
                else:
                    mean = load_float64(address, 8 * (FIRST + output)) / weight
                    square = load_float64(address, 8 * (FIRST + n_outputs + output)) / weight
                    origin = load_float64(address, 8 * (first_slot[0] + output))
                    scale = load_float64(address, 8 * (first_slot[0] + n_outputs))
                    variance = max(square - mean * mean, 0.0) / scale / scale
                    stats = np.array([weight, origin + mean / scale, variance])
                total += weight * function(stats)
            return total

        return loss

    def guarded(loss: Callable[[int], float]) -> Callable[[int], float]:
        def call(address: int) -> float:
            try:
                if failures or not np.isfinite(value := float(loss(address))):
                    raise ValueError("the result is not finite")
            except BaseException as error:  # ctypes would swallow even Ctrl-C
                failures[:] = failures or [error]
                return np.nan
            return value

        return call

    in_python = CALLBACK(guarded(loss_by(impurity)))
    try:
        options = {"error_model": "numpy", "boundscheck": True}
        plain = getattr(impurity, "py_func", impurity)  # the user may have compiled it already
        compiled = numba.njit(**options)(loss_by(numba.njit(**options)(plain)))
        compiled.compile("float64(int64)")

        def checked(address: int) -> float:
            try:
                value = compiled(address)
            except Exception:
                value = np.nan
            # Python is asked again about a failure, since it can say what went wrong.
            return value if np.isfinite(value) else in_python(address)  # type: ignore[no-any-return]

        native = numba.cfunc("float64(int64)")(checked)
    except Exception:  # numba raises many kinds for code that it can't compile
        return in_python
    pointer = native.ctypes
    pointer.owners = (native, in_python)
    return pointer
