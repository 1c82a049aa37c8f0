"""A YAML file that conforms to its schema.

What did not conform is reported, and then corrected or dropped. Readers can thus trust the
schema, and still find the file's other mistakes in the same run.
"""

import re
from typing import Any

import yaml

from opbuild.model.diagnostic import Location
from opbuild.model.record import Record
from opbuild.spec.node import Fields, Node
from opbuild.spec.reading import Reading
from opbuild.spec.schema import DataPath, Violation, violations
from opbuild.spec.yaml_file import read_yaml

YAML_SUFFIXES = (".yaml", ".yml")


class Document(Record, frozen=True):
    file: str
    fields: Fields
    dropped: tuple[DataPath, ...]
    # Whether the file is a mapping in braces, which tells `{}` from a file with nothing in it.
    has_braces: bool = False

    def lost_part_of(self, *keys: str) -> bool:
        """Whether anything was dropped below these top-level keys."""
        return bool(self.dropped) and any(path[0] in keys for path in self.dropped)

    def lost_member_of(self, *keys: str) -> bool:
        """Whether one of these top-level keys was dropped, or a whole item of it."""
        return any(path[0] in keys and len(path) <= 2 for path in self.dropped)


def find_yaml(reading: Reading, stem: str) -> str | None:
    found = [stem + suffix for suffix in YAML_SUFFIXES if reading.exists(stem + suffix)]
    if len(found) > 1:
        message = f"{found[0]} exists as well"
        reading.report("duplicate-file", Location(found[1]), message, "keep one of the two")
    return found[0] if found else None


def read_document(reading: Reading, file: str, schema: str) -> Document | None:
    """A required top-level key can be missing from the result; it then counts as dropped."""
    parsed = read_yaml(reading, file)
    return checked_document(reading, *parsed, schema) if parsed else None


def checked_document(reading: Reading, root: Node, data: Any, schema: str) -> Document | None:
    dropped: list[DataPath] = []
    missing: set[DataPath] = set()
    while found := [each for each in violations(schema, data) if each.path not in missing]:
        finder = _Finder(root)
        trails = [finder.trail(violation.path) for violation in found]
        doomed: set[int] = set()
        already_dropped = set(dropped)
        for violation, trail in zip(found, trails, strict=True):
            if not _follows_from(already_dropped, violation):
                at = trail[-1].key_location if violation.is_about_key else trail[-1].location
                reading.report(violation.code, at, violation.message, violation.hint)
            if violation.code == "missing-key" and len(violation.path) == 1:
                missing.add(violation.path)
            elif not _correct(violation, trail[-1]):
                dropped.append(violation.path[: len(trail) - 1])
                doomed.add(id(trail[-1].raw))
                reading.lost_names.update(_words_in(trail[-1]))
        if id(root.raw) in doomed:
            return None
        for parent in {id(trail[-2].raw): trail[-2] for trail in trails if trail[1:]}.values():
            _drop_children(parent, doomed)
        data = root.value
    has_braces = isinstance(root.raw, yaml.MappingNode) and bool(root.raw.flow_style)
    return Document(root.file, root.fields(), (*dropped, *missing), has_braces)


class _Finder:
    def __init__(self, root: Node) -> None:
        self._root = root
        self._children: dict[int, dict[str | int, Node]] = {}

    def trail(self, path: DataPath) -> list[Node]:
        """The nodes from the root along `path`, as far as it exists."""
        trail = [self._root]
        for step in path:
            child = self._children_of(trail[-1]).get(step)
            if child is None:
                break
            trail.append(child)
        return trail

    def _children_of(self, node: Node) -> dict[str | int, Node]:
        if id(node.raw) not in self._children:
            pairs = enumerate(node.each()) if node.is_list else node.fields().items()
            self._children[id(node.raw)] = dict(pairs)
        return self._children[id(node.raw)]


def _words_in(node: Node) -> list[str]:
    return re.findall(r"\w+", f"{node.key.value if node.key else ''} {node.value}")


def _follows_from(dropped: set[DataPath], violation: Violation) -> bool:
    if violation.code == "missing-key":
        return violation.path in dropped
    return violation.code == "bad-value" and (*violation.path, 0) in dropped


def _correct(violation: Violation, node: Node) -> bool:
    target = node.key if violation.is_about_key else node.raw
    if violation.correction is None or not isinstance(target, yaml.ScalarNode):
        return False
    target.value = violation.correction
    return True


def _drop_children(parent: Node, doomed: set[int]) -> None:
    if parent.is_mapping:
        parent.raw.value = [pair for pair in parent.raw.value if id(pair[1]) not in doomed]
    else:
        parent.raw.value = [item for item in parent.raw.value if id(item) not in doomed]
