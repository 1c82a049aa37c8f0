"""Reads the `nodes` of tests.yaml: cases that start from a framework's node."""

import json

from opbuild.model.cases import NodeCase
from opbuild.model.operator import Operator
from opbuild.model.plugins import ONNX_DOMAIN, FrameworkNode
from opbuild.model.prototype import Prototype
from opbuild.spec.attr_values import read_attr_value
from opbuild.spec.document import Document
from opbuild.spec.node import Fields, Node, fields_of, items_of, text_of, value_of
from opbuild.spec.reading import Reading
from opbuild.spec.tensor_data import read_tensor_data
from opbuild.spec.vocabulary import known_names


def read_node_cases(reading: Reading, tests: Document, operator: Operator) -> tuple[NodeCase, ...]:
    damaged = {path[1] for path in tests.dropped if path[0] == "nodes" and len(path) > 1}
    cases = []
    for name, node in fields_of(tests.fields, "nodes").items():
        if name in fields_of(tests.fields, "cases"):
            message = f"'{name}' also names one of `cases`"
            reading.report("duplicate-key", node.key_location, message, "rename one")
        elif name not in damaged:
            cases.append(_read_case(reading, operator, name, node))
    return tuple(filter(None, cases))


def _read_case(reading: Reading, operator: Operator, name: str, node: Node) -> NodeCase | None:
    fields = node.fields()
    framework = fields["framework"]
    plugins = [plugin for plugin in operator.plugins if plugin.framework == framework.text]
    if not plugins:
        message = f"{operator.type} has no {framework.text} plugin"
        reading.report("unknown-name", framework.location, message, "add one under `plugins`")
        return None
    op_type = text_of(fields, "op", plugins[0].op_types[0])
    plugin = next((each for each in plugins if op_type in each.op_types), plugins[0])
    items = items_of(fields, "inputs")
    data = {
        f"input {position}": read_tensor_data(reading, operator.folder, item)
        for position, item in enumerate(items)
        if item.is_mapping
    }
    names = (f"input {position}" for position in range(len(items)))
    standard_domain = ONNX_DOMAIN if plugin.framework == "onnx" else ""
    described = FrameworkNode(
        framework=plugin.framework,
        op_type=op_type,
        domain=text_of(fields, "domain", plugin.domain) or standard_domain,
        opset=int(value_of(fields, "opset", max(plugin.opsets, default=0))),
        inputs=tuple(name if name in data else "" for name in names),
    )
    return NodeCase(
        name=name,
        location=node.key_location,
        node=described,
        attrs_json=json.dumps(value_of(fields, "attrs") or {}),
        data=data,
        expected_attrs=_expected_attrs(reading, operator, fields_of(fields, "gives")),
        error=text_of(fields, "error") or None,
    )


def _expected_attrs(reading: Reading, operator: Operator, given: Fields) -> dict[str, object]:
    types = {attr.name: attr.type for attr in (operator.prototype or Prototype()).attrs}
    known = known_names(reading, given, types, f"{operator.type} has no attribute")
    return {name: read_attr_value(reading, name, types[name], node) for name, node in known.items()}
