"""How the DSL's dtypes are held in NumPy, and the arithmetic that NumPy has no ufunc for."""

from functools import cache
from typing import Any

import numpy as np

from opbuild.model.dtypes import DTYPES, canonical_dtype
from opbuild.sim.kernel import Array
from opbuild.sim.machine.numbers.conversion import (
    NumpyDType,
    convert,
    float_limits,
    is_float,
    numpy_dtype,
)
from opbuild.sim.machine.numbers.functions import rounded_once
from opbuild.sim.source import unsupported
from opbuild.sim.tbe.build_context import BadArgument

# The chip keeps a bool in a signed byte. A uint1 is a bit in memory, and a byte inside the graph.
_BYTE_SIZED = ("bool", "uint1")


def dtype_name(spelling: Any) -> str:
    name = "int32" if spelling == "int" else canonical_dtype(str(spelling))
    if name is None:
        raise BadArgument(f"{spelling!r} is not a dtype")
    storage(name)
    return name


@cache
def storage(dtype: str) -> NumpyDType:
    if dtype in _BYTE_SIZED:
        return np.dtype(np.int8)
    if DTYPES[dtype].bits < 8 or DTYPES[dtype].kind in ("complex", "opaque"):
        raise unsupported(f"the dtype {dtype} in a DSL kernel")
    return numpy_dtype(dtype)


def is_floating(dtype: str) -> bool:
    return DTYPES[dtype].kind == "float"


def stored(values: Any, dtype: str) -> Array:
    """The result of NumPy arithmetic, rounded to `dtype`."""
    array = np.asarray(values)
    if array.dtype.kind == "b":
        array = array.view(np.int8)
    return array.astype(storage(dtype), copy=False)


def cast(values: Array, dtype: str) -> Array:
    """A cast with no rounding mode: floats truncate to integers, and integers wrap round.

    A float that overflows is left to the kernel, which knows whether the chip saturates.
    """
    target = storage(dtype)
    if dtype == "uint1":
        return stored(values != 0, dtype)
    if is_float(values.dtype) and not is_float(target):
        return _truncate(values, target)
    return values.astype(target, copy=False)


def _truncate(values: Array, target: NumpyDType) -> Array:
    """Skips the passes that saturation takes, where no value needs them."""
    wide = values.astype(np.float32) if values.itemsize < 4 else values
    bounds = np.iinfo(target)
    if wide.size and float(wide.min()) > bounds.min - 1 and float(wide.max()) < bounds.max + 1:
        return wide.astype(target)
    return convert(wide, target, "to-zero")


def divide(left: Array, right: Array) -> Any:
    """True division of floats, and truncating division of integers."""
    if is_float(left.dtype):
        return left / right
    return (left - np.fmod(left, right)) // right


def limits(dtype: NumpyDType) -> Any:
    """An object whose `min` and `max` are the dtype's finite extremes."""
    return float_limits(dtype) if is_float(dtype) else np.iinfo(dtype)


def total(values: Array, axis: tuple[int, ...], keepdims: bool = False) -> Any:
    """The order of the chip's additions is the scheduler's choice, so this rounds only once."""
    wide = np.float32 if values.itemsize < 4 else np.float64
    return np.sum(values, axis, wide if is_float(values.dtype) else None, keepdims=keepdims)


sigmoid = rounded_once(lambda values: np.exp(-np.logaddexp(0, -values)))
