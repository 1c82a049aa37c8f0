"""One pass of a kernel over its blocks, with faults traced to the tensor that they touch."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from opbuild.model.diagnostic import Finding, Severity
from opbuild.model.dtypes import DTYPES
from opbuild.native.guard import Crash
from opbuild.native.host.enums import format_number
from opbuild.native.host.stand_in import Loaded, Reply, refusal
from opbuild.native.source_lines import Line
from opbuild.sim.aicpu.buffers import GuardedBuffer, bit_patterns, differing_spans
from opbuild.sim.kernel import Array, Unsupported

NO_BLOCK = -1


class Conditions(NamedTuple):
    """What a correct kernel's result does not depend on."""

    # The byte that outputs hold at the start.
    fill: int
    # Whether blocks, and the shards of a ParallelFor, run from last to first.
    reverse: bool
    guarded_end: bool


class Conflict(NamedTuple):
    """An element that two blocks both changed."""

    output: int
    element: int
    blocks: tuple[int, int]


@dataclass
class Pass:
    shapes: list[tuple[int, ...]]
    printed: str = ""
    # For each element of each output, the block that changed it first. Empty for one block.
    writers: list[Array] = field(default_factory=list)
    # The first in each output, for each block that came later.
    conflicts: dict[tuple[int, int], Conflict] = field(default_factory=dict)


class Stopped(Exception):
    """The kernel did not finish. The reason is among the launch's findings."""


@dataclass(frozen=True)
class Target:
    """A registered kernel, and how it is called."""

    loaded: Loaded
    op_type: str
    line: Line
    cpu_count: int
    cpu_seconds: float
    computed_outputs: Collection[int]
    input_formats: Sequence[str]
    output_formats: Sequence[str]


