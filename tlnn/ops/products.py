"""Matrix products for the kernels.

A step's products are so small that a BLAS library spends longer on dispatch than on arithmetic. The larger ones around
the loop run here too, so that each direction keeps to its own thread and never competes with a library's pool.
"""

from itertools import product as pairs
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .simd import FLOATS, FUSE, LANES, address_of, broadcast, kernel, stage

BLOCK = 48  # rows taken at a time, so that they stay in the fastest cache
WIDE = 5 if LANES == 16 else 2  # vectors across a tile: four rows of them fill most of the registers


def _tile(height: int, width: int) -> Any:
    """`height` rows of a product, `width` vectors across, summed in registers.

    `place` is the first row of `out`, the first column of `out` and `right`, and the rows of `right` to begin and end
    at. `walk` is where in flat `left` the first row lies, how far the next row is, and how far the next factor.
    """

    @intrinsic
    def tile(_: Any, out: Any, left: Any, right: Any, place: Any, walk: Any, add: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            at, column, begin, end = cgutils.unpack_tuple(builder, values[3])
            origin, row_stride, depth_stride = cgutils.unpack_tuple(builder, values[4])
            rows = [at.type(row) for row in range(height)]
            columns = [builder.add(column, at.type(LANES * index)) for index in range(width)]
            sums = [cgutils.alloca_once_value(builder, FLOATS(None)) for _ in range(height * width)]
            with cgutils.for_range_slice(builder, begin, end, at.type(1)) as (depth, _):
                first = builder.add(origin, builder.mul(depth, depth_stride))
                places = (builder.add(first, builder.mul(row, row_stride)) for row in rows)
                scalars = (address_of(context, builder, left, values[1], rows[0], k, ir.FloatType()) for k in places)
                weights = [address_of(context, builder, right, values[2], depth, k) for k in columns]
                weights = [builder.load(address, align=4) for address in weights]
                for row, scalar in enumerate(scalars):
                    factor = broadcast(builder, builder.load(scalar))
                    for total, weight in zip(sums[row * width :], weights, strict=False):
                        term = builder.fmul(factor, weight, flags=FUSE)
                        builder.store(builder.fadd(builder.load(total), term, flags=FUSE), total)
            for (row, k), total in zip(pairs(rows, columns), sums, strict=True):
                target = address_of(context, builder, out, values[0], builder.add(at, row), k)
                old = builder.select(values[5], builder.load(target, align=4), FLOATS(None))
                builder.store(builder.fadd(old, builder.load(total)), target, align=4)

        return types.void(out, left, right, place, walk, types.boolean), emit

    return tile


_wide4, _wide1, _narrow8, _narrow1 = _tile(4, WIDE), _tile(1, WIDE), _tile(8, 1), _tile(1, 1)


@stage
def _block(out: Any, left: Any, right: Any, rows: Any, depths: Any, walk: Any, add: bool) -> None:
    """Covers `out[rows[0] : rows[1]]` with tiles."""
    origin, row_stride, depth_stride = walk
    column = 0
    while column < right.shape[1]:
        wide, row = column + WIDE * LANES <= right.shape[1], rows[0]
        while row < rows[1]:
            place = row, column, depths[0], depths[1]
            own = origin + (row - rows[0]) * row_stride, row_stride, depth_stride
            if wide and row + 4 <= rows[1]:
                _wide4(out, left, right, place, own, add)
                row += 4
            elif wide:
                _wide1(out, left, right, place, own, add)
                row += 1
            elif row + 8 <= rows[1]:
                _narrow8(out, left, right, place, own, add)
                row += 8
            else:
                _narrow1(out, left, right, place, own, add)
                row += 1
        column += WIDE * LANES if wide else LANES


@stage
def matmul(out: np.ndarray, at: int, left: np.ndarray, first: int, rows: int, right: np.ndarray, add: bool) -> None:
    """`out[at:][:rows] = left[first:][:rows] @ right`, or `+=` with `add`."""
    for block in range(0, rows, BLOCK):
        walk = (first + block) * left.shape[1], left.shape[1], 1
        _block(out, left, right, (at + block, at + min(block + BLOCK, rows)), (0, len(right)), walk, add)


@kernel
def product(out: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """`out = left @ right`."""
    start = 0 * len(left)  # not literals, for which numba would compile the stage again
    matmul(out, start, left, start, len(left), right, start > 0)


@kernel
def add_transposed_product(out: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """`out += left.T @ right`."""
    for begin in range(0, len(left), BLOCK):
        depths = begin, min(begin + BLOCK, len(left))
        _block(out, left, right, (0, len(out)), depths, (0, 1, left.shape[1]), begin >= 0)
