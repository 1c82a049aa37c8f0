"""The library's calls on rows: sums, means, reductions by pattern and SoftMax."""

from typing import Any

from opbuild.sim.ascendc.api.arithmetic import over_count
from opbuild.sim.ascendc.api.lanes import counter
from opbuild.sim.ascendc.api.working_space import (
    OWN_SCRATCH,
    RESETS_MASK,
    SCRATCH,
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
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, REPEAT_BYTES, whole_blocks
from opbuild.sim.machine.operations.table import require_listed

FAMILY = "Library rows"
_FLOAT_BYTES = 4
_REPEAT_FLOATS = REPEAT_BYTES // _FLOAT_BYTES
# In the order of the numbers that library.h passes: the call, its reduction and its dtypes.
_BY_PATTERN = (
    ("ReduceSum", "sum", ("float32",)),
    ("ReduceMean", "sum", ("float32",)),
    ("ReduceMax", "max", ("float16", "float32")),
    ("ReduceMin", "min", ("float16", "float32")),
)

for _name in ("SumParams", "MeanParams"):
    struct(_name, "uint32_t outter = 1, uint32_t inner, uint32_t n")
struct("SoftMaxShapeInfo", "uint32_t srcM, uint32_t srcK, uint32_t oriSrcM, uint32_t oriSrcK")


def check_rows(src: Local, rows: int, length: int, pitch: int) -> None:
    counter(rows * pitch, [src])
    require(rows > 0 and 0 < length <= pitch, f"there cannot be {rows} rows of {length} in {pitch}")
    message = (
        f"rows must be whole {BLOCK_BYTES}-byte blocks apart, not {pitch * src.itemsize} bytes"
    )
    require(pitch * src.itemsize % BLOCK_BYTES == 0, message, "misaligned")


def _first_fold(length: int) -> int:
    """A tree of additions first folds a length to the largest power of 2 below it."""
    return 1 << (length - 1).bit_length() >> 1


def _folding_bytes(kind: str, of_rows: bool, rows: int, length: int, itemsize: int) -> int:
    row_bytes = length * itemsize
    if not of_rows:
        return _first_fold(rows) * whole_blocks(row_bytes)
    if kind == "sum":
        return rows * _first_fold(length) * itemsize if row_bytes > REPEAT_BYTES else 0
    if row_bytes <= BLOCK_BYTES:
        return 0
    return rows * (BLOCK_BYTES if row_bytes < REPEAT_BYTES else REPEAT_BYTES)


@planned(
    FAMILY,
    *(
        f"""<T, S = uint8_t> opbuild::ReduceMatrix(Local<T> dst, Local<T> src{scratch},
        uint8_t number, bool of_rows, bool reuses, uint32_t rows, uint32_t length,
        bool is_padded){RESETS_MASK}"""
        for scratch in OWN_SCRATCH
    ),
)
def _reduce_matrix(
    session: Session,
    dst: Local,
    src: Local,
    *,
    number: int,
    of_rows: bool,
    reuses: bool,
    rows: int,
    length: int,
    is_padded: bool,
    scratch: Local | None = None,
) -> Action:
    call, kind, dtypes = _BY_PATTERN[number]
    require_call(session, call)
    require_listed(session.machine.chip, dtypes, src.dtype)
    pitch = whole_blocks(length * src.itemsize) // src.itemsize
    message = f"{call} takes rows as padded to whole blocks, whatever srcInnerPad says"
    require(is_padded or pitch == length or rows == 1, message, "misaligned")
    check_rows(src, rows, length, pitch)
    results, terms = (rows, length) if of_rows else (length, rows)
    views = ((results,), (rows, length)), ((1,), (pitch, 1))
    actions = [step(session, f"h_reduce_{kind}", (dst, src), (*views, (int(of_rows),)))]
    if call == "ReduceMean":
        share = Value([1 / terms], 0, False)
        actions.append(over_count("vmuls", session, results, dst=dst, src=dst, scalar=share))

    operands = {"dst": bytes_of(dst, results), "src": bytes_of(src, rows * pitch)}
    size_bytes = _folding_bytes(kind, of_rows, rows, length, src.itemsize)
    if not reuses:
        actions.insert(0, working_space(session, call, need_of(size_bytes), scratch, operands))
    elif size_bytes and not shared(*operands.values()):
        actions.append(destroy_reused(session, call, src, rows * pitch))
    return then_barrier(session, in_turn(*actions))


def _of_rows(
    session: Session, call: str, dst: Local, src: Local, sizes: Any, widens: bool, **rest: Any
) -> Action:
    """The sum of each repeat of a row goes to the working space, and so does a widened row."""
    require_call(session, call)
    rows = sizes.outter, sizes.n, sizes.inner
    check_rows(src, *rows)
    itemsize = _FLOAT_BYTES if widens else src.itemsize
    repeats = -(-sizes.n * itemsize // REPEAT_BYTES)
    row_bytes = sizes.inner * itemsize * widens
    used_bytes = row_bytes + whole_blocks(repeats * itemsize) if widens or repeats > 1 else 0
    need = need_of(used_bytes)
    if call == "Mean" and used_bytes:
        # An author who took the vendor's figure gets a warning, and no error.
        need = need_of(row_bytes + whole_blocks(repeats), used_bytes, used_bytes)._replace(
            reason="although GetMeanMaxMinTmpSize gives less"
        )
    operands = {
        "dst": bytes_of(dst, sizes.outter),
        "src": bytes_of(src, sizes.outter * sizes.inner),
    }
    function = call.lower() + " in float32" * widens
    compute = step(session, "of_rows", (dst, src), (function, *rows))
    return in_turn(working_space(session, call, need, rest.get("scratch"), operands), compute)


@planned(
    FAMILY,
    *(
        f"""<T, int32_t axis = -1, bool reuses = false, bool is_basic = false>
        Sum(Local<T> dst, Local<T> src{scratch}, SumParams sizes); LeaveSummed<T>(sizes.n)"""
        for scratch in SCRATCH
    ),
)
def _sum(session: Session, **given: Any) -> Action:
    return _of_rows(session, "Sum", widens=False, **given)


@planned(
    FAMILY,
    *(
        f"""<T, type total = T, bool reuses = false, bool is_basic = false, int32_t axis = -1>
        Mean(Local<T> dst, Local<T> src{scratch}, MeanParams sizes); LeaveSummed<T>(sizes.n)"""
        for scratch in SCRATCH
    ),
)
def _mean(session: Session, src: Local, total: str, **given: Any) -> Action:
    require(total in (src.dtype, "float32"), f"Mean cannot add {src.dtype} in {total}")
    return _of_rows(session, "Mean", src=src, widens=total != src.dtype, **given)


@planned(
    FAMILY,
    *(
        f"""<T, U = T, S = uint8_t> opbuild::SoftMaxOf(Local<T> dst{sums}, Local<T> src{scratch},
        SoftMaxShapeInfo sizes, uint32_t tiled_rows, uint32_t tiled_pitch, uint32_t rows_at_once,
        bool reuses, bool is_basic){RESETS_MASK}"""
        for sums in ("", ", Local<U> sum, Local<U> max")
        for scratch in OWN_SCRATCH
    ),
)
def _softmax(
    session: Session,
    dst: Local,
    src: Local,
    *,
    sizes: Any,
    tiled_rows: int,
    tiled_pitch: int,
    rows_at_once: int,
    reuses: bool,
    is_basic: bool,
    scratch: Local | None = None,
    **statistics: Local,
) -> Action:
    """The library follows a tiling that fits the shape, and otherwise makes one for its space."""
    require_call(session, "SoftMax")
    is_tiled = (tiled_rows, tiled_pitch) == (sizes.srcM, sizes.srcK)
    rows, length, pitch = sizes.srcM if is_tiled else sizes.oriSrcM, sizes.oriSrcK, sizes.srcK
    check_rows(src, rows, length, pitch)
    message = "the tiling of SoftMax takes no row: SoftMaxTilingFunc got too little working space"
    require(rows_at_once or not is_tiled, message, "ub-overflow")
    if (
        is_basic
        and statistics
        and not ascendc_abilities(session.machine.chip).register_instructions
    ):
        _check_basic_block(rows, length, pitch, rows_at_once if is_tiled else rows)

    # For each row, in float32: a block for its maximum, a repeat, and a half row itself.
    block = BLOCK_BYTES // statistics.get("max", src).itemsize
    row_bytes = _FLOAT_BYTES * (block + _REPEAT_FLOATS + pitch * (src.dtype == "float16"))
    need = need_of(rows_at_once * row_bytes) if is_tiled else need_of(row_bytes, rows * row_bytes)
    operands = {"dst": bytes_of(dst, rows * pitch), "src": bytes_of(src, rows * pitch)}
    operands |= {name: bytes_of(tensor, rows * block) for name, tensor in statistics.items()}
    actions = [working_space(session, "SoftMax", need, scratch, operands)]
    # The result comes last, since it may replace the source.
    for name, tensor in (*statistics.items(), ("result", dst)):
        parameters = f"softmax {name}", rows, length, pitch
        actions.append(step(session, "of_rows", (tensor, src), parameters))
    is_apart = not shared(operands["dst"], operands["src"])
    if reuses and src.dtype == "float32" and not statistics and is_apart:
        actions.append(destroy_reused(session, "SoftMax", src, rows * pitch))
    return then_barrier(session, in_turn(*actions))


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
