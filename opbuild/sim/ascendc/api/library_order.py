"""TopK and CumSum, whose results depend on the order of a row's elements."""

from typing import Any

from opbuild.sim.ascendc.api.library_rows import FAMILY, check_rows
from opbuild.sim.ascendc.api.matrices import (
    FLOATS,
    matrix,
    padded,
    require_disjoint,
    result_step,
    used_by,
)
from opbuild.sim.ascendc.api.rearrangement import copy_view
from opbuild.sim.ascendc.api.sorting import require_pairs
from opbuild.sim.ascendc.api.working_space import (
    OWN_SCRATCH,
    RESETS_MASK,
    Need,
    Runs,
    need_of,
    require_call,
    then_barrier,
    working_space,
)
from opbuild.sim.ascendc.bridge.arguments import Local
from opbuild.sim.ascendc.bridge.table import Action, planned, struct
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.operations.table import require_listed

_SORTED_AT_ONCE = 32
_LONGEST_ROW = 4096
_TRANSPOSED_ROWS = 16

struct("TopKInfo", "int32_t outter = 1, int32_t inner, int32_t n")
struct("CumSumInfo", "uint32_t outter = 0, uint32_t inner = 0")


def _check_top_sizes(k: int, sizes: Any, is_small: bool) -> None:
    message = f"TopK needs 1 <= k <= n <= inner, and has {k}, {sizes.n} and {sizes.inner}"
    require(1 <= k <= sizes.n <= sizes.inner, message)
    longest = _SORTED_AT_ONCE if is_small else _LONGEST_ROW
    message = f"the inner of TopK must be a multiple of 32 up to {longest}, not {sizes.inner}"
    require(sizes.inner % _SORTED_AT_ONCE == 0 and sizes.inner <= longest, message)


@planned(
    FAMILY,
    *(
        f"""<T, I, F = bool, S = uint8_t> opbuild::{name}(Local<T> values, Local<I> indices,
        Local<T> src{more}{scratch}, int32_t k, TopKInfo sizes, bool is_largest, bool is_small,
        int32_t tiled_k, int32_t tiled_inner, int32_t tiled_results,
        uint32_t space_elements){RESETS_MASK}"""
        for name, more in (
            ("TopKOf", ""),
            ("TopKOfIndexed", ", Local<I> numbers"),
            ("TopKOfUnfinished", ", Local<F> finished"),
            ("TopKOfBoth", ", Local<I> numbers, Local<F> finished"),
        )
        for scratch in OWN_SCRATCH
    ),
)
def _top_k(
    session: Session,
    values: Local,
    indices: Local,
    src: Local,
    *,
    k: int,
    sizes: Any,
    is_largest: bool,
    is_small: bool,
    tiled_k: int,
    tiled_inner: int,
    tiled_results: int,
    space_elements: int,
    numbers: Local | None = None,
    finished: Local | None = None,
    scratch: Local | None = None,
) -> Action:
    require_call(session, "TopK")
    require_pairs(session)
    require_listed(session.machine.chip, FLOATS, src.dtype)
    _check_top_sizes(k, sizes, is_small)
    rows, inner = sizes.outter, sizes.inner
    check_rows(src, rows, sizes.n, inner)
    top = matrix("dstValue", values, rows, k, k if is_small else padded(values, k))
    places = matrix("dstIndex", indices, rows, k, k if is_small else padded(indices, k))
    # The tiling's number of results matters only where the library negates them.
    covers_results = tiled_results >= rows * top.view.pitch or is_largest
    message = "TopK with a tiling that was made for other sizes is not modelled"
    fits = tiled_inner >= rows * inner if is_small else tiled_inner == inner
    require(tiled_k == k and fits and covers_results, message, "unsupported")

    sources = [matrix("src", src, rows, inner)]
    if numbers is not None:
        sources.append(matrix("srcIndex", numbers, rows if is_small else 1, inner))
    if not is_small:
        require_disjoint("TopK", places, sources[0])
    need = need_of(space_elements * src.itemsize)
    actions = [
        working_space(session, "TopK", need, scratch, used_by(top, places, *sources)),
        result_step(session, "top indices", [places, *sources], k, is_largest),
        result_step(session, "top values", [top, sources[0]], k, is_largest),
    ]
    if finished is not None and not is_small:
        flags = matrix("finish", finished.as_bits(), rows, 1)
        actions.append(result_step(session, "unless finished", [places, places, flags], sizes.n))
    return in_turn(*(then_barrier(session, each) for each in actions))


def _summing_need(rows: int, length: int, itemsize: int, along_rows: bool) -> Need:
    """To add along rows, the library transposes them in groups, and float16 is widened."""
    is_half = itemsize == 2
    if not along_rows:
        return need_of(rows * length * 4 * is_half)
    group_bytes = _TRANSPOSED_ROWS * length * itemsize * (2 + is_half)
    groups = -(-rows // _TRANSPOSED_ROWS)
    return Need(group_bytes, lambda size: [Runs(min(groups, size // group_bytes) * group_bytes)])


@planned(
    FAMILY,
    *(
        f"""<T, S = uint8_t> opbuild::{name}(Local<T> dst{last}, Local<T> src{scratch},
        CumSumInfo sizes, bool along_rows){RESETS_MASK}"""
        for name, last in (("CumSumOf", ""), ("CumSumAndLastRow", ", Local<T> last_row"))
        for scratch in OWN_SCRATCH
    ),
)
def _cumulative_sums(
    session: Session,
    dst: Local,
    src: Local,
    sizes: Any,
    along_rows: bool,
    last_row: Local | None = None,
    scratch: Local | None = None,
) -> Action:
    require_call(session, "CumSum")
    require_listed(session.machine.chip, FLOATS, src.dtype)
    rows, length = sizes.outter, sizes.inner
    check_rows(src, rows, length, length)
    operands = matrix("dst", dst, rows, length), matrix("src", src, rows, length)
    need = _summing_need(rows, length, src.itemsize, along_rows)
    actions = [
        working_space(session, "CumSum", need, scratch, used_by(*operands)),
        result_step(session, "running sums", operands, -1 if along_rows else -2),
    ]
    if last_row is not None:
        last = dst.moved((rows - 1) * length * dst.itemsize)
        actions.append(copy_view(session, last_row, last, (length,), (1,)))
    return in_turn(*(then_barrier(session, each) for each in actions))
