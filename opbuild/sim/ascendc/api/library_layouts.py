"""Pad, UnPad, the Transpose that takes a tiling, and TransData."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from opbuild.sim.ascendc.api.lanes import counter
from opbuild.sim.ascendc.api.library_rows import FAMILY, check_rows
from opbuild.sim.ascendc.api.matrices import (
    both_forms,
    matrix,
    require_disjoint,
    require_split_chip,
    require_tiled,
    used_by,
)
from opbuild.sim.ascendc.api.working_space import (
    Runs,
    destroy,
    need_of,
    require_call,
    then_barrier,
    working_space,
)
from opbuild.sim.ascendc.bridge.arguments import Local, Value
from opbuild.sim.ascendc.bridge.table import Action, planned, struct
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn, step
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.instructions.library_layouts import SIDE, places_of, whole_sides
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, whole_blocks
from opbuild.sim.machine.operations.table import require_listed

_DTYPES = ("int16", "uint16", "float16", "int32", "uint32", "float32")
_ENDS = "Local<T> dst, Local<T> src"
_FRACTAL = SIDE * SIDE

struct("PadParams", "uint16_t leftPad, uint16_t rightPad, int32_t padValue")
struct("UnPadParams", "uint16_t leftPad, uint16_t rightPad")


def _laid_out(
    session: Session,
    call: str,
    dst: Local,
    src: Local,
    layout: str,
    sizes: Sequence[int],
    *,
    space_bytes: int,
    scratch: Local | None,
    filler: int = 0,
) -> Action:
    require_call(session, call)
    places = places_of(layout, tuple(sizes))
    target, source = (
        matrix("dst", dst, 1, places.size),
        matrix("src", src, 1, int(places.max()) + 1),
    )
    # These two write no element before they have read it.
    if layout not in ("overwritten", "unpadded"):
        require_disjoint(call, target, source)
    work = working_space(session, call, need_of(space_bytes), scratch, used_by(target, source))
    bits = np.array([filler]).astype(dst.dtype).view(dst.as_bits().dtype) if filler else None
    fillers = [] if bits is None else [Value(bits, 0, is_word=False)]
    move = step(session, "lay_out", (dst.as_bits(), src.as_bits()), (layout, tuple(sizes)), fillers)
    return then_barrier(session, in_turn(work, move))


@planned(
    FAMILY,
    *both_forms(
        "<T> PadOf",
        _ENDS,
        "PadParams pad, uint32_t height, uint32_t width, uint32_t length, uint32_t part",
    ),
)
def _pad(
    session: Session,
    dst: Local,
    src: Local,
    *,
    pad: Any,
    height: int,
    width: int,
    length: int,
    part: int,
    scratch: Local | None = None,
) -> Action:
    require_listed(session.machine.chip, _DTYPES, src.dtype)
    require_tiled("Pad", height * width)
    counter(height * width, [src])
    block = BLOCK_BYTES // src.itemsize
    if width % block:
        require_tiled("Pad", part)
        padded = width + pad.leftPad + pad.rightPad
        message = f"Pad must fill the last block of a row of {width} elements, and makes {padded}"
        require(padded * src.itemsize == whole_blocks(width * src.itemsize), message)
        message = f"the source of Pad must be whole blocks, not {height * width} elements"
        require(height * width % block == 0, message, "misaligned")
        layout, sizes = "padded", (height, width, pad.leftPad, pad.rightPad)
    else:
        require(not pad.leftPad, "Pad cannot add to the left of rows that are whole blocks")
        message = f"Pad fills only the last block of {width} elements, and the data end at {length}"
        require(width - block <= length <= width, message)
        layout, sizes, part = "overwritten", (height, width, length, pad.rightPad), 0
    return _laid_out(
        session,
        "Pad",
        dst,
        src,
        layout,
        sizes,
        space_bytes=2 * part * src.itemsize,
        scratch=scratch,
        filler=pad.padValue,
    )


@planned(
    FAMILY,
    *both_forms(
        "<T> UnPadOf", _ENDS, "UnPadParams pad, uint32_t height, uint32_t width, uint32_t part"
    ),
)
def _unpad(
    session: Session,
    dst: Local,
    src: Local,
    *,
    pad: Any,
    height: int,
    width: int,
    part: int,
    scratch: Local | None = None,
) -> Action:
    require_listed(session.machine.chip, _DTYPES, src.dtype)
    require_tiled("UnPad", height)
    check_rows(src, height, width - pad.rightPad, width)
    space_bytes = 0 if session.machine.chip.split else 2 * part * src.itemsize
    sizes = height, width, width - pad.rightPad
    return _laid_out(
        session, "UnPad", dst, src, "unpadded", sizes, space_bytes=space_bytes, scratch=scratch
    )


def _transposed_sizes(kind: str, fields: Sequence[int]) -> tuple[tuple[int, ...], int]:
    """Also gives the elements of working space. `fields` are the tiling's, from param0."""
    if kind == "TRANSPOSE_ND2ND_ONLY":
        height, width = fields[1:3]
        message = f"Transpose takes a height and a width in {SIDE}s, not {height} and {width}"
        require(height % SIDE == width % SIDE == 0, message)
        return (height, width), 0
    b, n, d = fields[1:4]
    if kind.endswith("0213"):
        return (b, n, fields[4], d), min(fields[6], fields[8])
    require("_012_" in kind, f"Transpose with a tiling does not take {kind}")
    last_axis = d if kind.endswith("WITH_N") else n * d
    message = f"{kind} with padding in the last axis of its result is not modelled"
    require(last_axis % SIDE == 0, message, "unsupported")
    s = fields[9] if kind == "TRANSPOSE_NZ2NZ_012_WITH_N" else fields[6] * SIDE
    return (b, n, s, d), 2 * _FRACTAL


