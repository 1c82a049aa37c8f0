"""RmsNorm, and the LayerNorm that gives a mean and a variance. Their sizes are the tiling's."""

from opbuild.sim.ascendc.api.library_rows import FAMILY, check_rows
from opbuild.sim.ascendc.api.matrices import FLOATS, matrix, result_step, used_by
from opbuild.sim.ascendc.api.working_space import (
    OWN_SCRATCH,
    RESETS_MASK,
    destroy_reused,
    need_of,
    require_call,
    shared,
    then_barrier,
    working_space,
)
from opbuild.sim.ascendc.bridge.arguments import Local, Value
from opbuild.sim.ascendc.bridge.table import Action, planned
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.operations.table import require_listed

_FLOAT_BYTES = 4


def _signatures(name: str, tensors: str, flag: str) -> list[str]:
    return [
        f"""<T, S = uint8_t> opbuild::{name}({tensors}{scratch}, T epsilon, uint32_t rows,
        uint32_t length, uint32_t pitch, uint32_t space_floats, bool {flag}){RESETS_MASK}"""
        for scratch in OWN_SCRATCH
    ]


def _check(session: Session, call: str, src: Local, rows: int, length: int, pitch: int) -> None:
    require_call(session, call)
    require_listed(session.machine.chip, FLOATS, src.dtype)
    message = f"the tiling of {call} takes no row: its function failed, or was not called"
    require(rows, message)
    check_rows(src, rows, length, pitch)


@planned(
    FAMILY, *_signatures("RmsNormOf", "Local<T> dst, Local<T> src, Local<T> gamma", "is_basic")
)
def _rms_norm(
    session: Session,
    dst: Local,
    src: Local,
    gamma: Local,
    *,
    epsilon: Value,
    rows: int,
    length: int,
    pitch: int,
    space_floats: int,
    is_basic: bool,
    scratch: Local | None = None,
) -> Action:
    _check(session, "RmsNorm", src, rows, length, pitch)
    if is_basic:
        message = "with isBasicBlock, RmsNorm needs rows in eights, of a multiple of 64 below 2048"
        require(rows % 8 == 0 and pitch % 64 == 0 and pitch < 2048, message)
        require(length == pitch, f"with isBasicBlock, RmsNorm adds all {pitch} elements of a row")
    operands = (
        matrix("dst", dst, rows, pitch),
        matrix("src", src, rows, pitch),
        matrix("gamma", gamma, 1, pitch),
    )
    need = need_of(space_floats * _FLOAT_BYTES)
    work = working_space(session, "RmsNorm", need, scratch, used_by(*operands))
    compute = result_step(session, "rms norm", [*operands, epsilon], length)
    return then_barrier(session, in_turn(work, compute))


@planned(
    FAMILY,
    *_signatures(
        "LayerNormOf",
        """Local<T> dst, Local<T> means, Local<T> variances, Local<T> src, Local<T> gamma,
        Local<T> beta""",
        "reuses",
    ),
)
def _layer_norm(
    session: Session,
    *,
    epsilon: Value,
    rows: int,
    length: int,
    pitch: int,
    space_floats: int,
    reuses: bool,
    scratch: Local | None = None,
    **tensors: Local,
) -> Action:
    _check(session, "LayerNorm", tensors["src"], rows, length, pitch)
    dst, src = (matrix(role, tensors[role], rows, pitch) for role in ("dst", "src"))
    factors = [matrix(role, tensors[role], 1, pitch) for role in ("gamma", "beta")]
    means, variances = (matrix(role, tensors[role], rows, 1) for role in ("means", "variances"))
    used = used_by(dst, src, means, variances, *factors)
    actions = [
        working_space(session, "LayerNorm", need_of(space_floats * _FLOAT_BYTES), scratch, used),
        result_step(session, "mean", [means, src], length),
        result_step(session, "variance", [variances, src], length),
        result_step(session, "layer norm", [dst, src, *factors, epsilon], length),
    ]
    if reuses and src.tensor.dtype == "float32" and not shared(used["dst"], used["src"]):
        # The tiling's parts are equal, and the source stands for the first of them.
        actions.append(destroy_reused(session, "LayerNorm", src.tensor, space_floats // 2))
    return then_barrier(session, in_turn(*actions))
