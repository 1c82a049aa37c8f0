"""The `info` settings of a spec, which change the entry that its declarations give."""

from opbuild.model.diagnostic import Location
from opbuild.model.info import InfoEntry
from opbuild.model.prototype import Attr, Prototype, Tensor
from opbuild.model.record import Record
from opbuild.spec.attr_values import to_info_text
from opbuild.spec.empty_values import is_incomplete, report_incomplete
from opbuild.spec.node import Fields, Node
from opbuild.spec.reading import Reading
from opbuild.spec.spelling import vendor_spelling

# The text of each `group.key`, in order. None removes it, or a whole `group`.
Settings = dict[str, str | None]

# Under `info`, each of these stands for all the groups that start with one of its prefixes.
TENSOR_SETS = {
    "tensors": ("input", "output", "dynamic_input", "dynamic_output"),
    "inputs": ("input", "dynamic_input"),
    "outputs": ("output", "dynamic_output"),
}


def read_info(reading: Reading, fields: Fields) -> Settings:
    settings: Settings = {}
    for name, node in fields.items():
        group, _, key = name.partition(".")
        value = node.value
        if value is None:
            settings[name] = None
        elif key:
            text = settings[name] = vendor_spelling(group, key, _info_text(node, value, key))
            if is_incomplete(group, key, text):
                report_incomplete(reading, name, text, node.key_location)
        else:
            hint = "write `group.key: value`, such as `heavyOp.flag: true`"
            reading.report("bad-name", node.key_location, f"'{name}' is not a setting", hint)
    return settings


def _info_text(node: Node, value: object, key: str) -> str:
    if isinstance(value, list):
        items = ",".join(_info_text(item, item.value, key) for item in node.each())
        return f"[{items}]" if key == "defaultValue" else items
    return to_info_text(value) if isinstance(value, bool) else node.text


def groups_named(entry: InfoEntry, name: str) -> list[str]:
    prefixes = TENSOR_SETS.get(name)
    return [group for group in entry if group.startswith(prefixes)] if prefixes else [name]


def with_settings(entry: InfoEntry, settings: Settings) -> InfoEntry:
    """The result shares its unchanged groups with `entry`."""
    entry = dict(entry)
    for setting, text in settings.items():
        name, _, key = setting.partition(".")
        for group in groups_named(entry, name):
            if text is not None:
                entry[group] = {**entry.get(group, {}), key: text}
            elif not key:
                entry.pop(group, None)
            elif key in entry.get(group, ()):
                entry[group] = entry[group].copy()
                del entry[group][key]
    return {group: values for group, values in entry.items() if values}


class SpecLocator(Record, frozen=True):
    """Points at the setting, or else the declaration, from which a part of an entry came."""

    prototype: Prototype
    location: Location
    settings: Fields

    def locate(self, group: str, key: str | None = None, word: str | None = None) -> Location:
        wider = (name for name, prefixes in TENSOR_SETS.items() if group.startswith(prefixes))
        for name in (group, *wider):
            if node := self.settings.get(f"{name}.{key}"):
                return node.location if word else node.key_location
        declared: dict[str, Tensor | Attr] = {
            **{f"input{index}": item for index, item in enumerate(self.prototype.inputs)},
            **{f"output{index}": item for index, item in enumerate(self.prototype.outputs)},
            **{f"attr_{attr.name}": attr for attr in self.prototype.attrs},
        }
        if key is not None and group in declared:
            return declared[group].location
        in_group = (n for name, n in self.settings.items() if name.partition(".")[0] == group)
        if node := next(in_group, None):
            return node.key_location
        return declared[group].location if group in declared else self.location