@planned(FAMILY, *both_forms("<T> TransposeOf", _ENDS, "TransposeType kind, uint32_t fields[10]"))
def _transpose(
    session: Session,
    dst: Local,
    src: Local,
    kind: str,
    fields: Sequence[int],
    scratch: Local | None = None,
) -> Action:
    require_listed(session.machine.chip, _DTYPES, src.dtype)
    sizes, space = _transposed_sizes(kind, fields)
    require_tiled("Transpose", prod(sizes))
    counter(prod(sizes), [src])
    space_bytes = space * src.itemsize
    return _laid_out(
        session, "Transpose", dst, src, kind, sizes, space_bytes=space_bytes, scratch=scratch
    )


def _conversion_elements(layout: str, n: int, c: int, d: int, pixels: int) -> int:
    """Of working space."""
    channel = d * whole_sides(pixels)
    image = whole_sides(c) * channel
    return {
        "NCDHW to NDC1HWC0": image + channel,
        "NDC1HWC0 to NCDHW": image + _FRACTAL,
        "NCDHW to FRACTAL_Z_3D": (
            whole_sides(n) * image + max(c * channel, d * pixels * whole_sides(n))
        ),
        "FRACTAL_Z_3D to NCDHW": whole_sides(n) * image * (2 if n % SIDE or c % SIDE else 1),
    }.get(layout, 0)


@planned(
    FAMILY,
    *both_forms(
        "<T> TransDataOf", _ENDS, "DataFormat source, DataFormat target, uint32_t shape[5]"
    ),
)
def _trans_data(
    session: Session,
    dst: Local,
    src: Local,
    *,
    source: str,
    target: str,
    shape: Sequence[int],
    scratch: Local | None = None,
) -> Action:
    require_split_chip(session, "TransData")
    require_listed(session.machine.chip, ("int16", "uint16", "float16", "bfloat16"), src.dtype)
    require(all(shape), f"TransData cannot take the empty shape {list(shape)}")
    counter(prod(shape), [src])
    n, c, d, height, width = shape
    layout, pixels = f"{source} to {target}", height * width
    sizes = n, c, d, pixels
    space_bytes = _conversion_elements(layout, *sizes) * src.itemsize
    require(space_bytes, f"TransData does not convert {layout}")
    convert = _laid_out(
        session, "TransData", dst, src, layout, sizes, space_bytes=space_bytes, scratch=scratch
    )
    if target != "NCDHW" or pixels % SIDE == 0:
        return convert
    used_bytes, pitch_bytes = pixels * dst.itemsize, whole_sides(pixels) * dst.itemsize
    gaps = Runs(pitch_bytes - used_bytes, n * c * d, pitch_bytes, used_bytes)
    spoil = destroy(session, "TransData", dst, gaps, "the padding of its rows")
    return then_barrier(session, in_turn(convert, spoil))
