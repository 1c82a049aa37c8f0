"""Sums, maxima and minima: of each repeat, block or pair, and of a whole tensor."""

from functools import cache, partial
from typing import Any

import numpy as np

from opbuild.sim.ascendc.api.lanes import as_used, counter, mask_of, width_of
from opbuild.sim.ascendc.api.operands import (
    address_of,
    misalignment,
    require_aligned,
    require_normal_mode,
    use_work_tensor,
    without_feedback,
)
from opbuild.sim.ascendc.bridge.arguments import Local, MaskRegister, Value
from opbuild.sim.ascendc.bridge.buffers import scalar_pattern
from opbuild.sim.ascendc.bridge.table import (
    Action,
    Serving,
    declare,
    enumeration,
    immediate,
    planned,
)
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn, nothing, step
from opbuild.sim.machine.checks.order import S, V
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.memory.patterns import (
    BLOCK_BYTES,
    BLOCKS_PER_REPEAT,
    REPEAT_BYTES,
    whole_blocks,
)
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.lanes import Mask, active_lanes, counted
from opbuild.sim.machine.operations.table import instructions

FAMILY = "Reduction"

_LAYOUTS = {
    "ORDER_VALUE_INDEX": "value_index",
    "ORDER_INDEX_VALUE": "index_value",
    "ORDER_ONLY_VALUE": "value",
    "ORDER_ONLY_INDEX": "index",
}
enumeration("ReduceOrder", " ".join(_LAYOUTS))
enumeration("ReduceType", "SUM MAX MIN")

_TEMPLATE = "<T, bool set_mask = true>"
_TENSORS = "Local<T> dst, Local<T> src"
_STRIDES = "int32_t dst_stride, int32_t block_stride, int32_t repeat_stride"
_MASKS = {"Lanes": "Lanes<int32_t> mask", "Bits": "Bits mask"}
_KINDS = {"Sum": "add", "Max": "max", "Min": "min"}
_ORDER = ", ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX"
_INDEX_BYTES = 4


def _by_groups(
    name: str,
    form: str,
    session: Session,
    dst: Local,
    src: Local,
    mask: MaskRegister,
    repeats: int,
    dst_stride: int,
    block_stride: int,
    repeat_stride: int,
    order: str | None = None,
) -> Action:
    mask = as_used(session, form, mask)
    selected = mask_of(mask, [src])
    if selected is None:
        return nothing
    chip = session.machine.chip
    abilities = ascendc_abilities(chip)
    if repeats > 1 and not dst_stride:
        message = f"{chip.name} does not take a dstRepStride of 0"
        require(abilities.reduces_with_stride_0, message, "unsupported-on-soc")
    if order is not None:
        message = f"{chip.name} does not have {order}"
        require(order in abilities.reduce_orders, message, "unsupported-on-soc")
        _check_index_alignment(session, dst, _LAYOUTS[order])
    elif name.startswith("vcg"):
        require_aligned("dst", dst, BLOCKS_PER_REPEAT * dst.itemsize)
    if abilities.register_instructions and order is None and name != "vcadd":
        name += "_filling"
    layout = () if order is None else (_LAYOUTS[order],)
    parameters = (selected, repeats, dst_stride, block_stride, repeat_stride, *layout)
    reduce = without_feedback(session, name, (dst, src), parameters)
    if name != "vcadd":
        return reduce
    is_one_sum = repeats == 1 and (not mask.is_counter or mask.low <= width_of([src]))
    return in_turn(reduce, _keeping_sum(session, dst if is_one_sum else None))


def _check_index_alignment(session: Session, dst: Local, layout: str) -> None:
    if layout == "value":
        return
    require_aligned("dst", dst, _INDEX_BYTES)
    # The reference asks for this too, but the vendor's own checks do not.
    if layout != "index" and (problem := misalignment("dst", dst, 2 * dst.itemsize)):
        session.machine.report("misaligned", "warning", "dst", problem)


