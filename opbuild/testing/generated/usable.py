"""Refuses data on which golden.py gives no result that a correct kernel can be held to."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from opbuild.model.cases import Case
from opbuild.model.dtypes import DTYPES
from opbuild.runtime.ports import Arrays, compared_tensors
from opbuild.sim.kernel import Array
from opbuild.testing.cases.data import limits_of
from opbuild.testing.cases.trial import Trial
from opbuild.testing.comparison.products import RunningProduct, is_running_product
from opbuild.testing.comparison.traced import Arithmetic
from opbuild.testing.comparison.values import as_floats, rounded
from opbuild.testing.failure import CaseFailure

_EXACT_IN_FLOAT64 = 2**53
_LESS_THAN_A_WRAP = 2**30
_LARGE = 10
_INTEGER_DIVISIONS = ("floor_divide", "remainder", "fmod", "divmod")


def check_usable(trial: Trial, case: Case, *, is_unusual: bool) -> None:
    """Raises CaseFailure. `is_unusual` data could be past what golden's own types hold."""
    float_errors: list[str] = []
    trial.inferred()
    expected = trial.run_golden(on_float_error=float_errors.append)
    is_special = any(data.special for items in case.inputs.values() for data in items)
    is_finite = not (is_special or {"nan", "inf", "-inf"} & case.mixed_in)
    problem = next(_problems(trial, expected, float_errors, is_finite, is_unusual), None)
    if problem is None and is_unusual and _wraps_round(trial, expected):
        problem = "overflows an integer"
    if problem is None and is_unusual and is_finite and _may_overflow_midway(trial):
        problem = "has a sum that fits float16 only because its terms cancel"
    if problem is None and is_unusual and is_finite and _has_overflowing_product(trial):
        problem = "has a running product that overflows before its last factor"
    if problem is not None:
        raise CaseFailure("golden", case.location, f"golden {problem}")


def _problems(
    trial: Trial, expected: Arrays, float_errors: list[str], is_finite: bool, is_unusual: bool
) -> Iterator[str]:
    for error in float_errors:
        if "in cast" in error:
            yield "converts a value that the new type cannot hold"
        elif "divide by zero" in error and error.split()[-1] in _INTEGER_DIVISIONS:
            yield "divides by zero"
    for tensor, descs in compared_tensors(trial.op):
        for array, desc in zip(expected.get(tensor.name, []), descs, strict=False):
            kind = DTYPES[desc.dtype].kind
            stored = rounded(array, desc.dtype) if kind == "float" else array
            if (is_finite or kind != "float") and not np.isfinite(stored).all():
                yield f"gives {tensor.name} a value that is not finite"
            if kind in ("int", "uint") and is_unusual and not _holds(desc.dtype, array):
                yield f"gives {tensor.name} a value beyond {desc.dtype}"


def _holds(dtype: str, array: Array) -> bool:
    least, greatest = limits_of(dtype)
    if array.dtype.kind == "f":
        least, greatest = max(least, -_EXACT_IN_FLOAT64), min(greatest, _EXACT_IN_FLOAT64)
    return not array.size or least <= array.min().item() <= array.max().item() <= greatest


def _may_overflow_midway(trial: Trial) -> bool:
    """Whether a part of a sum overflows depends on the order, which is the kernel's choice."""
    halves = [x for arrays in trial.inputs.values() for x in arrays if x.dtype == np.float16]
    extremes = [float(end) for x in halves if x.size for end in (x.min(), x.max())]
    if not extremes or min(extremes) > -_LARGE or max(extremes) < _LARGE:
        return False
    unsigned = trial.rerun_golden(lambda value: value if isinstance(value, float) else abs(value))
    return any(
        desc.dtype == "float16" and np.isinf(rounded(array, desc.dtype)).any()
        for tensor, descs in compared_tensors(trial.op)
        for array, desc in zip(unsigned.get(tensor.name, []), descs, strict=False)
    )


class _ProductPeak(Arithmetic):
    """Notes the largest value that a running product has after any of its steps."""

    largest = 0.0

    def apply(self, ufunc: np.ufunc, method: str, operands: Sequence[Any], **options: Any) -> Any:
        result = super().apply(ufunc, method, operands, **options)
        if is_running_product(ufunc, method, operands):
            peaks = np.abs(operands[0]) * RunningProduct(ufunc, *operands).fall()
            self.largest = max(self.largest, peaks.max(initial=0))
        return result


def _has_overflowing_product(trial: Trial) -> bool:
    """An element that several indices name is stored in its own dtype between the updates."""
    given = [array.dtype.name for arrays in trial.inputs.values() for array in arrays]
    results = [desc.dtype for _, descs in compared_tensors(trial.op) for desc in descs]
    limits = [limits_of(dtype)[1] for dtype in results if DTYPES[dtype].kind == "float"]
    if not (limits and any(DTYPES[dtype].kind in ("int", "uint") for dtype in given)):
        return False
    peak = _ProductPeak()
    trial.rerun_golden(peak.prepared)
    return peak.largest > max(limits)


def _wraps_round(trial: Trial, expected: Arrays) -> bool:
    """NumPy's integers overflow in silence, so golden runs again on wider ones.

    What it cannot do with those, such as the bit operations of int64, does not overflow.
    """

    def wider(array: Any) -> Any:
        if isinstance(array, float) or array.dtype.kind not in "iu":
            return array
        if array.dtype.itemsize < 8:
            return array.astype(np.int64)
        # An index must stay an integer.
        return as_floats(array) if np.abs(as_floats(array)).max(initial=0) > 2**30 else array

    if not any(array.dtype.kind in "iu" for arrays in trial.inputs.values() for array in arrays):
        return False
    # An int64 that went through float64 has lost its last bits, which is no overflow.
    has_int64 = any(x.dtype in (np.int64, np.uint64) for xs in trial.inputs.values() for x in xs)
    lost = _LESS_THAN_A_WRAP if has_int64 else 0
    return any(
        own.shape == exact.shape
        and not np.allclose(as_floats(own), as_floats(exact), 1e-12, lost, equal_nan=True)
        for name, arrays in trial.rerun_golden(wider).items()
        for own, exact in zip(expected.get(name, []), arrays, strict=False)
    )
