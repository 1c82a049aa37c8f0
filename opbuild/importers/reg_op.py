"""Reads REG_OP prototypes from C++ text. No compiler is needed, since they name no other code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from opbuild.importers.cpp_text import arguments_at
from opbuild.importers.cpp_values import constant_value
from opbuild.importers.draft import StatedSignature
from opbuild.importers.dtype_groups import TENSOR_TYPES
from opbuild.importers.source_tree import line_at
from opbuild.model.diagnostic import Diagnostic, Location, suggest
from opbuild.model.dtypes import canonical_dtype
from opbuild.model.names import snake_case
from opbuild.model.prototype import ATTR_TYPES, Attr, Input, Output, Prototype, TensorKind

_START = re.compile(r"^(?![ \t]*#)[^\n]*?\b(REG_OP)\s*\(\s*(\w+)\s*\)", re.MULTILINE | re.ASCII)
_CALL = re.compile(r"\s*\.\s*(\w+)\s*(?=\()")
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_TENSOR_CALLS: dict[str, TensorKind] = {
    "INPUT": "required",
    "OPTIONAL_INPUT": "optional",
    "DYNAMIC_INPUT": "dynamic",
    "OUTPUT": "required",
    "DYNAMIC_OUTPUT": "dynamic",
}
# How many arguments each has at least.
_CALLS = {
    **dict.fromkeys((*_TENSOR_CALLS, "REQUIRED_ATTR", "DATATYPE"), 2),
    **dict.fromkeys(("GRAPH", "DYNAMIC_GRAPH", "OP_END_FACTORY_REG"), 1),
    "ATTR": 3,
}


@dataclass
class RegOp:
    op_type: str
    location: Location
    declaration: StatedSignature = field(default_factory=lambda: StatedSignature(Prototype()))
    # What op.yaml cannot say, such as a subgraph, or a default that is a macro.
    unstated: list[str] = field(default_factory=list)
    mistakes: list[Diagnostic] = field(default_factory=list)


def parse_reg_ops(file: str, code: str) -> Iterator[RegOp]:
    """`code` is the file's `code_of`."""
    line, counted = 1, 0
    for start in _START.finditer(code) if "REG_OP" in code else ():
        line += code.count("\n", counted, start.start())
        counted = start.start()
        at = Location(file, line, start.start(1) - start.start() + 1)
        yield _Parser(code, RegOp(start[2], at)).parse(start.end())


class _Parser:
    def __init__(self, code: str, result: RegOp) -> None:
        self._code = code
        self._result = result
        self._offset = 0
        self._inputs: dict[str, tuple[TensorKind, str]] = {}
        self._outputs: dict[str, tuple[TensorKind, str]] = {}
        self._attrs: dict[str, Attr] = {}
        self._symbols: dict[str, str] = {}

    def parse(self, position: int) -> RegOp:
        while call := _CALL.match(self._code, position):
            self._offset = call.start(1)
            parsed = arguments_at(self._code, call.end())
            if parsed is None:
                self._report("this bracket is never closed", "check the brackets")
                return self._result
            arguments, position = parsed
            if call[1] == "OP_END_FACTORY_REG":
                self._result.declaration = self._declaration()
                return self._result
            self._add(call[1], arguments)
        self._offset = position
        op_type = self._result.op_type
        hint = f"each line starts with a dot, and the last is .OP_END_FACTORY_REG({op_type})"
        self._report(f"REG_OP({op_type}) breaks off here", hint)
        return self._result

    def _add(self, call: str, arguments: list[str]) -> None:
        if call not in _CALLS:
            self._report(f"REG_OP has no {call}", suggest(call, _CALLS))
        elif len(arguments) < _CALLS[call] or not _NAME.fullmatch(arguments[0]):
            self._report(f"{call} takes {_CALLS[call]} arguments", "the first one is a name")
        elif call in _TENSOR_CALLS:
            tensors = self._inputs if call.endswith("INPUT") else self._outputs
            if arguments[0] in tensors:
                self._report(f"'{arguments[0]}' is declared twice", "rename one")
            tensors[arguments[0]] = (_TENSOR_CALLS[call], ",".join(arguments[1:]))
        elif call == "DATATYPE":
            self._symbols[f'"{arguments[0]}"'] = arguments[1]
        elif call.endswith("ATTR"):
            self._add_attr(arguments[0], arguments[1], ",".join(arguments[2:]))
        else:
            self._result.unstated.append(f"the subgraph {arguments[0]}")

    def _add_attr(self, name: str, spelling: str, default: str) -> None:
        attr_type = snake_case(spelling.replace("Ascend", ""))
        if attr_type not in ATTR_TYPES:
            self._result.unstated.append(f"the attribute {name}, of type {spelling}")
            return
        value = constant_value(attr_type, default) if default else None
        if default and value is None:
            self._result.unstated.append(f"the default of {name}, {' '.join(default.split())}")
        self._attrs[name] = Attr(name, attr_type, self._result.location, not default, value)

    def _declaration(self) -> StatedSignature:
        at = self._result.location
        prototype = Prototype(
            inputs=tuple(Input(name, at, kind) for name, (kind, _) in self._inputs.items()),
            outputs=tuple(
                Output(name, at, kind, alias=name if name in self._inputs else None)
                for name, (kind, _) in self._outputs.items()
            ),
            attrs=tuple(self._attrs.values()),
        )
        texts = (text for _, text in (*self._inputs.values(), *self._outputs.values()))
        return StatedSignature(prototype, tuple(_dtypes(self._symbols.get(t, t)) for t in texts))

    def _report(self, message: str, hint: str) -> None:
        at = line_at(self._result.location.file, self._code, self._offset)
        self._result.mistakes.append(Diagnostic("syntax", at, message, hint))


def _dtypes(text: str) -> tuple[str, ...]:
    """The macro only quotes this text, so real headers hold much that would not compile."""
    found: list[str] = []
    for word in _NAME.findall(text):
        dtype = canonical_dtype(word) if word.startswith("DT_") else None
        found += [dtype] if dtype else TENSOR_TYPES.get(word.lower(), ())
    return tuple(dict.fromkeys(found))
