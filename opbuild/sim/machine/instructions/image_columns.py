"""Between an image of (C1, H, W, C0) and the matrix that has a row for each window of a filter.

A fractal of that matrix holds the pixels under one tap of the filter, for 16 windows.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.instructions.moves import as_move
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, contiguous, indexed, strided
from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.fractals import (
    FRACTAL_BYTES,
    SIDE,
    WINDOW_PARAMETERS,
    Windows,
    alignment,
    per_block,
    pixels_or_padding,
    require_room,
    require_spaces,
    whole,
)
from opbuild.sim.machine.operations.lanes import REPEATS, dtypes_of
from opbuild.sim.machine.operations.operation import Operation
from opbuild.sim.machine.operations.table import (
    Instruction,
    OperandTypes,
    common_dtype,
    declare,
    require_listed,
    require_space,
)

Pair = tuple[int, int]

_CUBE_INPUTS = ("float16", "int8", "uint8")


def _load(types: OperandTypes, pixels: Array, step_fractals: int = 1) -> Operation:
    """`pixels` has a row for each fractal. L0B holds its fractals transposed."""
    dtype, space = dtypes_of(types)[0], types[0][0]
    used = pixels[pixels >= 0]
    lowest, highest = (int(used.min()), int(used.max())) if used.size else (0, 0)
    places = np.maximum(pixels - lowest, -1)
    inner = (dtype.itemsize, BLOCK_BYTES) if space == "L0B" else (BLOCK_BYTES, dtype.itemsize)
    shape = (*pixels.shape, per_block(dtype))
    patterns = [
        strided(dtype, shape, (step_fractals * FRACTAL_BYTES, *inner), alignment(space, dtype)),
        contiguous(dtype, (highest - lowest + 1, per_block(dtype))),
    ]
    computation = Computation(
        patterns,
        lambda image, padding: pixels_or_padding(image, places, padding),
        taint=None,
        scalar_dtype=dtype,
    )
    return as_move(types, computation, lowest * BLOCK_BYTES)


def _accepts_stepping(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    require_spaces(types, dst=["L0A", "L0B", "UB"], src=["L1"])
    dtype = common_dtype(types)
    require_listed(chip, _CUBE_INPUTS if chip.abilities.load3d_v1 else (), dtype)
    transposable = types[0][0] != "L0B" or dtype == "float16"
    require(transposable, f"loading {dtype} to L0B is not modelled", "unsupported")


def _plan_stepping(
    chip: Chip,
    types: OperandTypes,
    plane: int,
    place: Pair,
    corner: Pair,
    jump: int,
    along_windows: int,
    repeats: int,
    *geometry: Any,
) -> Operation:
    if not repeats:
        return Operation()
    windows, steps, rows = Windows(*geometry), np.arange(repeats)[:, None], np.arange(SIDE)
    tap = np.asarray(windows.tap(plane, place))
    if along_windows:
        return _load(types, windows.pixels(corner, steps * SIDE + rows, tap), jump)
    return _load(types, windows.pixels(corner, rows, tap + steps))


def _accepts_area(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    require_spaces(types, dst=["L0A", "L0B", "UB"], src=["L1"])
    offered = _CUBE_INPUTS + ("bfloat16", "float32") * chip.abilities.cube_float32_and_bfloat16
    require_listed(chip, offered if chip.abilities.load3d_v2 else (), common_dtype(types))
    require(types[0][0] == "L0A", f"loading to {types[0][0]} is not modelled", "unsupported")
    width = per_block(dtypes_of(types)[0])
    message = f"a channel_size that is no multiple of {width} is not modelled"
    require(not (parameters["channel_size"] or 0) % width, message, "unsupported")
    for name, unit in (("k_start_pt", width), ("m_start_pt", SIDE)):
        require(not (parameters[name] or 0) % unit, f"{name} must be a multiple of {unit}")


def _plan_area(chip: Chip, types: OperandTypes, channels: int, *rest: Any) -> Operation:
    depth, rows, first_column, first_row, *geometry = rest
    windows, width = Windows(*geometry), per_block(dtypes_of(types)[0])
    columns = windows.tap(channels // width, (0, 0)) * width
    require(first_column + depth <= columns, f"the matrix has only {columns} columns")
    require_room(chip, "L0A", whole(rows) * whole(depth, width) * FRACTAL_BYTES)
    numbers = first_row + np.arange(whole(rows) * SIDE).reshape(-1, 1, SIDE)
    taps = first_column // width + np.arange(whole(depth, width))[:, None]
    return _load(types, windows.pixels(windows.first, numbers, taps).reshape(-1, SIDE))


def _accepts_adding(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    require_space(types)
    require_listed(chip, ("float16", "float32") * chip.abilities.col2img, common_dtype(types))


def _plan_adding(
    chip: Chip, types: OperandTypes, place: Pair, corner: Pair, repeats: int, *geometry: Any
) -> Operation:
    windows, dtype = Windows(*geometry), dtypes_of(types)[0]
    pixels = windows.pixels(corner, np.arange(repeats * SIDE), np.asarray(windows.tap(0, place)))
    rows = np.flatnonzero(pixels >= 0)
    if not rows.size:
        return Operation()
    patterns = [
        indexed(dtype, (numbers[:, None] * SIDE + np.arange(SIDE)) * dtype.itemsize)
        for numbers in (pixels[rows], rows)
    ]
    return Computation(patterns, np.add, accumulates=True)


_PLACE: dict[str, range | None] = {"fetch_filter": range(256), "left_top": range(-255, 32768)}
_EXTENSION = range(1, 65536)

# In repeat mode 0 each repeat takes the next tap. In mode 1 it takes the next 16 windows, and its
# fractal lies `jump_offset` fractals further on.
declare(
    Instruction(
        "load3dv1",
        "MTE1",
        ("dst", "src"),
        {
            "c1_index": range(4096),
            **_PLACE,
            "jump_offset": range(1, 128),
            "repeat_mode": range(2),
            "repeat_times": REPEATS,
            **WINDOW_PARAMETERS,
        },
        _accepts_stepping,
        _plan_stepping,
        scalars=("pad_value",),
    )
)
# Loads a rectangle of the matrix, in the layout that `mmad` takes.
declare(
    Instruction(
        "load3dv2",
        "MTE1",
        ("dst", "src"),
        {
            "channel_size": _EXTENSION,
            "k_extension": _EXTENSION,
            "m_extension": _EXTENSION,
            "k_start_pt": range(65536),
            "m_start_pt": range(65536),
            **WINDOW_PARAMETERS,
        },
        _accepts_area,
        _plan_area,
        scalars=("pad_value",),
    )
)
# Adds the rows for one tap back onto one plane of the image. A pixel is 16 elements.
declare(
    Instruction(
        "col2img",
        "V",
        ("dst", "src"),
        {**_PLACE, "repeat_times": REPEATS, **WINDOW_PARAMETERS},
        _accepts_adding,
        _plan_adding,
    )
)
