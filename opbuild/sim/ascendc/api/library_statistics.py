"""Normalize, the LayerNorm that gives an rstd, and Welford's two calls."""

from typing import Any

from opbuild.sim.ascendc.api.library_rows import FAMILY, check_rows
from opbuild.sim.ascendc.api.matrices import (
    FLOATS,
    Matrix,
    Result,
    both_forms,
    in_safe_order,
    matrix,
    padded,
    require_tiled,
    result_step,
    used_by,
)
from opbuild.sim.ascendc.api.working_space import (
    Need,
    Runs,
    destroy,
    destroy_reused,
    need_of,
    require_call,
    then_barrier,
    working_space,
)
from opbuild.sim.ascendc.bridge.arguments import Local, Value
from opbuild.sim.ascendc.bridge.table import Action, planned
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, REPEAT_BYTES, whole_blocks
from opbuild.sim.machine.operations.table import require_listed

_FLOAT_BYTES = 4
_FACTORS = "OptionalLocal<U> gamma, OptionalLocal<U> beta"
_SIZES = "float epsilon, uint32_t rows, uint32_t length, uint32_t pitch, bool scales, bool shifts"


class _Normalization:
    """What both calls do once they have the means and the rstd."""

    def __init__(
        self,
        session: Session,
        call: str,
        *,
        rows: int,
        length: int,
        pitch: int,
        scales: bool,
        shifts: bool,
        **tensors: Any,
    ) -> None:
        require_call(session, call)
        src = tensors["src"]
        require_listed(session.machine.chip, FLOATS, src.dtype)
        check_rows(src, rows, length, pitch)
        self.factors: list[Matrix] = []
        for role in ("gamma",) * scales + ("beta",) * shifts:
            require(tensors[role] is not None, f"the {role} of {call} was never assigned")
            require_listed(session.machine.chip, (src.dtype, "float32"), tensors[role].dtype)
            self.factors.append(matrix(role, tensors[role], 1, length))
        self.dst, self.src = (matrix(r, tensors[r], rows, length, pitch) for r in ("dst", "src"))
        self.means, self.rstd = (matrix(r, tensors[r], rows, 1) for r in ("means", "rstd"))
        self.used = used_by(self.dst, self.src, self.means, self.rstd, *self.factors)
        self._session, self._call = session, call

    def action(self) -> Action:
        roles = tuple(each.role for each in self.factors)
        operands = [self.dst, self.src, self.means, self.rstd, *self.factors]
        compute = result_step(self._session, "normalized", operands, roles)
        _, dst, (rows, length, pitch, _) = self.dst
        if length == pitch:
            return compute
        size = dst.itemsize
        gaps = Runs((pitch - length) * size, rows, pitch * size, length * size)
        return in_turn(
            compute, destroy(self._session, self._call, dst, gaps, "the padding of its rows")
        )


@planned(
    FAMILY,
    *both_forms(
        "<T, U, F> NormalizeOf",
        f"""Local<T> dst, Local<F> rstd, Local<F> means, Local<F> variances, Local<T> src,
        {_FACTORS}""",
        f"{_SIZES}, bool widens_factors",
    ),
)
def _normalize(
    session: Session,
    *,
    variances: Local,
    epsilon: Value,
    widens_factors: bool,
    scratch: Local | None = None,
    **given: Any,
) -> Action:
    norm = _Normalization(session, "Normalize", **given)
    rows, row_bytes = given["rows"], 2 * given["pitch"] * _FLOAT_BYTES
    column = matrix("variances", variances, rows, 1)
    least_bytes = max(whole_blocks(rows * _FLOAT_BYTES), (1 + widens_factors) * row_bytes)
    need = need_of(least_bytes, (rows + widens_factors) * row_bytes)
    work = working_space(session, "Normalize", need, scratch, norm.used | used_by(column))
    rstd = result_step(session, "rstd", [norm.rstd, column, epsilon])
    return then_barrier(session, in_turn(work, rstd, norm.action()))


@planned(
    FAMILY,
    *both_forms(
        "<T, U, F> LayerNormAndRstd",
        f"Local<T> dst, Local<F> means, Local<F> rstd, Local<T> src, {_FACTORS}",
        f"{_SIZES}, uint32_t tiled_rows, uint32_t tiled_length, uint32_t space_floats",
    ),
)
def _layer_norm(
    session: Session,
    *,
    epsilon: Value,
    tiled_rows: int,
    tiled_length: int,
    space_floats: int,
    scratch: Local | None = None,
    **given: Any,
) -> Action:
    require_tiled("LayerNorm", tiled_rows)
    norm = _Normalization(session, "LayerNorm", **given)
    rows, length, pitch, _ = norm.src.view
    is_same = (tiled_rows, tiled_length, padded(norm.src.tensor, length)) == (rows, length, pitch)
    require(is_same, "LayerNorm with a tiling for other sizes is not modelled", "unsupported")
    need = need_of(space_floats * _FLOAT_BYTES)
    whole = matrix("src", norm.src.tensor, rows, pitch)
    actions = [working_space(session, "LayerNorm", need, scratch, norm.used)]
    if length < pitch:
        actions.append(result_step(session, "without padding", [whole, whole], length))
    actions += (
        result_step(session, "mean", [norm.means, whole], length),
        result_step(session, "rstd of rows", [norm.rstd, whole, epsilon], length),
        norm.action(),
    )
    return then_barrier(session, in_turn(*actions))


