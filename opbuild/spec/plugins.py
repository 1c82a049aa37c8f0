"""Reads the `plugins` of op.yaml, and checks that each can make the operator."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from msgspec.structs import replace

from opbuild.expr.plugins import compile_plugin, free_names
from opbuild.expr.types import ATTR_TYPES
from opbuild.model.diagnostic import Diagnostic, Location, suggest
from opbuild.model.expression import Expression
from opbuild.model.names import python_name, snake_case
from opbuild.model.operator import AICPU, Operator
from opbuild.model.plugins import (
    FIRST_ONNX_OPSET,
    FRAMEWORKS,
    LAST_ONNX_OPSET,
    ONNX_DOMAIN,
    AttrRule,
    CaffeParameter,
    Framework,
    NodePort,
    Plugin,
    Route,
)
from opbuild.model.prototype import Attr, Prototype, Tensor
from opbuild.spec.attr_values import check_allowed, read_attr_value
from opbuild.spec.node import Fields, Node, expression_of, fields_of, items_of, text_of, value_of
from opbuild.spec.prototype import read_attr
from opbuild.spec.reading import Reading

_SCALARS = ("int", "float", "bool", "string")
_PLAIN_TYPES = (*_SCALARS, *(f"list_{name}" for name in _SCALARS))
# The attribute types that each framework's nodes can hold.
_NODE_TYPES: dict[Framework, tuple[str, ...]] = {
    "onnx": (*_PLAIN_TYPES, "type", "list_type"),
    "tensorflow": tuple(ATTR_TYPES),
    "caffe": _PLAIN_TYPES,
}
# CANN puts a layer's own fields among its attributes, and merges custom.proto line by line.
_CAFFE_FIELDS = ("name", "type", "bottom", "top")
_CAFFE_MARKERS = ("message", "LayerParameter")
_FRAMEWORK_CALL = re.compile(rb"\.\s*FrameworkType\s*\([\s\w:]*\b(ONNX|TENSORFLOW|CAFFE)\s*\)")

# What no other plugin of the project may claim too, with its place.
Claim = tuple[str, Location]


def read_plugins(reading: Reading, declared: Fields, operator: Operator) -> tuple[Plugin, ...]:
    return tuple(
        _PluginReader(reading, operator, framework, node).read()
        for framework in FRAMEWORKS
        for node in items_of(declared, framework)
    )


def find_plugin_files(reading: Reading, files: Iterable[str]) -> tuple[tuple[str, Framework], ...]:
    """The author's own plugins. One that names several frameworks counts for the first."""
    found = ((file, _FRAMEWORK_CALL.search(reading.read_bytes(file) or b"")) for file in files)
    return tuple((file, cast(Framework, call[1].decode().lower())) for file, call in found if call)


def claims_of(operator: Operator) -> Iterator[Claim]:
    for plugin in operator.plugins:
        for origin in plugin.origin_types():
            yield f"the {plugin.framework} type {origin}", plugin.location
        if parameter := plugin.parameter:
            yield f"the caffe field {parameter.name}", plugin.location
            yield f"the caffe field number {parameter.number}", plugin.location


def check_claimed_once(claims: Iterable[Claim]) -> list[Diagnostic]:
    """CANN would keep the first plugin that it happens to load."""
    first: dict[str, Location] = {}
    clashes: dict[tuple[Location, Location], Diagnostic] = {}
    for claim, at in claims:
        if claim in first:
            hint = f"it is also claimed at {first[claim]}; keep one"
            clash = Diagnostic("duplicate-origin", at, f"{claim} is claimed twice", hint)
            clashes.setdefault((first[claim], at), clash)
        first.setdefault(claim, at)
    return list(clashes.values())


