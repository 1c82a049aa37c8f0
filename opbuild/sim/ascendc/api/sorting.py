"""Sorting by falling score: of pairs of a score and an index, or on older chips of proposals."""

import ctypes
from collections.abc import Sequence
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

from opbuild.sim.ascendc.api.operands import (
    address_of,
    require_aligned,
    require_apart,
    use_work_tensor,
    without_feedback,
)
from opbuild.sim.ascendc.api.rearrangement import copy_view
from opbuild.sim.ascendc.bridge.arguments import Local, Value
from opbuild.sim.ascendc.bridge.table import Action, immediate, planned, struct
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn, step
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.instructions.sorting import FIELDS
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES
from opbuild.sim.machine.operations.lanes import REPEATS
from opbuild.sim.machine.operations.table import check_range

FAMILY = "Sorting"
_PAIR_BYTES = 8
_PAIRS_PER_REPEAT = 32
_RUNS = 4
_LONGEST_RUN = 4095

struct(
    "MrgSort4Info",
    """uint16_t elementLengths[4], bool ifExhaustedSuspension, uint16_t validBit,
    uint16_t repeatTimes = 1""",
)
struct(
    "MrgSortSrcList<T>",
    "Local<T> src1, Local<T> src2, OptionalLocal<T> src3, OptionalLocal<T> src4",
)


@planned(
    FAMILY, "<T> Sort32(Local<T> dst, Local<T> scores, Local<uint32_t> indices, int32_t repeats)"
)
def _sort_repeats(session: Session, repeats: int, **tensors: Local) -> Action:
    return without_feedback(session, "vsort32", list(tensors.values()), (repeats,))


@planned(FAMILY, "<T> RpSort16(Local<T> dst, Local<T> src, int32_t repeats)")
def _sort_proposals(session: Session, dst: Local, src: Local, repeats: int) -> Action:
    return without_feedback(session, "vrpsort16", (dst, src), (repeats,))


@planned(FAMILY, "<T> ProposalConcat(Local<T> dst, Local<T> src, int32_t repeats, int32_t field)")
def _set_field(session: Session, dst: Local, src: Local, repeats: int, field: int) -> Action:
    return step(session, "vconcat", (dst, src), (repeats, field))


@planned(FAMILY, "<T> ProposalExtract(Local<T> dst, Local<T> src, int32_t repeats, int32_t field)")
def _get_field(session: Session, dst: Local, src: Local, repeats: int, field: int) -> Action:
    return step(session, "vextract", (dst, src), (repeats, field))


def _require_end_to_end(runs: Sequence[Local], how: Any, record_bytes: int) -> None:
    """Only four full runs of one length can repeat."""
    length, *others = how.elementLengths
    repeats = how.repeatTimes > 1 and len(runs) == _RUNS and not how.ifExhaustedSuspension
    if repeats and set(others) == {length}:
        gaps = {address_of(later) - address_of(run) for run, later in pairwise(runs)}
        message = "repeats of a merge whose runs do not lie end to end are not modelled"
        require(gaps == {length * record_bytes}, message, "unsupported")


def _merging(name: str, session: Session, dst: Local, runs: Any, how: Any) -> Action:
    count = min(how.validBit.bit_length(), _RUNS)
    used = list(vars(runs).values())[:count]
    require(None not in used, "validBit enables a list whose LocalTensor was never assigned")
    parameters = (how.elementLengths, how.validBit, how.ifExhaustedSuspension, how.repeatTimes)
    merge: Any = step(session, name, (dst, *used), parameters)
    of_pairs = name == "vmrgsort"
    _require_end_to_end(used, how, _PAIR_BYTES if of_pairs else FIELDS * dst.itemsize)
    if of_pairs:
        require_aligned("dst", dst, BLOCK_BYTES)
    if (longest := max(how.elementLengths[:count])) > _LONGEST_RUN:
        # The instruction has 16 bits for each length.
        message = f"the reference allows lists of at most {_LONGEST_RUN} elements, not {longest}"
        session.machine.report("bad-argument", "warning", "elementLengths", message)

    def act() -> None:
        counts = merge()
        session.core.merged_counts = counts if how.ifExhaustedSuspension else ()

    return act


