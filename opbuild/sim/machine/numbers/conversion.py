"""Conversion between dtypes as the vector unit does it: with a rounding mode, and saturating."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, Literal

import numpy as np

from opbuild.sim.machine.numbers.arrays import LONG_ELEMENTS, Table, bits_of, copied_to, in_pieces
from opbuild.sim.machine.numbers.arrays import Array as Array
from opbuild.sim.machine.numbers.halves import HALF, narrowed, widened

NumpyDType = np.dtype[Any]

# "round" settles ties to even and "away-zero" settles them outward. "odd" is for float results.
Rounding = Literal["round", "floor", "ceil", "away-zero", "to-zero", "odd"]


@cache
def numpy_dtype(name: str) -> NumpyDType:
    if name != "bfloat16":
        # Outside a kernel's memory, an int8 holds each int4.
        return np.dtype("int8" if name == "int4" else name)
    # Importing this takes several times as long as importing NumPy.
    import ml_dtypes

    dtype: NumpyDType = np.dtype(ml_dtypes.bfloat16)
    return dtype


def is_float(dtype: NumpyDType) -> bool:
    return dtype.kind == "f" or dtype.type.__name__ == "bfloat16"


def float_limits(dtype: NumpyDType) -> Any:
    """`np.finfo`, for bfloat16 too."""
    if np.issubdtype(dtype, np.floating):
        return np.finfo(dtype)
    import ml_dtypes

    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]


def convert(
    values: Array,
    dtype: str | NumpyDType,
    rounding: Rounding = "round",
    *,
    saturate: bool = True,
    out: Array | None = None,
) -> Array:
    """`values` as `dtype`, rounded once.

    Integer results saturate at the ends of their range, and NaN becomes 0. With `saturate`, a
    finite value too large for a float result becomes the largest finite one; without it, such a
    value becomes infinite and integers wrap round.
    """
    target = numpy_dtype(dtype) if isinstance(dtype, str) else dtype
    values = np.asarray(values)
    if values.dtype == target or target.kind == "b":
        return copied_to(values.astype(target), out)
    if values.size >= LONG_ELEMENTS and _is_worth_a_table(values.dtype, target):
        return copied_to(_table(values.dtype, target, rounding, saturate)(values), out)
    if out is not None and _is_exact_float(values.dtype, target):
        return copied_to(values, out)
    return copied_to(_converted(values, target, rounding, saturate), out)


def _converted(values: Array, target: NumpyDType, rounding: Rounding, saturate: bool) -> Array:
    if _is_exact_float(values.dtype, target):
        return values.astype(target)
    with np.errstate(all="ignore"):
        if is_float(target):
            return _to_float(values, target, rounding, saturate)
        if is_float(values.dtype):
            return _float_to_integer(round_to_integral(values, rounding), target)
        if saturate and not np.can_cast(values.dtype, target):
            values = values.clip(*_common_range(values.dtype, target))
        return values.astype(target)


@cache
def _is_worth_a_table(source: NumpyDType, target: NumpyDType) -> bool:
    if source.itemsize > 2 or source.kind == "b":
        return False
    return HALF in (source, target) or (is_float(source) and not is_float(target))


@cache
def _table(source: NumpyDType, target: NumpyDType, rounding: Rounding, saturate: bool) -> Table:
    return Table(partial(_converted, target=target, rounding=rounding, saturate=saturate), source)


@cache
def _is_exact_float(source: NumpyDType, target: NumpyDType) -> bool:
    return is_float(target) and np.can_cast(source, target) and source.itemsize < target.itemsize


@cache
def _common_range(source: NumpyDType, target: NumpyDType) -> tuple[Any, Any]:
    ours, theirs = np.iinfo(source), np.iinfo(target)
    return source.type(max(ours.min, theirs.min)), source.type(min(ours.max, theirs.max))


def round_to_integral(values: Array, rounding: Rounding, out: Array | None = None) -> Array:
    """Whole numbers, in a float dtype of at least 32 bits unless they go to `out`."""
    wide = values.astype(np.float32) if values.itemsize < 4 else values
    return _INTEGRAL[rounding](wide, out)


def _ties_outward(values: Array, out: Array | None) -> Array:
    # With exactly one half, the sum would round up for the last value below a tie.
    almost_half = np.nextafter(values.dtype.type(0.5), 0)
    return np.asarray(np.trunc(values + np.copysign(almost_half, values), out))


_INTEGRAL: dict[Rounding, Callable[[Array, Array | None], Array]] = {
    "round": np.rint,
    "floor": np.floor,
    "ceil": np.ceil,
    "away-zero": _ties_outward,
    "to-zero": np.trunc,
}


@cache
def _integer_range(source: NumpyDType, target: NumpyDType) -> tuple[Any, Any, Any]:
    """As floats, the least integer and the first one that is too large. Then the largest."""
    limits = np.iinfo(target)
    return source.type(limits.min), source.type(limits.max + 1), target.type(limits.max)


def _float_to_integer(whole: Array, target: NumpyDType) -> Array:
    # The largest integer may have no exact float, but the power of two above it has.
    least, beyond, largest = _integer_range(whole.dtype, target)
    if least <= whole.min(initial=0) and whole.max(initial=0) < beyond:
        return whole.astype(target)
    in_range = np.asarray(whole.clip(least, np.nextafter(beyond, least)))
    np.copyto(in_range, 0, where=np.isnan(whole))
    # The largest integer has all bits set but the sign, so `|` raises the clipped values to it.
    return np.asarray(in_range.astype(target) | (whole >= beyond) * largest)


def _to_float(values: Array, target: NumpyDType, rounding: Rounding, saturate: bool) -> Array:
    is_to_half = target == HALF and values.dtype == np.float32
    result = narrowed(values) if is_to_half else values.astype(target)
    if rounding != "round":
        result = in_pieces(partial(_redirect, rounding), result, values)
    if saturate and not _is_within(values, target):
        # The bits of the largest finite value come just before those of infinity.
        overflows = np.isinf(result) & np.isfinite(values)
        return np.asarray(bits_of(result) - overflows).view(target)
    return result


def _is_within(values: Array, target: NumpyDType) -> bool:
    """Whether no finite value is too large. For floats, NaN and infinities may give False."""
    largest = _largest(target)
    if _largest(values.dtype) <= largest:
        return True
    return -largest <= float(values.min(initial=0)) and float(values.max(initial=0)) <= largest


@cache
def _largest(dtype: NumpyDType) -> float:
    if is_float(dtype):
        return float(float_limits(dtype).max)
    return 2.0 ** (8 * dtype.itemsize)


def _redirect(rounding: Rounding, nearest: Array, values: Array, out: Array | None) -> Array:
    """Moves each nearest-even result to its neighbour, where `rounding` prefers that one."""
    # These types hold every result, and every operand, exactly.
    for_results = np.float32 if values.dtype == np.float32 else np.float64
    is_int64 = values.dtype.kind in "iu" and values.itemsize == 8
    exact = np.abs(values.astype(np.longdouble if is_int64 else for_results, copy=False))

    def magnitude(bits: Array) -> Array:
        floats = np.asarray(bits).view(nearest.dtype)
        if floats.size >= LONG_ELEMENTS and floats.dtype == HALF:
            floats = widened(floats)
        return np.asarray(np.abs(floats.astype(for_results, copy=False)))

    rounded = magnitude(nearest)
    went_outward = rounded > exact
    is_inexact = went_outward | (rounded < exact)
    if not is_inexact.any():
        return copied_to(nearest, out)
    # Floats of one sign are ordered like their bits, so adding 1 steps away from zero.
    inward = bits_of(nearest) - went_outward
    goes_outward: dict[Rounding, Callable[[], Any]] = {
        "floor": lambda: values < 0,
        "ceil": lambda: values > 0,
        "to-zero": lambda: np.zeros_like(is_inexact),
        "odd": lambda: inward & 1 == 0,
        "away-zero": lambda: (
            (magnitude(inward + is_inexact) - exact <= exact - magnitude(inward))
            | np.isinf(rounded)
        ),
    }
    bits = np.asarray(inward + (is_inexact & goes_outward[rounding]()))
    return copied_to(bits.view(nearest.dtype), out)
