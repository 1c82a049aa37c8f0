"""Runs a kernel under two opposite sets of conditions, and explains any difference."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from opbuild.native.source_lines import Line
from opbuild.sim.aicpu.buffers import bit_patterns, differing_spans
from opbuild.sim.aicpu.launch import NO_BLOCK, Conditions, Conflict, KernelRun, Pass
from opbuild.sim.kernel import Array

_FIRST = Conditions(fill=0xA5, reverse=False, guarded_end=True)
_SECOND = Conditions(fill=0x5A, reverse=True, guarded_end=False)
_MORE_FILLS = (0x3C, 0xC3, 0x69)

# Sums that shards add up under a lock round differently in another order.
_ROUNDING_STEPS = 64

Mask = NDArray[np.bool_]


class Written(NamedTuple):
    """Bytes of the outputs. An element counts once, however often it is written."""

    by_output: tuple[int, ...]
    # An element counts for the first block that wrote it.
    by_block: tuple[int, ...]


def checked_run(
    launch: KernelRun, padding: Sequence[Mask | None]
) -> tuple[list[Array], Pass, Written]:
    """The outputs of the first pass. What is wrong goes to the launch's findings."""
    first = launch.run(_FIRST)
    results = [buffer.tensor.copy() for buffer in launch.outputs]
    launch.printed = first.printed
    second = launch.run(_SECOND)
    _check_shapes(launch, first)
    written = _count_written(launch, results, first, second)

    unsteady = {}
    for index, result in enumerate(results):
        other = launch.outputs[index].elements
        if not any(differing_spans(bit_patterns(result), other)):
            continue
        differs = bit_patterns(result) != other
        differs[math.prod(first.shapes[index]) :] = False
        if index < len(padding) and (ignored := padding[index]) is not None:
            differs &= ~ignored.reshape(-1)
        if differs.any():
            unsteady[index] = differs, _holds_fill(result, _FIRST) & _holds_fill(other, _SECOND)

    conflicting = _check_conflicts(launch, first, second)
    for index, (differs, kept_fill) in unsteady.items():
        differs &= ~_check_written(launch, index, differs & kept_fill)
        if differs.any() and index not in conflicting:
            _explain_difference(launch, index, results[index], differs)
    return results, first, written


def _count_written(
    launch: KernelRun, results: Sequence[Array], first: Pass, second: Pass
) -> Written:
    """A write that happens to match one pass's fill shows in the other."""
    by_output, by_block = [], np.zeros(launch.block_count or 1, np.int64)
    for index, (buffer, result) in enumerate(zip(launch.outputs, results, strict=True)):
        if first.writers:
            forward, backward = first.writers[index], second.writers[index]
            writers = np.where(forward == NO_BLOCK, backward, forward)
            counts = [int(np.count_nonzero(writers == block)) for block in range(len(by_block))]
        elif buffer in launch.filled:
            counts = [int(np.count_nonzero(bit_patterns(result) != bit_patterns(buffer.like)))]
        elif any(differing_spans(bit_patterns(result), buffer.elements)):
            kept_fill = _holds_fill(result, _FIRST) & _holds_fill(buffer.elements, _SECOND)
            counts = [int(np.count_nonzero(~kept_fill))]
        else:
            counts = [result.size]
        sizes_bytes = np.array(counts) * result.itemsize
        by_block += sizes_bytes
        by_output.append(int(sizes_bytes.sum()))
    return Written(tuple(by_output), tuple(by_block.tolist()))


def _check_shapes(launch: KernelRun, finished: Pass) -> None:
    for index, buffer in enumerate(launch.outputs):
        shape, allocated = finished.shapes[index], buffer.like.shape
        if index not in launch.target.computed_outputs:
            if math.prod(shape) != buffer.like.size:
                message = (
                    f"the kernel gives {buffer.name} the shape {list(shape)}, but inference fixed "
                    f"it at {list(allocated)}; an output that the kernel shapes needs max_shape"
                )
                launch.report("mismatch", message)
            finished.shapes[index] = allocated
        elif min(shape, default=0) < 0 or math.prod(shape) > buffer.like.size:
            message = (
                f"the shape {list(shape)} does not fit {buffer.name}, which is {list(allocated)}"
            )
            launch.report("out-of-bounds", message)
            finished.shapes[index] = allocated


