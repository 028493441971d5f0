"""How kernels are compiled and cached. Set NUMBA_DISABLE_JIT=1 to run them as plain Python."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

import numba
from numba.core import event

from ftree.kernels.cache import KernelCache
from ftree.kernels.compiler import Compiler

# Without numba's runtime a kernel can't allocate, and so counts no references on each call.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
    "pipeline_class": Compiler,
}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL, and is cached on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def helper[Function: Callable[..., Any]](function: Function, forceinline: bool = False) -> Function:
    """Compile a function that only kernels call."""
    compiled = numba.njit(no_cpython_wrapper=True, forceinline=forceinline, **_OPTIONS)(function)
    if template := getattr(compiled, "get_call_template", None):
        # Else numba compiles it anew for each constant that is passed to it.
        compiled.get_call_template = lambda given, named: template(
            tuple(map(numba.types.unliteral, given)), named
        )
    return cast(Function, compiled)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper that is small or hot enough to be copied into each of its callers."""
    return helper(function, forceinline=True)


@contextmanager
def on_compile(announce: Callable[[], None]) -> Iterator[None]:
    """Within this block, call `announce` once if a kernel is not in the cache."""

    class Listener(event.Listener):  # type: ignore[misc]
        announced = False

        def on_start(self, _: Any) -> None:
            if not self.announced:
                self.announced = True
                announce()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
