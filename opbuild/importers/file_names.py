"""Matches operator types with the files that are named after them."""

import posixpath
import re
from typing import TypeVar

from opbuild.model.names import snake_case

_Choice = TypeVar("_Choice")


def loose_name(name: str) -> str:
    """The vendor's tools disagree on where a type's name gets its underscores."""
    return name.replace("_", "").lower()


def stem_of(file: str) -> str:
    return posixpath.splitext(posixpath.basename(file))[0]


def project_of(file: str, parts: str = "host") -> str | None:
    """The folder that holds the op_host in which a file lies, or another of the `op_` parts."""
    match = re.match(rf"(.*/)?op_(?:{parts})/", file)
    return (match[1] or "").rstrip("/") if match else None


def nearness(first: str, second: str) -> int:
    return len(posixpath.commonpath([first, second]))


def named(name: str, choices: dict[str, _Choice]) -> _Choice | None:
    """The choice of that name, however it is spelt, or else the only one."""
    alike = [value for key, value in choices.items() if loose_name(key) == loose_name(name)]
    only = list(choices.values()) if len(choices) == 1 else []
    return choices.get(name) or choices.get(snake_case(name)) or next(iter(alike + only), None)


def type_for(file: str) -> str:
    """The operator type that a file's name suggests."""
    return "".join(word[:1].upper() + word[1:] for word in re.split("[^A-Za-z0-9]", stem_of(file)))
