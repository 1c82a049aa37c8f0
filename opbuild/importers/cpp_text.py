"""Just enough of C++'s syntax to find macros and their arguments in text."""

import io
import re

from opbuild.model.operator import SOURCE_SUFFIXES

CPP_SUFFIXES = (*SOURCE_SUFFIXES, ".h", ".hpp", ".hh", ".inc")

STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT_OR_LITERAL = re.compile(
    rf"//[^\n]*|/\*.*?(?:\*/|\Z)|{STRING}|'(?:[^'\\\n]|\\.)'", re.DOTALL
)
_DISABLED = re.compile(r"^[ \t]*#[ \t]*(if\w*|else|elif|endif)\b[ \t]*(0\b)?", re.MULTILINE)
_PUNCTUATION = re.compile(rf"{STRING}|[(){{}},]")


def text_in(content: bytes) -> str:
    """Comments are often GBK, so bytes that are not UTF-8 become U+FFFD."""
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").read()


def code_of(text: str) -> str:
    """The text with comments and `#if 0` blocks blanked, so that positions stay as they are."""
    code = _COMMENT_OR_LITERAL.sub(lambda m: _blank(m[0]) if m[0][0] == "/" else m[0], text)
    pieces, position, depth = [], 0, 0
    for directive in _DISABLED.finditer(code):
        opens = directive[1].startswith("if")
        if not depth and opens and directive[2]:
            pieces.append(code[position : directive.start()])
            position, depth = directive.start(), 1
        elif depth and opens:
            depth += 1
        elif depth == 1 or (depth and directive[1] == "endif"):
            depth -= 1
            if not depth:
                pieces.append(_blank(code[position : directive.end()]))
                position = directive.end()
    return "".join(pieces) + code[position:]


def _blank(text: str) -> str:
    return "\n".join([" " * len(line) for line in text.split("\n")])


def arguments_at(code: str, opening: int) -> tuple[list[str], int] | None:
    """The items between the bracket at `opening` and its partner, and the position after that."""
    items, start, depth = [], opening + 1, 0
    for mark in _PUNCTUATION.finditer(code, opening):
        depth += (mark[0] in ("(", "{")) - (mark[0] in (")", "}"))
        if depth == 0 or (depth == 1 and mark[0] == ","):
            items.append(code[start : mark.start()].strip())
            start = mark.end()
        if depth == 0:
            return (items if items[-1] else items[:-1]), mark.end()
    return None
