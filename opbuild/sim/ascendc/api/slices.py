"""DataCopy of slices of tensors."""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

from opbuild.sim.ascendc.api.copies import FAMILY, move
from opbuild.sim.ascendc.bridge.arguments import Local, Tensor
from opbuild.sim.ascendc.bridge.table import Action, planned, struct
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES

# The vendor's library lists the start of each row in an array of this length.
_MOST_ROWS = 1536
_SLICES = "SliceInfo targets[8], SliceInfo sources[8], uint32_t rank"

struct(
    "SliceInfo",
    """uint32_t startIndex, uint32_t endIndex = 31, uint32_t stride, uint32_t burstLen = 32,
    uint32_t shapeValue""",
    4,
    5,
)


def _starts_by_axis(slices: Sequence[Any], itemsize: int) -> list[range]:
    """The byte offsets of the bursts along each axis, from the innermost one."""
    axes, pitch = [], itemsize
    for axis, part in enumerate(slices):
        require(part.shapeValue, "a sliced copy needs shapes, in SliceInfo or from SetShapeInfo")
        require(part.burstLen, "burstLen must not be 0")
        require(not axis or part.burstLen == 1, "burstLen must be 1, except in the first SliceInfo")
        first, last = part.startIndex, part.endIndex
        fits = first <= last <= part.shapeValue
        require(fits, f"a slice from {first} to {last} does not fit a shape of {part.shapeValue}")
        length = 1 if axis else part.burstLen * BLOCK_BYTES // itemsize
        period = length + part.stride
        count, rest = divmod(last - first + 1 + part.stride, period)
        message = f"a slice from {first} to {last} does not end with a burst of {length} elements"
        require(axis or not rest, message)
        axes.append(range(pitch * first, pitch * (first + count * period), pitch * period))
        pitch *= part.shapeValue
    return axes


def _burst_starts(axes: Sequence[range]) -> list[int]:
    rows = prod(map(len, axes[1:]))
    require(rows <= _MOST_ROWS, f"a sliced copy takes at most {_MOST_ROWS} rows, not {rows}")
    return [sum(offsets) for offsets in product(*reversed(axes))]


@planned(
    FAMILY,
    f"<T> opbuild::CopySlices(Local<T> dst, Global<T> src, {_SLICES})",
    f"<T> opbuild::CopySlices(Global<T> dst, Local<T> src, {_SLICES})",
)
def _copy_slices(
    session: Session, dst: Tensor, src: Tensor, targets: Any, sources: Any, rank: int
) -> Action:
    chip = session.machine.chip
    require(1 <= rank <= len(sources), f"dimValue must be 1 to {len(sources)}, not {rank}")
    target_axes, source_axes = (
        _starts_by_axis(slices[:rank], dst.itemsize) for slices in (targets, sources)
    )
    to, at = _burst_starts(target_axes), _burst_starts(source_axes)
    in_a_row, length = len(source_axes[0]), sources[0].burstLen
    is_equal = (len(to), len(target_axes[0]), targets[0].burstLen) == (len(at), in_a_row, length)
    require(is_equal, "the two slices of a copy must have the same size")
    local, remote = (targets[0], sources[0]) if isinstance(dst, Local) else (sources[0], targets[0])
    has_odd_gaps = remote.stride * dst.itemsize % BLOCK_BYTES
    if has_odd_gaps and not ascendc_abilities(chip).slices_with_any_gap:
        # The library then moves each burst alone, and not to the places that the reference gives.
        message = (
            f"a sliced copy with gaps that are not whole blocks on {chip.name} is not modelled"
        )
        require(in_a_row <= (1 if local.stride else 2), message, "unsupported")
    return in_turn(
        *(
            move(session, dst.moved(target), src.moved(source), 1, length, 0, 0)
            for target, source in zip(to, at, strict=True)
        )
    )
