"""The results of the library's calls on matrices: selection, running sums, norms and quantisation.

Each operand is a `View`, so that a row of factors or a column of flags broadcasts in the formula.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.instructions import norm_formulas as norms
from opbuild.sim.machine.instructions import shifted_softmax as shifted
from opbuild.sim.machine.instructions.norm_formulas import wide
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


def _each(*marks: Array) -> Array:
    return reduce(np.maximum, marks)


def _of_row(marks: Array) -> Array:
    return np.asarray(marks.max(axis=-1, keepdims=True))


def _ranking(k: int, is_largest: bool, rows: Array) -> Array:
    """NaN comes first in either order, and of equal values the earlier one."""
    keys = -wide(rows) if is_largest else wide(rows)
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


def _quantised(*operands: Array) -> Array:
    """The library works in float16, whatever the source's dtype."""
    values, scale, offset = (np.asarray(each).astype(np.float16) for each in operands)
    return np.asarray(values * scale + offset)


def _norm_taint(length: int, rows: Array, *factors: Array) -> Array:
    return _each(_of_row(rows[..., :length]), rows, *factors)


def _whole_rows(option: Any, *marks: Array) -> Array:
    return _each(*map(_of_row, marks))


def _rows_then_each(option: Any, rows: Array, *others: Array) -> Array:
    return _each(_of_row(rows), *others)


def _residual_taint(length: int, rows: Array, sublayer: Array) -> Array:
    return _of_row(_each(rows, sublayer)[..., :length])


def _deep_norm_taint(length: int, rows: Array, sublayer: Array, *factors: Array) -> Array:
    return _norm_taint(length, _each(rows, sublayer), *factors)


def _final_taint(runs: norms.Counts, *marks: Array) -> Array:
    return norms.as_block(_whole_rows(runs, *marks))


def _anti_quantised(is_half: bool, *operands: Array) -> Array:
    """The library rounds to float16 after each step, and works in float32 for bfloat16."""
    dtype: NumpyDType = np.dtype(np.float16) if is_half else _FLOAT
    values, scale, *offset = (each.astype(dtype) for each in operands)
    return np.asarray((values + offset[0] if offset else values) * scale)


def _kept_by_bytes(values: Array, mask: Array, factor: Array) -> Array:
    """The library multiplies, so a byte may be any number, and a NaN is not dropped."""
    return np.asarray(wide(values * mask.astype(values.dtype)) * factor)


def _kept_by_bits(values: Array, mask: Array, factor: Array) -> Array:
    is_kept = np.unpackbits(mask, axis=-1, count=values.shape[-1], bitorder="little")
    return np.asarray(np.where(is_kept, wide(values), 0) * factor)


def _bits_taint(values: Array, mask: Array) -> Array:
    return _each(values, np.repeat(mask, 8, axis=-1)[..., : values.shape[-1]])


_RESULTS = {
    "top values": _Result(_top_values, _top_taint),
    "top indices": _Result(_top_indices, _top_taint),
    "unless finished": _Result(
        lambda n, indices, is_finished: np.where(is_finished, np.int32(n), indices),
        lambda n, *marks: _each(*marks),
    ),
    "running sums": _Result(
        lambda axis, rows: np.cumsum(wide(rows), axis),
        lambda axis, marks: np.maximum.accumulate(marks, axis),
    ),
    "rms norm": _Result(norms.rms_norm, _norm_taint),
    "layer norm": _Result(norms.layer_norm, _rows_then_each),
    "mean": _Result(norms.mean, _whole_rows),
    "variance": _Result(norms.variance, _whole_rows),
    "rstd": _Result(norms.rstd, _each),
    "rstd of rows": _Result(norms.rstd_of_rows, _whole_rows),
    "without padding": _Result(norms.without_padding, lambda _, rows: rows),
    "normalized": _Result(norms.normalized, lambda _, *marks: _each(*marks)),
    "standardized": _Result(norms.standardized, _each),
    "deep mean": _Result(norms.deep_mean, _residual_taint),
    "deep variance": _Result(norms.deep_variance, _residual_taint),
    "deep norm": _Result(norms.deep_norm, _deep_norm_taint),
    "layer norm gradient": _Result(norms.layer_norm_gradient, _whole_rows),
    "column sums": _Result(
        norms.column_sums, lambda *marks: _each(*marks).max(axis=-2, keepdims=True)
    ),
    "copied": _Result(np.copy, _each),
    "running mean": _Result(norms.running_mean, _each),
    "running squares": _Result(norms.running_squares, _each),
    "final mean": _Result(norms.final_mean, _final_taint),
    "final variance": _Result(norms.final_variance, _final_taint),
    "shifted mean": _Result(shifted.mean, _whole_rows),
    "shifted max": _Result(shifted.maximum, _whole_rows),
    "shifted sum": _Result(shifted.total, _whole_rows),
    "shifted decay": _Result(shifted.decay, _whole_rows),
    "shifted powers": _Result(shifted.powers, _whole_rows),
    "kept by bytes": _Result(_kept_by_bytes, _each),
    "kept by bits": _Result(_kept_by_bits, _bits_taint),
    "anti-quantised": _Result(_anti_quantised, lambda _, *marks: _each(*marks)),
    "quantised": _Result(_quantised, _each),
    "dequantised": _Result(lambda values, scale: wide(values) * wide(scale), _each),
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
