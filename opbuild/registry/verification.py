"""Checks an instance against its prototype, and gathers the facts that its expressions read."""

from opbuild.expr.arithmetic import equal
from opbuild.expr.evaluator import Evaluator, Facts
from opbuild.expr.tree import Term
from opbuild.expr.values import (
    ANY_DIM,
    UNKNOWN,
    ExpressionError,
    TensorValue,
    Value,
    describe,
    meet,
)
from opbuild.model.prototype import ANY_DIMS, Input, ShapePattern, Tensor
from opbuild.model.soc import Chip
from opbuild.model.support import DtypeRow
from opbuild.registry.attributes import declared_value
from opbuild.registry.descriptions import tensors_of
from opbuild.registry.errors import OperatorError, located
from opbuild.registry.state import InstanceState
from opbuild.registry.tensor_values import tensor_value


def verify(op: InstanceState, soc_facts: Facts | None = None) -> Evaluator:
    """Only a launch has `soc_facts`. Before it, what depends on the chip is unknown."""
    rules = op.declaration.rules
    facts = _input_facts(op, at_launch=soc_facts is not None)
    facts |= _attr_facts(op)
    facts |= soc_facts or chip_facts(None, UNKNOWN)
    facts["marks", ""] = tuple(op.context.marks)
    matching_rows(op)

    evaluator = Evaluator(facts, rules.lets)
    for declared in rules.prototype.inputs:
        if declared.pattern:
            with located(declared.pattern.location):
                for tensor in _present(declared, facts):
                    _match(tensor, declared.pattern, facts)
    for position, term in rules.equal_shapes.items():
        with located(term.location):
            for tensor in _present(rules.prototype.inputs[position], facts):
                _require_shape(tensor, term, evaluator.evaluate(term))
    for check in rules.checks:
        with located(check.term.location):
            if evaluator.evaluate(check.term) is False:
                raise ExpressionError("check-failed", check.message)
    return evaluator


def chip_facts(chip: Chip | None, name: Value) -> Facts:
    return {
        ("soc", "name"): name,
        ("soc", "ub_bytes"): chip.ub_bytes if chip else UNKNOWN,
        ("soc", "cores"): chip.cores if chip else UNKNOWN,
        ("soc", "cube_cores"): chip.ai_cores if chip else UNKNOWN,
    }


def port_name(declared: Tensor, position: int) -> str:
    return f"{declared.name}{position}" if declared.kind == "dynamic" else declared.name


def port_value(declared: Tensor, tensors: list[TensorValue]) -> Value:
    if declared.kind == "dynamic":
        return tuple(tensors)
    return tensors[0] if tensors else TensorValue(declared.name, present=False)


def _input_facts(op: InstanceState, *, at_launch: bool) -> Facts:
    dependencies = op.declaration.dependencies
    with_data = dependencies.infer + (dependencies.tiling if at_launch else ())
    facts: Facts = {}
    for declared in op.declaration.prototype.inputs:
        descs = tensors_of(op.inputs.get(declared.name))
        with located(declared.location):
            if declared.kind == "required" and not descs:
                raise ExpressionError("missing-input", f"input {declared.name} is required")
            tensors = [
                tensor_value(
                    declared.name,
                    desc,
                    with_data=declared.name in with_data,
                    at_launch=at_launch,
                    handles=op.context.input_handles.get(port_name(declared, position), ()),
                )
                for position, desc in enumerate(descs)
            ]
        facts["input", declared.name] = port_value(declared, tensors)
    return facts


def _attr_facts(op: InstanceState) -> Facts:
    facts: Facts = {}
    for attr in op.declaration.prototype.attrs:
        default = op.declaration.defaults[attr.name]
        value = op.attrs.get(attr.name, default)
        if value is None and attr.required:
            raise OperatorError("missing-attr", f"attribute {attr.name} is required", attr.location)
        if attr.values and value != default and not _is_allowed(value, attr.type, attr.values):
            message = f"attribute {attr.name} must be one of {allowed_values(attr.values)}"
            raise OperatorError("bad-attr", message, attr.location)
        facts["attr", attr.name] = value
        facts["has_attr", attr.name] = value is not None
    return facts


def _is_allowed(value: Value, attr_type: str, allowed: tuple[Value, ...]) -> bool:
    """The allowed values of a list are those of its elements."""
    if isinstance(value, tuple):
        return all(_is_allowed(item, attr_type, allowed) for item in value)
    return any(
        value == declared_value(attr_type.replace("list_", ""), choice) for choice in allowed
    )


def allowed_values(values: tuple[Value, ...]) -> str:
    return ", ".join(map(str, values))


def matching_rows(op: InstanceState) -> list[DtypeRow]:
    """The supported combinations that fit the inputs and the `type` attributes."""
    prototype = op.declaration.prototype
    rows = op.declaration.dtype_rows
    type_attrs = {attr.name for attr in prototype.attrs if attr.type == "type"}
    for position, declared in enumerate((*prototype.inputs, *prototype.outputs)):
        is_input = position < len(prototype.inputs)
        descs = tensors_of(op.inputs.get(declared.name)) if is_input else []
        dtypes = [desc.dtype for desc in descs]
        if declared.dtype in type_attrs and declared.dtype in op.attrs:
            dtypes.append(op.attrs[declared.dtype])
        for dtype in dtypes:
            fitting = [row for row in rows if row[position] in (None, dtype)]
            if not fitting:
                choices = " or ".join(dict.fromkeys(str(row[position]) for row in rows))
                message = f"{declared.name} is {dtype}, but must be {choices}"
                raise OperatorError("unsupported-dtype", message, declared.location)
            rows = fitting
    return rows


def _present(declared: Input, facts: Facts) -> list[TensorValue]:
    value = facts["input", declared.name]
    return [
        tensor for tensor in (value if declared.kind == "dynamic" else [value]) if tensor.present
    ]


def pattern_text(pattern: ShapePattern) -> str:
    return f"[{', '.join(map(str, pattern.dims))}]"


def _match(tensor: TensorValue, pattern: ShapePattern, facts: Facts) -> None:
    """Binds the pattern's names. One that recurs is narrowed to what all its places allow."""
    wanted = [dim for dim in pattern.dims if dim != ANY_DIMS]
    dims = (ANY_DIM,) * len(wanted) if tensor.shape is UNKNOWN else tensor.shape
    problem = f"{tensor.name} has shape {describe(tensor.shape)}, but must be "
    problem += pattern_text(pattern)
    if ANY_DIMS in pattern.dims and len(dims) > len(wanted):
        start = pattern.dims.index(ANY_DIMS)
        dims = dims[:start] + dims[start + len(dims) - len(wanted) :]
    if len(dims) != len(wanted):
        raise ExpressionError("bad-shape", problem)
    for dim, entry in zip(dims, wanted, strict=True):
        if isinstance(entry, int):
            if meet(dim, entry) is None:
                raise ExpressionError("bad-shape", problem)
            continue
        earlier = facts.get(("dim", entry), ANY_DIM)
        narrowed = meet(dim, earlier)
        if narrowed is None:
            raise ExpressionError("bad-shape", f"{problem} with {entry} = {describe(earlier)}")
        facts["dim", entry] = narrowed


def _require_shape(tensor: TensorValue, term: Term, wanted: Value) -> None:
    if equal(tensor.shape, wanted) is False:
        found = f"{tensor.name} has shape {describe(tensor.shape)}"
        raise ExpressionError("bad-shape", f"{found}, but {term.text} is {describe(wanted)}")
