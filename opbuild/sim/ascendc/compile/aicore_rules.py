"""What the vendor's compiler refuses in an __aicore__ function, found in the kernel's LLVM IR.

As for that compiler, a constant expression and a template that is not used break no rule.
Nor does the conversion that an operator makes of its operand: `1.0f / count` is allowed for an
unsigned count, and `1.0f / float(count)` is not.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from opbuild.native.llvm_ir import Function, Module
from opbuild.native.places import CACHE_ALIAS, PACKAGE_ALIAS, author_path
from opbuild.native.source_lines import Line

# What __aicore__ stands for in the IR, where it shows on the first line of a function.
AICORE_MARK = '__attribute__((section("aicore")))'
_MARKED = 'section "aicore"'

# By the numbers that language.h gives them.
ADDRESS_SPACES = ("", "__gm__", "__ubuf__", "__cbuf__", "__ca__", "__cb__", "__cc__", "__fbuf__")

_ARITHMETIC = r"= (?:fadd|fsub|fmul|fdiv|frem|fneg|fcmp)(?: \w+)*"
_CONVERSION = r"= (?:fpext|fptrunc|[su]itofp|fpto[su]i) .*"
_REFUSED = {
    re.compile(rf"(?:{_ARITHMETIC}|{_CONVERSION}) ?\b(?:double|x86_fp80|fp128)\b"): (
        "double is not allowed in an __aicore__ function; use float, and write a number such as "
        "0.5 as 0.5f"
    ),
    re.compile(r"= (?:uitofp|fptoui) "): (
        "a conversion between a floating type and an unsigned integer or bool is not allowed in an "
        "__aicore__ function; cast to int32_t or int64_t first"
    ),
    re.compile(rf"{_ARITHMETIC} half\b"): (
        "arithmetic on half is not allowed in an __aicore__ function; cast to float first"
    ),
}
_OPERATOR = rf"(?:{_ARITHMETIC}|= phi|= select)"
_FROM_UNSIGNED = re.compile(r"(%\d+) = uitofp i(?:32|64) \S+ to (?:half|float)")
_TO_UNSIGNED = re.compile(r"= fptoui (?:half|float) (%\d+)")
_SPACE_CAST = re.compile(
    r"= addrspacecast ptr(?: addrspace\((\d)\))? \S+ to ptr(?: addrspace\((\d)\))?"
)
# What the language itself needs, our runtime, and the printf and numeric_limits that a device has.
_DEVICE_SYMBOL = re.compile(
    r"llvm\.|__|_ZNK?(?:St16initializer_list|St14numeric_limits|7opbuild|7AscendC)|printf$"
)
_SPECIAL_MEMBER = re.compile(r"_ZN.*(?:[CD][012]|aS)E")


class Refusal(NamedTuple):
    line: Line
    message: str
    # Where a host function is defined.
    causes: tuple[Line, ...] = ()


class Source(Protocol):
    """What the IR does not show. Each of these costs a run of the compiler."""

    @property
    def debug_code(self) -> dict[Line, str]: ...

    @property
    def explicit_casts(self) -> set[tuple[int, int]]: ...


class AicoreRules:
    def __init__(self, module: Module, source: Source) -> None:
        self._module = module
        self._source = source
        self._authors = [each for each in module.functions.values() if self._lines_of(each)]

    def refusals(self) -> Iterator[Refusal]:
        for function in (each for each in self._authors if _MARKED in each.head):
            for instruction in function.body.splitlines():
                reason = self._reason_to_refuse(instruction)
                if reason is None or self._is_made_by_operator(instruction, function):
                    continue
                place = self._module.place_of(instruction)
                if place.line and (file := author_path(place.file)):
                    yield Refusal(Line(file, place.line), *reason)

    def is_host_line(self, line: Line) -> bool:
        spans = (
            (self._lines_of(function)[0], self._module.last_line(function))
            for function in self._authors
            if _MARKED not in function.head
        )
        return any(
            line.file == first.file and first.line <= line.line <= last for first, last in spans
        )

    def _is_made_by_operator(self, instruction: str, function: Function) -> bool:
        place = self._module.place_of(instruction)
        if result := _FROM_UNSIGNED.search(instruction):
            is_operand = re.search(rf"{_OPERATOR} .*{result[1]}\b", function.body)
            return bool(is_operand) and place[1:] not in self._source.explicit_casts
        # In `count *= 0.5f`, the product and its conversion have the place of the operator.
        operand = _TO_UNSIGNED.search(instruction)
        product = operand and re.search(rf"{operand[1]} {_ARITHMETIC} .*", function.body)
        return self._module.place_of(product[0]) == place if product else False

    def _reason_to_refuse(self, instruction: str) -> tuple[str, tuple[Line, ...]] | None:
        if message := _refused_operation(instruction):
            return message, ()
        if callee := next(filter(self._is_host, self._module.named_in(instruction)), None):
            return self._host_call_message(callee), self._lines_of(callee)
        return None

    def _is_host(self, function: Function) -> bool:
        if _MARKED in function.head or _DEVICE_SYMBOL.match(function.symbol):
            return False
        definition = self._module.definition(function)
        if definition is None:
            return True
        if definition.file.startswith((f"{PACKAGE_ALIAS}/", f"{CACHE_ALIAS}/")):
            return False
        if definition.is_implicit or self._is_defaulted(function):
            return any(map(self._is_host, self._module.named_in(function.body)))
        return True

    def _is_defaulted(self, function: Function) -> bool:
        """The IR does not say so. One of the C++ library's is taken to be."""
        if not _SPECIAL_MEMBER.match(function.symbol):
            return False
        code = "".join(self._source.debug_code.get(line, "") for line in self._lines_of(function))
        return not code or "=default;" in code

    def _lines_of(self, function: Function) -> tuple[Line, ...]:
        """Of its head, if the author defines it."""
        definition = self._module.definition(function)
        if definition is None or not (file := author_path(definition.file)):
            return ()
        return tuple(Line(file, line) for line in definition.lines)

    def _host_call_message(self, callee: Function) -> str:
        definition = self._module.definition(callee)
        name = definition.name if definition else callee.symbol
        cannot = "is a host function, which an __aicore__ function cannot call"
        if not (lines := self._lines_of(callee)):
            what = "a function of the C++ library" if name.startswith("_Z") else name
            return f"{what} {cannot}"
        if definition and definition.is_implicit:
            return f"{name} {cannot}, since it calls a member's or base's that is not __aicore__"
        place = f"{lines[0].file}:{lines[0].line}"
        if name.startswith("operator()"):
            return f"the lambda or operator() at {place} {cannot}; make it an __aicore__ function"
        return f"{name} {cannot}; add __aicore__ at {place}"


def _refused_operation(instruction: str) -> str | None:
    if cast := _SPACE_CAST.search(instruction):
        source, target = (ADDRESS_SPACES[int(number or 0)] or "plain" for number in cast.groups())
        return (
            f"a cast from a {source} pointer to a {target} pointer is not allowed in an "
            "__aicore__ function; a pointer keeps its address space"
        )
    return next((text for pattern, text in _REFUSED.items() if pattern.search(instruction)), None)
