"""The generated files of one operator."""

from opbuild.emit.cpp import literals
from opbuild.emit.cpp.host_operator import HostOperator
from opbuild.emit.cpp.op_def import op_def_sources
from opbuild.emit.cpp.plugins import plugin_sources
from opbuild.emit.cpp.rendering import render
from opbuild.emit.cpp.tiling_structs import registered_struct, tiling_header
from opbuild.model.operator import Operator


def operator_folder(op_type: str) -> str:
    return f"operators/{op_type}"


def operator_sources(operator: Operator, cann: tuple[int, int]) -> dict[str, str]:
    """Text by path below build/host/. It depends on nothing but the arguments."""
    if operator.prototype is None:
        return {}
    op = HostOperator(operator)
    wanted = {
        "rules.h": op.has_rules,
        "rules.cpp": op.has_rules,
        "proto.h": op.generates("proto"),
        "proto.cpp": op.has_graph_rules,
        "infer.cpp": op.infers_at_runtime or _has_marks(op),
        "tiling.cpp": op.has_tiling_rules or bool(operator.host.execute),
    }
    context = {"op": op, "registered": registered_struct(op)}
    sources = {name: render(name, **context) for name, is_wanted in wanted.items() if is_wanted}
    if (op.has_tiling or op.has_selector) and (header := tiling_header(op)):
        sources["tiling_data.h"] = header
    if op.has_selector:
        setters = _selector_setters(op)
        for name in ("selector.h", "selector.cpp"):
            sources[name] = render(name, op=op, setters=setters)
    if op.generates("plugin"):
        sources |= plugin_sources(op)
    if op.generates("opdef"):
        sources |= op_def_sources(op, cann)
    return {f"{operator_folder(op.type)}/{name}": text for name, text in sources.items()}


def _has_marks(op: HostOperator) -> bool:
    """Whether IMPL_OP has anything to say even of hand-written functions."""
    read = op.dependencies.infer + op.dependencies.tiling
    marks = read or op.private_attrs or op.host_inputs or op.computed_outputs
    # CANN marks a built-in operator for its own functions.
    is_marked_already = op.operator.host.builtin and op.generates("tiling")
    return bool(marks) and not is_marked_already


def _selector_setters(op: HostOperator) -> list[tuple[int, str, str]]:
    """Each attribute's position, name and parameter, in types that no string ABI changes."""
    setters = []
    for position, attr in enumerate(op.prototype.attrs):
        if "tensor" not in attr.type:
            held = literals.attr_type(attr.type).replace("std::string", "const char *")
            held = held.replace("ge::DataType", "aclDataType")
            parameter = f"const {held} &value" if "vector" in held else f"{held} value"
            setters.append((position, attr.name, parameter.replace("* ", "*")))
    return setters
