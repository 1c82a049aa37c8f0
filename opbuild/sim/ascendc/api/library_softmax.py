"""The family of SoftMax, on rows in ND format."""

from typing import Any

from opbuild.sim.ascendc.api.library_rows import FAMILY, check_rows
from opbuild.sim.ascendc.api.matrices import FLOATS, Matrix, matrix, require_split_chip, result_step
from opbuild.sim.ascendc.api.working_space import (
    OWN_SCRATCH,
    RESETS_MASK,
    bytes_of,
    destroy_reused,
    need_of,
    require_call,
    shared,
    then_barrier,
    working_space,
)
from opbuild.sim.ascendc.bridge.arguments import Local, Value
from opbuild.sim.ascendc.bridge.table import Action, planned, struct
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn, step
from opbuild.sim.machine.checks.order import PIPES, V
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.instructions.shifted_softmax import HEAD_ELEMENTS, PARTS
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, REPEAT_BYTES
from opbuild.sim.machine.operations.table import require_listed

_FLOAT_BYTES = 4
_REPEAT_FLOATS = REPEAT_BYTES // _FLOAT_BYTES

struct("SoftMaxShapeInfo", "uint32_t srcM, uint32_t srcK, uint32_t oriSrcM, uint32_t oriSrcK")


def _signatures(name: str, tensors: str, flags: str = "") -> list[str]:
    return [
        f"""<T, U = T, S = uint8_t> opbuild::{name}({tensors}{scratch}, SoftMaxShapeInfo sizes,
        uint32_t tiled_rows, uint32_t tiled_pitch, uint32_t rows_at_once{flags}){RESETS_MASK}"""
        for scratch in OWN_SCRATCH
    ]


class _Rows:
    """The library follows a tiling that fits the shape, and otherwise makes one for its space."""

    def __init__(
        self,
        session: Session,
        call: str,
        src: Local,
        *,
        sizes: Any,
        tiled_rows: int,
        tiled_pitch: int,
        rows_at_once: int,
        scratch: Local | None = None,
    ) -> None:
        require_call(session, call)
        self.is_tiled = (tiled_rows, tiled_pitch) == (sizes.srcM, sizes.srcK)
        self.count = sizes.srcM if self.is_tiled else sizes.oriSrcM
        self.length, self.pitch = sizes.oriSrcK, sizes.srcK
        self.at_once = rows_at_once if self.is_tiled else self.count
        check_rows(src, self.count, self.length, self.pitch)
        message = f"the tiling of {call} takes no row: its function got too little working space"
        require(self.at_once, message, "ub-overflow")
        # A float16 row is widened in the working space.
        self.widened_floats = self.pitch * (src.dtype == "float16")
        self._session, self._call, self._scratch = session, call, scratch

    def work(self, row_floats: int, rows: dict[str, Local], blocks: dict[str, Local]) -> Action:
        """`blocks` are the operands with a block for each row."""
        row_bytes = _FLOAT_BYTES * row_floats
        most_bytes = self.at_once * row_bytes
        need = need_of(most_bytes if self.is_tiled else row_bytes, most_bytes)
        operands = {name: self.bytes_of(tensor) for name, tensor in rows.items()}
        for name, tensor in blocks.items():
            operands[name] = bytes_of(tensor, self.count * _block_of(tensor))
        return working_space(self._session, self._call, need, self._scratch, operands)

    def bytes_of(self, tensor: Local) -> range:
        return bytes_of(tensor, self.count * self.pitch)

    def step(self, result: str, *tensors: Local) -> Action:
        parameters = result, self.count, self.length, self.pitch
        return step(self._session, "softmax_rows", tensors, parameters)


def _block_of(tensor: Local) -> int:
    return BLOCK_BYTES // tensor.itemsize


@planned(
    FAMILY,
    *(
        signature
        for sums in ("", ", Local<U> sum, Local<U> max")
        for signature in _signatures(
            "SoftMaxOf", f"Local<T> dst{sums}, Local<T> src", ", bool reuses, bool is_basic"
        )
    ),
)
def _softmax(
    session: Session, dst: Local, src: Local, *, reuses: bool, is_basic: bool, **given: Any
) -> Action:
    statistics: dict[str, Local] = {n: given.pop(n) for n in ("sum", "max") if n in given}
    rows = _Rows(session, "SoftMax", src, **given)
    has_registers = ascendc_abilities(session.machine.chip).register_instructions
    if is_basic and statistics and not has_registers:
        _check_basic_block(rows.count, rows.length, rows.pitch, rows.at_once)

    floats = _block_of(statistics.get("max", src)) + _REPEAT_FLOATS + rows.widened_floats
    actions = [rows.work(floats, {"dst": dst, "src": src}, statistics)]
    # The result comes last, since it may replace the source.
    actions += (rows.step(name, each, src) for name, each in (*statistics.items(), ("result", dst)))
    is_apart = not shared(rows.bytes_of(dst), rows.bytes_of(src))
    if reuses and src.dtype == "float32" and not statistics and is_apart:
        actions.append(destroy_reused(session, "SoftMax", src, rows.count * rows.pitch))
    return then_barrier(session, in_turn(*actions))


