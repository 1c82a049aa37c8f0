"""Conversion between dtypes as the vector unit does it: with a rounding mode, and saturating."""

from collections.abc import Callable
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from opbuild.sim.machine.numbers.halves import LONG_ELEMENTS, widened

Array = NDArray[Any]
NumpyDType = np.dtype[Any]

# "round" settles ties to even and "away-zero" settles them outward. "odd" is for float results.
Rounding = Literal["round", "floor", "ceil", "away-zero", "to-zero", "odd"]


@cache
def numpy_dtype(name: str) -> NumpyDType:
    if name != "bfloat16":
        return np.dtype(name)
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
    values: Array, dtype: str | NumpyDType, rounding: Rounding = "round", *, saturate: bool = True
) -> Array:
    """`values` as `dtype`, rounded once.

    Integer results saturate at the ends of their range, and NaN becomes 0. With `saturate`, a
    finite value too large for a float result becomes the largest finite one; without it, such a
    value becomes infinite and integers wrap round.
    """
    target = numpy_dtype(dtype) if isinstance(dtype, str) else dtype
    values = np.asarray(values)
    if values.dtype == target or target.kind == "b":
        return values.astype(target)
    if _is_exact_float(values.dtype, target):
        is_tabled = values.size >= LONG_ELEMENTS and values.dtype == np.float16
        return widened(values).astype(target, copy=False) if is_tabled else values.astype(target)
    with np.errstate(all="ignore"):
        if is_float(target):
            return _to_float(values, target, rounding, saturate)
        if is_float(values.dtype):
            return _float_to_integer(round_to_integral(values, rounding), target)
        if saturate and not np.can_cast(values.dtype, target):
            ours, theirs = np.iinfo(values.dtype), np.iinfo(target)
            values = values.clip(max(ours.min, theirs.min), min(ours.max, theirs.max))
        return values.astype(target)


@cache
def _is_exact_float(source: NumpyDType, target: NumpyDType) -> bool:
    return is_float(target) and np.can_cast(source, target) and source.itemsize < target.itemsize


def round_to_integral(values: Array, rounding: Rounding) -> Array:
    """Whole numbers, in a float dtype of at least 32 bits."""
    wide = values.astype(np.float32) if values.itemsize < 4 else values
    return _INTEGRAL[rounding](wide)


def _ties_outward(values: Array) -> Array:
    whole = np.trunc(values)
    return np.where(np.abs(values - whole) >= 0.5, whole + np.sign(values), whole)


_INTEGRAL: dict[Rounding, Callable[[Array], Array]] = {
    "round": np.rint,
    "floor": np.floor,
    "ceil": np.ceil,
    "away-zero": _ties_outward,
    "to-zero": np.trunc,
}


def _float_to_integer(whole: Array, target: NumpyDType) -> Array:
    limits = np.iinfo(target)
    # The largest integer may have no exact float, but the power of two above it has.
    too_large = whole >= float(limits.max + 1)
    in_range = np.where(too_large | np.isnan(whole), 0, np.maximum(whole, float(limits.min)))
    return np.where(too_large, target.type(limits.max), in_range.astype(target))


def _to_float(values: Array, target: NumpyDType, rounding: Rounding, saturate: bool) -> Array:
    result = values.astype(target)
    if rounding != "round":
        result = _redirect(values, result, rounding)
    if saturate and not _is_within(values, target):
        ends = np.where(values < 0, -_largest(target), _largest(target)).astype(target)
        result = np.where(np.isinf(result) & np.isfinite(values), ends, result)
    return result


def _is_within(values: Array, target: NumpyDType) -> bool:
    """Quicker than a search of the narrow results for infinities. NaN gives False."""
    largest = _largest(target)
    return -largest <= float(values.min(initial=0)) and float(values.max(initial=0)) <= largest


@cache
def _largest(dtype: NumpyDType) -> float:
    return float(float_limits(dtype).max)


def _redirect(values: Array, nearest: Array, rounding: Rounding) -> Array:
    """Moves each nearest-even result to its neighbour, where `rounding` prefers that one."""
    wide = np.longdouble if values.dtype.kind in "iu" and values.itemsize == 8 else np.float64
    exact = np.abs(values.astype(wide))
    unsigned = np.dtype(f"u{nearest.itemsize}")

    def magnitude(bits: Array) -> Array:
        return np.asarray(np.abs(np.asarray(bits).view(nearest.dtype).astype(np.float64)))

    # Floats of one sign are ordered like their bits, so adding 1 steps away from zero.
    inward = nearest.view(unsigned) - (magnitude(nearest) > exact).astype(unsigned)
    outward = inward + (magnitude(inward) < exact).astype(unsigned)
    rules: dict[Rounding, Callable[[], Any]] = {
        "floor": lambda: values < 0,
        "ceil": lambda: values > 0,
        "to-zero": lambda: False,
        "odd": lambda: inward % 2 == 0,
        "away-zero": lambda: (
            (magnitude(outward) - exact <= exact - magnitude(inward)) | np.isinf(nearest)
        ),
    }
    return np.asarray(np.where(rules[rounding](), outward, inward)).view(nearest.dtype)
