"""The larger and the smaller of two values. Unlike NumPy, the chip puts -0 below +0."""

import numpy as np

from opbuild.sim.machine.numbers.arrays import Array, TakesOut, bits_of, blend, zero
from opbuild.sim.machine.numbers.conversion import is_float
from opbuild.sim.machine.numbers.ufuncs import calculate


class Extreme(TakesOut):
    """Where no operand is -0, it gives what `ufunc` gives."""

    @property
    def ufunc(self) -> np.ufunc:
        ufunc: np.ufunc = self.args[0]
        return ufunc


def has_negative_zero(values: Array) -> bool:
    """Read as an integer, it is the least one."""
    if not is_float(values.dtype):
        return False
    least = np.minimum.reduce(values.view(f"i{values.itemsize}"), None, initial=0)
    return bool(least == -1 << 8 * values.itemsize - 1)


def _doubtful(ufunc: np.ufunc, first: Array, second: Array) -> tuple[Array, ...]:
    """The operands in which -0 can mislead NumPy.

    Of two float32 zeros, it gives the second one on x86, and the right one on Arm.
    """
    if not second.ndim and second:
        return ()
    if first.dtype != np.float32:
        return first, second
    return (second,) if ufunc is np.maximum else (first,)


def _extreme(
    ufunc: np.ufunc, join_signs: np.ufunc, first: Array, second: Array, out: Array | None = None
) -> Array:
    if not any(map(has_negative_zero, _doubtful(ufunc, first, second))):
        return calculate(ufunc, first, second, out)
    signs = join_signs(bits_of(first), bits_of(second)) & 1 << 8 * first.itemsize - 1
    result = np.asarray(calculate(ufunc, first, second))
    is_zero = calculate(np.equal, result, zero(result.dtype))
    return blend(is_zero, signs.view(result.dtype), result, out)


maximum = Extreme(_extreme, np.maximum, np.bitwise_and)
minimum = Extreme(_extreme, np.minimum, np.bitwise_or)
