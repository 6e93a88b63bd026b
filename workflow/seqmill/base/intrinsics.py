"""Prefetching, unaligned reads, bit scans, atomic counters and sleep, which numba lacks.

Only kernels can call these, and none checks an index.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INT, _WORD = ir.IntType(32), ir.IntType(64)


def _typed_intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Apply numba's `intrinsic` decorator, with a result type that mypy accepts."""
    return cast(Callable[..., Any], intrinsic(definition))


def _element_address(
    context: Any, builder: Any, signature: Any, arguments: Any, first: int = 0
) -> Any:
    """Emit the address of `array[index]`, which are the intrinsic's arguments from `first` on."""
    array = context.make_array(signature.args[first])(context, builder, arguments[first])
    return builder.gep(array.data, [arguments[first + 1]])


@_typed_intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the cache. An index out of bounds does no harm."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _element_address(context, builder, signature, arguments)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        for_reading, every_level, data = _INT(0), _INT(3), _INT(1)
        builder.call(
            function, [builder.bitcast(address, cgutils.voidptr_t), for_reading, every_level, data]
        )

    return types.void(array, types.intp), emit


@_typed_intrinsic
def read_8_bytes(_: Any, array: Any, index: Any) -> Any:
    """Read the bytes from `array[index]` on as one uint64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _element_address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _WORD.as_pointer()), align=1)

    return types.uint64(array, types.intp), emit


@_typed_intrinsic
def copy_bytes(_: Any, target: Any, at: Any, source: Any, start: Any, size: Any) -> Any:
    """Copy `size` bytes from `source[start]` on to `target[at]` on. The two must not overlap."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to, of = (_element_address(context, builder, signature, arguments, n) for n in (0, 2))
        cgutils.raw_memcpy(builder, to, of, arguments[4], 1)

    return types.void(target, types.intp, source, types.intp, types.intp), emit


@_typed_intrinsic
def match_64_bytes(_: Any, array: Any, index: Any, byte: Any) -> Any:
    """Give a uint64 whose bit i says whether `array[index + i]` is this byte."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        address = _element_address(context, builder, signature, arguments)
        found = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
        first = builder.insert_element(vector(None), arguments[2], _INT(0))
        wanted = builder.shuffle_vector(first, first, ir.VectorType(_INT, 64)(None))
        return builder.bitcast(builder.icmp_unsigned("==", found, wanted), _WORD)

    return types.uint64(array, types.intp, types.uint8), emit


@_typed_intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """Give the place of a uint64's lowest 1, or 64 if it has none."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.uint64), emit


@_typed_intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


@_typed_intrinsic
def atomic_read(_: Any, array: Any, index: Any) -> Any:
    """Read the int64 `array[index]` with acquire ordering.

    The caller then sees all that the value's writer wrote before it.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(
            _element_address(context, builder, signature, arguments), "acquire", 8
        )

    return types.int64(array, types.intp), emit


def _atomic_update(operation: str) -> Callable[..., Any]:
    def update(_: Any, array: Any, index: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = _element_address(context, builder, signature, arguments)
            return builder.atomic_rmw(operation, address, arguments[2], "acq_rel")

        return types.int64(array, types.intp, types.int64), emit

    return _typed_intrinsic(update)


# Both take (array, index, value) and return the int64 that was there.
atomic_add = _atomic_update("add")
atomic_write = _atomic_update("xchg")


@_typed_intrinsic
def sleep(_: Any, microseconds: Any) -> Any:
    """Give up the core for that many microseconds, by calling `usleep`.

    A call through ctypes would keep numba from caching the kernel.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(_INT, [_INT])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "usleep"), arguments)

    return types.void(types.int32), emit
