"""Maps a framework's node to an operator, as the generated parser plugin does."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from opbuild.expr.evaluator import Evaluator
from opbuild.expr.plugins import compile_plugin
from opbuild.expr.values import ExpressionError
from opbuild.model.operator import Operator
from opbuild.model.plugins import ONNX_DTYPES, FrameworkNode, NodePort, Plugin
from opbuild.model.prototype import Attr, Prototype
from opbuild.model.record import Record
from opbuild.registry.attributes import declared_value, host_default, stored_value
from opbuild.registry.errors import OperatorError, located


class MappedNode(Record, frozen=True):
    op_type: str
    attrs: dict[str, Any]
    # The node's tensors at each of the operator's ports. An absent port has no item.
    inputs: dict[str, list[str]]
    outputs: dict[str, list[str]]


class PluginTable:
    """The plugins of a project, by the nodes that they claim."""

    def __init__(self, operators: Iterable[Operator]) -> None:
        self._mappers: dict[tuple[str, str, str], list[_Mapper]] = {}
        for operator in operators:
            for plugin in operator.plugins:
                mapper = _Mapper(operator, plugin)
                for op_type in plugin.op_types:
                    key = (plugin.framework, plugin.domain, op_type)
                    self._mappers.setdefault(key, []).append(mapper)

    def candidate(self, node: FrameworkNode) -> str | None:
        """The operator with a plugin for this type of node; if several have, by the opset."""
        mapper = self._find(node)
        return mapper.operator.type if mapper else None

    def map(self, node: FrameworkNode, constants: Mapping[str, Any]) -> MappedNode:
        """`constants` holds arrays or flat lists by tensor name. Raises `OperatorError`."""
        mapper = self._find(node)
        if mapper is None:
            name = f"{node.domain}::{node.op_type}" if node.domain else node.op_type
            raise OperatorError("no-plugin", f"no {node.framework} plugin maps {name}")
        with located(mapper.plugin.location):
            return mapper.map(node, constants)

    def _find(self, node: FrameworkNode) -> "_Mapper | None":
        mappers = self._mappers.get((node.framework, node.domain, node.op_type), [])
        exact = [mapper for mapper in mappers if node.opset in mapper.plugin.opsets]
        return next(iter(exact or mappers), None)


class _Mapper:
    def __init__(self, operator: Operator, plugin: Plugin) -> None:
        self.operator = operator
        self.plugin = plugin
        self._prototype = operator.prototype or Prototype()
        self._rules = compile_plugin(plugin, self._prototype)[0]
        self._node_attrs = {attr.name: attr for attr in plugin.node_attrs}

    def map(self, node: FrameworkNode, constants: Mapping[str, Any]) -> MappedNode:
        plugin = self.plugin
        if plugin.opsets and node.opset not in plugin.opsets:
            claimed = ", ".join(map(str, plugin.opsets))
            raise ExpressionError(
                "unsupported-opset", f"the plugin maps opsets {claimed}, not {node.opset}"
            )
        if plugin.route == "reorder" and len(node.inputs) != len(plugin.inputs):
            counts = f"{len(plugin.inputs)} inputs, but the node has {len(node.inputs)}"
            raise ExpressionError("bad-input", f"the plugin reorders {counts}")
        inputs = _spread("input", plugin.inputs, node.inputs, node.attrs)
        given = self._given_attrs(node)
        for slot in plugin.inputs:
            if slot.kind == "constant" and slot.name in inputs:
                [tensor] = inputs.pop(slot.name)
                given[slot.name] = _from_constant(self._node_attrs[slot.name], tensor, constants)
        evaluator = Evaluator(self._facts(given), {})
        if (when := self._rules.when) and not evaluator.evaluate(when):
            raise ExpressionError("check-failed", f"the plugin maps only nodes where {when.text}")
        outputs = _spread("output", plugin.outputs, node.outputs, node.attrs)
        return MappedNode(self.operator.type, self._mapped_attrs(evaluator), inputs, outputs)

    def _given_attrs(self, node: FrameworkNode) -> dict[str, Any]:
        known = {name: value for name, value in node.attrs.items() if name in self._node_attrs}
        if node.framework != "onnx":
            return known
        # Only here can a plugin list the attributes; TensorFlow adds many of its own.
        if unknown := node.attrs.keys() - known.keys():
            raise ExpressionError(
                "bad-attr", f"the plugin does not know the attribute {min(unknown)}"
            )
        return {name: _from_onnx(self._node_attrs[name].type, node.attrs[name]) for name in known}

    def _facts(self, given: Mapping[str, Any]) -> dict[tuple[str, str], Any]:
        facts: dict[tuple[str, str], Any] = {}
        for name, attr in self._node_attrs.items():
            value = given.get(name, _default_of(attr))
            facts["has_attr", name] = value is not None
            if value is not None:
                facts["attr", name] = _checked(attr, value)
        return facts

    def _mapped_attrs(self, evaluator: Evaluator) -> dict[str, Any]:
        declared = {attr.name: attr for attr in self._prototype.attrs}
        values = {}
        for rule in self.plugin.attrs:
            value = rule.default
            try:
                if rule.value is not None:
                    value = evaluator.evaluate(self._rules.attrs[rule.name])
            except ExpressionError as fault:
                if fault.code != "absent" or (value is None and declared[rule.name].required):
                    raise
            if value is not None:
                values[rule.name] = declared_value(declared[rule.name].type, value)
        return values


def _spread(
    direction: str, slots: Sequence[NodePort], tensors: Sequence[str], attrs: Mapping[str, Any]
) -> dict[str, list[str]]:
    """Deals a node's tensors to the slots in order."""
    ports, start = {}, 0
    for slot in slots:
        count = 1
        if slot.count is not None:
            count = _counted(slot.count, attrs)
        elif slot.kind == "dynamic":
            count = max(0, len(tensors) - len(slots) + 1)
        if present := [name for name in tensors[start : start + count] if name]:
            ports[slot.name] = present
        start += count
    for position in range(start, len(tensors)):
        if tensors[position]:
            raise ExpressionError(
                f"bad-{direction}", f"the plugin has no place for {direction} {position}"
            )
    return ports


