"""AscendQuant and AscendDequant, with one scale for the tensor or one for each channel."""

from typing import Any

from opbuild.sim.ascendc.api.library_rows import FAMILY, check_rows
from opbuild.sim.ascendc.api.matrices import FLOATS, Matrix, matrix, padded, result_step, used_by
from opbuild.sim.ascendc.api.working_space import (
    OWN_SCRATCH,
    RESETS_MASK,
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
from opbuild.sim.ascendc.serving.steps import in_turn, nothing
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.instructions.library_matrices import View
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, whole_blocks
from opbuild.sim.machine.operations.table import require_listed

_HALF_BYTES, _FLOAT_BYTES = 2, 4
# By the dtype of the result.
_SCALES = {
    "float16": ("uint64",),
    "float32": ("float32", "bfloat16"),
    "bfloat16": ("float32", "bfloat16"),
}

struct("DequantParams", "uint32_t m, uint32_t n, uint32_t calCount")


@planned(
    FAMILY,
    *(
        f"""<D, T, S = uint8_t> opbuild::{name}(Local<D> dst, Local<T> src{scratch}, {factors},
        uint32_t channels, uint32_t count){RESETS_MASK}"""
        for name, factors in (
            ("QuantiseByScalars", "float scale, float offset"),
            ("QuantiseByScales", "Local<T> scale, T offset"),
            ("QuantiseByTensors", "Local<T> scale, Local<T> offset"),
        )
        for scratch in OWN_SCRATCH
    ),
)
def _quantise(
    session: Session,
    dst: Local,
    src: Local,
    channels: int,
    count: int,
    scratch: Local | None = None,
    **given: Local | Value,
) -> Action:
    require_call(session, "AscendQuant")
    require_listed(session.machine.chip, FLOATS, src.dtype)
    if not count:
        return nothing
    message = f"AscendQuant takes whole rows of {channels} channels, and not {count} elements"
    require(channels and count % channels == 0, message)
    rows = count // channels
    if rows > 1:
        check_rows(dst, rows, channels, channels)
    tensors = [matrix("dst", dst, rows, channels), matrix("src", src, rows, channels)]
    factors = [matrix(role, f, 1, channels) for role, f in given.items() if isinstance(f, Local)]
    scalars = [each for each in given.values() if isinstance(each, Value)]
    need = need_of(BLOCK_BYTES * _HALF_BYTES, channels * _HALF_BYTES)
    actions = [
        working_space(session, "AscendQuant", need, scratch, used_by(*tensors, *factors)),
        result_step(session, "quantised", [*tensors, *factors, *scalars]),
    ]
    if src.dtype == "float32":
        for role, tensor, _ in factors:
            what = f"the {role} of AscendQuant, which it turns into float16 in place"
            halves = Runs(channels * _HALF_BYTES)
            actions.append(destroy(session, "AscendQuant", tensor, halves, what))
    return then_barrier(session, in_turn(*actions))


def _scales(scale: Local, channels: int) -> Matrix:
    """A uint64 has its float in the lower half."""
    if scale.dtype != "uint64":
        return matrix("deqScale", scale, 1, channels)
    return matrix("deqScale", scale.viewed("float32"), 1, channels)._replace(
        view=View(1, channels, 2 * channels, 2)
    )


@planned(
    FAMILY,
    *(
        f"""<D, I, T, S = uint8_t> opbuild::{name}(Local<D> dst, Local<I> src, {scale}{scratch},
        DequantParams sizes, uint32_t count, bool splits_row){RESETS_MASK}"""
        for name, scale in (
            ("DequantiseByScalar", "T scale"),
            ("DequantiseByScales", "Local<T> scale"),
        )
        for scratch in OWN_SCRATCH
    ),
)
def _dequantise(
    session: Session,
    dst: Local,
    src: Local,
    scale: Local | Value,
    *,
    sizes: Any,
    count: int,
    splits_row: bool,
    scratch: Local | None = None,
) -> Action:
    require_call(session, "AscendDequant")
    require_listed(session.machine.chip, tuple(_SCALES), dst.dtype)
    if isinstance(scale, Local):
        require_listed(session.machine.chip, _SCALES[dst.dtype], scale.dtype)
    pitch, channels = sizes.n, sizes.calCount
    check_rows(src, sizes.m, channels, pitch)
    if splits_row and sizes.m == 1 and pitch % channels == 0 and padded(dst, channels) == channels:
        pitch = channels
    rows, rest = divmod(count, pitch)
    dst_pitch = padded(dst, pitch)
    parts = [(0, rows, channels)] * bool(rows) + [(rows, 1, rest)] * bool(rest)

    actions: list[Action] = []
    used: dict[str, range] = {}
    for first, number, length in parts:
        operands = [
            matrix("dst", dst.moved(first * dst_pitch * dst.itemsize), number, length, dst_pitch),
            matrix("src", src.moved(first * pitch * src.itemsize), number, length, pitch),
        ]
        factor = _scales(scale, length) if isinstance(scale, Local) else scale
        used = used or used_by(*operands, *([factor] if isinstance(factor, Matrix) else []))
        actions.append(result_step(session, "dequantised", [*operands, factor]))
    if rows and channels < pitch:
        # The library converts the rest of each row too, without a scale.
        gaps = Runs(
            (pitch - channels) * dst.itemsize,
            rows,
            dst_pitch * dst.itemsize,
            channels * dst.itemsize,
        )
        actions.append(destroy(session, "AscendDequant", dst, gaps, "the padding of its rows"))
    scale_bytes = whole_blocks(channels * _FLOAT_BYTES)
    need = need_of(scale_bytes + pitch * _FLOAT_BYTES, scale_bytes + count * _FLOAT_BYTES)
    work = working_space(session, "AscendDequant", need, scratch, used)
    return then_barrier(session, in_turn(work, *actions))
