"""Compares a kernel's result with golden's."""

import numpy as np

from opbuild.model.dtypes import DTYPES
from opbuild.sim.kernel import Array
from opbuild.sim.machine.conversion import float_limits, numpy_dtype

# A float is wrong if it differs by more than tolerance * (abs(expected) + rms of all expected).
# The second term lets sums cancel without excusing an output that is all zeros.
TOLERANCES = {
    "float16": 2.0**-8,
    "bfloat16": 2.0**-5,
    "float32": 2.0**-16,
    "float64": 2.0**-40,
    "complex64": 2.0**-16,
    "complex128": 2.0**-40,
}


def widened(array: Array, dtype: str) -> Array:
    """A copy in which floats have double precision."""
    kind = DTYPES[dtype].kind
    return array.astype({"float": np.float64, "complex": np.complex128}.get(kind, array.dtype))


def wrong_elements(actual: Array, expected: Array, dtype: str, tolerance: float | None) -> Array:
    """Without a tolerance, integers must be equal. NaN and infinity must be where expected.

    The largest finite value stands for infinity, since most chips saturate on overflow.
    """
    tolerance = TOLERANCES.get(dtype) if tolerance is None else tolerance
    if tolerance is None:
        return np.asarray(actual != expected)
    actual, expected = _as_floats(actual), _as_floats(expected)
    step = 0.0
    if DTYPES[dtype].kind == "float":
        limits = float_limits(numpy_dtype(dtype))
        saturated = np.isinf(expected) & (actual == np.copysign(float(limits.max), expected))
        actual = np.where(saturated, expected, actual)
        step = float(limits.smallest_subnormal) if tolerance else 0.0
    finite = np.isfinite(expected)
    with np.errstate(invalid="ignore", over="ignore"):
        bound = tolerance * np.abs(expected) + tolerance * _rms(expected[finite])
        error = np.abs(actual - expected)
        # Subnormals lie further apart than the tolerance, and either neighbour is a fair rounding.
        is_neighbour = (error <= step) & (actual != 0) & (expected != 0)
        close = finite & ((error <= bound) | is_neighbour)
    return np.asarray(~(close | (actual == expected) | (np.isnan(actual) & np.isnan(expected))))


def describe_mismatch(name: str, actual: Array, expected: Array, wrong: Array) -> str:
    positions = np.flatnonzero(wrong)
    with np.errstate(invalid="ignore", over="ignore"):
        errors = np.abs(_as_floats(actual.flat[positions]) - _as_floats(expected.flat[positions]))
    first, worst = positions[0], positions[np.argmax(errors)]

    def element(position: np.intp) -> str:
        index = ", ".join(map(str, np.unravel_index(position, wrong.shape)))
        return f"{name}[{index}] is {actual.flat[position]!s}, not {expected.flat[position]!s}"

    text = f"{len(positions)} of {wrong.size} elements differ from golden; first, {element(first)}"
    return text if worst == first else f"{text}; worst, {element(worst)}"


def _as_floats(array: Array) -> Array:
    return array.astype(np.complex128 if np.iscomplexobj(array) else np.float64)


def _rms(values: Array) -> float:
    magnitudes = np.abs(values)
    largest = float(magnitudes.max(initial=0))
    # Scaled, so that the squares of huge values do not overflow.
    return largest * float(np.sqrt(np.mean((magnitudes / largest) ** 2))) if largest else 0.0
