"""The innermost step of a matrix product, as vector instructions.

numba cannot keep 64 running sums in registers from a plain loop, so this one is given to it in LLVM's own terms. They
name no processor: LLVM picks the instructions of the machine that it runs on.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 32
_REGISTER = 8
_INT16, _INT32 = ir.IntType(16), ir.IntType(32)
_PAIRS, _SUMS = ir.VectorType(_INT16, 2 * _REGISTER), ir.VectorType(_INT32, _REGISTER)


@intrinsic
def panel_sums(_: Any, panel: Any, inputs: Any, sums: Any) -> Any:
    """In a kernel, `sums[row][lane] = (inputs[row].reshape(-1, 2) * panel[:, lane]).sum()` for each row and lane.

    `panel` is int16, pair by lane by 2. `inputs` and `sums` are tuples of one or two rows, of int16 and of int32. Each
    weight that is loaded serves both. All the arrays are contiguous.
    """
    return types.void(panel, inputs, sums), _write_loop


def _write_loop(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    panel = context.make_array(signature.args[0])(context, builder, arguments[0])
    inputs, sums = (
        [context.make_array(kind.dtype)(context, builder, row) for row in cgutils.unpack_tuple(builder, rows)]
        for kind, rows in zip(signature.args[1:], arguments[1:], strict=True)
    )
    registers = range(LANES // _REGISTER)
    totals = [[cgutils.alloca_once_value(builder, _SUMS(None)) for _ in registers] for _ in inputs]

    def pointer(array: Any, kind: ir.Type, index: Any) -> Any:
        return builder.gep(builder.bitcast(array.data, kind.as_pointer()), [index])

    with cgutils.for_range(builder, builder.extract_value(panel.shape, 0)) as loop:
        first = builder.mul(loop.index, loop.index.type(len(registers)))
        weights = [
            builder.load(pointer(panel, _PAIRS, builder.add(first, first.type(at))), align=2) for at in registers
        ]
        for row, row_totals in zip(inputs, totals, strict=True):
            pair = builder.load(pointer(row, ir.VectorType(_INT16, 2), loop.index), align=2)
            pair_for_each_lane = _pick(builder, pair, [0, 1] * _REGISTER)
            for some, total in zip(weights, row_totals, strict=True):
                builder.store(builder.add(builder.load(total), _pair_sums(builder, some, pair_for_each_lane)), total)
    for row, row_totals in zip(sums, totals, strict=True):
        for register, total in enumerate(row_totals):
            builder.store(builder.load(total), pointer(row, _SUMS, _INT32(register)), align=4)


def _pair_sums(builder: Any, left: Any, right: Any) -> Any:
    """The products, with each added to its neighbour. On x86 all of this is one instruction."""
    wide = ir.VectorType(_INT32, 2 * _REGISTER)
    products = builder.mul(builder.sext(left, wide), builder.sext(right, wide))
    return builder.add(*(_pick(builder, products, list(range(first, wide.count, 2))) for first in (0, 1)))


def _pick(builder: Any, vector: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(places))(places))
