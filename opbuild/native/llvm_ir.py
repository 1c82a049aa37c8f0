"""Reads the functions, and the source line of each instruction, from the LLVM IR of clang."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

UNOPTIMIZED_IR_FLAGS = ("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes")
# With these, clang writes each function as the source has it, whether it is called or not.
LISTING_FLAGS = (*UNOPTIMIZED_IR_FLAGS, "-femit-all-decls")

_NAME = r'@("[^"]+"|[\w.$]+)'
_HEAD = re.compile(rf"^(define|declare) [^@\n]*{_NAME}(.*)", re.MULTILINE)
_NODE = re.compile(r"^!(\d+) = (.*)", re.MULTILINE)
_DEBUG_NODE = re.compile(r"!dbg !(\d+)")
_TOKEN = re.compile(r'"[^"]*"|[^"]')
_ESCAPE = re.compile(rb"\\([0-9A-F]{2}|\\)")


class Function(NamedTuple):
    symbol: str
    # What follows the symbol on its first line.
    head: str
    # Empty for a function that is only declared.
    body: str


class Definition(NamedTuple):
    """`file` is as the compiler records it."""

    name: str
    file: str
    # From the name to the start of the body.
    lines: range
    # The compiler wrote it, as it does a missing constructor.
    is_implicit: bool


class Place(NamedTuple):
    """The line is 0 for an instruction that has none."""

    file: str
    line: int
    column: int


class Module:
    def __init__(self, text: str) -> None:
        # A call that may throw has its place on a second line.
        self._text = text = text.replace("\n          to label ", " to label ")
        self._nodes: dict[str, str] = dict(_NODE.findall(text))
        self.functions = {function.symbol: function for function in _functions(text)}

    def definition(self, function: Function) -> Definition | None:
        node = self._debug_node(function.head)
        if node is None or not function.body:
            return None
        line = _number(node, "line")
        lines = range(line, max(line, _number(node, "scopeLine")) + 1)
        return Definition(_text(node, "name"), self._file(node), lines, "DIFlagArtificial" in node)

    def place_of(self, instruction: str) -> Place:
        node = self._debug_node(instruction) or ""
        file = self._file(self._linked(node, "scope"))
        return Place(file, _number(node, "line"), _number(node, "column"))

    def last_line(self, function: Function) -> int:
        return max((self.place_of(each).line for each in function.body.splitlines()), default=0)

    def named_in(self, instructions: str) -> list[Function]:
        """The functions that they call or take the address of."""
        symbols = re.findall(_NAME, instructions)
        return [self.functions[symbol] for symbol in symbols if symbol in self.functions]

    def with_bodies(self, bodies: Mapping[str, str]) -> str:
        """The whole text, with other bodies for the functions of these symbols."""
        parts, copied = [], 0
        for head in _HEAD.finditer(self._text):
            if head[2] in bodies:
                parts += [self._text[copied : head.end()], bodies[head[2]]]
                copied = head.end() + len(self.functions[head[2]].body)
        return "".join((*parts, self._text[copied:]))

    def _debug_node(self, text: str) -> str | None:
        link = _DEBUG_NODE.search(text)
        return self._nodes[link[1]] if link else None

    def _linked(self, node: str, field: str) -> str:
        return self._nodes.get(str(_number(node, field)), "")

    def _file(self, scope: str) -> str:
        file = self._linked(scope, "file")
        return os.path.join(_text(file, "directory"), _text(file, "filename"))


def operands_of(text: str, separator: str = ",") -> list[str]:
    """Splits at the separators that are in no brackets or quotes."""
    operands, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in "([{<") - (token in ")]}>")
        if token == separator and not depth:
            operands.append("")
        else:
            operands[-1] += token
    return [operand.strip() for operand in operands]


def _functions(text: str) -> Iterator[Function]:
    for head in _HEAD.finditer(text):
        end = text.index("\n}\n", head.end()) if head[1] == "define" else head.end()
        yield Function(head[2], head[3], text[head.end() : end])


def _number(node: str, field: str) -> int:
    found = re.search(rf"\b{field}: !?(\d+)", node)
    return int(found[1]) if found else 0


def _text(node: str, field: str) -> str:
    found = re.search(rf'\b{field}: "([^"]*)"', node)
    escaped = found[1].encode() if found else b""
    return os.fsdecode(_ESCAPE.sub(_unescaped, escaped))


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return b"\\" if escape[1] == b"\\" else bytes.fromhex(escape[1].decode())
