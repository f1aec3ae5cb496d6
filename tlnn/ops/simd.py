"""A vector of floats for numba kernels.

Loops over 80 floats are too short for the auto-vectoriser, and libm's `exp` stops it altogether. This module gives
kernels one explicit vector type with arithmetic, `load`, `store` and a few activations. LLVM
maps it onto the processor at hand. Arrays are C-contiguous float32 matrices whose width is a multiple of `LANES`;
nothing is bounds-checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_jitable, register_model, type_callable

from graphbert.core.compiling import compiler

LANES = 16 if "+avx512f" in get_host_cpu_features() else 8

FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
FUSE = ("contract",)  # allows fused multiply-add, and no other reordering

# Kernels, and the stages that they call, allocate nothing and so need no reference counts. numba's cache watches only
# a kernel's own file: touch that after changing anything that it calls.
kernel = compiler(nogil=True, _nrt=False, error_model="numpy", no_cfunc_wrapper=True)
stage: Callable[[Callable[..., Any]], Any] = register_jitable(_nrt=False, error_model="numpy")


class VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"tlnn.float32x{LANES}")


vector = VectorType()


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, FLOATS)


def broadcast(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _define_operator(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def infer(context: Any) -> Any:
        return lambda left, right: vector if vector in (left, right) else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = [
            value if kind == vector else broadcast(builder, context.cast(builder, value, kind, types.float32))
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return getattr(builder, instruction)(*operands, flags=FUSE)

    for kinds in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
        lower_builtin(operation, *kinds)(emit)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def address_of(context: Any, builder: Any, kind: Any, value: Any, row: Any, column: Any, item: Any = FLOATS) -> Any:
    array = context.make_array(kind)(context, builder, value)
    offset = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    return builder.bitcast(builder.gep(array.data, [offset], inbounds=True), item.as_pointer())


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column : column + LANES]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(address_of(context, builder, array, *values), align=4)

    return vector(array, types.intp, types.intp), emit


def _writer(accumulate: bool) -> Any:
    @intrinsic
    def write(_: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            address = address_of(context, builder, array, *values[:3])
            new = builder.fadd(builder.load(address, align=4), values[3], flags=FUSE) if accumulate else values[3]
            builder.store(new, address, align=4)

        return types.void(array, types.intp, types.intp, vector), emit

    return write


store = _writer(accumulate=False)
add_to = _writer(accumulate=True)


@intrinsic
def zero(_: Any) -> Any:
    return vector(), lambda *_: FLOATS(None)


def _exp(builder: Any, x: Any) -> Any:
    """2^n times a Taylor polynomial of the remainder. The relative error is about 2e-7, and NaN stays NaN."""
    for comparison, limit in ("<", -80.0), (">", 80.0):
        x = builder.select(builder.fcmp_ordered(comparison, x, FLOATS(limit)), FLOATS(limit), x)
    rounder = FLOATS(1.5 * 2**23)  # adding it leaves the nearest integer in the low bits
    shifted = builder.fadd(builder.fmul(x, FLOATS(1 / math.log(2)), flags=FUSE), rounder, flags=FUSE)
    rest = builder.fsub(x, builder.fmul(builder.fsub(shifted, rounder), FLOATS(math.log(2)), flags=FUSE), flags=FUSE)
    total = FLOATS(1 / math.factorial(6))
    for power in reversed(range(6)):
        total = builder.fadd(builder.fmul(total, rest, flags=FUSE), FLOATS(1 / math.factorial(power)), flags=FUSE)
    exponent = builder.add(builder.shl(builder.bitcast(shifted, _INTEGERS), _INTEGERS(23)), _INTEGERS(127 << 23))
    return builder.fmul(total, builder.bitcast(exponent, FLOATS), flags=FUSE)


def _logistic(builder: Any, x: Any, scale: float) -> Any:
    """`scale / (1 + exp(-scale * x))`."""
    denominator = builder.fadd(_exp(builder, builder.fmul(x, FLOATS(-scale))), FLOATS(1.0), flags=FUSE)
    return builder.fdiv(FLOATS(scale), denominator)


def _activation(build: Callable[[Any, Any], Any]) -> Any:
    @intrinsic
    def activation(_: Any, x: Any) -> Any:
        return vector(vector), lambda context, builder, signature, values: build(builder, values[0])

    return activation


exp = _activation(_exp)
sigmoid = _activation(lambda builder, x: _logistic(builder, x, 1.0))
tanh = _activation(lambda builder, x: builder.fsub(_logistic(builder, x, 2.0), FLOATS(1.0)))
