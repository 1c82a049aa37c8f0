"""Writes YAML as a person would lay it out.

PyYAML's dumper quotes by YAML 1.1, which specs do not follow, and cannot write comments.
"""

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from opbuild.spec.node import plain_scalar

_WIDTH = 100
_PLAIN_IN_FLOW = re.compile(r"[\w./+]([\w./+ -]*[\w./+-])?|-[\w.]+")
_PLAIN_IN_BLOCK = re.compile(r"[\w./+]([\w./+,;()'*<>=[\] -]*[\w./+)\]-])?|-[\w.,-]+")


class Inline(dict[str, Any]):
    """A mapping that stays on one line."""


class Verbatim(str):
    """Text whose reader takes it as it is written, even where it looks like a number."""


@dataclass(frozen=True)
class Anchored:
    """A value that is written out where `name` first occurs, and referred to from then on."""

    name: str
    value: Any


def yaml_text(*sections: Mapping[str, Any]) -> str:
    """One mapping, with a blank line between the sections that are not empty."""
    anchors: set[str] = set()
    blocks = ("".join(_mapping(section, "", anchors)) for section in sections)
    return "\n".join(filter(None, blocks))


def _mapping(mapping: Mapping[str, Any], indent: str, anchors: set[str]) -> Iterator[str]:
    for key, value in mapping.items():
        head = f"{indent}{_scalar(Verbatim(key), _PLAIN_IN_FLOW)}:"
        if isinstance(value, Anchored):
            if value.name in anchors:
                yield f"{head} *{value.name}\n"
                continue
            anchors.add(value.name)
            head, value = f"{head} &{value.name}", value.value
        if type(value) is dict and value:
            yield f"{head}\n"
            yield from _mapping(value, f"{indent}  ", anchors)
        elif isinstance(value, list) and _needs_lines(head, value):
            yield f"{head}\n"
            yield from (_item(item, f"{indent}  ", anchors) for item in value)
        elif isinstance(value, list | dict):
            yield f"{head} {_flow(value)}\n"
        else:
            yield f"{head} {_scalar(value, _PLAIN_IN_BLOCK)}\n"


def _item(item: Any, indent: str, anchors: set[str]) -> str:
    if type(item) is not dict:
        return f"{indent}- {_flow(item)}\n"
    return f"{indent}- " + "".join(_mapping(item, f"{indent}  ", anchors)).lstrip()


def _needs_lines(head: str, items: list[Any]) -> bool:
    """Tables and long lists of paths read better down the page; lists of words do not."""
    has_paths = any(isinstance(item, str) and "." in item for item in items)
    has_tables = any(isinstance(item, dict) for item in items)
    return has_tables or (has_paths and len(head) + len(_flow(items)) >= _WIDTH)


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{_flow(Verbatim(key))}: {_flow(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_flow, value))}]"
    return _scalar(value, _PLAIN_IN_FLOW)


def _scalar(value: Any, plain: re.Pattern[str]) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return str(value).replace("inf", ".inf").replace("nan", ".nan")
    if not isinstance(value, str):
        return json.dumps(value)
    return _text(value, plain)


@lru_cache(maxsize=8192, typed=True)
def _text(value: str, plain: re.Pattern[str]) -> str:
    if plain.fullmatch(value) and _reads_back(value):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in quoted)


def _reads_back(text: str) -> bool:
    read = plain_scalar(str(text))
    if isinstance(text, Verbatim) and read is not None:
        return not isinstance(read, bool) or text.islower()
    return isinstance(read, str)
