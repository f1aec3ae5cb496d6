"""Matrix products for the kernels.

A step's products are so small that a BLAS library spends longer on dispatch than on arithmetic. The larger ones around
the loop run here too, so that each direction keeps to its own thread and never competes with a library's pool.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .simd import FLOATS, FUSE, LANES, address_of, broadcast, kernel, stage

BLOCK = 48  # rows taken at a time, so that they stay in the fastest cache


def _tile(height: int, transposed: bool = False) -> Any:
    """One vector's width of `height` rows of a product, summed in registers over `right`'s rows `begin:end`."""

    @intrinsic
    def tile(_: Any, out: Any, at: Any, left: Any, first: Any, right: Any, column: Any, span: Any, add: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            out_value, out_row, left_value, left_row, right_value, k, depths, adding = values
            rows = [k.type(row) for row in range(height)]
            sums = [cgutils.alloca_once(builder, FLOATS) for _ in rows]
            for total in sums:
                builder.store(FLOATS(None), total)
            with cgutils.for_range_slice(builder, *cgutils.unpack_tuple(builder, depths), k.type(1)) as (depth, _):
                weights = builder.load(address_of(context, builder, right, right_value, depth, k), align=4)
                for row, total in zip(rows, sums, strict=True):
                    i, j = (depth, builder.add(left_row, row)) if transposed else (builder.add(left_row, row), depth)
                    factor = builder.load(address_of(context, builder, left, left_value, i, j, item=ir.FloatType()))
                    product = builder.fmul(broadcast(builder, factor), weights, flags=FUSE)
                    builder.store(builder.fadd(builder.load(total), product, flags=FUSE), total)
            for row, total in zip(rows, sums, strict=True):
                target = address_of(context, builder, out, out_value, builder.add(out_row, row), k)
                old = builder.select(adding, builder.load(target, align=4), FLOATS(None))
                builder.store(builder.fadd(old, builder.load(total)), target, align=4)

        index = types.intp
        return types.void(out, index, left, index, right, index, types.UniTuple(index, 2), types.boolean), emit

    return tile


_tile8, _tile3, _tile1 = _tile(8), _tile(3), _tile(1)
_transposed8, _transposed1 = _tile(8, transposed=True), _tile(1, transposed=True)


@stage
def matmul(out: np.ndarray, at: int, left: np.ndarray, first: int, rows: int, right: np.ndarray, add: bool) -> None:
    """`out[at:][:rows] = left[first:][:rows] @ right`, or `+=` with `add`."""
    span = 0 * rows, len(right)
    for block in range(0, rows, BLOCK):
        stop = min(block + BLOCK, rows)
        for column in range(0, right.shape[1], LANES):
            row = block
            while row + 8 <= stop:
                _tile8(out, at + row, left, first + row, right, column, span, add)
                row += 8
            while row + 3 <= stop:
                _tile3(out, at + row, left, first + row, right, column, span, add)
                row += 3
            while row < stop:
                _tile1(out, at + row, left, first + row, right, column, span, add)
                row += 1


@kernel
def product(out: np.ndarray, left: np.ndarray, right: np.ndarray, add: bool) -> None:
    """`out = left @ right`, or `+=` with `add`."""
    start = 0 * len(left)
    matmul(out, start, left, start, len(left), right, add)


@kernel
def add_transposed_product(out: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """`out += left.T @ right`."""
    whole = len(out) - len(out) % 8
    for begin in range(0, len(left), BLOCK):
        span = begin, min(begin + BLOCK, len(left))
        for column in range(0, right.shape[1], LANES):
            for row in range(0, whole, 8):
                _transposed8(out, row, left, row, right, column, span, True)
            for row in range(whole, len(out)):
                _transposed1(out, row, left, row, right, column, span, True)
