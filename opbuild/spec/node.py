"""A YAML value together with its place in the file."""

import re
from functools import lru_cache
from typing import Any

import yaml
from yaml import MappingNode, ScalarNode, SequenceNode

from opbuild.model.diagnostic import Location
from opbuild.model.expression import Expression
from opbuild.model.record import Record

# YAML 1.2's core schema. PyYAML's own rules are 1.1's, which read `no` as false and `1e-5` as text.
_CONSTANTS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,40}")
_HEXADECIMAL = re.compile(r"0x[0-9a-fA-F]{1,40}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF|nan|NaN|NAN)")

START = yaml.Mark("", 0, 0, 0, None, 0)


class Elsewhere(yaml.Mark):
    """The place of a node that stands for something in another file, which is its `name`."""


class Node(Record, frozen=True, eq=False):
    file: str
    raw: yaml.Node
    key: yaml.Node | None = None

    @property
    def location(self) -> Location:
        return locate(self.file, self.raw)

    @property
    def key_location(self) -> Location:
        return locate(self.file, self.key or self.raw)

    @property
    def is_mapping(self) -> bool:
        return type(self.raw) is MappingNode

    @property
    def is_list(self) -> bool:
        return type(self.raw) is SequenceNode

    @property
    def text(self) -> str:
        """A scalar as it is written, so that version 1.10 stays 1.10."""
        return str(self.raw.value)

    @property
    def value(self) -> Any:
        return to_python(self.raw)

    def expression(self) -> Expression:
        """A YAML list of expressions is read as one list expression."""
        if self.is_list:
            items = ", ".join(item.expression().text for item in self.each())
            return Expression(f"[{items}]", self.location)
        at = self.location
        value = self.value
        text = str(value) if isinstance(value, bool) else self.text.strip()
        opening_quote = getattr(self.raw, "style", None) in ("'", '"')
        return Expression(text, Location(at.file, at.line, at.column + opening_quote))

    def fields(self) -> dict[str, "Node"]:
        """A mapping's values by key. An empty value has none."""
        if type(self.raw) is not MappingNode:
            return {}
        return {key.value: Node(self.file, value, key) for key, value in self.raw.value}

    def key_texts(self) -> list[str]:
        return [key.value for key, _ in self.raw.value] if self.is_mapping else []

    def texts(self) -> list[str]:
        """The text of `each`, where that is all that is needed."""
        return [item.value for item in self.raw.value] if self.is_list else [self.text]

    def each(self) -> list["Node"]:
        """A list's items, or else the value itself."""
        return [Node(self.file, item) for item in self.raw.value] if self.is_list else [self]


Fields = dict[str, Node]


def scalar_node(file: str, text: str) -> Node:
    """A value that the file does not hold, placed at its start."""
    return Node(file, ScalarNode("", text, START, START))


def text_of(fields: Fields, key: str, default: str = "") -> str:
    return fields[key].text if key in fields else default


def value_of(fields: Fields, key: str, default: Any = None) -> Any:
    return fields[key].value if key in fields else default


def expression_of(fields: Fields, key: str) -> Expression | None:
    return fields[key].expression() if key in fields else None


def fields_of(fields: Fields, key: str) -> Fields:
    return fields[key].fields() if key in fields else {}


def items_of(fields: Fields, key: str) -> list[Node]:
    return fields[key].each() if key in fields else []


def locate(file: str, raw: yaml.Node) -> Location:
    mark = raw.start_mark
    return Location(mark.name if type(mark) is Elsewhere else file, mark.line + 1, mark.column + 1)


def to_python(raw: yaml.Node) -> Any:
    """Keys are always text, so a tensor may be called `y` or `null`."""
    if type(raw) is ScalarNode:
        return raw.value if raw.style else plain_scalar(raw.value)
    if type(raw) is MappingNode:
        return {key.value: to_python(value) for key, value in raw.value}
    return [to_python(item) for item in raw.value]


@lru_cache(maxsize=8192)
def plain_scalar(text: str) -> Any:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _HEXADECIMAL.fullmatch(text):
        return int(text, 16)
    if _FLOAT.fullmatch(text):
        return float(text)
    if _NOT_FINITE.fullmatch(text):
        return float(text.replace(".", ""))
    return text
