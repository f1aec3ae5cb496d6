"""A vector of floats for numba kernels.

Loops over 80 floats are too short for the auto-vectoriser, and libm's `exp` stops it altogether. This module gives
kernels one explicit vector type with arithmetic, `load`, `store`, a few activations and a small matrix product. LLVM
maps it onto the processor at hand. Arrays are C-contiguous float32 matrices whose width is a multiple of `LANES`;
nothing is bounds-checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_jitable, register_model, type_callable

LANES = 16 if "+avx512f" in get_host_cpu_features() else 8

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FUSE = ("contract",)  # allows fused multiply-add, and no other reordering

# Kernels allocate nothing, so they need no reference counts.
stage: Callable[[Callable[..., Any]], Any] = register_jitable(_nrt=False, error_model="numpy")


class VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"tlnn.float32x{LANES}")


vector = VectorType()


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _broadcast(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(_FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _define_operator(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def infer(context: Any) -> Any:
        return lambda left, right: vector if vector in (left, right) else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = [
            value if kind == vector else _broadcast(builder, context.cast(builder, value, kind, types.float32))
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return getattr(builder, instruction)(*operands, flags=_FUSE)

    for kinds in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
        lower_builtin(operation, *kinds)(emit)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _address(context: Any, builder: Any, kind: Any, value: Any, row: Any, column: Any, item: Any = _FLOATS) -> Any:
    array = context.make_array(kind)(context, builder, value)
    offset = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    return builder.bitcast(builder.gep(array.data, [offset], inbounds=True), item.as_pointer())


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column : column + LANES]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return vector(array, types.intp, types.intp), emit


def _writer(accumulate: bool) -> Any:
    @intrinsic
    def write(_: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            address = _address(context, builder, array, *values[:3])
            new = builder.fadd(builder.load(address, align=4), values[3], flags=_FUSE) if accumulate else values[3]
            builder.store(new, address, align=4)

        return types.void(array, types.intp, types.intp, vector), emit

    return write


store = _writer(accumulate=False)
add_to = _writer(accumulate=True)


@intrinsic
def zero(_: Any) -> Any:
    return vector(), lambda *_: _FLOATS(None)


def _exp(builder: Any, x: Any) -> Any:
    """2^n times a Taylor polynomial of the remainder. The relative error is about 2e-7, and NaN stays NaN."""
    for comparison, limit in ("<", -80.0), (">", 80.0):
        x = builder.select(builder.fcmp_ordered(comparison, x, _FLOATS(limit)), _FLOATS(limit), x)
    rounder = _FLOATS(1.5 * 2**23)  # adding it leaves the nearest integer in the low bits
    shifted = builder.fadd(builder.fmul(x, _FLOATS(1 / math.log(2)), flags=_FUSE), rounder, flags=_FUSE)
    rest = builder.fsub(x, builder.fmul(builder.fsub(shifted, rounder), _FLOATS(math.log(2)), flags=_FUSE), flags=_FUSE)
    total = _FLOATS(1 / math.factorial(6))
    for power in reversed(range(6)):
        total = builder.fadd(builder.fmul(total, rest, flags=_FUSE), _FLOATS(1 / math.factorial(power)), flags=_FUSE)
    exponent = builder.add(builder.shl(builder.bitcast(shifted, _INTEGERS), _INTEGERS(23)), _INTEGERS(127 << 23))
    return builder.fmul(total, builder.bitcast(exponent, _FLOATS), flags=_FUSE)


def _logistic(builder: Any, x: Any, scale: float) -> Any:
    """`scale / (1 + exp(-scale * x))`."""
    denominator = builder.fadd(_exp(builder, builder.fmul(x, _FLOATS(-scale))), _FLOATS(1.0), flags=_FUSE)
    return builder.fdiv(_FLOATS(scale), denominator)


def _activation(build: Callable[[Any, Any], Any]) -> Any:
    @intrinsic
    def activation(_: Any, x: Any) -> Any:
        return vector(vector), lambda context, builder, signature, values: build(builder, values[0])

    return activation


exp = _activation(_exp)
sigmoid = _activation(lambda builder, x: _logistic(builder, x, 1.0))
tanh = _activation(lambda builder, x: builder.fsub(_logistic(builder, x, 2.0), _FLOATS(1.0)))


def _tile(height: int) -> Any:
    """One vector's width of `height` rows of a matrix product, summed in registers."""

    @intrinsic
    def tile(_: Any, out: Any, out_row: Any, left: Any, left_row: Any, right: Any, column: Any, add: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            out_value, out_first, left_value, left_first, right_value, at, adding = values
            rows = [at.type(row) for row in range(height)]
            targets = [_address(context, builder, out, out_value, builder.add(out_first, row), at) for row in rows]
            sums = [cgutils.alloca_once(builder, _FLOATS) for _ in rows]
            for total in sums:
                builder.store(_FLOATS(None), total)
            depth = builder.extract_value(context.make_array(right)(context, builder, right_value).shape, 0)
            with cgutils.for_range(builder, depth) as loop:
                weights = builder.load(_address(context, builder, right, right_value, loop.index, at), align=4)
                for row, total in zip(rows, sums, strict=True):
                    source = builder.add(left_first, row)
                    factor = builder.load(
                        _address(context, builder, left, left_value, source, loop.index, ir.FloatType())
                    )
                    product = builder.fmul(_broadcast(builder, factor), weights, flags=_FUSE)
                    builder.store(builder.fadd(builder.load(total), product, flags=_FUSE), total)
            for target, total in zip(targets, sums, strict=True):
                old = builder.select(adding, builder.load(target, align=4), _FLOATS(None))
                builder.store(builder.fadd(old, builder.load(total)), target, align=4)

        return types.void(out, types.intp, left, types.intp, right, types.intp, types.boolean), emit

    return tile


_tile8, _tile3, _tile1 = _tile(8), _tile(3), _tile(1)


@stage
def matmul(out: Any, out_row: int, left: Any, left_row: int, rows: int, right: Any, add: bool) -> None:
    """`out[out_row:][:rows] = left[left_row:][:rows] @ right`, or `+=` with `add`.

    Products this small spend longer in a BLAS library's dispatch and thread pool than in arithmetic.
    """
    for column in range(0, right.shape[1], LANES):
        done = 0
        while done + 8 <= rows:
            _tile8(out, out_row + done, left, left_row + done, right, column, add)
            done += 8
        while done + 3 <= rows:
            _tile3(out, out_row + done, left, left_row + done, right, column, add)
            done += 3
        while done < rows:
            _tile1(out, out_row + done, left, left_row + done, right, column, add)
            done += 1