@planned(
    FAMILY,
    *both_forms(
        "<T, F> WelfordUpdateOf",
        "Local<F> means, Local<F> squares, Local<F> old_means, Local<F> old_squares, Local<T> src",
        "uint32_t rows, uint32_t pitch, uint32_t length, float share, bool keeps, bool reuses",
    ),
)
def _update(
    session: Session,
    *,
    rows: int,
    pitch: int,
    length: int,
    share: Value,
    keeps: bool,
    reuses: bool,
    scratch: Local | None = None,
    **tensors: Local,
) -> Action:
    call, source = "WelfordUpdate", tensors["src"]
    require_call(session, call)
    require_listed(session.machine.chip, FLOATS, source.dtype)
    require(rows == 1, f"the rnLength of {call} must be 1, not {rows}")
    check_rows(source, 1, length, pitch)
    operands = [matrix(role, tensor, 1, length) for role, tensor in tensors.items()]
    means, squares, old_means, old_squares, src = operands
    reuses = reuses and source.dtype == "float32"
    parts = 3 if source.dtype == "float16" else 2 - reuses

    def written(size_bytes: int) -> list[Runs]:
        room = size_bytes // (parts * REPEAT_BYTES) * REPEAT_BYTES
        return [Runs(min(room, length * _FLOAT_BYTES), parts, room)]

    need = Need(parts * REPEAT_BYTES, written)
    actions = [working_space(session, call, need, scratch, used_by(*operands))]
    if keeps and length < pitch:
        start = length * _FLOAT_BYTES // BLOCK_BYTES * BLOCK_BYTES
        for pair in ((means, old_means), (squares, old_squares)):
            rest = [
                matrix(m.role, m.tensor.moved(start), 1, pitch - start // _FLOAT_BYTES)
                for m in pair
            ]
            actions.append(result_step(session, "copied", rest))
    actions += in_safe_order(
        session,
        call,
        Result("running squares", [squares, src, old_means, old_squares, share]),
        Result("running mean", [means, src, old_means, share]),
    )
    if reuses:
        actions.append(destroy_reused(session, call, source, length))
    return then_barrier(session, in_turn(*actions))


@planned(
    FAMILY,
    *(
        signature
        for name, counts in (("Of", ""), ("ByCounts", ", Local<I> counts"))
        for signature in both_forms(
            f"<F, I = int32_t> WelfordFinalize{name}",
            f"Local<F> mean, Local<F> variance, Local<F> means, Local<F> squares{counts}",
            """uint32_t samples, uint32_t length, uint32_t head_samples, uint32_t head,
            uint32_t tail_samples, uint32_t tail, float lane_share, float sample_share""",
        )
    ),
)
def _finalize(
    session: Session,
    mean: Local,
    variance: Local,
    *,
    samples: int,
    length: int,
    head_samples: int,
    head: int,
    tail_samples: int,
    tail: int,
    lane_share: Value,
    sample_share: Value,
    scratch: Local | None = None,
    **tensors: Local,
) -> Action:
    call = "WelfordFinalize"
    require_call(session, call)
    check_rows(tensors["means"], 1, length, length)
    sources = means, squares, *counts = [matrix(r, t, 1, length) for r, t in tensors.items()]
    runs: tuple[tuple[int, int], ...] = ()
    if not counts and tail and tail_samples:
        message = f"the head and the tail of {call} have {head + tail} lanes, and not {length}"
        require(head + tail == length, message)
        runs = (head, head_samples), (tail, tail_samples)
    elif not counts:
        runs = ((length, samples),)
    share = lane_share if len(runs) == 1 else sample_share
    block = BLOCK_BYTES // _FLOAT_BYTES
    first, second = matrix("mean", mean, 1, block), matrix("variance", variance, 1, block)
    need = need_of(4 * REPEAT_BYTES, 2 * (REPEAT_BYTES + length * _FLOAT_BYTES))
    work = working_space(session, call, need, scratch, used_by(first, second, *sources))
    steps = in_safe_order(
        session,
        call,
        Result("final variance", [second, means, squares, *counts, share, sample_share], (runs,)),
        Result("final mean", [first, means, *counts, share], (runs,)),
    )
    return then_barrier(session, in_turn(work, *steps))
