"""Compiles a call of an instruction to a closure."""

from collections.abc import Callable, Sequence
from typing import Any

from opbuild.sim.machine.faults import Fault
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.buffers import Operand
from opbuild.sim.machine.memory.taint import Tainted
from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.sim.machine.operations.lanes import COUNTER, dtypes_of, lane_parameters
from opbuild.sim.machine.operations.table import Parameters, Prepared, instructions
from opbuild.sim.tbe.tik import nodes, scalar_math
from opbuild.sim.tbe.tik.evaluation import Evaluator, address, deciding, evaluator
from opbuild.sim.tbe.tik.nodes import Node
from opbuild.sim.tbe.tik.program import MACHINE, Allocation, Branch, Call, Effect, Frame

_WORD = (1 << 64) - 1


def compile_call(call: Call, prepared: Prepared) -> Callable[[Frame], None]:
    if _has_mask_words(call):
        return _masked_call(call, prepared)
    name, types = call.instruction, call.types
    operands = _operands(call.operands)
    values = [evaluator(node) for node in call.scalars]
    fixed, parameters = compile_parameters(call.parameters)

    def planned_each_time(frame: Frame) -> Any:
        scalars = [value(frame) for value in values] if values else ()
        operation = prepared[name, types, parameters(frame)]
        return operation.run(frame[MACHINE], operands(frame), scalars)

    def with_results(frame: Frame) -> None:
        for (slot, dtype), value in zip(call.results, planned_each_time(frame), strict=False):
            frame[slot] = value if type(value) is Tainted else scalar_math.cast(value, dtype)

    if call.results:
        return with_results
    if not fixed:
        return planned_each_time
    try:
        run = prepared[name, types, parameters([])].run
    except Fault:
        return planned_each_time  # It fails again when it is reached, at its own line.
    if values:
        return lambda frame: run(frame[MACHINE], operands(frame), [v(frame) for v in values])
    return lambda frame: run(frame[MACHINE], operands(frame), ())


def _has_mask_words(call: Call) -> bool:
    """Whether Scalars give a bit for each lane of the destination."""
    names, lanes = list(instructions()[call.instruction].parameters), list(lane_parameters())
    if names[: len(lanes)] != lanes or call.results:
        return False
    mask, _, block_strides = call.parameters[:3]
    if type(mask) is not tuple or mask[0] == COUNTER or Node not in map(type, mask):
        return False
    # The operand that holds the bits of a comparison or a selection has no lanes.
    kinds = zip(instructions()[call.instruction].operands, dtypes_of(call.types), strict=False)
    sizes = [dtype.itemsize for operand, dtype in kinds if operand != "sel"]
    return len(sizes) == len(block_strides) and sizes[0] == max(sizes) and sizes[0] in (2, 4)


def _masked_call(call: Call, prepared: Prepared) -> Callable[[Frame], None]:
    """A garbage bit in the mask makes garbage of its lane, which may well have no effect."""
    words = [evaluator(nodes.literal(w) if isinstance(w, int) else w) for w in call.parameters[0]]
    others = compile_parameters(call.parameters[1:])[1]
    operands, values = _operands(call.operands), [evaluator(node) for node in call.scalars]

    def run(frame: Frame) -> None:
        machine, places = frame[MACHINE], operands(frame)
        mask, rest = tuple(word(frame) for word in words), others(frame)
        doubt = next((word for word in mask if type(word) is Tainted), None)
        sound, garbage = zip(*map(_sound_and_garbage_bits, mask), strict=True)
        if doubt is None or any(sound):
            operation = prepared[call.instruction, call.types, (sound, *rest)]
            operation.run(machine, places, [value(frame) for value in values])
        if doubt is not None:
            _spoil(machine, places[0], call.types[0][1], (garbage, *rest), doubt)

    return run


def _sound_and_garbage_bits(word: Any) -> tuple[int, int]:
    if type(word) is Tainted:
        return word.value & ~word.bits & _WORD, word.bits & _WORD
    return word, 0


def _spoil(
    machine: Machine, target: Operand, dtype: str, addressing: Parameters, cause: Tainted
) -> None:
    mask, repeats, block_strides, repeat_strides = addressing[:4]
    parameters = mask, repeats, block_strides[:1], repeat_strides[:1]
    bits = f"uint{8 * numpy_dtype(dtype).itemsize}"
    machine.execute("vector_dup", (("UB", bits),), parameters, [target], [Tainted(0, cause.origin)])


def only_skips_an_empty_mask(branch: Branch) -> bool:
    """Such a branch decides nothing that the mask itself does not, so garbage may steer it."""
    condition = branch.condition
    if branch.otherwise or condition.op not in ("ne", "gt"):
        return False
    word, bound = condition.args
    return nodes.value_of(bound) == 0 and all(
        _has_mask_words(statement) and set(statement.parameters[0]) <= {word, 0}
        if isinstance(statement, Call)
        else isinstance(statement, Effect) and set(statement.arguments) <= {word}
        for statement in branch.then
    )


def _operands(operands: Sequence[tuple[Allocation, Node]]) -> Evaluator:
    """Most instructions have two or three operands, and a loop over them would show."""
    pairs = [(allocation.slot, address(offset)) for allocation, offset in operands]
    if len(pairs) == 2:
        (a, at_a), (b, at_b) = pairs
        return lambda f: ((f[a], at_a(f)), (f[b], at_b(f)))
    if len(pairs) == 3:
        (a, at_a), (b, at_b), (c, at_c) = pairs
        return lambda f: ((f[a], at_a(f)), (f[b], at_b(f)), (f[c], at_c(f)))
    return lambda frame: [(frame[slot], offset(frame)) for slot, offset in pairs]


def compile_parameters(traced: Any) -> tuple[bool, Evaluator]:
    """Whether the parameters are constant, and how to get them."""
    if isinstance(traced, Node):
        return nodes.value_of(traced) is not None, deciding(traced, "an instruction's parameter")
    if not isinstance(traced, tuple):
        return True, lambda frame: traced
    parts = [compile_parameters(item) for item in traced]
    template = [part([]) if fixed else None for fixed, part in parts]
    varying = [(number, part) for number, (fixed, part) in enumerate(parts) if not fixed]

    def evaluate(frame: Frame) -> tuple[Any, ...]:
        values = template.copy()
        for number, part in varying:
            values[number] = part(frame)
        return tuple(values)

    return not varying, evaluate
