"""The library's calls on rows and sequences: sums, SoftMax, progressions and fills."""

from typing import Any

from opbuild.sim.ascendc.api.lanes import counter
from opbuild.sim.ascendc.api.library import SCRATCH, check_scratch
from opbuild.sim.ascendc.bridge.arguments import Global, Local, Value
from opbuild.sim.ascendc.bridge.table import Action, planned, struct
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn, nothing, step
from opbuild.sim.machine.checks.order import MTE3, S
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, whole_blocks

FAMILY = "Library rows"

for _name in ("SumParams", "MeanParams"):
    struct(_name, "uint32_t outter = 1, uint32_t inner, uint32_t n")
struct("SoftMaxShapeInfo", "uint32_t srcM, uint32_t srcK, uint32_t oriSrcM, uint32_t oriSrcK")
struct(
    "SelectWithBytesMaskShapeInfo",
    "uint32_t firstAxis, uint32_t srcLastAxis, uint32_t maskLastAxis",
)


def _check_rows(src: Local, rows: int, length: int, pitch: int) -> None:
    counter(rows * pitch, [src])
    require(rows > 0 and 0 < length <= pitch, f"there cannot be {rows} rows of {length} in {pitch}")
    message = (
        f"rows must be whole {BLOCK_BYTES}-byte blocks apart, not {pitch * src.itemsize} bytes"
    )
    require(pitch * src.itemsize % BLOCK_BYTES == 0, message, "misaligned")


@planned(
    FAMILY,
    """<T> opbuild::ReduceMatrix(Local<T> dst, Local<T> src, uint8_t kind, bool of_rows,
    uint32_t rows, uint32_t length, bool is_padded)""",
)
def _reduce_matrix(
    session: Session,
    dst: Local,
    src: Local,
    kind: int,
    of_rows: bool,
    rows: int,
    length: int,
    is_padded: bool,
) -> Action:
    pitch = whole_blocks(length * src.itemsize) // src.itemsize if is_padded else length
    return _reduce(
        session, ("sum", "max", "min")[kind], dst, src, int(of_rows), rows, length, pitch
    )


def _reduce(session: Session, kind: str, dst: Local, src: Local, axis: int, *sizes: int) -> Action:
    _check_rows(src, *sizes)
    rows, length, pitch = sizes
    shapes = ((rows if axis else length,), (rows, length))
    return step(session, f"h_reduce_{kind}", (dst, src), (shapes, ((1,), (pitch, 1)), (axis,)))


@planned(
    FAMILY,
    *(
        f"""<T, int32_t axis = -1, bool reuses = false, bool is_basic = false>
        Sum(Local<T> dst, Local<T> src{scratch}, SumParams sizes)"""
        for scratch in SCRATCH
    ),
)
def _sum(session: Session, dst: Local, src: Local, sizes: Any, **rest: Any) -> Action:
    check_scratch(session, "Sum", rest.get("scratch"))
    return _reduce(session, "sum", dst, src, 1, sizes.outter, sizes.n, sizes.inner)


@planned(
    FAMILY,
    *(
        f"""<T, Sum = T, bool reuses = false, bool is_basic = false, int32_t axis = -1>
        Mean(Local<T> dst, Local<T> src{scratch}, MeanParams sizes)"""
        for scratch in SCRATCH
    ),
)
def _mean(session: Session, dst: Local, src: Local, sizes: Any, **rest: Any) -> Action:
    check_scratch(session, "Mean", rest.get("scratch"))
    _check_rows(src, sizes.outter, sizes.n, sizes.inner)
    return step(session, "of_rows", (dst, src), ("mean", sizes.outter, sizes.n, sizes.inner))


@planned(
    FAMILY,
    "<T> opbuild::SoftMaxOf(Local<T> dst, Local<T> src, SoftMaxShapeInfo sizes)",
    """<T, U> opbuild::SoftMaxOf(Local<T> dst, Local<U> softmax_sum, Local<U> softmax_max,
    Local<T> src, SoftMaxShapeInfo sizes)""",
)
def _softmax(session: Session, dst: Local, src: Local, sizes: Any, **statistics: Local) -> Action:
    rows = (sizes.srcM, sizes.oriSrcK, sizes.srcK)
    _check_rows(src, *rows)
    # The result comes last, since it may replace the source.
    results = {**statistics, "softmax": dst}
    return in_turn(*(step(session, "of_rows", (t, src), (f, *rows)) for f, t in results.items()))


_SELECT_TAIL = "Local<U> mask, Local<uint8_t> scratch, SelectWithBytesMaskShapeInfo sizes"


@planned(
    FAMILY,
    *(
        f"<T, U, bool reuses = true> SelectWithBytesMask(Local<T> dst, {sources}, {_SELECT_TAIL})"
        for sources in ("Local<T> src0, T src1", "T src0, Local<T> src1")
    ),
)
def _select_by_bytes(
    session: Session, dst: Local, src0: Any, src1: Any, mask: Local, sizes: Any, **_: Any
) -> Action:
    """A mask element of 0 chooses src0."""
    rows, length = sizes.firstAxis, sizes.srcLastAxis
    _check_rows(dst, rows, length, length)
    tensor, scalar, scalar_at = (src0, src1, 0) if isinstance(src0, Local) else (src1, src0, 1)
    flags = (sizes.maskLastAxis * mask.itemsize, mask.itemsize)
    views = (((rows, length),) * 3, ((length, 1), (length, 1), flags))
    return step(
        session, "h_sel", (dst, tensor, mask.viewed("bool")), (*views, scalar_at), (scalar,)
    )


@planned(
    FAMILY,
    "<T> ArithProgression(Local<T> dst, T first, T difference, int32_t count)",
    "<T> Arange(Local<T> dst, T first, T difference, int32_t count)",
)
def _progression(
    session: Session, dst: Local, first: Value, difference: Value, count: int
) -> Action:
    if counter(count % (1 << 64), [dst]) is None:
        return nothing
    return step(session, "progression", (dst,), (count,), (first, difference))


@planned(FAMILY, "<T> InitOutput(Global<T> dst, uint32_t count, T value = 0)")
def _fill(session: Session, dst: Global, count: int, value: Value) -> Action:
    return step(session, "fill_global", (dst,), (count,), (value,)) if count else nothing


@planned(
    FAMILY,
    "<T> InitGlobalMemory(Global<T> dst, uint64_t count, T value)",
    "<T> Fill(Global<T> dst, uint64_t count, T value)",
)
def _fill_and_wait(session: Session, **given: Any) -> Action:
    order = session.order
    return in_turn(_fill(session, **given), lambda: order.wait(S, order.signal(MTE3)))
