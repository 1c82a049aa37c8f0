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


def _extreme(
    ufunc: np.ufunc, join_signs: np.ufunc, first: Array, second: Array, out: Array | None = None
) -> Array:
    may_tie = second.ndim or not second
    if not (may_tie and (has_negative_zero(first) or has_negative_zero(second))):
        return calculate(ufunc, first, second, out)
    signs = join_signs(bits_of(first), bits_of(second)) & 1 << 8 * first.itemsize - 1
    result = np.asarray(calculate(ufunc, first, second))
    is_zero = calculate(np.equal, result, zero(result.dtype))
    return blend(is_zero, signs.view(result.dtype), result, out)


maximum = Extreme(_extreme, np.maximum, np.bitwise_and)
minimum = Extreme(_extreme, np.minimum, np.bitwise_or)
