"""The vector unit's reciprocal and reciprocal square root, which are estimates of 8 bits.

The examples in the vendor's reference, and a public log of an Ascend 910B, show the values that
Arm specifies for FRECPE and FRSQRTE. The input is cut to an interval, and the exact result for the
middle of that interval is rounded to 8 bits after the leading one.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

import numpy as np

from opbuild.sim.machine.numbers.arrays import Array, TakesOut, bits_of, copied_to, in_pieces
from opbuild.sim.machine.numbers.functions import rsqrt
from opbuild.sim.machine.numbers.halves import HALF, looked_up

# The code of the note that a front end gives at each line with an estimate.
ESTIMATE = "estimate"

_RESULT_STEPS = 512
# The bits of a normal float32 that no estimate depends on.
_IGNORED_BITS = 15

_is_exact = ContextVar("is_exact", default=False)


@contextmanager
def without_estimates() -> Iterator[None]:
    """Kernels that run inside get exact values, which shows whether an estimate is to blame."""
    token = _is_exact.set(True)
    try:
        yield
    finally:
        _is_exact.reset(token)


def estimate_note(call: str, cure: str) -> str:
    return f"{call} is an estimate that errs by up to 0.3%; for more, {cure}"


def _middles(values: Array, intervals: int) -> Array:
    """So many equal intervals lie between two powers of 2. Zeros and infinities stay."""
    fractions, exponents = np.frexp(values.astype(np.float64))
    steps = 2 * intervals
    middles = (np.trunc(fractions * steps) + 0.5 * np.sign(fractions)) / steps
    return np.asarray(np.ldexp(np.copysign(middles, fractions), exponents))


def _shortened(exact: Array, dtype: np.dtype[np.generic]) -> Array:
    """A subnormal result loses its last bits, with no rounding."""
    fractions, exponents = np.frexp(exact)
    short = np.ldexp(np.rint(fractions * _RESULT_STEPS) / _RESULT_STEPS, exponents)
    least = float(np.finfo(dtype.name).smallest_subnormal)
    return np.asarray(np.trunc(short / least) * least).astype(dtype)


def _reciprocal(values: Array) -> Array:
    return _shortened(1 / _middles(values, 256), values.dtype)


def _reciprocal_root(values: Array) -> Array:
    return _shortened(1 / np.sqrt(_middles(values, 128)), values.dtype)


@cache
def _table(formula: Callable[[Array], Array]) -> Array:
    """By the leading bits of a float32. NaN also marks the inputs whose other bits matter."""
    values = (np.arange(1 << 32 - _IGNORED_BITS, dtype=np.uint32) << _IGNORED_BITS).view(np.float32)
    with np.errstate(all="ignore"):
        is_normal = np.isfinite(values) & (np.abs(values) >= np.finfo(np.float32).smallest_normal)
        return np.where(is_normal, formula(values), np.float32("nan"))


def _tabled(formula: Callable[[Array], Array]) -> TakesOut:
    def of_floats(values: Array, out: Array | None) -> Array:
        result = np.asarray(_table(formula).take(bits_of(values) >> _IGNORED_BITS, mode="wrap"))
        if np.isnan(result.max(initial=0)):
            others = np.flatnonzero(np.isnan(result))
            result.put(others, formula(values.flat[others]))
        return copied_to(result, out)

    def compute(values: Array, out: Array | None = None) -> Array:
        if values.dtype == HALF:
            return looked_up(formula, values, out)
        return in_pieces(of_floats, values, out=out)

    return TakesOut(compute)


def _unless_exact(estimate: Callable[..., Array], exact: Callable[..., Array]) -> TakesOut:
    return TakesOut(
        lambda values, out=None: (exact if _is_exact.get() else estimate)(values, out=out)
    )


# For the start of a Newton iteration that the vendor's code adds, and that no author can change.
first_reciprocal = _tabled(_reciprocal)
reciprocal_estimate = _unless_exact(first_reciprocal, np.reciprocal)
rsqrt_estimate = _unless_exact(_tabled(_reciprocal_root), rsqrt)
