"""Reading a column where it lies, whatever its type and stride, and calling a function by address.

So the user's data is never copied, and one compiled kernel serves every layout. Each primitive has
a plain Python body, for when the JIT is off, and an LLVM one.
"""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from ftree.kernels.compiler import Compiler
from ftree.kernels.jit import inlined
from ftree.kernels.layout import SOURCE, Array, Record, as_float, as_int

FLOAT64, FLOAT32, INT64, CODE = range(4)
_TYPES = {np.dtype(name): at for at, name in enumerate(["float64", "float32", "int64", "int32"])}
CALLBACK = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64)


def locate(columns: Sequence[Array]) -> Array:
    """Where the columns lie. The caller keeps them alive for as long as it uses the result."""
    return np.array(
        [(each.ctypes.data, each.strides[0], _TYPES[each.dtype]) for each in columns], SOURCE
    )


def locate_in(matrix: Array, positions: Sequence[int]) -> Array:
    """The same for some columns of a 2-D array."""
    address, (stride, step), kind = matrix.ctypes.data, matrix.strides, _TYPES[matrix.dtype]
    return np.array([(address + step * at, stride, kind) for at in positions], SOURCE)


def _primitive(plain: Callable[..., Any], signature: Any, emit: Callable[..., Any]) -> Any:
    @intrinsic  # type: ignore[untyped-decorator]
    def compiled(_: Any, first: Any, second: Any) -> Any:
        return signature, lambda context, builder, _, values: emit(builder, *values)

    overload(plain, jit_options={"pipeline_class": Compiler})(
        lambda first, second: lambda first, second: compiled(first, second)
    )
    return plain


def _loader(c_type: Any, numba_type: Any, llvm_type: Any) -> Any:
    return _primitive(
        lambda address, offset: c_type.from_address(int(address + offset)).value,
        numba_type(types.int64, types.int64),
        lambda builder, address, offset: builder.load(
            builder.inttoptr(builder.add(address, offset), llvm_type.as_pointer()), align=1
        ),
    )


load_float64 = _loader(ctypes.c_double, types.float64, ir.DoubleType())
load_float32 = _loader(ctypes.c_float, types.float32, ir.FloatType())
_load_int64 = _loader(ctypes.c_int64, types.int64, ir.IntType(64))
load_int32 = _loader(ctypes.c_int32, types.int32, ir.IntType(32))
count_bits = _primitive(
    lambda word, mask: (int(word) & int(mask) & (2**64 - 1)).bit_count(),
    types.int64(types.int64, types.int64),
    lambda builder, word, mask: builder.ctpop(builder.and_(word, mask)),
)


def _emit_prefetch(builder: Any, address: Any, offset: Any) -> Any:
    pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
    signature = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    target = builder.inttoptr(builder.add(address, offset), pointer)
    builder.call(function, [target, flag(0), flag(3), flag(1)])  # data, to be read, and kept near
    return offset


prefetch = _primitive(
    lambda address, offset: offset, types.int64(types.int64, types.int64), _emit_prefetch
)
call = _primitive(
    lambda address, argument: CALLBACK(int(address))(int(argument)),
    types.float64(types.int64, types.int64),
    lambda builder, address, argument: builder.call(
        builder.inttoptr(address, ir.FunctionType(ir.DoubleType(), [ir.IntType(64)]).as_pointer()),
        [argument],
    ),
)


def by_dtype(forms: dict[np.dtype, Callable[..., Any]]) -> Callable[..., Any]:
    """One function for kernels out of several: the dtype of its first argument picks the form.

    So a kernel that calls it is compiled for the forms that are used, and each on its own.
    """
    helpers = {dtype: inlined(form) for dtype, form in forms.items()}

    def plain(array: Array, *rest: Any) -> Any:
        return forms[array.dtype](array, *rest)

    def pick(array, *rest):  # type: ignore[no-untyped-def]
        form = helpers[array.dtype.dtype]
        return lambda array, *rest: form(array, *rest)

    options = {"pipeline_class": Compiler, "forceinline": True, "_nrt": False}
    overload(plain, jit_options=options)(pick)
    return plain


@inlined
def fetch(array: Array, at: int) -> None:
    """Ask for an entry that will soon be needed."""
    prefetch(as_int(array.ctypes.data), as_int(at) * array.itemsize)


@inlined
def read(source: Record, row: int) -> float:
    """One cell as a double; NaN for a blank. Adding zero turns -0.0 into 0.0."""
    address, offset, kind = source["address"], source["stride"] * row, source["type"]
    if kind == FLOAT64:
        return as_float(load_float64(address, offset)) + 0.0
    if kind == FLOAT32:
        return as_float(load_float32(address, offset)) + 0.0
    if kind == INT64:
        return as_float(_load_int64(address, offset))
    code = load_int32(address, offset)
    return as_float(code) if code >= 0 else np.nan
