"""Short vectors that fit a processor's registers, so that one step serves several columns.

Kernels use them as they would small NumPy arrays, which is what they are when the JIT is off: an
operator acts on each *lane*, and a plain number stands for itself in every lane. The rest of this
file tells numba which LLVM instruction each operation is.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from ftree.kernels.jit import inlined
from ftree.kernels.layout import Array

type Vector = Any


def four(array: Array, at: int) -> Vector:
    return array[at : at + 4].copy()


def eight(array: Array, at: int) -> Vector:
    return array[at : at + 8].copy()


def put(array: Array, at: int, values: Vector) -> None:
    array[at : at + len(values)] = values


def take(array: Array, places: Vector) -> Vector:
    return array[places]


def spread(number: float) -> Vector:
    return np.full(4, number)


def where(condition: Vector, chosen: Vector, otherwise: Vector) -> Vector:
    return np.where(condition, chosen, otherwise)


@inlined
def smaller(one: Vector, other: Vector) -> Vector:
    return where(one > other, other, one)


def least(values: Vector) -> float:
    return float(values.min())


def floor(values: Vector) -> Vector:
    """This takes a plain number as well."""
    return np.floor(values)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"{dtype}x{count}")


@register_model(_Vector)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Vector) -> None:
        lane = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(lane, kind.count))


def _teach(function: Any, typer: Any, emit: Callable[..., Any], *shapes: tuple[Any, ...]) -> None:
    """`typer` gives the result's type, and `emit(context, builder, signature, *values)` code."""
    type_callable(function)(lambda _: typer)
    for shape in shapes:
        lower_builtin(function, *shape)(lambda *given: emit(*given[:3], *given[3]))


def _like(kind: Any, dtype: Any) -> Any:
    return _Vector(dtype, kind.count) if isinstance(kind, _Vector) else dtype


def _in_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: _Vector) -> Any:
    if isinstance(given, _Vector):
        return value
    empty = context.get_value_type(wanted)(ir.Undefined)
    number = context.cast(builder, value, given, wanted.dtype)
    firsts = ir.VectorType(ir.IntType(32), wanted.count)(None)
    return builder.shuffle_vector(builder.insert_element(empty, number, _lane(0)), empty, firsts)


def _lane(number: int) -> Any:
    return ir.IntType(32)(number)


def _teach_operator(function: Any, for_floats: str, for_integers: str = "") -> None:
    """An instruction's name, or a comparison's sign. Integers count as unsigned."""
    compares = not for_floats.isidentifier()

    def vector_among(*kinds: Any) -> Any:
        return next((each for each in kinds if isinstance(each, _Vector)), None)

    def typer(first: Any, second: Any) -> Any:
        kind = vector_among(first, second)
        return _like(kind, types.boolean) if kind and compares else kind

    def emit(context: Any, builder: Any, signature: Any, *values: Any) -> Any:
        kind = vector_among(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        both, floats = [_in_lanes(context, builder, *each, kind) for each in pairs], types.float64
        if compares:
            compare = builder.fcmp_ordered if kind.dtype == floats else builder.icmp_unsigned
            return compare(for_floats, *both)
        return getattr(builder, for_floats if kind.dtype == floats else for_integers)(*both)

    _teach(
        function, typer, emit, (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)
    )


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any, of: Any) -> Any:
    start = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(start, [at]), context.get_value_type(of).as_pointer())


def _emit_load(context: Any, builder: Any, signature: Any, array: Any, at: Any) -> Any:
    place = _address(context, builder, signature.args[0], array, at, signature.return_type)
    return builder.load(place, align=1)


def _emit_put(context: Any, builder: Any, signature: Any, array: Any, at: Any, values: Any) -> Any:
    place = _address(context, builder, signature.args[0], array, at, signature.args[2])
    builder.store(values, place, align=1)
    return context.get_dummy_value()


def _emit_take(context: Any, builder: Any, signature: Any, array: Any, places: Any) -> Any:
    kind, taken = signature.args[0], context.get_value_type(signature.return_type)(ir.Undefined)
    for lane in map(_lane, range(signature.return_type.count)):
        at = builder.zext(builder.extract_element(places, lane), ir.IntType(64))
        value = builder.load(_address(context, builder, kind, array, at, kind.dtype))
        taken = builder.insert_element(taken, value, lane)
    return taken


def _emit_least(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    for partners in ([2, 3, 0, 1], [1, 0, 3, 2]):
        other = builder.shuffle_vector(values, values, ir.VectorType(ir.IntType(32), 4)(partners))
        values = builder.select(builder.fcmp_ordered(">", values, other), other, values)
    return builder.extract_element(values, _lane(0))


def _emit_floor(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    name = "llvm.floor.v4f64" if isinstance(signature.return_type, _Vector) else "llvm.floor.f64"
    shape = ir.FunctionType(values.type, [values.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), [values])


for _name, _instructions in {
    "add": ("fadd",),
    "sub": ("fsub",),
    "mul": ("fmul",),
    "and_": ("and_", "and_"),
    "or_": ("or_", "or_"),
    "xor": ("xor", "xor"),
    "lshift": ("shl", "shl"),
    "gt": (">",),
}.items():
    _teach_operator(getattr(operator, _name), *_instructions)

_ANY, _PLACE = (types.Any,), (types.Array, types.Integer)
_teach(four, lambda array, at: _Vector(array.dtype, 4), _emit_load, _PLACE)
_teach(eight, lambda array, at: _Vector(array.dtype, 8), _emit_load, _PLACE)
_teach(put, lambda array, at, values: types.none, _emit_put, (*_PLACE, _Vector))
_teach(take, lambda array, places: _like(places, array.dtype), _emit_take, (types.Array, _Vector))
_teach(least, lambda values: values.dtype, _emit_least, _ANY)
_teach(floor, lambda values: values, _emit_floor, _ANY)
_teach(
    spread,
    lambda number: _Vector(types.float64, 4),
    lambda context, builder, signature, number: _in_lanes(
        context, builder, number, signature.args[0], signature.return_type
    ),
    _ANY,
)
_teach(
    where,
    lambda condition, chosen, otherwise: chosen,
    lambda context, builder, signature, *values: builder.select(*values),
    (_Vector,) * 3,
)
