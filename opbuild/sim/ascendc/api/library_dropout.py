"""DropOut, with a byte or a bit of mask for each element."""

from opbuild.sim.ascendc.api.lanes import counter
from opbuild.sim.ascendc.api.library_rows import FAMILY
from opbuild.sim.ascendc.api.matrices import FLOATS, both_forms, matrix, result_step, used_by
from opbuild.sim.ascendc.api.working_space import (
    destroy_reused,
    need_of,
    require_call,
    then_barrier,
    working_space,
)
from opbuild.sim.ascendc.bridge.arguments import Local, Value
from opbuild.sim.ascendc.bridge.table import Action, planned
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn, nothing
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, REPEAT_BYTES
from opbuild.sim.machine.operations.table import check_range, require_listed

# By dropOutMode: whether the mask has bits, and whether its rows have padding.
_MODES = {1: (False, True), 2: (False, False), 3: (True, False), 4: (True, True)}


@planned(
    FAMILY,
    *both_forms(
        "<T, M> DropOutOf",
        "Local<T> dst, Local<T> src, Local<M> mask",
        """T factor, uint32_t rows, uint32_t length, uint32_t mask_pitch, uint32_t mode,
        bool is_prepared""",
    ),
)
def _drop_out(
    session: Session,
    dst: Local,
    src: Local,
    mask: Local,
    *,
    factor: Value,
    rows: int,
    length: int,
    mask_pitch: int,
    mode: int,
    is_prepared: bool,
    scratch: Local | None = None,
) -> Action:
    require_call(session, "DropOut")
    require_listed(session.machine.chip, FLOATS, src.dtype)
    check_range("dropOutMode", mode, range(len(_MODES) + 1))
    if counter(rows * length, [src]) is None:
        return nothing
    by_shape = length > mask_pitch, length not in (mask_pitch, 8 * mask_pitch)
    has_bits, is_padded = _MODES.get(mode, by_shape)
    message = "DropOut with isInitBitMode, which takes the compare mask as it is, is not modelled"
    require(not (has_bits and is_prepared), message, "unsupported")
    if not is_padded:
        rows, length = 1, rows * length
    mask_length = -(-length // 8) if has_bits else length
    if is_padded:
        message = f"a padded row of DropOut's mask must have an even number of bytes for {length}"
        require(length % (16 if has_bits else 2) == 0, message)
        message = f"the rows of DropOut's mask must be whole blocks apart, not {mask_pitch} bytes"
        require(rows == 1 or mask_pitch % BLOCK_BYTES == 0, message, "misaligned")
    operands = (
        matrix("dst", dst, rows, length),
        matrix("src", src, rows, length),
        matrix("mask", mask, rows, mask_length, mask_pitch),
    )
    # A byte of the mask becomes a half, and then a float.
    widened_bytes = 2 if src.dtype == "float16" else 6
    need = need_of(BLOCK_BYTES * widened_bytes, rows * length * widened_bytes)
    need = need_of(REPEAT_BYTES) if has_bits else need
    actions = [
        working_space(session, "DropOut", need, scratch, used_by(*operands)),
        result_step(session, f"kept by {'bits' if has_bits else 'bytes'}", [*operands, factor]),
    ]
    if rows > 1:
        # The library closes the gaps between the rows in place.
        actions.append(destroy_reused(session, "DropOut", mask, rows * mask_length))
    return then_barrier(session, in_turn(*actions))
