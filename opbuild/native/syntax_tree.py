"""Reads from clang's syntax tree what its LLVM IR no longer shows."""

import re

SYNTAX_TREE_FLAGS = ("-fsyntax-only", "-Xclang", "-ast-dump")

# A node's places come before its type or text. One in the same line as the last has only a column.
_PLACE = re.compile(r"(?::(\d+)|col):(\d+)")
_TYPE_OR_TEXT = re.compile(r""" ['"]""")
_EXPLICIT_CAST = "<IntegralToFloating> part_of_explicit_cast"


def explicit_casts_to_floating(dump: str) -> set[tuple[int, int]]:
    """The line and column of each integer that the source casts to a floating type."""
    casts, line = set(), 0
    for node in dump.splitlines():
        places = _PLACE.findall(_TYPE_OR_TEXT.split(node, maxsplit=1)[0])
        if places and node.endswith(_EXPLICIT_CAST):
            casts.add((int(places[0][0] or line), int(places[0][1])))
        line = next((int(number) for number, _ in reversed(places) if number), line)
    return casts
