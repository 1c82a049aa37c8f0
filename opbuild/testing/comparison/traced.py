"""An array that lets opbuild take part in each step of golden's arithmetic."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opbuild.sim.kernel import Array

# Takes each array, and each float attribute, on its way to golden.
Prepare = Callable[[Any], Any]
# Computes one expected tensor again, from widened inputs that have passed through `Prepare`.
Recompute = Callable[[Prepare], Array | None]


class Arithmetic:
    """Gets plain arrays and numbers, and by itself computes as NumPy does."""

    def prepared(self, values: Array | float) -> Any:
        """What golden gets for an input or a float attribute."""
        return traced(values, self)

    def apply(self, ufunc: np.ufunc, method: str, operands: Sequence[Any], **options: Any) -> Any:
        return getattr(ufunc, method)(*operands, **options)

    def convert(self, values: Array, dtype: np.dtype[Any]) -> Array:
        return values.astype(dtype)

    def note_untraced(self, values: Array | float) -> None:
        """Floats that join the traced ones: constants, or results of steps that were not seen."""


class Traced(np.ndarray[Any, Any]):
    """The floats that NumPy computes from one are traced too.

    `np.asarray` and other libraries see an ordinary array, and the trace ends there.
    """

    arithmetic: Arithmetic

    def __array_finalize__(self, source: Any) -> None:
        self.arithmetic = getattr(source, "arithmetic", None)  # type: ignore[assignment]

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        targets = options.get("out")
        if targets is not None:
            options["out"] = tuple(map(_plain, targets))
        self._note_untraced([each for each in operands if not targets or each is not targets[0]])
        result = self.arithmetic.apply(ufunc, method, list(map(_plain, operands)), **options)
        if targets is not None and ufunc.nout == 1:
            _plain(targets[0])[...] = result
            return targets[0]
        return traced(result, self.arithmetic)

    def __array_function__(
        self, function: Callable[..., Any], types: Any, arguments: Any, options: Any
    ) -> Any:
        self._note_untraced(arguments)
        result = super().__array_function__(function, types, arguments, options)
        return traced(result, self.arithmetic)

    def __setitem__(self, index: Any, values: Any) -> None:
        if isinstance(values, float):
            self.arithmetic.note_untraced(values)
        else:
            self._note_untraced([np.asarray(values) if isinstance(values, list) else values])
        super().__setitem__(index, values)

    def round(self, decimals: Any = 0, out: Any = None) -> Any:
        """NumPy's own leaves the trace before it rounds."""
        scale = 10.0**decimals
        return np.divide(np.rint(self * scale), scale, out=out) if decimals else np.rint(self, out)

    def astype(self, dtype: Any, *arguments: Any, **options: Any) -> Any:
        return traced(self.arithmetic.convert(_plain(self), np.dtype(dtype)), self.arithmetic)

    def _note_untraced(self, operands: Sequence[Any]) -> None:
        for operand in operands:
            if isinstance(operand, list | tuple):
                self._note_untraced(operand)
            elif type(operand) is np.ndarray and has_floats(operand):
                self.arithmetic.note_untraced(operand)


def traced(value: Any, arithmetic: Arithmetic) -> Any:
    """Anything but floats stays as it is."""
    if not has_floats(value):
        return _plain(value)
    array = np.asarray(value).view(Traced)
    array.arithmetic = arithmetic
    return array


def has_floats(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "fc"


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, Traced) else value