def _holds_fill(array: Array, conditions: Conditions) -> Mask:
    elements = bit_patterns(array)
    fill = np.full(array.itemsize, conditions.fill, np.uint8).view(elements.dtype)
    holds: Mask = elements == fill
    return holds


def _check_written(launch: KernelRun, index: int, unwritten: Mask) -> Mask:
    """Narrows the suspects down to those that keep any fill: random bytes match two by chance."""
    buffer = launch.outputs[index]
    for fill in _MORE_FILLS:
        if not unwritten.any():
            break
        conditions = _FIRST._replace(fill=fill)
        launch.run(conditions)
        unwritten &= _holds_fill(buffer.elements, conditions)
    if unwritten.any():
        count, first = np.count_nonzero(unwritten), unwritten.argmax()
        message = f"{count} of the {unwritten.size} elements of {buffer.name} are never written"
        launch.report("unwritten-output", f"{message}, starting at {first}")
    return unwritten


def _check_conflicts(launch: KernelRun, first: Pass, second: Pass) -> set[int]:
    """The outputs in which two blocks write different values to one element."""
    by_line: dict[tuple[int, Line | None], Conflict] = {}
    for conflict in (*first.conflicts.values(), *second.conflicts.values()):
        line = launch.line_writing(conflict.output, conflict.blocks[1], _FIRST)
        by_line.setdefault((conflict.output, line), conflict)
    for (_, line), conflict in by_line.items():
        earlier, later = conflict.blocks
        message = (
            f"blocks {earlier} and {later} write different values to element {conflict.element} "
            f"of {launch.outputs[conflict.output].name}"
        )
        launch.report("race", message, line)
    conflicting = {output for output, _ in by_line}
    for index, (forward, backward) in enumerate(zip(first.writers, second.writers, strict=True)):
        if index in conflicting or not any(differing_spans(forward, backward)):
            continue
        shared = (forward != backward) & (forward != NO_BLOCK) & (backward != NO_BLOCK)
        if shared.any():
            element = int(shared.argmax())
            earlier, later = int(forward[element]), int(backward[element])
            name = launch.outputs[index].name
            message = f"blocks {earlier} and {later} both write element {element} of {name}"
            launch.report("race", message, launch.line_writing(index, later, _FIRST), "warning")
    return conflicting


def _explain_difference(launch: KernelRun, index: int, result: Array, differs: Mask) -> None:
    """Changes one condition at a time, to find the one that the output depends on."""

    def first_change(conditions: Conditions) -> int | None:
        launch.run(conditions)
        buffer = launch.outputs[index]
        changed = differs & (bit_patterns(result) != buffer.elements)
        if conditions.reverse and result.dtype.kind in "fc":
            tolerance = _ROUNDING_STEPS * np.finfo(result.dtype).eps
            is_close = np.isclose(result, buffer.tensor, rtol=tolerance, atol=0, equal_nan=True)
            changed &= ~is_close.reshape(-1)
        return int(changed.argmax()) if changed.any() else None

    name = launch.outputs[index].name
    if first_change(_FIRST) is not None:
        # It differs under the same conditions too, as a random number generator's output does.
        return
    if (element := first_change(_FIRST._replace(reverse=True))) is not None:
        order = "the order of blocks or of ParallelFor shards"
        launch.report("race", f"element {element} of {name} depends on {order}")
    elif (element := first_change(_SECOND._replace(reverse=False))) is not None:
        message = f"element {element} of {name} depends on memory that was never written"
        launch.report("uninitialized", message)
