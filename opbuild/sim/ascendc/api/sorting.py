"""Sorting by falling score: of pairs of a score and an index, or on older chips of proposals."""

import ctypes
from types import SimpleNamespace
from typing import Any

from opbuild.sim.ascendc.api.rearrangement import copy_view
from opbuild.sim.ascendc.bridge.arguments import Local, Value
from opbuild.sim.ascendc.bridge.table import Action, immediate, planned, struct
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn, nothing, step
from opbuild.sim.machine.faults import Fault

FAMILY = "Sorting"
_PAIR_BYTES = 8
_PAIRS_PER_REPEAT = 32

struct(
    "MrgSort4Info",
    """uint16_t elementLengths[4], bool ifExhaustedSuspension, uint16_t validBit,
    uint8_t repeatTimes = 1""",
)
struct("MrgSortSrcList<T>", "Local<T> src1, Local<T> src2, Local<T> src3, Local<T> src4")


@planned(
    FAMILY, "<T> Sort32(Local<T> dst, Local<T> scores, Local<uint32_t> indices, int32_t repeats)"
)
def _sort_repeats(session: Session, repeats: int, **tensors: Local) -> Action:
    return step(session, "vsort32", list(tensors.values()), (repeats,))


@planned(FAMILY, "<T> RpSort16(Local<T> dst, Local<T> src, int32_t repeats)")
def _sort_proposals(session: Session, dst: Local, src: Local, repeats: int) -> Action:
    return step(session, "vrpsort16", (dst, src), (repeats,))


@planned(FAMILY, "<T> ProposalConcat(Local<T> dst, Local<T> src, int32_t repeats, int32_t field)")
def _set_field(session: Session, dst: Local, src: Local, repeats: int, field: int) -> Action:
    return step(session, "vconcat", (dst, src), (repeats, field))


@planned(FAMILY, "<T> ProposalExtract(Local<T> dst, Local<T> src, int32_t repeats, int32_t field)")
def _get_field(session: Session, dst: Local, src: Local, repeats: int, field: int) -> Action:
    return step(session, "vextract", (dst, src), (repeats, field))


def _merging(name: str, session: Session, dst: Local, runs: Any, how: Any) -> Action:
    parameters = (how.elementLengths, how.validBit, how.ifExhaustedSuspension, how.repeatTimes)
    merge: Any = step(session, name, (dst, *vars(runs).values()), parameters)

    def act() -> None:
        session.core.merged_counts = merge()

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
    _require_pairs(session)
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
    for result, count in zip(results.values(), session.core.merged_counts, strict=True):
        ctypes.c_uint16.from_address(result.get()).value = session.count_from(count)


@immediate(FAMILY, "opbuild::RequirePairs()")
def _require_pairs(session: Session) -> None:
    if not ascendc_abilities(session.machine.chip).sorts_pairs:
        message = f"the library's sorting on {session.machine.chip.name} is not modelled"
        raise Fault("unsupported", message)


@planned(
    FAMILY,
    """<T, bool is_whole> Sort(Local<T> dst, Local<T> scores, Local<uint32_t> indices,
    Local<T> scratch, int32_t repeats)""",
)
def _sort(
    session: Session, is_whole: bool, scratch: Local, repeats: int, **tensors: Local
) -> Action:
    _require_pairs(session)
    name = "sort" if is_whole else "vsort32"
    return step(session, name, list(tensors.values()), (repeats,)) if repeats else nothing


@planned(
    FAMILY, "<T> Extract(Local<T> scores, Local<uint32_t> indices, Local<T> pairs, int32_t repeats)"
)
def _extract(session: Session, scores: Local, indices: Local, pairs: Local, repeats: int) -> Action:
    _require_pairs(session)
    shape, second_halves = (repeats * _PAIRS_PER_REPEAT,), pairs.viewed("uint32").moved(4)
    return in_turn(
        copy_view(session, scores, pairs, shape, (_PAIR_BYTES // scores.itemsize,)),
        copy_view(session, indices, second_halves, shape, (2,)),
    )
