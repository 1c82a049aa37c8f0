"""Finds where NaN or infinity in golden's result is only a matter of its formula.

Formulas that are equal for all finite values can differ in two places: `0 * NaN` and `inf - inf`.
Golden runs again to show which elements pass through one of them.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from opbuild.sim.kernel import Array
from opbuild.testing.comparison.leaning import COMPARISONS
from opbuild.testing.comparison.products import zero_factors
from opbuild.testing.comparison.traced import Arithmetic, Prepare, Recompute, has_floats
from opbuild.testing.comparison.values import as_floats

_PRODUCTS = {"multiply", "divide", "square", "power"}
# Stands for an infinity that may be NaN. Unlike a mark beside the array, it survives indexing.
_UNSURE_INFINITY = np.finfo(np.float64).max


def by_nearest_formula(actual: Array, expected: Array, recompute: Recompute) -> Array:
    """`expected`, with the value of an equal formula where that is of the kind of `actual`."""

    def result(prepare: Prepare) -> Array:
        other = recompute(prepare)
        is_usable = other is not None and other.shape == expected.shape
        return as_floats(np.asarray(other if is_usable else expected))

    is_nan = np.isnan(as_floats(actual))
    nearest = as_floats(expected).copy()
    with np.errstate(all="ignore"):
        if (dropped := np.isnan(expected) & ~is_nan).any():
            # The zero in `x * (x > 0)` comes from the NaN itself, so the two runs disagree there.
            one, other = (result(_Selecting(answer).prepared) for answer in (False, True))
            np.copyto(nearest, one, where=dropped & (one == other))
        if (cancelled := np.isinf(expected) & is_nan).any():
            nearest[cancelled & _is_unsure(result(_Regrouping().prepared))] = np.nan
        if (spread := (expected == 0) & is_nan).any():
            nearest[spread & _under_factors(expected, result)] = np.nan
    return nearest


class _Arrays:
    """A set of arrays, to which their views belong too."""

    def __init__(self) -> None:
        self._owners: WeakValueDictionary[int, Array] = WeakValueDictionary()

    def add(self, array: Array) -> None:
        owner = self._owner(array)
        self._owners[id(owner)] = owner

    def __contains__(self, value: Any) -> bool:
        return id(self._owner(value)) in self._owners

    @staticmethod
    def _owner(value: Any) -> Any:
        while isinstance(getattr(value, "base", None), np.ndarray):
            value = value.base
        return value


class _Selecting(Arithmetic):
    """Takes a product with a switch or a mask as a choice, in which zero wins against NaN."""

    def __init__(self, nan_compares_as: bool) -> None:
        self._nan_compares_as = nan_compares_as
        # Their zeros are data, for which IEEE 754 gives the product.
        self._float_inputs = _Arrays()

    def prepared(self, values: Any) -> Any:
        if isinstance(values, np.ndarray) and has_floats(values):
            self._float_inputs.add(values)
        return super().prepared(values)

    def apply(self, ufunc: np.ufunc, method: str, operands: Sequence[Any], **options: Any) -> Any:
        switches = [1 if each in self._float_inputs else each for each in operands]
        is_zero = zero_factors(ufunc, method, switches)
        result = getattr(ufunc, method)(*operands, **options)
        if ufunc.__name__ in COMPARISONS and method == "__call__":
            has_nan = np.isnan(operands[0]) | np.isnan(operands[1])
            return np.where(has_nan, self._nan_compares_as, result)
        return np.where(is_zero, 0, result) if np.any(is_zero) else result


class _Regrouping(Arithmetic):
    """Follows the infinities that become `inf - inf` when brackets are opened or set.

    `x * (1 - x)` is `x - x * x`, and `w * a + (1 - w) * b` is `b + w * (a - b)`.
    """

    def __init__(self) -> None:
        self._products = _Arrays()
        self._differences = _Arrays()

    def apply(self, ufunc: np.ufunc, method: str, operands: Sequence[Any], **options: Any) -> Any:
        if method == "at":
            return ufunc.at(*operands)
        name = ufunc.__name__ if method == "__call__" else None
        marks = [_is_unsure(each) for each in operands]
        values = [
            np.where(mark, each * np.inf, each) if mark.any() else each
            for each, mark in zip(operands, marks, strict=True)
        ]
        is_unsure: Any = False
        for mark in (*marks, *self._regrouped(name, operands)):
            is_unsure = is_unsure | (mark if name and not ufunc.signature else mark.any())
        result = getattr(ufunc, method)(*values, **options)
        if not has_floats(result) or np.iscomplexobj(result):
            return result
        result = np.where(is_unsure & np.isinf(result), np.sign(result) * _UNSURE_INFINITY, result)
        self._remember(name, operands, options.get("out", [result])[0])
        return result

    def convert(self, values: Array, dtype: np.dtype[Any]) -> Array:
        # A narrower float would lose the marks.
        return values.copy() if dtype.kind == values.dtype.kind else values.astype(dtype)

    def _regrouped(self, name: str | None, operands: Sequence[Any]) -> Iterator[Array]:
        if name in ("add", "subtract"):
            yield from (np.isinf(each) for each in operands if each in self._products)
        elif name == "multiply":
            pairs = (operands, operands[::-1])
            yield from (np.isinf(one) for one, other in pairs if other in self._differences)

    def _remember(self, name: str | None, operands: Sequence[Any], result: Array) -> None:
        if name in _PRODUCTS:
            self._products.add(result)
        has_difference = any(each in self._differences for each in operands)
        if name == "subtract" or (name in ("multiply", "negative") and has_difference):
            self._differences.add(result)


def _is_unsure(values: Any) -> Array:
    return np.asarray(has_floats(values) and np.abs(values) == _UNSURE_INFINITY)


def _under_factors(expected: Array, result: Callable[[Prepare], Array]) -> Array:
    """Where a NaN or infinity lands if a factor of the whole result is multiplied in last.

    The factor is one number, or one for each row or channel. Golden must pass its value on there.
    """
    inputs: list[Any] = []

    def finite(values: Any) -> Any:
        return np.where(np.isfinite(values), values, 1) if has_floats(values) else values

    def noted(values: Any) -> Any:
        inputs.append(np.array(values))
        return finite(values)

    def with_doubled(position: int) -> Array:
        turns = count()
        return result(lambda each: 2 * finite(each) if next(turns) == position else finite(each))

    plain, under = result(noted), np.zeros(expected.shape, bool)
    for position, values in enumerate(inputs):
        if has_floats(values) and (covered := _broadcast_over(values, expected)).any():
            doubled = with_doubled(position)
            if plain.any() and any(np.allclose(doubled, plain * by, atol=0) for by in (2, 0.5)):
                under |= covered
    return under


def _broadcast_over(factor: Array, expected: Array) -> Array:
    """Tries each run of the result's dims that has the factor's shape."""
    is_odd = ~np.isfinite(factor).squeeze()
    covered = np.zeros(expected.shape, bool)
    for start in range(expected.ndim - is_odd.ndim + 1):
        own = range(start, start + is_odd.ndim)
        if expected.shape[own.start : own.stop] == is_odd.shape:
            others = tuple(axis for axis in range(expected.ndim) if axis not in own)
            is_passed_on = (~np.isfinite(expected)).any(others)
            covered |= np.expand_dims(is_odd & is_passed_on, others)
    return covered