def _counted(name: str, attrs: Mapping[str, Any]) -> int:
    value = attrs.get(name)
    if isinstance(value, list | tuple):
        return len(value)
    if not isinstance(value, int) or value < 0:
        raise ExpressionError("bad-attr", f"the attribute {name} does not give a number of tensors")
    return value


def _from_onnx(attr_type: str, value: Any) -> Any:
    """ONNX writes truths and dtypes as integers. CANN prints a lone float with `%g`."""
    if attr_type.startswith("list_"):
        element = attr_type.removeprefix("list_")
        is_list = isinstance(value, list | tuple)
        return [_from_integer(element, item) for item in value] if is_list else value
    return float(f"{value:g}") if isinstance(value, float) else _from_integer(attr_type, value)


def _from_integer(attr_type: str, value: Any) -> Any:
    if type(value) is not int:
        return value
    if attr_type == "type":
        return ONNX_DTYPES[value - 1] if 1 <= value <= len(ONNX_DTYPES) else value
    return bool(value) if attr_type == "bool" else value


def _from_constant(attr: Attr, tensor: str, constants: Mapping[str, Any]) -> Any:
    data = constants.get(tensor)
    if data is None:
        raise ExpressionError("bad-input", f"the input that gives {attr.name} is not a constant")
    flat = data.ravel().tolist() if hasattr(data, "ravel") else data
    element = attr.type.removeprefix("list_")
    items = [_from_integer(element, int(item) if type(item) is bool else item) for item in flat]
    return items if attr.type.startswith("list_") or len(items) != 1 else items[0]


def _default_of(attr: Attr) -> Any:
    return None if attr.default is None else host_default(attr)


def _checked(attr: Attr, value: Any) -> Any:
    try:
        stored = stored_value(attr.type, value)
    except (TypeError, ValueError, OverflowError, OperatorError):
        raise ExpressionError("bad-attr", f"attribute {attr.name} must be {attr.type}") from None
    allowed = [declared_value(attr.type.removeprefix("list_"), each) for each in attr.values]
    items = stored if isinstance(stored, tuple) else (stored,)
    if allowed and stored != _default_of(attr) and any(item not in allowed for item in items):
        choices = ", ".join(map(str, attr.values))
        raise ExpressionError(
            "bad-attr", f"attribute {attr.name} is {value}, but must be one of {choices}"
        )
    return stored
