"""A processor's vector of float32 as a Numba type, with `load`, `store` and arithmetic.

Numba vectorises plain loops too, but on a GRU's short rows their set-up outweighs their work.
"""

import operator
import re
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_jitable,
    register_model,
    type_callable,
)

from reader_core.layers.cpu.caching import kept_on_disk

# The processor that Numba compiles for, which its NUMBA_* variables may make other than this one.
_TRIPLE, _, _FEATURES = cpu_target.target_context.codegen().magic_tuple()
LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4
REGISTERS = 16 if _TRIPLE.startswith("x86") and LANES < 16 else 32
# LLVM aborts on the instruction for bfloat16 pairs if anything that it builds on is turned off.
_LACKS_A_BASE = re.search(r"-(avx2?|f16c|fma|avx512(f|bw|bf16))\b", _FEATURES)
MULTIPLIES_PAIRS = LANES == 16 and "+avx512bf16" in _FEATURES and not _LACKS_A_BASE
LINE = 16  # floats in a cache line
VECTOR = ir.VectorType(ir.FloatType(), LANES)
FUSED = ["contract"]  # and no other fast math, under which a NaN could vanish and hide divergence

inner = register_jitable(error_model="numpy")  # for a function that is compiled with its caller


def compiled(function: Callable) -> Any:
    """For a function that Python calls."""
    jit = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    return kept_on_disk(jit(function))


class _VectorType(types.Type):
    pass


_vector = _VectorType("vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def spread(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    first = builder.insert_element(VECTOR(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def vector_at(builder: ir.IRBuilder, data: ir.Value, offset: ir.Value) -> ir.Value:
    return builder.bitcast(builder.gep(data, [offset]), VECTOR.as_pointer())


def write_prefetch(builder: ir.IRBuilder, address: ir.Value) -> None:
    whole = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, whole, whole, whole])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    to_second_cache = whole(0), whole(2), whole(1)
    builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *to_second_cache])


def _address(context: Any, builder: ir.IRBuilder, kind: Any, given: tuple) -> ir.Value:
    matrix = context.make_array(kind)(context, builder, given[0])
    first = builder.mul(given[1], builder.extract_value(matrix.shape, 1))
    return vector_at(builder, matrix.data, builder.add(first, given[2]))


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LANES]` of a C-ordered matrix."""

    def generate(context: Any, builder: ir.IRBuilder, _: Any, given: tuple) -> ir.Value:
        return builder.load(_address(context, builder, matrix, given), align=4)

    return _vector(matrix, types.intp, types.intp), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, _: Any, given: tuple) -> None:
        builder.store(given[3], _address(context, builder, matrix, given), align=4)

    return types.void(matrix, types.intp, types.intp, _vector), generate


@intrinsic
def prefetch(_: Any, array: Any, start: Any, stop: Any) -> Any:
    """Asks memory for `array.flat[start:stop]`, which will be needed soon."""

    def generate(context: Any, builder: ir.IRBuilder, _: Any, given: tuple) -> None:
        data = context.make_array(array)(context, builder, given[0]).data
        with cgutils.for_range_slice(builder, *given[1:], given[1].type(LINE)) as (at, _):
            write_prefetch(builder, builder.gep(data, [at]))

    return types.void(array, types.intp, types.intp), generate


def _define(function: Callable, instruction: Callable) -> None:
    """Lets `function` take two vectors, or a vector and a number."""
    type_callable(function)(lambda _: lambda a, b: _vector if _vector in (a, b) else None)

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, given: tuple) -> ir.Value:
        def as_vector(value: ir.Value, kind: Any) -> ir.Value:
            if kind == _vector:
                return value
            return spread(builder, context.cast(builder, value, kind, types.float32))

        return instruction(builder, *map(as_vector, given, signature.args))

    for kinds in ((_vector, _vector), (_vector, types.Number), (types.Number, _vector)):
        lower_builtin(function, *kinds)(generate)


_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=FUSED))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=FUSED))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=FUSED))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(min, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), b, a))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a))
