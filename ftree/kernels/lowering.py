"""Plain indexing and loops for kernels. An index or a slice's bound never counts from the end.

numba's own handle every kind of index and range in one general way. That is much of the code that
it hands to LLVM, and leaves a test for a negative index in many a hot loop. To have every index
checked, set NUMBA_BOUNDSCHECK=1.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import lowering, typed_passes
from numba.core.compiler_machinery import register_pass

# The fields of an array, as numba lays it out.
_OWNER, _PARENT, _SIZE, _ITEMSIZE, _DATA, _SHAPE, _STRIDES = range(7)
_START, _STOP, _STEP = range(3)  # those of a slice or a range; an iterator's start is its counter
_ENDLESS = ir.IntType(64)(2**63)


class _Lower(lowering.Lower):  # type: ignore[misc]
    def lower_expr(self, wanted: Any, expr: Any) -> Any:
        given = self.typeof(expr.value.name) if expr.op in ("getiter", "iternext") else None
        if expr.op == "getiter" and given == types.range_state64_type:
            return self._start_loop(self.loadvar(expr.value.name), wanted)
        if expr.op == "iternext" and given == types.range_iter64_type:
            return self._turn_loop(self.loadvar(expr.value.name), wanted)
        return super().lower_expr(wanted, expr)

    def lower_getitem(self, wanted: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        if not (found := self._locate(array, index)):
            return super().lower_getitem(wanted, expr, array, index, signature)
        (address, n_indices, length), kind = found, signature.return_type
        if isinstance(kind, types.Array):
            item = self._part(self.loadvar(array.name), kind, address, n_indices, length)
        else:
            item = self.context.unpack_value(self.builder, kind, address, align=1)
        return self.context.cast(self.builder, item, kind, wanted)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        kind, found = self.typeof(array.name), self._locate(array, index)
        if not found or found[1] < kind.ndim:
            return super().lower_setitem(array, index, value, signature)
        item = self.loadvar(value.name)
        item = self.context.cast(self.builder, item, self.typeof(value.name), kind.dtype)
        return self.context.pack_value(self.builder, kind.dtype, item, found[0], align=1)

    def _start_loop(self, span: Any, kind: Any) -> Any:
        builder, iterator = self.builder, self.context.get_constant_null(kind)
        with builder.goto_entry_block():
            counter = builder.alloca(ir.IntType(64))
        builder.store(builder.extract_value(span, _START), counter)
        iterator = builder.insert_value(iterator, counter, _START)
        for field in (_STOP, _STEP):
            iterator = builder.insert_value(iterator, builder.extract_value(span, field), field)
        return iterator

    def _turn_loop(self, iterator: Any, kind: Any) -> Any:
        """The next number, and whether it is still in the range."""
        builder = self.builder
        counter, stop, step = (builder.extract_value(iterator, at) for at in (_START, _STOP, _STEP))
        number = builder.load(counter)
        builder.store(builder.add(number, step, flags=["nsw"]), counter)
        below, above = (builder.icmp_signed(sign, number, stop) for sign in "<>")
        inside = builder.select(builder.icmp_signed(">", step, step.type(0)), below, above)
        pair = builder.insert_value(self.context.get_constant_null(kind), number, 0)
        return builder.insert_value(pair, inside, 1)

    def _locate(self, array: Any, index: Any) -> tuple[Any, int, Any] | None:
        """Where integers, and perhaps then a slice, lead in a contiguous array.

        Returns the address, the number of integers, and the slice's length or None.
        """
        builder, kind, given = self.builder, self.typeof(array.name), self.typeof(index.name)
        parts = list(given) if isinstance(given, types.BaseTuple) else [given]
        n_indices = len(parts) - (parts[-1] == types.slice2_type)
        is_plain = isinstance(kind, types.Array) and kind.layout == "C"
        if not (is_plain and all(isinstance(each, types.Integer) for each in parts[:n_indices])):
            return None
        fields, indices = self.loadvar(array.name), self.loadvar(index.name)
        offset = length = None
        for axis in range(kind.ndim):
            size = builder.extract_value(fields, [_SHAPE, axis])
            if axis:
                offset = builder.mul(offset, size)
            if axis < len(parts):
                at = indices if given is parts[0] else builder.extract_value(indices, axis)
                if axis < n_indices:
                    at = self.context.cast(builder, at, parts[axis], types.intp)
                    self._check(at, size)
                else:
                    stop = self._bound(builder.extract_value(at, _STOP), size)
                    at = self._bound(builder.extract_value(at, _START), stop)
                    length = builder.sub(stop, at)
                offset = builder.add(offset, at) if axis else at
        return builder.gep(builder.extract_value(fields, _DATA), [offset]), n_indices, length

    def _bound(self, given: Any, most: Any) -> Any:
        self._check(given, _ENDLESS)
        return self.builder.select(self.builder.icmp_unsigned("<", given, most), given, most)

    def _check(self, at: Any, length: Any) -> None:
        if not self.context.enable_boundscheck:
            return
        with self.builder.if_then(self.builder.icmp_unsigned(">=", at, length), likely=False):
            place = f"{self.loc.filename}:{self.loc.line}"
            self.call_conv.return_user_exc(self.builder, IndexError, (place,))

    def _part(self, whole: Any, kind: Any, address: Any, n_indices: int, first: Any) -> Any:
        """The array that is left when the first axes are indexed. `first` is a slice's length."""
        builder, size = self.builder, ir.IntType(64)(1)
        part = builder.insert_value(self.context.get_constant_null(kind), address, _DATA)
        part = builder.insert_value(part, builder.extract_value(whole, _ITEMSIZE), _ITEMSIZE)
        for axis in range(kind.ndim):
            for field in (_STRIDES, _SHAPE):
                length = builder.extract_value(whole, [field, n_indices + axis])
                length = first if first and (field, axis) == (_SHAPE, 0) else length
                part = builder.insert_value(part, length, [field, axis])
            size = builder.mul(size, length)
        return builder.insert_value(part, size, _SIZE)


@register_pass(mutates_CFG=True, analysis_only=False)
class PlainLowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "plain_lowering"
    lowering_class = _Lower
