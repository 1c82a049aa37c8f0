"""What a package's manifest says of its framework plugins."""

from collections.abc import Iterable

from opbuild.model.plugins import NodePort, Plugin


def mapping_texts(plugins: Iterable[Plugin]) -> dict[str, str]:
    """Each claimed type, such as `onnx ai.onnx::13::Erf`, with its mapping in one line."""
    texts: dict[str, str] = {}
    for plugin in plugins:
        origins = (f"{plugin.framework} {origin}" for origin in plugin.origin_types())
        texts |= dict.fromkeys(origins, " ".join(_describe(plugin).split()))
    return texts


def _describe(plugin: Plugin) -> str:
    parts = [f"({_names(plugin.inputs)}) -> ({_names(plugin.outputs)})"]
    for rule in plugin.attrs:
        sources = [rule.value.text] if rule.value else []
        sources += [] if rule.default is None else [repr(rule.default)]
        parts.append(f"{rule.name} = {', else '.join(sources)}")
    for attr in plugin.node_attrs:
        default = "" if attr.default is None else f", by default {attr.default!r}"
        values = f", one of {list(attr.values)}" if attr.values else ""
        parts.append(f"the node's {attr.name} is {attr.type}{default}{values}")
    if plugin.when:
        parts.append(f"when {plugin.when.text}")
    if plugin.parameter:
        parts.append(f"in {plugin.parameter.name} = {plugin.parameter.number}")
    return "; ".join(parts)


def _names(slots: Iterable[NodePort]) -> str:
    return ", ".join(f"{slot.name} x {slot.count}" if slot.count else slot.name for slot in slots)
