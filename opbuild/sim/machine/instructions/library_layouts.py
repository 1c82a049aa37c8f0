"""The library's calls that only move elements: Pad, UnPad, Transpose and TransData.

A layout gives, for each element of the result, the number of the source's element that goes there.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.memory.patterns import contiguous
from opbuild.sim.machine.memory.taint import per_element
from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.lanes import dtypes_of
from opbuild.sim.machine.operations.operation import Operation, Port
from opbuild.sim.machine.operations.table import Instruction, OperandTypes, declare, require_space

SIDE = 16
# In place of the number of an element.
_FILLED = -1


def whole_sides(length: int) -> int:
    return -(-length // SIDE) * SIDE


def _numbered(*shape: int) -> Array:
    return np.arange(prod(shape), dtype=np.int32).reshape(shape)


def _extended(places: Array, axis: int) -> Array:
    widths = [(0, 0)] * places.ndim
    widths[axis] = (0, -places.shape[axis] % SIDE)
    return np.pad(places, widths, constant_values=_FILLED)


def _padded(height: int, width: int, left: int, right: int) -> Array:
    return np.pad(_numbered(height, width), ((0, 0), (left, right)), constant_values=_FILLED)


def _overwritten(height: int, width: int, first: int, count: int) -> Array:
    places = _numbered(height, width)
    places[:, first : first + count] = _FILLED
    return places


def _from_nz(count: int, rows: int, columns: int) -> Array:
    fractals = _numbered(count, whole_sides(columns) // SIDE, rows, SIDE)
    return fractals.swapaxes(1, 2).reshape(count, rows, -1)[..., :columns]


def _to_nz(matrices: Array) -> Array:
    return matrices.reshape(*matrices.shape[:-1], -1, SIDE).swapaxes(-2, -3)


def _swapped(b: int, n: int, s: int, d: int) -> Array:
    return _from_nz(b * n, s, d).reshape(b, n, s, d).swapaxes(1, 2)


def _split(b: int, n: int, s: int, d: int) -> Array:
    return _from_nz(b, s, n * d).reshape(b, s, n, d).swapaxes(1, 2)


def _channel_blocks(n: int, c: int, d: int, pixels: int) -> Array:
    """NCDHW as [N, C1, C0, D, HW]."""
    plain = _numbered(n, c, d, whole_sides(pixels))[..., :pixels]
    return _extended(plain, 1).reshape(n, -1, SIDE, d, pixels)


def _from_6d(n: int, c: int, d: int, pixels: int) -> Array:
    blocks = _numbered(n, d, whole_sides(c) // SIDE, pixels, SIDE).transpose(0, 2, 4, 1, 3)
    return _extended(blocks.reshape(n, -1, d, pixels)[:, :c], 3)


def _from_fractal_z(n: int, c: int, d: int, pixels: int) -> Array:
    blocks = _numbered(d, whole_sides(c) // SIDE, pixels, whole_sides(n), SIDE)
    plain = blocks.transpose(3, 1, 4, 0, 2).reshape(whole_sides(n), -1, d, pixels)
    return _extended(plain[:n, :c], 3)


_LAYOUTS: dict[str, Callable[..., Array]] = {
    "padded": _padded,
    "overwritten": _overwritten,
    "unpadded": lambda height, width, kept: _numbered(height, width)[:, :kept],
    "TRANSPOSE_NZ2ND_0213": _swapped,
    "TRANSPOSE_NZ2NZ_0213": lambda *sizes: _to_nz(_swapped(*sizes)),
    "TRANSPOSE_NZ2NZ_012_WITH_N": lambda *sizes: _to_nz(_split(*sizes)),
    "TRANSPOSE_NZ2ND_012_WITH_N": _split,
    "TRANSPOSE_NZ2ND_012_WITHOUT_N": _swapped,
    "TRANSPOSE_NZ2NZ_012_WITHOUT_N": lambda b, n, s, d: _to_nz(
        _swapped(b, n, s, d).reshape(b, s, -1)
    ),
    "TRANSPOSE_ND2ND_ONLY": lambda height, width: _numbered(height, width).T,
    "NCDHW to NDC1HWC0": lambda *sizes: _channel_blocks(*sizes).transpose(0, 3, 1, 4, 2),
    "NCDHW to FRACTAL_Z_3D": lambda *sizes: _extended(_channel_blocks(*sizes), 0).transpose(
        3, 1, 4, 0, 2
    ),
    "NDC1HWC0 to NCDHW": _from_6d,
    "FRACTAL_Z_3D to NCDHW": _from_fractal_z,
}


@lru_cache(maxsize=16)
def places_of(layout: str, sizes: Sequence[int]) -> Array:
    return _LAYOUTS[layout](*sizes).ravel()


def _plan(chip: Chip, types: OperandTypes, layout: str, sizes: Sequence[int]) -> Operation:
    """A scalar, if there is one, fills the padding in place of 0."""
    dtype, places = dtypes_of(types)[0], places_of(layout, sizes)
    taken, is_moved = np.maximum(places, 0), places >= 0

    def compute(values: Array, filler: Array | None = None) -> Array:
        return np.where(is_moved, values[..., taken], dtype.type(0) if filler is None else filler)

    def taint(port: Port, _: Array, values: Any, taints: Sequence[Array]) -> Array:
        return np.where(is_moved, per_element(taints[0])[..., taken], np.uint8(0))

    patterns = (contiguous(dtype, (1, places.size)), contiguous(dtype, (1, int(places.max()) + 1)))
    return Computation(patterns, compute, taint, scalar_dtype=dtype)


def _accepts(chip: Chip, types: OperandTypes, _: Mapping[str, Any]) -> None:
    require_space(types)


_PARAMETERS = dict.fromkeys(("layout", "sizes"))
declare(Instruction("lay_out", "V", ("dst", "src"), _PARAMETERS, _accepts, _plan))
