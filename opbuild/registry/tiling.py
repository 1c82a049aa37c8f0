"""Chooses an instance's kernel and computes its launch from the declared rules."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from opbuild.expr.evaluator import Evaluator, Facts
from opbuild.expr.rules import KernelRules
from opbuild.expr.tree import Term
from opbuild.expr.values import INT64_MAX, ExpressionError
from opbuild.model.tiling import MAX_BLOCK_DIM, Tiling, TilingData
from opbuild.model.tiling_layout import lay_out
from opbuild.registry.attributes import stored_value
from opbuild.registry.descriptions import Launch, tensors_of
from opbuild.registry.errors import OperatorError, located
from opbuild.registry.inference import known
from opbuild.registry.packing import pack_field
from opbuild.registry.resolution import find_chip, find_config
from opbuild.registry.state import InstanceState
from opbuild.registry.tensor_values import tensor_value
from opbuild.registry.verification import chip_facts, port_value, verify

CompileInfo = Mapping[str, Any]


def select(op: InstanceState, soc: str, compile_info: CompileInfo) -> tuple[KernelRules, Evaluator]:
    """The first kernel whose `when` holds, and an evaluator for its tiling."""
    rules = op.declaration.rules
    chip = find_chip(op.chips, soc)
    config = find_config(op.operator, chip)
    kernels = rules.kernels[config.soc]
    facts = _launch_facts(op, soc, [term for kernel in kernels for term in kernel.terms()])
    if not kernels:
        message = f"{op.type} has no kernel on {config.soc}"
        raise OperatorError("no-kernel", message, config.location)
    for kernel in kernels:
        own_facts = facts | _compile_facts(kernel.tiling, compile_info)
        evaluator = Evaluator(own_facts, rules.lets | kernel.lets)
        with located(kernel.kernel.location):
            if kernel.when is None or known(evaluator, kernel.when):
                return kernel, evaluator
    message = "no kernel's `when` holds for these inputs"
    raise OperatorError("no-kernel", message, kernels[0].kernel.location)


def _launch_facts(op: InstanceState, soc: str, terms: list[Term]) -> Facts:
    """Outputs are inferred only if a term reads them, for some have no rule."""
    chip = find_chip(op.chips, soc)
    facts = verify(op, chip_facts(chip, find_config(op.operator, chip).soc)).facts
    op.resolve(soc)
    if any("output" in term.reads for term in terms):
        outputs = op.infer()
        for declared in op.declaration.prototype.outputs:
            descs = tensors_of(outputs.get(declared.name))
            if declared.max_shape:
                descs = [replace(desc, shape=desc.max_shape) for desc in descs]
            with located(declared.location):
                tensors = [tensor_value(declared.name, desc, at_launch=True) for desc in descs]
            facts["output", declared.name] = port_value(declared, tensors)
    return facts


def tile(op: InstanceState, soc: str, compile_info: CompileInfo) -> Launch:
    kernel, evaluator = select(op, soc, compile_info)
    layout = lay_out(kernel.tiling, kernel.kernel.mode)
    data = bytearray(layout.size_bytes)
    values = {}
    for field, term, place in zip(kernel.tiling.fields, kernel.fields, layout.fields, strict=True):
        with located(term.location):
            packed, values[field.name] = pack_field(field, known(evaluator, term))
        data[place.offset_bytes : place.offset_bytes + len(packed)] = packed

    def bounded(term: Term | None, what: str, lowest: int, highest: int = INT64_MAX) -> int:
        if term is None:
            return lowest
        with located(term.location):
            value: int = known(evaluator, term)
            if not lowest <= value <= highest:
                limit = f"at least {lowest}" if value < lowest else f"at most {highest}"
                raise ExpressionError("bad-tiling", f"{what} is {value}, but must be {limit}")
        return value

    return Launch(
        kernel.kernel,
        TilingData(bytes(data), layout.fields),
        values,
        bounded(kernel.block_dim, "block_dim", 1, MAX_BLOCK_DIM),
        bounded(kernel.key, "key", 0),
        tuple(bounded(term, "workspace", 0) for term in kernel.workspace_bytes),
        kernel.kernel.schedule_mode,
    )


def simplified_key(op: InstanceState, soc: str) -> str | None:
    rules = op.declaration.rules
    term = rules.simplified_key
    if term is None:
        return None
    evaluator = Evaluator(_launch_facts(op, soc, [term]), rules.lets)
    with located(term.location):
        return str(known(evaluator, term))


def _compile_facts(tiling: Tiling, compile_info: CompileInfo) -> Facts:
    """A field stands at the top of the kernel's report, or under `vars` as TBE kernels put it."""
    variables = compile_info.get("vars")
    reported = {**variables, **compile_info} if isinstance(variables, Mapping) else compile_info
    facts: Facts = {}
    for field in tiling.compile_info:
        if field.name in reported:
            try:
                facts["compile_info", field.name] = stored_value(field.type, reported[field.name])
            except TypeError:
                message = f"{field.name} in the kernel's compile info is not {field.type}"
                raise OperatorError("bad-value", message, field.location) from None
    return facts
