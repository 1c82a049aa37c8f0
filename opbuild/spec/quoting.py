"""Adds the quotes that an expression needs to survive YAML."""

import ast
import re

# Left to `re` to compile, since only a file with a mistake needs them.
_BLOCK_VALUE = r"(\s*(?:- +)*(?:[\w.]+: +)?)(.*?)((?:\s+#.*)?\s*)"
_FLOW_KEY = r"(\s*(?:[\w.]+: +)?)(.*?)(\s*)"
_MAX_LINE = 2000


def quote_expressions(line: str) -> str:
    """The line with each expression that YAML would cut in quotes; unchanged if it has none."""
    match = re.fullmatch(_BLOCK_VALUE, line) if len(line) <= _MAX_LINE else None
    if match is None:
        return line
    head, value, tail = match.groups()
    return head + _quote(value, in_flow=False) + tail


def _quote(value: str, *, in_flow: bool) -> str:
    items = _flow_items(value)
    if items is not None and not _is_one_expression(value):
        return value[0] + ",".join(map(_quote_item, items)) + value[-1]
    is_cut = value.startswith(("[", "'", '"')) or ": " in value
    is_cut = is_cut or (in_flow and any(mark in value for mark in ",[]"))
    if not is_cut or isinstance(_parse(value), ast.Constant | None):
        return value
    if '"' in value:
        return "'" + value.replace("'", "''") + "'"
    return f'"{value}"'


def _quote_item(item: str) -> str:
    match = re.fullmatch(_FLOW_KEY, item)
    assert match is not None
    head, value, tail = match.groups()
    return head + _quote(value, in_flow=True) + tail


def _flow_items(value: str) -> list[str] | None:
    """The comma-separated parts of `value`, if all of it is one `[...]` or `{...}`."""
    if not value.startswith(("[", "{")):
        return None
    items, start, depth, quote = [], 1, 0, ""
    for position, character in enumerate(value):
        if quote:
            quote = "" if character == quote else quote
        elif character in "'\"":
            quote = character
        elif character in "([{":
            depth += 1
        elif character == "," and depth == 1:
            items.append(value[start:position])
            start = position + 1
        elif character in ")]}":
            depth -= 1
            if depth == 0:
                return [*items, value[start:position]] if position == len(value) - 1 else None
    return None


def _is_one_expression(brackets: str) -> bool:
    """Whether the brackets are the expression's own, so that its parts cannot be quoted singly."""
    tree = _parse(brackets)
    items = tree.elts if isinstance(tree, ast.List) else []
    return isinstance(tree, ast.ListComp) or any(isinstance(item, ast.Starred) for item in items)


def _parse(text: str) -> ast.expr | None:
    try:
        return ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
