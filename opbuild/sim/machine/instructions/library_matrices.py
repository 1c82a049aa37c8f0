"""The results of the library's calls on matrices: selection, running sums, norms and quantisation.

Each operand is a `View`, so that a row of factors or a column of flags broadcasts in the formula.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.instructions.reductions import tree_sum
from opbuild.sim.machine.memory.patterns import Pattern, strided
from opbuild.sim.machine.memory.taint import per_element
from opbuild.sim.machine.numbers.conversion import Array, NumpyDType, convert
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.lanes import dtypes_of
from opbuild.sim.machine.operations.operation import Operation, Port
from opbuild.sim.machine.operations.table import Instruction, OperandTypes, declare, require_space

_FLOAT = np.dtype(np.float32)


class View(NamedTuple):
    """In elements."""

    rows: int
    length: int
    pitch: int
    step: int = 1


class _Result(NamedTuple):
    # Both take the options first. Then one takes the sources and scalars, and one their marks.
    formula: Callable[..., Array]
    taint: Callable[..., Array]


def _wide(values: Array) -> Array:
    return values.astype(_FLOAT, copy=False)


def _each(*marks: Array) -> Array:
    return reduce(np.maximum, marks)


def _of_row(marks: Array) -> Array:
    return np.asarray(marks.max(axis=-1, keepdims=True))


def _ranking(k: int, is_largest: bool, rows: Array) -> Array:
    """NaN comes first in either order, and of equal values the earlier one."""
    keys = -_wide(rows) if is_largest else _wide(rows)
    return np.lexsort((keys, ~np.isnan(keys)), axis=-1)[..., :k]


def _top_values(k: int, is_largest: bool, rows: Array) -> Array:
    return np.take_along_axis(rows, _ranking(k, is_largest, rows), axis=-1)


def _top_indices(k: int, is_largest: bool, rows: Array, indices: Array | None = None) -> Array:
    places = _ranking(k, is_largest, rows)
    if indices is None:
        return places
    return np.take_along_axis(np.broadcast_arrays(indices, rows)[0], places, axis=-1)


def _top_taint(k: int, is_largest: bool, *marks: Array) -> Array:
    return _each(*map(_of_row, marks))


def _rms_norm(length: int, rows: Array, gamma: Array, epsilon: Array) -> Array:
    wide = _wide(rows)
    counted = wide[..., :length]
    mean = tree_sum(counted * counted, False)[..., None] * _FLOAT.type(1 / length)
    return np.asarray(wide * np.exp(np.log(mean + epsilon) * -0.5) * _wide(gamma))


def _mean(length: int, rows: Array) -> Array:
    """LayerNorm adds the padding too, and divides by the length without it."""
    return tree_sum(_wide(rows) * _FLOAT.type(1 / length), False)[..., None]


def _variance(length: int, rows: Array) -> Array:
    return _mean(length, np.square(_wide(rows) - _mean(length, rows)))


def _layer_norm(length: int, rows: Array, gamma: Array, beta: Array, epsilon: Array) -> Array:
    centred = _wide(rows) - _mean(length, rows)
    factor = 1 / np.sqrt(_mean(length, np.square(centred)) + epsilon)
    return np.asarray(centred * factor * _wide(gamma) + _wide(beta))


def _quantised(*operands: Array) -> Array:
    """The library works in float16, whatever the source's dtype."""
    values, scale, offset = (np.asarray(each).astype(np.float16) for each in operands)
    return np.asarray(values * scale + offset)


def _norm_taint(length: int, rows: Array, *factors: Array) -> Array:
    return _each(_of_row(rows[..., :length]), rows, *factors)


_RESULTS = {
    "top values": _Result(_top_values, _top_taint),
    "top indices": _Result(_top_indices, _top_taint),
    "unless finished": _Result(
        lambda n, indices, is_finished: np.where(is_finished, np.int32(n), indices),
        lambda n, *marks: _each(*marks),
    ),
    "running sums": _Result(
        lambda axis, rows: np.cumsum(_wide(rows), axis),
        lambda axis, marks: np.maximum.accumulate(marks, axis),
    ),
    "rms norm": _Result(_rms_norm, _norm_taint),
    "layer norm": _Result(_layer_norm, lambda _, rows, *factors: _each(_of_row(rows), *factors)),
    "mean": _Result(_mean, lambda _, rows: _of_row(rows)),
    "variance": _Result(_variance, lambda _, rows: _of_row(rows)),
    "quantised": _Result(_quantised, _each),
    "dequantised": _Result(lambda values, scale: _wide(values) * _wide(scale), _each),
}


def _pattern(dtype: NumpyDType, view: View) -> Pattern:
    strides = (0, view.pitch * dtype.itemsize, view.step * dtype.itemsize)
    return strided(dtype, (1, view.rows, view.length), strides)


def _plan(
    chip: Chip, types: OperandTypes, name: str, views: Sequence[View], options: Sequence[Any]
) -> Operation:
    dtypes = dtypes_of(types)
    formula, marks_of = (partial(function, *options) for function in _RESULTS[name])
    saturates = chip.abilities.saturates or dtypes[0].kind == "i"

    def compute(*operands: Array) -> Array:
        return convert(formula(*operands), dtypes[0], saturate=saturates)

    def taint(port: Port, _: Array, values: Any, taints: Sequence[Array]) -> Array:
        marks = list(map(per_element, taints))
        return _each(marks_of(*marks[: len(views) - 1]), *marks[len(views) - 1 :])

    return Computation(list(map(_pattern, dtypes, views)), compute, taint, scalar_dtype=_FLOAT)


def _accepts(chip: Chip, types: OperandTypes, _: Mapping[str, Any]) -> None:
    require_space(types)


_PARAMETERS = dict.fromkeys(("result", "views", "options"))
declare(Instruction("of_matrix", "V", ("dst", "src"), _PARAMETERS, _accepts, _plan))