class _PluginReader:
    def __init__(
        self, reading: Reading, operator: Operator, framework: Framework, node: Node
    ) -> None:
        self._reading = reading
        self._operator = operator
        self._prototype = operator.prototype or Prototype()
        self._framework = framework
        self._fields = node.fields()
        self._at = node.key_location
        self._targets = {attr.name: attr for attr in self._prototype.attrs}
        self._node_attrs = {
            name: replace(read_attr(reading, name, item), required=False)
            for name, item in fields_of(self._fields, "node_attrs").items()
        }

    def read(self) -> Plugin:
        inputs = self._slots("inputs", self._prototype.inputs)
        outputs = self._slots("outputs", self._prototype.outputs)
        self._check_counts((*inputs, *outputs))
        rules = self._rules(inputs)
        op_types = tuple(item.text for item in items_of(self._fields, "op"))
        op_types = op_types or (self._operator.type,)
        plugin = Plugin(
            framework=self._framework,
            location=self._at,
            op_types=op_types,
            node_attrs=tuple(self._node_attrs.values()),
            attrs=rules,
            when=expression_of(self._fields, "when"),
            inputs=inputs,
            outputs=outputs,
            route=self._route(inputs, outputs),
            parameter=self._parameter(op_types[0]) if self._framework == "caffe" else None,
            ship=bool(value_of(self._fields, "ship", True)),
        )
        if self._framework == "onnx":
            domain = text_of(self._fields, "domain") or ONNX_DOMAIN
            plugin = replace(plugin, domain=domain, opsets=self._opsets(domain))
        self._check_node_attrs(inputs)
        self._reading.diagnostics += compile_plugin(plugin, self._prototype)[1]
        return plugin

    def _opsets(self, domain: str) -> tuple[int, ...]:
        node = self._fields.get("opsets")
        if node is not None and not node.is_mapping:
            return tuple(sorted({int(item.value) for item in node.each()}))
        ends = fields_of(self._fields, "opsets")
        is_standard = domain == ONNX_DOMAIN
        first = int(value_of(ends, "from", FIRST_ONNX_OPSET if is_standard else 1))
        last = int(value_of(ends, "to", LAST_ONNX_OPSET if is_standard else first))
        if node is not None and first > last:
            message = f"there is no opset from {first} to {last}"
            self._reading.report("bad-value", node.location, message, "set `from` and `to`")
        return tuple(range(first, last + 1))

    def _slots(self, key: str, tensors: Sequence[Tensor]) -> tuple[NodePort, ...]:
        kinds = {tensor.name: tensor.kind for tensor in tensors}
        constants = [*self._node_attrs, *self._targets] if key == "inputs" else []
        names = list(kinds)
        if key in self._fields:
            names = self._listed(self._fields[key], [*kinds, *constants])
            for tensor in tensors:
                if key == "inputs" and tensor.kind == "required" and tensor.name not in names:
                    message = f"the plugin does not feed the required input '{tensor.name}'"
                    at = self._fields[key].location
                    self._reading.report("unmapped-input", at, message, "add it to the list")
        return tuple(self._slot(name, kinds.get(name)) for name in names)

    def _listed(self, node: Node, known: list[str]) -> list[str]:
        names: list[str] = []
        for item in node.each():
            if item.text in names:
                message = f"'{item.text}' is listed twice"
                self._reading.report("bad-value", item.location, message, "keep one")
            elif item.text not in known:
                message = f"'{item.text}' is none of the operator's {node.key and node.key.value}"
                hint = suggest(item.text, known)
                self._reading.report("unknown-name", item.location, message, hint)
            else:
                names.append(item.text)
        return names

    def _slot(self, name: str, kind: str | None) -> NodePort:
        if kind is None:
            if name not in self._node_attrs:
                self._imply(name, self._targets[name].type, self._at)
            return NodePort(name, "constant")
        if kind != "dynamic":
            return NodePort(name)
        counts = fields_of(self._fields, "counts")
        is_counted = self._framework == "tensorflow"
        return NodePort(name, "dynamic", text_of(counts, name, "N") if is_counted else None)

    def _check_counts(self, slots: Sequence[NodePort]) -> None:
        dynamic = [slot.name for slot in slots if slot.kind == "dynamic"]
        for name, node in fields_of(self._fields, "counts").items():
            if name not in dynamic:
                message = f"'{name}' is no dynamic input or output"
                self._reading.report("unknown-name", node.location, message, suggest(name, dynamic))
        for tensors in (self._prototype.inputs, self._prototype.outputs):
            names = [t.name for t in tensors if t.kind == "dynamic" and t.name in dynamic]
            if len(names) > 1 and self._framework != "tensorflow":
                message = f"a node does not say where '{names[0]}' ends and '{names[1]}' begins"
                self._reading.report("bad-plugin", self._at, message, "list only one of them")

    def _route(self, inputs: Sequence[NodePort], outputs: Sequence[NodePort]) -> Route:
        names = [slot.name for slot in inputs]
        leading = [tensor.name for tensor in self._prototype.inputs][: len(names)]
        declared = [tensor.name for tensor in self._prototype.outputs]
        keeps_outputs = [slot.name for slot in outputs] == declared[: len(outputs)]
        if keeps_outputs and names == leading:
            return "direct"
        permutes = sorted(names) == sorted(leading) and all(s.kind == "single" for s in inputs)
        if self._framework == "caffe":
            if not (keeps_outputs and permutes):
                message = "CANN's Caffe parser can do no more than reorder a layer's leading inputs"
                hint = "declare the operator's tensors in the layer's order"
                self._reading.report("bad-plugin", self._at, message, hint)
            return "reorder"
        # The ONNX parser never reorders, and the TensorFlow one only for the AI Core.
        has_ai_core = any(config.soc != AICPU for config in self._operator.socs)
        can_reorder = self._framework == "tensorflow" and has_ai_core
        return "reorder" if can_reorder and keeps_outputs and permutes else "subgraph"

    def _rules(self, inputs: Sequence[NodePort]) -> tuple[AttrRule, ...]:
        stated = fields_of(self._fields, "attrs")
        rules = list(filter(None, (self._rule(name, node) for name, node in stated.items())))
        read = {name for rule in rules if rule.value for name in free_names(rule.value)}
        constants = {slot.name for slot in inputs if slot.kind == "constant"}
        maps_all = self._framework == "tensorflow" and "attrs" not in self._fields
        for name, target in self._targets.items():
            if name in stated:
                continue
            if target.required and not (maps_all or name in constants):
                message = f"the plugin gives no value to the required attribute '{name}'"
                hint = f"add `{name}: <the node's attribute>` under `attrs`"
                self._reading.report("unmapped-attr", self._at, message, hint)
            elif self._maps_by_name(target, read):
                self._imply(name, target.type, self._at)
                rules.append(AttrRule(name, Expression(python_name(name), self._at)))
        return tuple(rules)

    def _maps_by_name(self, target: Attr, read_by_others: set[str]) -> bool:
        if target.type not in _NODE_TYPES[self._framework]:
            return False
        if self._framework == "tensorflow":
            return True
        is_reserved = self._framework == "caffe" and _is_reserved_in_caffe(target.name)
        return not (is_reserved or python_name(target.name) in read_by_others)

    def _rule(self, name: str, node: Node) -> AttrRule | None:
        target = self._targets.get(name)
        if target is None:
            message = f"{self._operator.type} has no attribute '{name}'"
            hint = f"{suggest(name, self._targets)} (the operator's name comes first)"
            self._reading.report("unknown-name", node.key_location, message, hint)
            return None
        if target.type not in ATTR_TYPES:
            self._report_tensors(name, node.location)
            return None
        fields = node.fields()
        default = None
        if given := fields.get("value") or fields.get("default"):
            default = read_attr_value(self._reading, name, target.type, given)
            check_allowed(self._reading, target, default, given.location)
        if "value" in fields:
            if len(fields) > 1:
                hint = "write `value` alone, or `from` and `default`"
                self._reading.report("bad-value", node.location, f"'{name}' has two sources", hint)
            return AttrRule(name, None, default)
        value = Expression(python_name(name), node.location)
        if source := (fields.get("from") if node.is_mapping else node):
            value = source.expression()
        for free in free_names(value):
            if free == value.text or target.type in ("int", "float"):
                self._imply(_node_name(free), target.type, value.location)
        return AttrRule(name, value, default)

    def _imply(self, name: str, attr_type: str, at: Location) -> None:
        """A node attribute that is not declared has the type of what it feeds."""
        if attr_type in ATTR_TYPES:
            self._node_attrs.setdefault(name, Attr(name, attr_type, at, required=False))
        else:
            self._report_tensors(name, at)

    def _report_tensors(self, name: str, at: Location) -> None:
        message = f"a plugin cannot compute '{name}', which holds tensors"
        self._reading.report("attr-type", at, message, "make it an input")

    def _check_node_attrs(self, inputs: Sequence[NodePort]) -> None:
        constants = {slot.name for slot in inputs if slot.kind == "constant"}
        for name, attr in self._node_attrs.items():
            holder, types = f"a node of {self._framework}", _NODE_TYPES[self._framework]
            if name in constants:
                holder, types = "a constant input", tuple(t for t in _PLAIN_TYPES if "str" not in t)
            if attr.type not in types:
                message = f"{holder} cannot give '{name}' a value of type {attr.type}"
                hint = f"compute it from one of {', '.join(types)}"
                self._reading.report("attr-type", attr.location, message, hint)
            if self._framework == "caffe":
                self._check_caffe_name(name, attr.location)

    def _parameter(self, op_type: str) -> CaffeParameter | None:
        name = value_of(self._fields, "param", True)
        if name is False or not self._node_attrs:
            return None
        name = f"{snake_case(op_type)}_param" if name is True else name
        self._check_caffe_name(name, self._at)
        # From the name, so that packages agree; above Caffe's numbers and protobuf's reserved ones.
        derived = 20_000 + zlib.crc32(name.encode()) % 2**28
        return CaffeParameter(name, int(value_of(self._fields, "param_number", derived)))

    def _check_caffe_name(self, name: str, at: Location) -> None:
        if _is_reserved_in_caffe(name):
            hint = f"avoid {', '.join(_CAFFE_FIELDS)}, and names that hold 'message'"
            self._reading.report("bad-name", at, f"CANN would misread the field '{name}'", hint)


def _is_reserved_in_caffe(name: str) -> bool:
    is_plain = name.isascii() and name.isidentifier()
    return not is_plain or name in _CAFFE_FIELDS or any(mark in name for mark in _CAFFE_MARKERS)


def _node_name(name: str) -> str:
    """The attribute that an expression's name means: `lambda_` is `lambda`."""
    bare = name.removesuffix("_")
    return bare if python_name(bare) == name else name