@planned(FAMILY, "<T> MrgSort(Local<T> dst, MrgSortSrcList<T> runs, MrgSort4Info how)")
def _merge_pairs(session: Session, **given: Any) -> Action:
    return _merging("vmrgsort", session, **given)


@planned(FAMILY, "<T> MrgSort4(Local<T> dst, MrgSortSrcList<T> runs, MrgSort4Info how)")
def _merge_proposals(session: Session, **given: Any) -> Action:
    return _merging("vmrgsort4", session, **given)


@planned(
    FAMILY,
    """<T, bool suspends = false> MrgSort(Local<T> dst, MrgSortSrcList<T> runs, uint16_t lengths[4],
    Address<uint32_t> taken, uint16_t valid_bits, int32_t repeats)""",
)
def _merge_and_count(
    session: Session,
    suspends: bool,
    lengths: tuple[int, ...],
    taken: Value,
    valid_bits: int,
    repeats: int,
    **tensors: Any,
) -> Action:
    require_pairs(session)
    how = SimpleNamespace(
        elementLengths=lengths,
        validBit=valid_bits,
        ifExhaustedSuspension=suspends,
        repeatTimes=repeats,
    )

    def count() -> None:
        counts: list[Any] = list(map(session.count_from, session.core.merged_counts))
        (ctypes.c_uint32 * len(counts)).from_address(taken.get())[:] = counts

    merge = _merging("vmrgsort", session, how=how, **tensors)
    return in_turn(merge, count) if suspends else merge


@immediate(
    FAMILY, "GetMrgSortResult(Out<uint16_t> a, Out<uint16_t> b, Out<uint16_t> c, Out<uint16_t> d)"
)
def _merged_counts(session: Session, **results: Value) -> None:
    require(session.core.merged_counts, "GetMrgSortResult needs a merge with ifExhaustedSuspension")
    for result, count in zip(results.values(), session.core.merged_counts, strict=True):
        ctypes.c_uint16.from_address(result.get()).value = session.count_from(count)


@immediate(FAMILY, "opbuild::RequirePairs()")
def require_pairs(session: Session) -> None:
    if not ascendc_abilities(session.machine.chip).sorts_pairs:
        message = f"the library's sorting on {session.machine.chip.name} is not modelled"
        raise Fault("unsupported", message)


@planned(
    FAMILY,
    """<T, bool is_whole> Sort(Local<T> dst, Local<T> scores, Local<uint32_t> indices,
    Local<T> scratch, int32_t repeats)""",
)
def _sort(
    session: Session,
    is_whole: bool,
    dst: Local,
    scores: Local,
    indices: Local,
    scratch: Local,
    repeats: int,
) -> Action:
    require_pairs(session)
    tensors = (dst, scores, indices)
    sort_repeats = without_feedback(session, "vsort32", tensors, (repeats,))
    if not (is_whole and repeats):
        return sort_repeats
    # The rounds of merging go from the work tensor to `dst` and back.
    size_bytes = repeats * _PAIRS_PER_REPEAT * _PAIR_BYTES
    require_aligned("the work tensor", scratch, BLOCK_BYTES)
    spoil = use_work_tensor(session, scratch, size_bytes, dst, size_bytes)
    if repeats > 1:
        require_apart(("the work tensor", scratch, size_bytes), ("dst", dst, size_bytes))
    return in_turn(step(session, "sort", tensors, (repeats,)), spoil)


@planned(
    FAMILY,
    """<T> Extract(Local<T> scores, Local<uint32_t> indices, Local<T> pairs, int32_t repeats);
    LeaveCountAsBits(0)""",
)
def _extract(session: Session, scores: Local, indices: Local, pairs: Local, repeats: int) -> Action:
    require_pairs(session)
    check_range("repeatTime", repeats, REPEATS)
    for role, tensor in (("dstValue", scores), ("dstIndex", indices), ("sorted", pairs)):
        require_aligned(role, tensor, BLOCK_BYTES)
    shape, second_halves = (repeats * _PAIRS_PER_REPEAT,), pairs.viewed("uint32").moved(4)
    return in_turn(
        copy_view(session, scores, pairs, shape, (_PAIR_BYTES // scores.itemsize,)),
        copy_view(session, indices, second_halves, shape, (2,)),
    )
