"""The innermost loop of a matrix product: one tile of the result, summed in registers."""

import itertools
from collections.abc import Callable
from typing import Any

import llvmlite.binding
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from reader_core.layers.cpu.caching import kept_on_disk
from reader_core.layers.cpu.vectors import (
    FUSED,
    LANES,
    MULTIPLIES_PAIRS,
    REGISTERS,
    VECTOR,
    spread,
    vector_at,
    write_prefetch,
)

TILE_ROWS, TILE_VECTORS = (5, 5) if REGISTERS == 32 else (5, 2)

_NAME, _WHOLE = "carc_tile", ir.IntType(64)
_NUMBERS, _INDICES = ir.FloatType().as_pointer(), _WHOLE.as_pointer()
_ARRAYS = [_NUMBERS, _INDICES, _INDICES, _NUMBERS, _INDICES, _NUMBERS, _INDICES]
_JOB = ir.LiteralStructType(_ARRAYS + [_WHOLE] * 8)


class _BFloat16(ir.Type):
    def _to_string(self) -> str:
        return "bfloat"


_PAIRS = ir.VectorType(_BFloat16(), 2 * LANES)


def _add_product(builder: ir.IRBuilder, total: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.fadd(total, builder.fmul(a, b, flags=FUSED), flags=FUSED)


def _add_pairs(builder: ir.IRBuilder, total: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
    """Each float32 of `a` and `b` holds two bfloat16, and both products are added."""
    kind = ir.FunctionType(VECTOR, [VECTOR, _PAIRS, _PAIRS])
    name = "llvm.x86.avx512bf16.dpbf16ps.512"
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, [total, builder.bitcast(a, _PAIRS), builder.bitcast(b, _PAIRS)])


_ARITHMETIC = (_add_product, _add_pairs) if MULTIPLIES_PAIRS else (_add_product,)


@intrinsic
def tile(_: Any, arrays: Any, bounds: Any) -> Any:
    """Computes one tile. The arguments are those that `_every_tile` and `_write` name."""

    def generate(context: Any, builder: ir.IRBuilder, _: Any, given: tuple) -> None:
        matrices = zip(arrays, cgutils.unpack_tuple(builder, given[0]), strict=True)
        data = [context.make_array(kind)(context, builder, array).data for kind, array in matrices]
        job = cgutils.pack_struct(builder, data + cgutils.unpack_tuple(builder, given[1]))
        kind = ir.FunctionType(ir.VoidType(), [_JOB.as_pointer()])
        function = cgutils.get_or_insert_function(builder.module, kind, _NAME)
        builder.call(function, [cgutils.alloca_once_value(builder, job)])

    return types.void(arrays, types.UniTuple(types.int64, 8)), generate


@intrinsic
def _every_tile(_: Any, job: Any) -> Any:
    """Writes out a loop for each shape and arithmetic of a tile, and runs the one that fits."""

    def generate(_: Any, builder: ir.IRBuilder, __: Any, given: tuple) -> None:
        whole = builder.load(builder.bitcast(given[0], _JOB.as_pointer()))
        *data, row, column, first, stop, adding = cgutils.unpack_tuple(builder, whole, 12)
        form = [builder.extract_value(whole, place) for place in (12, 13, 14)]
        data[3], data[5] = builder.gep(data[3], [column]), builder.gep(data[5], [column])
        sizes = range(1, TILE_ROWS + 1), range(1, TILE_VECTORS + 1), range(len(_ARITHMETIC))
        for tile_form in itertools.product(*sizes):
            height, vectors, paired = tile_form
            fits = cgutils.true_bit
            for value, constant in zip(form, tile_form, strict=True):
                fits = builder.and_(fits, builder.icmp_signed("==", value, value.type(constant)))
            with builder.if_then(fits):
                rows = [builder.add(row, row.type(n)) for n in range(height)]
                columns = [row.type(n * LANES) for n in range(vectors)]
                _write(builder, data, rows, columns, (first, stop), _ARITHMETIC[paired], adding)

    return types.void(job), generate


def _write(
    builder: ir.IRBuilder,
    data: list,
    rows: list,
    columns: list,
    depths: tuple,
    add: Callable,
    adding: ir.Value,
) -> None:
    a, a_rows, a_columns, b, b_starts, c, c_starts = data

    def item(array: ir.Value, index: ir.Value) -> ir.Value:
        return builder.load(builder.gep(array, [index]))

    def vectors_from(matrix: ir.Value, start: ir.Value) -> list[ir.Value]:
        return [vector_at(builder, builder.gep(matrix, [start]), column) for column in columns]

    sources = [builder.gep(a, [item(a_rows, row)]) for row in rows]
    sums = [[cgutils.alloca_once_value(builder, VECTOR(None)) for _ in columns] for _ in rows]
    targets = [vectors_from(c, item(c_starts, row)) for row in rows]
    for target in itertools.chain(*targets):
        write_prefetch(builder, target)
    with cgutils.for_range(builder, depths[1], depths[0]) as loop:
        a_column = item(a_columns, loop.index)
        of_b = [builder.load(at, align=4) for at in vectors_from(b, item(b_starts, loop.index))]
        for source, row_sums in zip(sources, sums, strict=True):
            of_a = spread(builder, item(source, a_column))
            for total, vector in zip(row_sums, of_b, strict=True):
                builder.store(add(builder, builder.load(total), of_a, vector), total)
    for total, target in zip(itertools.chain(*sums), itertools.chain(*targets), strict=True):
        with builder.if_then(cgutils.is_true(builder, adding)):
            builder.store(builder.fadd(builder.load(total), builder.load(target, align=4)), total)
        builder.store(builder.load(total), target, align=4)


def _run_tile(job: Any) -> None:
    _every_tile(job)


# It is called by name, since Numba would otherwise compile all the loops again in every caller.
_callback = kept_on_disk(CFunc(_run_tile, ((types.voidptr,), types.void), locals={}, options={}))
_callback.compile()
llvmlite.binding.add_symbol(_NAME, _callback.address)
