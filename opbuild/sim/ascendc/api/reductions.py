"""Sums, maxima and minima: of each repeat, block or pair, and of a whole tensor."""

from functools import cache, partial
from typing import Any

import numpy as np

from opbuild.sim.ascendc.api.lanes import mask_of, width_of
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
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn, nothing, step
from opbuild.sim.machine.checks.order import S, V
from opbuild.sim.machine.faults import Fault
from opbuild.sim.machine.operations.computation import Computation

FAMILY = "Reduction"

_LAYOUTS = {
    "ORDER_VALUE_INDEX": "value_index",
    "ORDER_INDEX_VALUE": "index_value",
    "ORDER_ONLY_VALUE": "value",
    "ORDER_ONLY_INDEX": "index",
}
enumeration("ReduceOrder", " ".join(_LAYOUTS))

_TEMPLATE = "<T, bool set_mask = true>"
_TENSORS = "Local<T> dst, Local<T> src"
_STRIDES = "int32_t dst_stride, int32_t block_stride, int32_t repeat_stride"
_MASKS = ("Lanes<int32_t> mask", "Bits mask")
_KINDS = {"Sum": "add", "Max": "max", "Min": "min"}


def _by_groups(
    name: str,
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
    selected = mask_of(mask, [src])
    if selected is None:
        return nothing
    layout = () if order is None else (_LAYOUTS[order],)
    parameters = (selected, repeats, dst_stride, block_stride, repeat_stride, *layout)
    reduce = step(session, name, (dst, src), parameters)
    if name != "vcadd":
        return reduce
    is_one_sum = repeats == 1 and (not mask.is_counter or mask.low <= width_of([src]))
    return in_turn(reduce, _keeping_sum(session, dst if is_one_sum else None))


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
    if not session.core.last_sum_bytes:
        raise Fault("unsupported", "GetAccVal is modelled only after a single sum")
    session.give_element(result, (session.on_chip.last_sum, 0), session.core.last_sum_bytes)


def _whole(
    kind: str,
    session: Session,
    dst: Local,
    src: Local,
    work: Local,
    mask: MaskRegister,
    repeats: int = 1,
    repeat_stride: int = 8,
    with_index: bool = False,
) -> Action:
    selected = mask_of(mask, [src])
    if selected is None:
        return nothing
    layout = () if kind == "add" else ("value_index" if with_index else "value",)
    parameters = (selected, repeats, repeat_stride, *layout)
    reduce = step(session, f"reduce_{kind}", (dst, src, work), parameters)
    # The vendor's library finishes on the scalar unit, which waits for the vector unit.
    order = session.order
    keep = _keeping_sum(session, dst if kind == "add" else None)
    return in_turn(reduce, keep, lambda: order.wait(S, order.signal(V)))


for _call, _kind in _KINDS.items():
    _order = "" if _kind == "add" else ", ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX"
    _index = "" if _kind == "add" else ", bool with_index = false"
    _head = f"{_TEMPLATE} Reduce{_call}({_TENSORS}, Local<T> work"
    declare(f"{_head}, Count<int32_t> mask{_index})", partial(_whole, _kind), FAMILY)
    for _mask in _MASKS:
        declare(
            f"{_head}, {_mask}, int32_t repeats, int32_t repeat_stride{_index})",
            partial(_whole, _kind),
            FAMILY,
        )
        declare(
            f"""{_TEMPLATE} WholeReduce{_call}({_TENSORS}, {_mask}, int32_t repeats,
            {_STRIDES}{_order})""",
            partial(_by_groups, f"vc{_kind}"),
            FAMILY,
        )
        declare(
            f"{_TEMPLATE} BlockReduce{_call}({_TENSORS}, int32_t repeats, {_mask}, {_STRIDES})",
            partial(_by_groups, f"vcg{_kind}"),
            FAMILY,
        )
for _mask in _MASKS:
    declare(
        f"{_TEMPLATE} PairReduceSum({_TENSORS}, int32_t repeats, {_mask}, {_STRIDES})",
        partial(_by_groups, "vcpadd"),
        FAMILY,
    )


@planned(
    FAMILY,
    f"""{_TEMPLATE} RepeatReduceSum({_TENSORS}, int32_t repeats, Lanes<int32_t> mask,
    int32_t unused, int32_t block_stride, int32_t dst_stride, int32_t repeat_stride)""",
)
def _sum_repeats(session: Session, unused: int, **given: Any) -> Action:
    return _by_groups("vcadd", session, **given)
