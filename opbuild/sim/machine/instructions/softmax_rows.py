"""The results of the library's softmax calls, each computed in float32 and rounded once.

An operand is either the rows themselves, or has one value for each row, repeated to fill a block.
The padding of a row is treated like the rest, but counts for no maximum and no sum.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.instructions.reductions import tree_sum
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, Pattern, contiguous, strided
from opbuild.sim.machine.memory.taint import per_element
from opbuild.sim.machine.numbers.conversion import Array, NumpyDType
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.lanes import dtypes_of
from opbuild.sim.machine.operations.operation import Operation, Port
from opbuild.sim.machine.operations.table import Instruction, OperandTypes, declare, require_listed


class _Result(NamedTuple):
    # It takes the length that counts, and then the sources.
    formula: Callable[..., Array]
    # How many of the first sources are rows.
    row_sources: int = 1
    gives_rows: bool = False
    # Whether an element depends on others of its row.
    reduces: bool = True


def _largest(length: int, rows: Array, *earlier: Array) -> Array:
    own = rows[..., :length].max(axis=-1, keepdims=True)
    return np.asarray(reduce(np.maximum, earlier, own))


def _total(length: int, rows: Array) -> Array:
    return tree_sum(rows[..., :length], False)[..., None]


def _powers(length: int, rows: Array, *earlier: Array) -> Array:
    return np.asarray(np.exp(rows - _largest(length, rows, *earlier)))


def _softmax(length: int, rows: Array) -> Array:
    powers = _powers(length, rows)
    return np.asarray(powers / _total(length, powers))


def _decay(length: int, rows: Array, old_max: Array) -> Array:
    return np.asarray(np.exp(old_max - _largest(length, rows, old_max)))


def _updated_sum(length: int, rows: Array, old_max: Array, old_sum: Array) -> Array:
    own = _total(length, _powers(length, rows, old_max))
    return np.asarray(_decay(length, rows, old_max) * old_sum + own)


def _gradient(length: int, grad: Array, rows: Array) -> Array:
    return np.asarray((grad - _total(length, grad * rows)) * rows)


_RESULTS = {
    "result": _Result(_softmax, gives_rows=True),
    # The reference and the library both take base 10.
    "logarithm": _Result(lambda length, rows: np.log10(_softmax(length, rows)), gives_rows=True),
    "max": _Result(_largest),
    "sum": _Result(lambda length, rows: _total(length, _powers(length, rows))),
    "updated sum": _Result(_updated_sum),
    "decay": _Result(_decay),
    "powers": _Result(lambda _, rows, top: np.exp(rows - top), gives_rows=True, reduces=False),
    "shares": _Result(
        lambda _, rows, top, total: np.exp(rows - top) / total, gives_rows=True, reduces=False
    ),
    "gradient": _Result(_gradient, row_sources=2, gives_rows=True),
    "gradient sum": _Result(lambda length, grad, rows: _total(length, grad * rows), row_sources=2),
}


def _plan(
    chip: Chip, types: OperandTypes, name: str, rows: int, length: int, pitch: int
) -> Operation:
    target, *sources = dtypes_of(types)
    result = _RESULTS[name]

    def read(position: int, dtype: NumpyDType) -> Pattern:
        if position < result.row_sources:
            return contiguous(dtype, (1, rows, pitch))
        return strided(dtype, (1, rows, 1), (0, BLOCK_BYTES, dtype.itemsize))

    def compute(*operands: Array) -> Array:
        wide = (each.astype(np.float32, copy=False) for each in operands)
        return result.formula(length, *wide).astype(target, copy=False)

    def taint(port: Port, _: Array, values: Any, taints: Sequence[Array]) -> Array:
        marks = list(map(per_element, taints))
        of_rows = [_largest(length, each) for each in marks] if result.reduces else []
        return reduce(np.maximum, [*of_rows, *(marks if result.gives_rows else ())])

    width = pitch if result.gives_rows else BLOCK_BYTES // target.itemsize
    patterns = [contiguous(target, (1, rows, width)), *map(read, range(len(sources)), sources)]
    return Computation(patterns, compute, taint)


def _accepts(chip: Chip, types: OperandTypes, _: Mapping[str, Any]) -> None:
    for _space, dtype in types:
        require_listed(chip, ("float16", "float32"), dtype)


_PARAMETERS = dict.fromkeys(("result", "rows", "length", "pitch"))
declare(Instruction("softmax_rows", "V", ("dst", "src"), _PARAMETERS, _accepts, _plan))
