"""The library's calls on rows: sums, means and reductions by pattern."""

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
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn, step
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, REPEAT_BYTES, whole_blocks
from opbuild.sim.machine.operations.table import require_listed

FAMILY = "Library rows"
_FLOAT_BYTES = 4
# In the order of the numbers that library.h passes: the call, its reduction and its dtypes.
_BY_PATTERN = (
    ("ReduceSum", "sum", ("float32",)),
    ("ReduceMean", "sum", ("float32",)),
    ("ReduceMax", "max", ("float16", "float32")),
    ("ReduceMin", "min", ("float16", "float32")),
)

for _name in ("SumParams", "MeanParams"):
    struct(_name, "uint32_t outter = 1, uint32_t inner, uint32_t n")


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
