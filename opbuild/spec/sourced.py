"""Joins what was read of an operator in place with the op.yaml that adds to it."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
import yaml
from yaml import MappingNode, SequenceNode

from opbuild.model.diagnostic import Diagnostic, suggest
from opbuild.model.project import Settings
from opbuild.model.sources import SourcedOperator, SourceIndex
from opbuild.spec.document import Document, checked_document
from opbuild.spec.node import Elsewhere, Node
from opbuild.spec.reading import Reading
from opbuild.spec.yaml_file import compose, read_yaml
from opbuild.store import places
from opbuild.store.sourced import record_of
from opbuild.store.state import read_state

_SIGNATURE = ("inputs", "outputs", "attrs")
_OP_DEFS_KEYS = ("variants", "socs")
_OP_DEFS_SETTINGS = ("kind", "dtype", "format", "unknownshape_format", "type", "default")


def source_index(root: Path, settings: Settings) -> SourceIndex:
    stored = read_state(root / places.SOURCE_INDEX) if settings.sources else {}
    return msgspec.convert(stored, SourceIndex)


def find_sourced(reading: Reading, settings: Settings, folder: str) -> SourcedOperator | None:
    record = record_of(folder)
    if not (settings.sources and reading.exists(record)):
        return None
    sourced = msgspec.json.decode((reading.root / record).read_bytes(), type=SourcedOperator)
    reading.files.update(sourced.inputs)
    return sourced


def found_spec(reading: Reading, folder: str, sourced: SourcedOperator) -> Document | None:
    root = Node(f"{folder}/op.yaml", _composed(sourced))
    return checked_document(reading, root, root.value, "op")


def joined_spec(
    reading: Reading, folder: str, sourced: SourcedOperator, file: str | None
) -> Document | None:
    if file is None:
        return found_spec(reading, folder, sourced)
    parsed = read_yaml(reading, file)
    if parsed is None:
        return None
    found, added = Node(file, _composed(sourced)), parsed[0]
    if mistakes := list(_contradictions(sourced, found, added)):
        reading.diagnostics += mistakes
        return None
    root = Node(file, _joined(found.raw, added.raw))
    return checked_document(reading, root, root.value, "op")


def _composed(sourced: SourcedOperator) -> yaml.Node:
    """Every node of it lies at the OpDef."""
    root = compose(sourced.spec)
    mark = Elsewhere(sourced.origin.file, 0, sourced.origin.line - 1, 0, None, 0)
    pending = [root]
    while pending:
        node = pending.pop()
        node.start_mark = mark
        if isinstance(node, MappingNode):
            pending += (each for pair in node.value for each in pair)
        elif isinstance(node, SequenceNode):
            pending += node.value
    return root


def _joined(found: yaml.Node, added: yaml.Node) -> yaml.Node:
    """Mappings and lists grow, and any other value is replaced."""
    if isinstance(found, SequenceNode) and isinstance(added, SequenceNode):
        return SequenceNode("", [*found.value, *added.value], added.start_mark)
    if not (isinstance(found, MappingNode) and isinstance(added, MappingNode)):
        return added
    pairs = {key.value: (key, value) for key, value in found.value}
    for key, value in added.value:
        pairs[key.value] = (
            key,
            _joined(pairs[key.value][1], value) if key.value in pairs else value,
        )
    return MappingNode("", list(pairs.values()), added.start_mark)


def _contradictions(sourced: SourcedOperator, found: Node, added: Node) -> Iterator[Diagnostic]:
    declared, fields = found.fields(), added.fields()
    hint = (
        f"it is declared at {sourced.origin.file}:{sourced.origin.line}; op.yaml only adds to that"
    )
    if not sourced.has_op_def:
        return
    if "op" in fields and fields["op"].text != sourced.type:
        message = f"this folder is that of {sourced.type}, which is read in place"
        yield Diagnostic("bad-value", fields["op"].location, message, hint)
        return
    restated = [fields[key] for key in _OP_DEFS_KEYS if key in fields]
    for key in filter(fields.__contains__, _SIGNATURE):
        known = declared[key].fields() if key in declared else {}
        for name, node in fields[key].fields().items():
            if name not in known:
                message = f"the OpDef of {sourced.type} has no '{name}' among its {key}"
                yield Diagnostic("unknown-name", node.key_location, message, suggest(name, known))
            elif not node.is_mapping:
                restated.append(node)
            restated += (each for word, each in node.fields().items() if word in _OP_DEFS_SETTINGS)
    for node in restated:
        yield Diagnostic("bad-value", node.key_location, "only the OpDef can state this", hint)
