"""Checks the constant operands of instructions that a run did not reach.

The vendor's compiler refuses these faults wherever they stand, so another shape or tiling must not
be needed to find them.
"""

from collections.abc import Iterator, Sequence

from opbuild.model.diagnostic import Finding
from opbuild.sim.machine.faults import Fault
from opbuild.sim.machine.memory.buffers import Buffer, Memory
from opbuild.sim.machine.memory.patterns import whole_blocks
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.table import Prepared
from opbuild.sim.tbe.tik import nodes
from opbuild.sim.tbe.tik.calls import compile_parameters
from opbuild.sim.tbe.tik.program import Call, Statement, live_bodies


class Unreached:
    def __init__(self, prepared: Prepared) -> None:
        self._prepared = prepared
        self._found: dict[int, list[Finding]] = {}

    def findings(self, block: Sequence[Statement], entered: set[int]) -> Iterator[Finding]:
        """`entered` has the id of each block that ran, and so was checked."""
        if id(block) in entered:
            for statement in block:
                for body in live_bodies(statement):
                    yield from self.findings(body, entered)
            return
        if id(block) not in self._found:
            self._found[id(block)] = list(self._inspect(block))
        yield from self._found[id(block)]

    def _inspect(self, block: Sequence[Statement]) -> Iterator[Finding]:
        for statement in block:
            for body in live_bodies(statement):
                yield from self._inspect(body)
            if not isinstance(statement, Call):
                continue
            try:
                self._check(statement)
            except Fault as fault:
                # The compiler does not measure plain moves, and shipped kernels have such ones.
                accepted = fault.code == "out-of-bounds" and "data_move" in statement.instruction
                message = f"{fault.message} (not reached in this run)"
                line = statement.site.line
                yield line.finding(fault.code, message, "warning" if accepted else "error")

    def _check(self, call: Call) -> None:
        places = [
            (number, allocation, offset, size)
            for number, (allocation, node) in enumerate(call.operands)
            if allocation.space not in ("GM", "REG")
            and (offset := nodes.value_of(node)) is not None
            and (size := nodes.value_of(allocation.size_bytes)) is not None
        ]
        if not places:
            return
        fixed, parameters = compile_parameters(call.parameters)
        if not fixed:
            return
        operation = self._prepared[call.instruction, call.types, parameters([])]
        if not isinstance(operation, Computation):
            return
        patterns = operation.target, *operation.sources
        for number, allocation, offset, size in places:
            if number < len(patterns):
                memory = Memory.absent(allocation.space, whole_blocks(size))
                buffer = Buffer(allocation.name, memory, 0, whole_blocks(size))
                buffer.admit(offset, patterns[number], writes=not number)