def _keeping_sum(session: Session, result: Local | None) -> Action:
    size_bytes = 0 if result is None else result.itemsize
    operands = [(session.on_chip.last_sum, 0)]
    if result is not None:
        operands.append((result.buffer, result.offset))

    def copy() -> None:
        session.port.perform(_copy_of(size_bytes), operands, ())

    def keep() -> None:
        session.core.last_sum_bytes = size_bytes
        if size_bytes:
            session.on_values(copy)

    return keep


@cache
def _copy_of(size_bytes: int) -> Computation:
    return Computation([scalar_pattern(size_bytes)] * 2, np.positive, taint=None)


@immediate(FAMILY, "opbuild::LastSum(Out<uint64_t> result)", serving=Serving.TOGETHER)
def _last_sum(session: Session, result: Value) -> None:
    chip = session.machine.chip
    if not ascendc_abilities(chip).accumulates_sums:
        raise Fault("unsupported-on-soc", f"{chip.name} does not have GetAccVal")
    if not session.core.last_sum_bytes:
        raise Fault("unsupported", "GetAccVal is modelled only after a single sum")
    session.give_element(result, (session.on_chip.last_sum, 0), session.core.last_sum_bytes)


def _work_bytes(kind: str, repeats: int, with_index: bool, itemsize: int) -> int:
    """Each round stores its results. To find the index, all rounds are kept, a block apart."""
    size_bytes = repeats * itemsize * (1 if kind == "add" else 2)
    start = 0
    while with_index and size_bytes > 2 * itemsize:
        start += whole_blocks(size_bytes)
        size_bytes = -(-size_bytes // REPEAT_BYTES) * 2 * itemsize
    return start + size_bytes


def _is_read_later(work: Local, src: Local, mask: Mask, repeats: int, repeat_stride: int) -> bool:
    """Whether the result of the first repeat lands on an element of a later one."""
    distance, pitch = address_of(work) - address_of(src), repeat_stride * BLOCK_BYTES
    if (count := counted(mask)) is not None:
        return REPEAT_BYTES <= distance < count * src.itemsize
    lanes = active_lanes(mask, width_of([src]))
    return bool(np.isin(distance - np.arange(1, repeats) * pitch, lanes * src.itemsize).any())


def _then_wait(session: Session, *actions: Action) -> Action:
    """The vendor's library finishes on the scalar unit, which waits for the vector unit."""
    order = session.order
    return in_turn(*actions, lambda: order.wait(S, order.signal(V)))


def _in_rounds(
    kind: str,
    session: Session,
    dst: Local,
    src: Local,
    work: Local,
    mask: Mask,
    repeats: int = 1,
    repeat_stride: int = 8,
    with_index: bool = False,
) -> Action:
    """Reduces each repeat into `work`, and then those results. A partial repeat comes last."""
    layout = "value_index" if with_index else "value"
    parameters = (mask, repeats, repeat_stride, layout, False)
    reduce = step(session, f"whole_{kind}", (dst, src), parameters)
    width, has_tail = width_of([src]), False
    if (count := counted(mask)) is not None:
        repeats, has_tail = max(count // width, 1), count > width and count % width > 0
    is_one_round = repeats == 1 and not has_tail
    if with_index and (is_one_round or has_tail):
        _check_index_alignment(session, dst, layout)
    if with_index and is_one_round:
        return reduce
    require_aligned("the work tensor", work, work.itemsize if is_one_round else BLOCK_BYTES)
    if _is_read_later(work, src, mask, repeats, repeat_stride):
        message = (
            f"the work tensor overwrites a part of src before it is read, in {src.buffer.name}"
        )
        raise Fault("overlap", message)
    size_bytes = _work_bytes(kind, repeats, with_index, src.itemsize)
    size_bytes = max(size_bytes, 2 * src.itemsize * has_tail)
    spoil = use_work_tensor(session, work, size_bytes, dst, (1 + with_index) * dst.itemsize)
    if kind != "add":
        return _then_wait(session, reduce, spoil)
    forget = _keeping_sum(session, None)
    if count is None and repeats > width:
        return in_turn(reduce, spoil, forget)
    return _then_wait(session, reduce, spoil, forget)


def _of_repeats(
    kind: str, session: Session, src: Local, mask: MaskRegister, repeats: int, **given: Any
) -> Action:
    require_normal_mode(session, bool(mask.is_counter))
    selected = mask_of(mask._replace(is_counter=0), [src])
    if selected is None or not repeats:
        return nothing
    return _in_rounds(kind, session, src=src, mask=selected, repeats=repeats, **given)


def _of_count(
    kind: str, session: Session, src: Local, count: int, counts: bool, **given: Any
) -> Action:
    require_normal_mode(session, counts)
    selected = counter(count % (1 << 64), [src])
    return (
        nothing if selected is None else _in_rounds(kind, session, src=src, mask=selected, **given)
    )


_WHOLE = f"{_TENSORS}, Local<T> work"


@planned(FAMILY, f"{_TEMPLATE} ReduceSum({_WHOLE}, Count<int32_t> mask, Mode counts)")
def _sum_count(
    session: Session, dst: Local, src: Local, work: Local, mask: MaskRegister, counts: bool
) -> Action:
    if not ascendc_abilities(session.machine.chip).accumulates_sums:
        return _of_count("add", session, src, mask.argument, counts, dst=dst, work=work)
    selected = mask_of(mask, [src])
    if selected is None:
        return nothing
    reduce = step(session, "whole_add", (dst, src), (selected, 1, 8, "value", True))
    return _then_wait(session, reduce, _keeping_sum(session, dst))


for _call, _kind in _KINDS.items():
    _order = "" if _kind == "add" else _ORDER
    _index = "" if _kind == "add" else ", bool with_index = false"
    if _kind != "add":
        declare(
            f"""<T> Reduce{_call}({_WHOLE}, int32_t count{_index}, Mode counts);
            LeaveReducedCount<T>(count)""",
            partial(_of_count, _kind),
            FAMILY,
        )
    for _form, _mask in _MASKS.items():
        declare(
            f"""<T> Reduce{_call}({_WHOLE}, {_mask}, int32_t repeats,
            int32_t repeat_stride{_index}); LeaveReduced(repeats > 1)""",
            partial(_of_repeats, _kind),
            FAMILY,
        )
        declare(
            f"""{_TEMPLATE} WholeReduce{_call}({_TENSORS}, {_mask}, int32_t repeats,
            {_STRIDES}{_order})""",
            partial(_by_groups, f"vc{_kind}", _form),
            FAMILY,
        )
        for _name in (f"BlockReduce{_call}", f"opbuild::BlockReduce{_call}"):
            declare(
                f"{_TEMPLATE} {_name}({_TENSORS}, int32_t repeats, {_mask}, {_STRIDES})",
                partial(_by_groups, f"vcg{_kind}", _form),
                FAMILY,
            )
for _form, _mask in _MASKS.items():
    declare(
        f"{_TEMPLATE} PairReduceSum({_TENSORS}, int32_t repeats, {_mask}, {_STRIDES})",
        partial(_by_groups, "vcpadd", _form),
        FAMILY,
    )


@planned(
    FAMILY,
    f"""{_TEMPLATE} RepeatReduceSum({_TENSORS}, int32_t repeats, Lanes<int32_t> mask,
    int32_t unused, int32_t block_stride, int32_t dst_stride, int32_t repeat_stride)""",
)
def _sum_repeats(session: Session, unused: int, **given: Any) -> Action:
    return _by_groups("vcadd", "Lanes", session, **given)


def _by_type(
    prefix: str, form: str, session: Session, kind: str, order: str | None = None, **given: Any
) -> Action:
    name = prefix + _KINDS[kind.title()]
    require(name in instructions(), f"ReducePairElem takes only ReduceType::SUM, not {kind}")
    return _by_groups(name, form, session, order=None if kind == "SUM" else order, **given)


for _call, _prefix, _order in (
    ("ReduceRepeat", "vc", _ORDER),
    ("ReduceDataBlock", "vcg", ""),
    ("ReducePairElem", "vcp", ""),
):
    for _form, _mask in _MASKS.items():
        declare(
            f"""<ReduceType kind, T, U, bool set_mask = true> {_call}(Local<T> dst, Local<U> src,
            {_mask}, int32_t repeats, {_STRIDES}{_order})""",
            partial(_by_type, _prefix, _form),
            FAMILY,
        )
