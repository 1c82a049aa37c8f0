"""Compiles statements to closures, each block when it is first entered."""

from collections.abc import Callable, Sequence
from functools import cache, singledispatchmethod
from typing import Any

from opbuild.model.soc import Chip
from opbuild.model.tiling import MAX_BLOCK_DIM
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.memory.taint import Origin, Tainted
from opbuild.sim.machine.operations.elements import element_access
from opbuild.sim.machine.operations.table import prepared_for
from opbuild.sim.tbe.tik.batching import BatchedLoop, can_batch, fewest_iterations
from opbuild.sim.tbe.tik.calls import compile_call, only_skips_an_empty_mask
from opbuild.sim.tbe.tik.evaluation import Evaluator, address, deciding, evaluator
from opbuild.sim.tbe.tik.flowtable import check_field
from opbuild.sim.tbe.tik.placement import place
from opbuild.sim.tbe.tik.program import (
    MACHINE,
    RUN,
    Allocation,
    Assign,
    AtomicMode,
    Branch,
    Call,
    Declare,
    Effect,
    Field,
    Frame,
    Jump,
    Loop,
    Statement,
    Store,
    assigns_its_end,
)

Step = Callable[[Frame], None]


class Break(Exception):
    pass


class Continue(Exception):
    pass


class Return(Exception):
    pass


class Compiler:
    def __init__(self, chip: Chip, tiling_tensor: Allocation | None, has_aliases: bool) -> None:
        self.prepared = prepared_for(chip)
        self.tiling_tensor = tiling_tensor
        self._has_aliases = has_aliases
        self._steps: dict[Statement, Step] = {}

    def block(self, statements: Sequence[Statement]) -> Step:
        compiled: list[tuple[Any, Step]] = []
        identity = id(statements)

        def run(frame: Frame) -> None:
            if not compiled:
                compiled.extend([(item.site, self.step(item)) for item in statements])
            frame[RUN].entered.add(identity)
            machine = frame[MACHINE]
            for machine.site, step in compiled:
                step(frame)

        return run

    def step(self, statement: Statement) -> Step:
        if statement not in self._steps:
            self._steps[statement] = self._compile(statement)
        return self._steps[statement]

    @singledispatchmethod
    def _compile(self, statement: Statement) -> Step:
        raise TypeError(statement)

    @_compile.register
    def _assign(self, statement: Assign) -> Step:
        slot = statement.slot
        value = _unset(statement) if statement.value is None else evaluator(statement.value)

        def assign(frame: Frame) -> None:
            frame[slot] = value(frame)

        return self._checking_tiling(statement.field, assign)

    def _checking_tiling(self, field: Field | None, step: Step) -> Step:
        if field is None or field.tensor is not self.tiling_tensor:
            return step

        def checked(frame: Frame) -> None:
            check_field(frame[RUN].tiling, field.offset_bytes, field.dtype)
            step(frame)

        return checked

    @_compile.register
    def _store(self, statement: Store) -> Step:
        slot, store = statement.allocation.slot, element_access(statement.value.dtype).store
        offset, value = address(statement.offset_bytes), evaluator(statement.value)

        def step(frame: Frame) -> None:
            store(frame[MACHINE], frame[slot], offset(frame), value(frame))

        return self._checking_tiling(statement.field, step)

    @_compile.register
    def _declare(self, statement: Declare) -> Step:
        allocation = statement.allocation
        size = deciding(allocation.size_bytes, "the size of a tensor")
        return lambda frame: place(frame, allocation, size(frame))

    @_compile.register
    def _effect(self, statement: Effect) -> Step:
        action, arguments = statement.action, [evaluator(node) for node in statement.arguments]
        return lambda frame: action(frame[MACHINE], frame, [value(frame) for value in arguments])

    @_compile.register
    def _atomic_mode(self, statement: AtomicMode) -> Step:
        def switch(frame: Frame) -> None:
            frame[MACHINE].core.atomic = statement.atomic

        return switch

    @_compile.register
    def _jump(self, statement: Jump) -> Step:
        signal = {"break": Break, "continue": Continue, "return": Return}[statement.kind]

        def jump(frame: Frame) -> None:
            raise signal

        return jump

    @_compile.register
    def _branch(self, statement: Branch) -> Step:
        condition = branch_condition(statement)
        then, otherwise = self.block(statement.then), self.block(statement.otherwise)
        has_otherwise = bool(statement.otherwise)

        def branch(frame: Frame) -> None:
            if condition(frame):
                then(frame)
            elif has_otherwise:
                otherwise(frame)

        return branch

    @_compile.register
    def _loop(self, loop: Loop) -> Step:
        slot, body, indices = loop.slot, self.block(loop.body), loop_indices(loop)
        fewest = fewest_iterations(loop)

        def in_order(frame: Frame, span: range) -> None:
            for frame[slot] in span:
                try:
                    body(frame)
                except Continue:
                    continue
                except Break:
                    break

        @cache
        def batched() -> Callable[[Frame, range], None]:
            if self._has_aliases or not can_batch(loop, self.tiling_tensor):
                return in_order
            return BatchedLoop(loop, in_order).run

        def run(frame: Frame) -> None:
            span = indices(frame)
            worthwhile = span.stop - span.start >= fewest and frame[RUN].batching
            (batched() if worthwhile else in_order)(frame, span)

        return _watching_the_end(loop, run) if assigns_its_end(loop) else run

    @_compile.register
    def _call(self, call: Call) -> Step:
        return compile_call(call, self.prepared)


def _unset(declaration: Assign) -> Evaluator:
    description = f"Scalar {declaration.name} with no value"
    garbage = Tainted(0, Origin(declaration.site, declaration.name, description, verb="declares"))
    return lambda frame: garbage


def branch_condition(branch: Branch) -> Evaluator:
    if not only_skips_an_empty_mask(branch):
        return deciding(branch.condition, "a branch")
    evaluate = evaluator(branch.condition)
    return lambda frame: type(taken := evaluate(frame)) is Tainted or taken


def _watching_the_end(loop: Loop, run: Step) -> Step:
    end = deciding(loop.end, "a loop's end")

    def watched(frame: Frame) -> None:
        before = end(frame)
        run(frame)
        frame[MACHINE].site = loop.site
        if (after := end(frame)) != before:
            message = f"the loop changes its own end, from {before} to {after}, which can hang it"
            frame[MACHINE].report("bad-argument", "error", loop.name, message)

    return watched


def loop_indices(loop: Loop) -> Callable[[Frame], range]:
    begin, end = deciding(loop.begin, "a loop's start"), deciding(loop.end, "a loop's end")
    if not loop.over_blocks:
        return lambda frame: range(begin(frame), end(frame))

    def own_block(frame: Frame) -> range:
        run, count, index = frame[RUN], end(frame), frame[MACHINE].core.index
        require(1 <= count <= MAX_BLOCK_DIM, f"block_num must be 1 to {MAX_BLOCK_DIM}, not {count}")
        if run.blocks is None:
            run.blocks, run.blocks_are_inferred = count, True
        if run.blocks_are_inferred and count != run.blocks:
            message = f"block_num is {count}, but an earlier loop launches {run.blocks} blocks"
            raise Fault("bad-argument", message)
        require(index < count, f"the launch has {run.blocks} blocks, but block_num is {count}")
        return range(index, index + 1)

    return own_block