@planned(
    FAMILY,
    *_signatures("SimpleSoftMaxOf", "Local<T> dst, Local<U> sums, Local<U> maxima, Local<T> src"),
)
def _simple_softmax(
    session: Session, dst: Local, sums: Local, maxima: Local, src: Local, **given: Any
) -> Action:
    rows = _Rows(session, "SimpleSoftMax", src, **given)
    work = rows.work(rows.widened_floats, {"dst": dst, "src": src}, {"sum": sums, "max": maxima})
    return then_barrier(session, in_turn(work, rows.step("shares", dst, src, maxima, sums)))


@planned(
    FAMILY,
    *_signatures(
        "SoftmaxFlashOf",
        """Local<T> dst, Local<U> sums, Local<U> maxima, Local<T> src, Local<T> decay,
        Local<U> old_sums, Local<U> old_maxima""",
        ", bool updates",
    ),
)
def _flash_softmax(
    session: Session, dst: Local, sums: Local, maxima: Local, src: Local, **given: Any
) -> Action:
    """Each result may replace the input of its kind, so the order matters."""
    decay, old_sums, old_maxima = (given.pop(name) for name in ("decay", "old_sums", "old_maxima"))
    updates = given.pop("updates")
    rows = _Rows(session, "SoftmaxFlashV2", src, **given)
    blocks = {"sum": sums, "max": maxima}
    if updates:
        blocks |= {"expMax": decay, "inSum": old_sums, "inMax": old_maxima}
        statistics = [
            rows.step("decay", decay, src, old_maxima),
            rows.step("updated sum", sums, src, old_maxima, old_sums),
            rows.step("max", maxima, src, old_maxima),
        ]
    else:
        statistics = [rows.step("sum", sums, src), rows.step("max", maxima, src)]
    floats = _block_of(maxima) + _REPEAT_FLOATS + rows.widened_floats
    work = rows.work(floats, {"dst": dst, "src": src}, blocks)
    steps = [work, *statistics, rows.step("powers", dst, src, maxima)]
    return in_turn(*(then_barrier(session, each) for each in steps))


@planned(
    FAMILY,
    *_signatures("SoftmaxGradOf", "Local<T> dst, Local<T> grad, Local<T> src", ", bool is_front"),
)
def _softmax_gradient(
    session: Session, dst: Local, grad: Local, src: Local, is_front: bool, **given: Any
) -> Action:
    rows = _Rows(session, "SoftmaxGrad", src, **given)
    floats = _block_of(src) + _REPEAT_FLOATS + rows.pitch + rows.widened_floats
    sources = {"grad": grad, "src": src}
    if is_front:
        steps = rows.work(floats, sources, {"dst": dst}), rows.step("gradient sum", dst, grad, src)
    else:
        steps = rows.work(floats, sources | {"dst": dst}, {}), rows.step("gradient", dst, grad, src)
    return then_barrier(session, in_turn(*steps))


@planned(
    FAMILY, *_signatures("LogSoftMaxOf", "Local<T> dst, Local<U> sum, Local<U> max, Local<T> src")
)
def _log_softmax(session: Session, dst: Local, src: Local, **given: Any) -> Action:
    statistics: dict[str, Local] = {name: given.pop(name) for name in ("sum", "max")}
    rows = _Rows(session, "LogSoftMax", src, **given)
    floats = _block_of(src) + _REPEAT_FLOATS + rows.widened_floats
    work = rows.work(floats, {"dst": dst, "src": src}, statistics)
    steps = (rows.step(name, each, src) for name, each in (*statistics.items(), ("logarithm", dst)))
    return then_barrier(session, in_turn(work, *steps))


@planned(FAMILY, f"<T, U> opbuild::BeginAdjusting(Local<T> rows, Local<U> maxima){RESETS_MASK}")
def _begin_adjusting(session: Session, rows: Local, maxima: Local) -> Action:
    """The scalar unit waits for the maxima."""
    require_call(session, "AdjustSoftMaxRes")
    for tensor in (rows, maxima):
        require_listed(session.machine.chip, FLOATS, tensor.dtype)
    return lambda: session.order.wait(PIPES.index("S"), session.order.signal(V))


