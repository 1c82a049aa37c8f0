"""Finds the name or the header that a message of g++ or clang++ says is missing."""

import re
from typing import NamedTuple

_HEADER = re.compile(r"'?([\w/.+-]+?)(?:: No such file|' file not found)")
_NAME = r"'(?P<name>\w+)'"
# An alias is followed by the type that it stands for.
_SCOPE = r"(?:'[^']+' [({]aka )?'(?P<scope>[^']+)'"
_WORDINGS = (
    # clang++
    rf"^no \w+ named {_NAME}(?: in (?:namespace )?{_SCOPE})?",
    rf"(?:undeclared identifier|undeclared template|unknown type name) {_NAME}",
    rf"field designator {_NAME} does not refer to any field in type {_SCOPE}",
    # g++
    rf"{_SCOPE}\}}? has no (?:non-static data )?member named {_NAME}",
    rf"{_NAME} (?:is not a member of|in namespace|in) {_SCOPE}",
    r"'(?:(?P<scope>[\w:]+)::|::)?(?P<name>\w+)' (?:was not declared|has not been declared"
    r"|does not name|is not a (?:namespace|class|template))",
    rf"no arguments to {_NAME}",
)
_KEYWORDS = re.compile(r"\b(?:const|volatile|class|struct|enum|union) ")
_TEMPLATE_ARGUMENTS = re.compile(r"<.*>")


class MissingName(NamedTuple):
    # The namespace, class or enum in which it was looked for. None if the code names none.
    scope: str | None
    name: str


def missing_header(message: str) -> str | None:
    missing = _HEADER.match(message)
    return missing[1] if missing else None


def missing_name(message: str) -> MissingName | None:
    # What follows a semicolon is the compiler's guess at another name.
    error = message.partition("; ")[0]
    match = next(filter(None, (re.search(wording, error) for wording in _WORDINGS)), None)
    if match is None:
        return None
    scope = match.groupdict().get("scope")
    return MissingName(
        scope and _KEYWORDS.sub("", _TEMPLATE_ARGUMENTS.sub("", scope)), match["name"]
    )
