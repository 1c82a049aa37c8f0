"""The parser plugins of one operator: a source file for each framework."""

from typing import Any, NamedTuple

from opbuild.emit.cpp.host_operator import HostOperator
from opbuild.emit.cpp.rendering import render
from opbuild.expr.plugins import compile_plugin
from opbuild.expr.tree import Term
from opbuild.model.operator import AICPU
from opbuild.model.plugins import FRAMEWORKS, Framework, NodePort, Plugin
from opbuild.model.prototype import Attr, Prototype
from opbuild.registry.attributes import declared_value


class _HostPlugin(NamedTuple):
    name: str
    plugin: Plugin
    when: Term | None
    # Each attribute of the operator, with its expression and its default.
    attrs: list[tuple[Attr, Term | None, Any]]
    # InputReorderVector: for each input of the operator, its position in the node.
    input_order: list[int]

    @property
    def is_automatic(self) -> bool:
        """Whether CANN's own mapping does all that is asked, so that no runtime is needed."""
        plugin = self.plugin
        has_rules = plugin.node_attrs or plugin.attrs or plugin.when
        is_fixed = all(slot.kind == "single" for slot in plugin.inputs + plugin.outputs)
        is_in_place = plugin.framework == "tensorflow" and plugin.route != "subgraph"
        return is_in_place and is_fixed and not has_rules


def plugin_file(framework: Framework) -> str:
    return f"{framework}_plugin.cpp"


def plugin_sources(op: HostOperator) -> dict[str, str]:
    outputs = [
        NodePort(output.name, "dynamic" if output.kind == "dynamic" else "single")
        for output in op.prototype.outputs
    ]
    has_ai_core = any(config.soc != AICPU for config in op.operator.socs)
    sources = {}
    for framework in FRAMEWORKS:
        plugins = [
            _host_plugin(f"{op.type}_Plugin{number}", plugin, op.prototype)
            for number, plugin in enumerate(op.operator.shipped_plugins)
            if plugin.framework == framework
        ]
        if plugins:
            context = {"plugins": plugins, "declared_outputs": outputs, "has_ai_core": has_ai_core}
            sources[plugin_file(framework)] = render("plugin.cpp", op=op, **context)
    return sources


def _host_plugin(name: str, plugin: Plugin, prototype: Prototype) -> _HostPlugin:
    rules = compile_plugin(plugin, prototype)[0]
    targets = {attr.name: attr for attr in prototype.attrs}
    attrs = []
    for rule in plugin.attrs:
        target = targets[rule.name]
        default = None if rule.default is None else declared_value(target.type, rule.default)
        attrs.append((target, rules.attrs.get(rule.name), default))
    positions = {slot.name: position for position, slot in enumerate(plugin.inputs)}
    order = [positions[tensor.name] for tensor in prototype.inputs if tensor.name in positions]
    return _HostPlugin(name, plugin, rules.when, attrs, order)
