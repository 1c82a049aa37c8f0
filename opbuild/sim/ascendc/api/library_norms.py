"""The norms and gradients that take their sizes from a tiling."""

from opbuild.sim.ascendc.api.library_rows import FAMILY, check_rows
from opbuild.sim.ascendc.api.matrices import (
    FLOATS,
    Matrix,
    Result,
    both_forms,
    in_safe_order,
    matrix,
    require_tiled,
    result_step,
    used_by,
)
from opbuild.sim.ascendc.api.working_space import (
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
_SIZES = "uint32_t rows, uint32_t length, uint32_t pitch"


def _signatures(name: str, tensors: str, flag: str) -> list[str]:
    rest = f"T epsilon, {_SIZES}, uint32_t space_floats, bool {flag}"
    return both_forms(f"<T> {name}", tensors, rest)


def _check(session: Session, call: str, src: Local, rows: int, length: int, pitch: int) -> None:
    require_call(session, call)
    require_listed(session.machine.chip, FLOATS, src.dtype)
    require_tiled(call, rows)
    check_rows(src, rows, length, pitch)


def _check_basic_block(call: str, rows: int, length: int, pitch: int) -> None:
    message = f"with isBasicBlock, {call} needs rows in eights, of a multiple of 64 below 2048"
    require(rows % 8 == 0 and pitch % 64 == 0 and pitch < 2048, message)
    require(length == pitch, f"with isBasicBlock, {call} adds all {pitch} elements of a row")


def _spent(session: Session, call: str, sources: list[Matrix], *results: Matrix) -> list[Action]:
    """With isReuseSource, float sources become working space, unless a result replaces them."""
    return [
        destroy_reused(session, call, each.tensor, each.view.rows * each.view.pitch)
        for each in sources
        if each.tensor.dtype == "float32"
        and not any(shared(each.used_bytes, result.used_bytes) for result in results)
    ]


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
        _check_basic_block("RmsNorm", rows, length, pitch)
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


@planned(
    FAMILY,
    *both_forms(
        "<T> DeepNormOf",
        """Local<T> dst, Local<T> means, Local<T> variances, Local<T> src, Local<T> sublayer,
        Local<T> gamma, Local<T> beta""",
        f"T alpha, T epsilon, {_SIZES}, uint32_t space_floats, bool reuses, bool is_basic",
    ),
)
def _deep_norm(
    session: Session,
    *,
    alpha: Value,
    epsilon: Value,
    rows: int,
    length: int,
    pitch: int,
    space_floats: int,
    reuses: bool,
    is_basic: bool,
    scratch: Local | None = None,
    **tensors: Local,
) -> Action:
    call = "DeepNorm"
    _check(session, call, tensors["src"], rows, length, pitch)
    if is_basic:
        _check_basic_block(call, rows, length, pitch)
    dst, *sources = (matrix(r, tensors[r], rows, pitch) for r in ("dst", "src", "sublayer"))
    factors = [matrix(role, tensors[role], 1, pitch) for role in ("gamma", "beta")]
    means, variances = (matrix(role, tensors[role], rows, 1) for role in ("means", "variances"))
    used = used_by(dst, *sources, *factors, means, variances)
    actions = [working_space(session, call, need_of(space_floats * _FLOAT_BYTES), scratch, used)]
    actions += in_safe_order(
        session,
        call,
        Result("deep mean", [means, *sources, alpha], (length,)),
        Result("deep variance", [variances, *sources, alpha], (length,)),
        Result("deep norm", [dst, *sources, *factors, alpha, epsilon], (length,)),
    )
    if reuses:
        actions += _spent(session, call, sources[:1], dst)
    return then_barrier(session, in_turn(*actions))


@planned(
    FAMILY,
    *both_forms(
        "<T> LayerNormGradOf",
        """Local<T> dx, Local<T> scaled, Local<T> dy, Local<T> src, Local<T> variances,
        Local<T> means, Local<T> gamma""",
        f"T epsilon, {_SIZES}, uint32_t part, uint32_t last_part, bool reuses, DataFormat layout",
    ),
)
def _gradient(
    session: Session,
    *,
    epsilon: Value,
    rows: int,
    length: int,
    pitch: int,
    part: int,
    last_part: int,
    reuses: bool,
    layout: str,
    scratch: Local | None = None,
    **tensors: Local,
) -> Action:
    call = "LayerNormGrad"
    require_tiled(call, part)
    _check(session, call, tensors["src"], rows, length, pitch)
    require(layout == "ND", f"{call} takes only ND, not {layout}")
    dx, scaled, dy, src = (
        matrix(r, tensors[r], rows, pitch) for r in ("dx", "scaled", "dy", "src")
    )
    statistics = [matrix(role, tensors[role], rows, 1) for role in ("means", "variances")]
    gamma = matrix("gamma", tensors["gamma"], 1, pitch)
    need = need_of((last_part + min(part, rows * pitch)) * _FLOAT_BYTES)
    used = used_by(dx, scaled, dy, src, *statistics, gamma)
    actions = [working_space(session, call, need, scratch, used)]
    actions += in_safe_order(
        session,
        call,
        Result("layer norm gradient", [dx, dy, src, *statistics, gamma, epsilon], (length,)),
        Result("standardized", [scaled, src, *statistics, epsilon]),
    )
    if reuses:
        actions += _spent(session, call, [dy, src], dx, scaled)
    return then_barrier(session, in_turn(*actions))


@planned(
    FAMILY,
    *both_forms(
        "<T> LayerNormGradBetaOf",
        "Local<T> dgamma, Local<T> dbeta, Local<T> scaled, Local<T> dy",
        f"{_SIZES}, uint32_t space_floats, bool reuses",
    ),
)
def _factor_gradients(
    session: Session,
    *,
    rows: int,
    length: int,
    pitch: int,
    space_floats: int,
    reuses: bool,
    scratch: Local | None = None,
    **tensors: Local,
) -> Action:
    call = "LayerNormGradBeta"
    require_tiled(call, space_floats)
    _check(session, call, tensors["dy"], rows, length, pitch)
    # The library's source then steps from row to row by the length without the padding.
    require(length == pitch, f"{call} on rows with padding is not modelled", "unsupported")
    dgamma, dbeta = (matrix(role, tensors[role], 1, pitch) for role in ("dgamma", "dbeta"))
    scaled, dy = (matrix(role, tensors[role], rows, pitch) for role in ("scaled", "dy"))
    reuses = reuses and dy.tensor.dtype == "float32"
    need = need_of(0 if reuses else space_floats * _FLOAT_BYTES)
    actions = [working_space(session, call, need, scratch, used_by(dgamma, dbeta, scaled, dy))]
    actions += in_safe_order(
        session,
        call,
        Result("column sums", [dgamma, dy, scaled]),
        Result("column sums", [dbeta, dy]),
    )
    if reuses:
        # The reference names the one, and the library's source takes the other.
        actions += _spent(session, call, [dy, scaled], dgamma, dbeta)
    return then_barrier(session, in_turn(*actions))
