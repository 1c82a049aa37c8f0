"""Finds the lines of a kernel that issue instructions.

The machine knows only what reached it, and so nothing of a branch of Python or C++ not taken.
"""

import ast
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_TIK_INSTRUCTION = re.compile(
    r"v\w+|data_move\w*|load[23]d\w*|tensor_mov|mmad|matmul|conv2d|fixpipe"
)
_NOT_CODE = re.compile(
    r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|^\s*#(?:\\\n|.)*?$', re.DOTALL | re.M
)
_ARGUMENTS = r"\s*(?:<[^;(){}]*>)?\s*\("
_CALL_STATEMENT = re.compile(rf"(?:(?<=[;{{}})])|\belse)\s*(?:AscendC::)?(\w+){_ARGUMENTS}")
_DEFINITION = re.compile(r"\b(?:void|auto)\s+(?:[\w<>, ]+::)?(\w+)\s*\(")


@cache
def instruction_spans(file: Path) -> list[range]:
    """The lines that each call takes up."""
    try:
        if file.suffix == ".py":
            return list(_tik_calls(file.read_bytes()))
        return list(_ascendc_calls(file.read_text(errors="replace")))
    except (OSError, SyntaxError):
        # The code came from no file, or the file is being edited and the case will run again.
        return []


def _tik_calls(source: bytes) -> Iterator[range]:
    from opbuild.sim.tbe.tik.instance import Tik

    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Expr(ast.Call(ast.Attribute(owner, name))):
                # `self.vadd(...)` is the author's own method.
                is_own = isinstance(owner, ast.Name) and owner.id == "self"
                if not is_own and _TIK_INSTRUCTION.fullmatch(name) and name in dir(Tik):
                    yield range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _ascendc_calls(source: str) -> Iterator[range]:
    from opbuild.sim.ascendc.bridge.table import calls

    code = _NOT_CODE.sub(lambda match: "\n" * match[0].count("\n"), source)
    names = {call.name for call in calls() if call.namespace == "AscendC"}
    names -= set(_DEFINITION.findall(code))
    line, position = 1, 0
    for match in _CALL_STATEMENT.finditer(code):
        if match[1] in names:
            line += code.count("\n", position, match.start(1))
            position = match.start(1)
            yield range(line, line + code.count("\n", position, code.find(";", position)) + 1)