class KernelRun:
    def __init__(
        self,
        target: Target,
        inputs: Sequence[Array],
        outputs: Sequence[Array],
        attrs: dict[str, Any],
        block_count: int | None,
        prefilled: Collection[int],
        in_place: Sequence[Array],
    ) -> None:
        """Without a `block_count`, the kernel runs once and gets no block attributes."""
        self.target = target
        self.block_count = block_count
        self.findings: list[Finding] = []
        self.printed = ""
        self._attrs = attrs
        self.outputs = [GuardedBuffer(f"output {i}", array) for i, array in enumerate(outputs)]
        self._parameters = list(self.outputs)
        positions = {id(array): index for index, array in enumerate(inputs)}
        self.outputs += [GuardedBuffer(f"input {positions[id(x)]}", x) for x in in_place]
        by_array = {id(buffer.like): buffer for buffer in self.outputs}
        self.inputs = [
            by_array.get(id(array)) or GuardedBuffer(f"input {index}", array)
            for index, array in enumerate(inputs)
        ]
        for buffer in self.inputs:
            buffer.is_read_only = buffer not in self.outputs
        # The tensors that start with the caller's data.
        self.filled = {*self.inputs, *(self.outputs[position] for position in prefilled)}
        self._buffers = list(dict.fromkeys((*self.inputs, *self.outputs)))
        self._written_inputs: dict[GuardedBuffer, Line | None] = {}

    def report(
        self, code: str, message: str, line: Line | None = None, severity: Severity = "error"
    ) -> None:
        finding = Finding(code, severity, *(line or self.target.line), message)
        if finding not in self.findings:
            self.findings.append(finding)

    def run(self, conditions: Conditions) -> Pass:
        """Leaves the results in the output buffers. Raises Stopped."""
        while (finished := self._attempt(conditions)) is None:
            pass
        for buffer, line in self._written_inputs.items():
            if not np.array_equal(buffer.elements, bit_patterns(buffer.like)):
                self.report(
                    "input-modified", f"{buffer.name} is changed, but no output aliases it", line
                )
        return finished

    def line_writing(self, output: int, block: int, conditions: Conditions) -> Line | None:
        """Where a block first writes to an output."""
        self._prepare(conditions)
        self.outputs[output].protect(read_only=True)
        fault = self._call(block, conditions).fault
        self.outputs[output].protect(read_only=False)
        return fault.line if fault else None

    def _attempt(self, conditions: Conditions) -> Pass | None:
        """None if a guard was lifted, so that the pass has to start again."""
        self._prepare(conditions)
        finished = Pass([buffer.like.shape for buffer in self.outputs])
        blocks = range(self.block_count or 1)
        before = []
        if len(blocks) > 1:
            before = [buffer.elements.copy() for buffer in self.outputs]
            number_type = np.min_scalar_type(-len(blocks))
            finished.writers = [
                np.full(len(elements), NO_BLOCK, number_type) for elements in before
            ]

        for block in reversed(blocks) if conditions.reverse else blocks:
            reply = self._call(block, conditions)
            finished.printed += reply.printed
            if reply.fault and self._lift_guard(reply.fault):
                return None
            self._check(reply, finished)
            for index, shape in enumerate(map(tuple, reply.data["shapes"])):
                if shape != self.outputs[index].like.shape:
                    finished.shapes[index] = shape
            for index, elements in enumerate(before):
                self._note_writes(finished, index, block, elements)
        return finished

    def _prepare(self, conditions: Conditions) -> None:
        for buffer in self._buffers:
            buffer.place(conditions.guarded_end)
            if buffer in self.filled:
                np.copyto(buffer.tensor, buffer.like)
            else:
                buffer.raw.fill(conditions.fill)
            buffer.protect(read_only=buffer.is_read_only)

    def _call(self, block: int, conditions: Conditions) -> Reply:
        target = self.target
        attrs = dict(self._attrs)
        if self.block_count is not None:
            for name, value in (("block_id", block), ("block_num", self.block_count)):
                attrs[name] = {"type": "int", "value": value}
        request = {
            "type": target.op_type,
            "inputs": _tensors(self.inputs, target.input_formats, ()),
            "outputs": _tensors(self._parameters, target.output_formats, target.computed_outputs),
            "attrs": attrs,
            "cpu_count": target.cpu_count,
            "reverse": conditions.reverse,
        }
        return target.loaded.ask(request, target.cpu_seconds)

    def _check(self, reply: Reply, finished: Pass) -> None:
        for finding in reply.log:
            if finding.code == "unsupported":
                raise Unsupported(finding)
        if reply.fault:
            self.findings.append(self._explained(reply.fault))
        elif status := reply.data["status"]:
            summary = f"{self.target.op_type} returned status {status}"
            self.findings.append(refusal(reply, summary, *self.target.line))
        else:
            self.findings += [finding for finding in reply.log if finding not in self.findings]
            return
        self.printed = finished.printed
        raise Stopped

    def _touched(self, fault: Crash) -> tuple[GuardedBuffer, int] | None:
        """The tensor in or near which a fault lies, and the offset from its start."""
        for buffer in self._buffers:
            if fault.address is not None and fault.address in buffer.pages.addresses:
                return buffer, fault.address - buffer.address
        return None

    def _lift_guard(self, fault: Crash) -> bool:
        """Lets the kernel go on after an access that would not stop it on a device either."""
        if (touched := self._touched(fault)) is None:
            return False
        buffer, offset_bytes = touched
        past_bytes = offset_bytes - buffer.like.nbytes
        if offset_bytes < 0 or past_bytes >= buffer.allocator_padding_bytes:
            return False
        if past_bytes >= 0 and not buffer.is_padding_accessible:
            buffer.is_padding_accessible = True
            message = f"{_outside(buffer, offset_bytes)}, inside the allocator's padding"
            self.report("out-of-bounds", message, fault.line, "warning")
            return True
        if buffer.is_read_only:
            buffer.is_read_only = False
            self._written_inputs[buffer] = fault.line
            return True
        return False

    def _explained(self, fault: Crash) -> Finding:
        line = fault.line or self.target.line
        if touched := self._touched(fault):
            return Finding("out-of-bounds", "error", *line, _outside(*touched))
        return Finding(fault.code, "error", *line, fault.message)

    def _note_writes(self, finished: Pass, output: int, block: int, before: Array) -> None:
        now = self.outputs[output].elements
        for span in differing_spans(now, before):
            changed = now[span] != before[span]
            writers = finished.writers[output][span]
            again = changed & (writers != NO_BLOCK)
            if (output, block) not in finished.conflicts and again.any():
                first = int(again.argmax())
                blocks = (int(writers[first]), block)
                finished.conflicts[output, block] = Conflict(output, span.start + first, blocks)
            np.copyto(writers, block, where=changed & ~again)
            before[span] = now[span]


def _outside(buffer: GuardedBuffer, offset_bytes: int) -> str:
    element = offset_bytes // buffer.like.itemsize
    return f"element {element} is outside {buffer.name}, which has {buffer.like.size}"


def _tensors(
    buffers: Sequence[GuardedBuffer], formats: Sequence[str], computed: Collection[int]
) -> list[dict[str, Any]]:
    return [
        {
            "address": buffer.address,
            "bytes": buffer.like.nbytes,
            "dtype": DTYPES[buffer.like.dtype.name].ge_value,
            "shape": buffer.like.shape,
            "format": format_number(formats[index] if index < len(formats) else "ND"),
            "unknown_rank": index in computed,
        }
        for index, buffer in enumerate(buffers)
    ]