@planned(
    FAMILY,
    *_signatures(
        "ShiftedSoftmaxOf",
        """Local<T> dst, Local<U> mean, Local<U> sum, Local<U> max, Local<T> src,
        OptionalLocal<T> expMax, OptionalLocal<U> inMean, OptionalLocal<U> inSum,
        OptionalLocal<U> inMax""",
        ", bool updates, uint32_t loop, uint32_t parts, float alpha",
    ),
)
def _shifted_softmax(
    session: Session,
    dst: Local,
    src: Local,
    *,
    updates: bool,
    loop: int,
    parts: int,
    alpha: Value,
    **given: Any,
) -> Action:
    """Each result may replace the input of its kind, so the order matters."""
    call = "SoftmaxFlashV3"
    require_split_chip(session, call)
    blocks = {name: given.pop(name) for name in ("mean", "sum", "max")}
    earlier = {name: given.pop(name) for name in ("expMax", "inMean", "inMax", "inSum")}
    if updates:
        require(all(earlier.values()), f"an operand of {call} was never assigned")
        require(loop, f"the loopCnt of {call} starts at 1")
        blocks |= earlier
    rows = _Rows(session, call, src, **given)
    _check_shifted(session, rows, src, blocks, parts)
    message = f"{call} with a tiling for other sizes is not modelled"
    require(rows.is_tiled, message, "unsupported")

    def written(name: str) -> Matrix:
        return matrix(name, blocks[name], rows.count, _block_of(blocks[name]))

    def read(*names: str) -> list[Matrix]:
        used = (name for name in names if name in blocks)
        return [matrix(name, blocks[name], rows.count, 1, _block_of(blocks[name])) for name in used]

    target, source = (matrix(r, t, rows.count, rows.pitch) for r, t in (("dst", dst), ("src", src)))
    results: list[tuple[str, list[Matrix | Value]]] = [
        ("sum", [written("sum"), source, *read("inMean", "inMax", "inSum"), alpha]),
        ("max", [written("max"), source, *read("inMean", "inMax"), alpha]),
        ("mean", [written("mean"), source, *read("inMean")]),
        ("powers", [target, source, *read("mean", "max"), alpha]),
    ]
    if updates:
        results.insert(0, ("decay", [written("expMax"), source, *read("inMean", "inMax"), alpha]))
    floats = (3 + updates) * _block_of(blocks["max"]) + _REPEAT_FLOATS + rows.pitch
    steps = [rows.work(floats, {"dst": dst, "src": src}, blocks)]
    steps += (result_step(session, f"shifted {name}", used, loop) for name, used in results)
    return in_turn(*(then_barrier(session, each) for each in steps))


def _check_shifted(
    session: Session, rows: _Rows, src: Local, blocks: dict[str, Local], parts: int
) -> None:
    call, machine = "SoftmaxFlashV3", session.machine
    require_listed(machine.chip, ("float16",), src.dtype)
    require_listed(machine.chip, ("float32",), blocks["max"].dtype)
    require(parts == PARTS, f"the splitMeanCnt of {call} must be {PARTS}, not {parts}")
    message = f"{call} takes rows with no padding, of a multiple of 64 from {HEAD_ELEMENTS} on"
    require(HEAD_ELEMENTS <= rows.length == rows.pitch and rows.pitch % 64 == 0, message)
    require(rows.count % 8 == 0, f"{call} takes rows in eights, not {rows.count}")
    for new, old in (("mean", "inMean"), ("max", "inMax")):
        if old in blocks and shared(bytes_of(blocks[new], 1), bytes_of(blocks[old], 1)):
            message = (
                f"the reference lets the {new} of {call} replace its {old}, and opbuild follows "
                f"it; the library's source writes the {new} before it last reads the {old}"
            )
            machine.report("overlap", "warning", new, message)


def _check_basic_block(rows: int, length: int, pitch: int, rows_at_once: int) -> None:
    message = f"with isBasicBlock, a row must be a multiple of 64 elements below 2048, not {pitch}"
    require(pitch % _REPEAT_FLOATS == 0 and pitch < 2048, message)
    message = f"with isBasicBlock, SoftMax takes all {pitch} elements of a row, and not {length}"
    require(length == pitch, message)
    require(rows % 8 == 0, f"with isBasicBlock, the rows must be a multiple of 8, not {rows}")
    message = (
        f"with isBasicBlock, SoftMax skips the {rows % rows_at_once} rows of the tiling's tail"
    )
    require(rows % rows_at_once == 0, message)
