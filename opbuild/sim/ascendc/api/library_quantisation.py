"""AscendQuant, AscendDequant and AscendAntiQuant, with a scale for a tensor or for a channel."""

from collections.abc import Sequence
from typing import Any

from opbuild.sim.ascendc.api.library_rows import FAMILY, check_rows
from opbuild.sim.ascendc.api.matrices import (
    FLOATS,
    Matrix,
    both_forms,
    matrix,
    padded,
    require_disjoint,
    result_step,
    used_by,
)
from opbuild.sim.ascendc.api.working_space import (
    OWN_SCRATCH,
    RESETS_MASK,
    Runs,
    destroy,
    need_of,
    require_call,
    stack_of,
    then_barrier,
    working_space,
)
from opbuild.sim.ascendc.bridge.arguments import Local, Value
from opbuild.sim.ascendc.bridge.table import Action, planned, struct
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn, nothing
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.instructions.library_matrices import View
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, REPEAT_BYTES, whole_blocks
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


def _anti_quantised(
    session: Session,
    ends: tuple[Matrix, Matrix],
    factors: Sequence[Matrix | Value],
    scratch: Local | None,
    space_bytes: int,
) -> Action:
    """With less space than `space_bytes`, the library takes a slower way."""
    call, (dst, src) = "AscendAntiQuant", ends
    require_call(session, call)
    is_split = session.machine.chip.split
    require_listed(session.machine.chip, ("float16", *["bfloat16"] * is_split), dst.tensor.dtype)
    require_listed(session.machine.chip, ("int8",), src.tensor.dtype)
    require_disjoint(call, dst, src)
    is_half = dst.tensor.dtype == "float16"
    if is_half:
        room = len(stack_of(session)) if scratch is None else scratch.size
        need = need_of(space_bytes if space_bytes <= room else 0)
    else:
        need = need_of(REPEAT_BYTES, space_bytes)
    used = used_by(dst, src, *(each for each in factors if isinstance(each, Matrix)))
    work = working_space(session, call, need, scratch, used)
    compute = result_step(session, "anti-quantised", [dst, src, *factors], is_half)
    return then_barrier(session, in_turn(work, compute))


@planned(
    FAMILY,
    *both_forms("<T, I> AntiQuantiseByScalars", "Local<T> dst, Local<I> src", "T scale, T offset"),
)
def _anti_quantise_tensor(
    session: Session,
    dst: Local,
    src: Local,
    scale: Value,
    offset: Value,
    scratch: Local | None = None,
) -> Action:
    if not src.size:
        return nothing
    ends = matrix("dst", dst, 1, src.size), matrix("src", src, 1, src.size)
    space_bytes = 0 if dst.dtype == "float16" else src.size * _FLOAT_BYTES
    return _anti_quantised(session, ends, [scale, offset], scratch, space_bytes)


@planned(
    FAMILY,
    *(
        signature
        for offset in ("", ", Local<T> offset")
        for signature in both_forms(
            "<T, I> AntiQuantiseByScales",
            f"Local<T> dst, Local<I> src, Local<T> scale{offset}",
            "uint32_t k, uint32_t groups, bool transposes",
        )
    ),
)
def _anti_quantise_channels(
    session: Session,
    dst: Local,
    src: Local,
    *,
    k: int,
    groups: int,
    transposes: bool,
    scratch: Local | None = None,
    **given: Local,
) -> Action:
    message = f"the source of AscendAntiQuant has {src.size} elements, which k = {k} cannot divide"
    require(k and src.size and src.size % k == 0, message)
    # The library's source gives groups their own scales only in some of its branches.
    require(groups <= 1, "AscendAntiQuant with groups along k is not modelled", "unsupported")
    message = "AscendAntiQuant needs the shape of its scale, from SetShapeInfo or its last argument"
    require(groups or ("offset" in given and not transposes), message)
    n = src.size // k
    shape, of_factors = ((n, k), (n, 1)) if transposes else ((k, n), (1, n))
    check_rows(src if transposes else dst, *shape, shape[1])
    ends = matrix("dst", dst, *shape), matrix("src", src, *shape)
    factors = [matrix(role, tensor, *of_factors) for role, tensor in given.items()]
    if dst.dtype == "float16":
        space_bytes = len(factors) * n * BLOCK_BYTES * transposes
    elif transposes:
        space_bytes = n * (2 * BLOCK_BYTES + REPEAT_BYTES)
    else:
        space_bytes = 2 * n * _FLOAT_BYTES + k * REPEAT_BYTES
    return _anti_quantised(session, ends, factors, scratch, space_bytes)
