"""Finds a kernel's loads and stores through raw pointers, and turns them into calls.

Both steps work on LLVM IR. The hooks of clang's sanitizers would not do: they are called before an
access and cannot change it, so the simulator would neither see a stored value nor choose a loaded
one. raw_accesses.cpp has the functions that are called.
"""

import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from opbuild.native.llvm_ir import Function, Module, operands_of
from opbuild.native.places import CACHE_ALIAS, PACKAGE_ALIAS
from opbuild.native.source_lines import Line

_SPACED_ACCESS = re.compile(
    r"(?:load|store) .*, ptr addrspace|(?:atomicrmw|cmpxchg|@llvm\.mem).*addrspace"
    r"|addrspace\(\d\) [^,@]*(?:dereferenceable|byval)"
)
_LOST_SPACE = re.compile(r"\b(?:inttoptr|addrspacecast)\b.* to ptr[,)]")

_INSTRUCTION = re.compile(r"  (?:(%[\w.]+) = )?(\w+) (?:atomic )?(?:volatile )?(.*)")
_POINTER = re.compile(r"(?:\w+ )?ptr (?:.* )?(%[\w.]+|null)")
_CALLEE = re.compile(r'@("[^"]+"|[\w.$]+)\((.*)\)')
_ACCESSES = ("load", "store", "call", "invoke", "atomicrmw", "cmpxchg")
_MEMORY_FUNCTION = re.compile(r"(?:llvm\.)?mem(cpy|move|set)(?:\..*)?")
# A larger object behind a reference is a tensor or a struct of parameters.
_SCALAR_REFERENCE = re.compile(r"dereferenceable\(([1-8])\)")
_BY_VALUE = re.compile(r"byval\((.*)\)")
# asc_simd.h has `__ubuf__` mark each variable, and those of them that are arrays lie in the UB.
_UB_MARK = re.compile(r'^(@[\w.]+) = .* c"opbuild_ubuf\\00"', re.MULTILINE)
_MARKED = re.compile(r"@llvm\.var\.annotation\S*\(ptr (%[\w.]+), ptr (@[\w.]+),.*(, !dbg !\d+)")
_ARRAY = re.compile(r"\[(?!.* x ptr\]).*\]")
_DECLARATIONS = """
declare hidden ptr @opbuild_read(ptr, ptr, i64, ptr)
declare hidden void @opbuild_write(ptr, ptr, i64, ptr)
declare hidden void @opbuild_update(ptr)
declare hidden ptr @opbuild_memmove(ptr, ptr, i64, ptr, ptr)
declare hidden ptr @opbuild_memset(ptr, i32, i64, ptr)
"""


class RawLines(NamedTuple):
    """Where a kernel may use raw pointers. Only these lines become slower."""

    known: frozenset[Line] = frozenset()
    # Whether a pointer may have lost its address space, and so be used anywhere.
    may_be_any: bool = False

    def __bool__(self) -> bool:
        return self.may_be_any or bool(self.known)


def find_raw_lines(module: Module) -> RawLines:
    """For IR with address spaces."""
    lines = set()
    for function in _outside_our_headers(module):
        if _LOST_SPACE.search(function.body):
            return RawLines(may_be_any=True)
        if "addrspace" in function.body:
            accesses = filter(_SPACED_ACCESS.search, function.body.splitlines())
            lines |= {Line(*module.place_of(access)[:2]) for access in accesses}
    return RawLines(frozenset(line for line in lines if line.line))


def with_raw_accesses_seen(listing: str, lines: RawLines) -> str:
    """For IR without address spaces, on which no optimizer has run."""
    module = Module(listing)
    marks, functions = _UB_MARK.findall(listing), _outside_our_headers(module)
    bodies = {f.symbol: _Body(module, f, lines, marks).rewritten() for f in functions}
    return module.with_bodies(bodies) + _DECLARATIONS


def _outside_our_headers(module: Module) -> Iterator[Function]:
    return (f for f in module.functions.values() if f.body and not _is_ours(module, f))


def _is_ours(module: Module, function: Function) -> bool:
    definition = module.definition(function)
    folders = (f"{PACKAGE_ALIAS}/", f"{CACHE_ALIAS}/")
    return definition is not None and definition.file.startswith(folders)


class _Body:
    def __init__(
        self, module: Module, function: Function, lines: RawLines, marks: list[str]
    ) -> None:
        self._module = module
        self._function = function
        self._lines = lines
        self._numbers = count()
        self._spares: list[str] = []
        self._output: list[str] = []
        # For a pointer, the one that it was computed from. None if that is a variable's address.
        self._bases: dict[str, str | None] = {}
        self._debug_note = ""
        # The variables that have `__ubuf__`, each with the debug note of its declaration.
        marked = _MARKED.findall(function.body) if marks else []
        self._in_ub = {variable: note for variable, mark, note in marked if mark in marks}

    def rewritten(self) -> str:
        for text in self._function.body.split("\n"):
            self._add(text)
        first = next(i for i, text in enumerate(self._output) if text.startswith("  "))
        self._output[first:first] = self._spares
        return "\n".join(self._output)

    def _add(self, text: str) -> None:
        parts = _INSTRUCTION.fullmatch(text)
        result, operation, rest = parts.groups() if parts else ("", "", "")
        if result in self._in_ub and _ARRAY.fullmatch(kind := operands_of(rest)[0]):
            place = f"call ptr @opbuild_place_array({_size_of(kind)})"
            text = f"  {result} = {place}{self._in_ub[result]}"
        elif operation == "alloca":
            self._bases[result] = None
        elif operation == "getelementptr":
            self._bases[result] = self._base(_pointer_in(operands_of(rest)[1]))
        elif operation in _ACCESSES and self._is_raw(text):
            self._debug_note = re.findall(r", !dbg !\d+", text)[0]
            self._add_access(text, result, operation, rest)
            return
        self._output.append(text)

    def _is_raw(self, text: str) -> bool:
        if "!dbg" not in text:
            return False
        return self._lines.may_be_any or self._module.place_of(text)[:2] in self._lines.known

    def _add_access(self, text: str, result: str | None, operation: str, rest: str) -> None:
        operands = operands_of(rest)
        if operation in ("call", "invoke"):
            self._add_call(text, result)
        elif operation == "load":
            pointer = _pointer_in(operands[1])
            read = self._read(pointer, operands[0])
            self._output.append(_with_pointer(text, operands[1], read))
        elif operation == "store":
            self._add_store(text, *operands[:2])
        else:
            if base := self._base(_pointer_in(operands[0])):
                self._call(f"call void @opbuild_update(ptr {base})")
            self._output.append(text)

    def _add_store(self, text: str, value: str, target: str) -> None:
        pointer = _pointer_in(target)
        if not (base := self._base(pointer)):
            self._output.append(text)
            return
        kind = operands_of(value, " ")[0]
        spare = self._spare(kind)
        self._call(f"store {value}, ptr {spare}")
        arguments = f"ptr {base}, ptr {pointer}, {_size_of(kind)}, ptr {spare}"
        self._call(f"call void @opbuild_write({arguments})")

    def _add_call(self, text: str, result: str | None) -> None:
        call = _CALLEE.search(text)
        if call is None:
            self._output.append(text)
            return
        arguments = operands_of(call[2])
        if (name := _MEMORY_FUNCTION.fullmatch(call[1])) and " to label " not in text:
            self._add_memory_function(text, result, name[1], arguments)
            return
        # Our headers read a scalar that they get by reference, and do not know the author's line.
        callee = self._module.functions.get(call[1])
        is_ours = callee is not None and _is_ours(self._module, callee)
        for argument in arguments:
            if struct := _BY_VALUE.search(argument):
                text = _with_pointer(text, argument, self._read(_pointer_in(argument), struct[1]))
            elif is_ours and (size := _SCALAR_REFERENCE.search(argument)):
                read = self._read(_pointer_in(argument), f"[{size[1]} x i8]")
                text = _with_pointer(text, argument, read)
        self._output.append(text)

    def _add_memory_function(
        self, text: str, result: str | None, name: str, arguments: list[str]
    ) -> None:
        bases = [self._base(_pointer_in(each)) for each in arguments[: 1 if name == "set" else 2]]
        if not any(bases):
            self._output.append(text)
            return
        given = [f"ptr {base}" if base else arguments[i] for i, base in enumerate(bases)]
        callee = "opbuild_memset" if name == "set" else "opbuild_memmove"
        result = result or self._name()
        self._call(f"{result} = call ptr @{callee}({', '.join((*arguments[:3], *given))})")

    def _read(self, pointer: str | None, kind: str) -> str | None:
        """Gives the pointer to read from."""
        if not (base := self._base(pointer)):
            return pointer
        arguments = f"ptr {base}, ptr {pointer}, {_size_of(kind)}, ptr {self._spare(kind)}"
        source = self._name()
        self._call(f"{source} = call ptr @opbuild_read({arguments})")
        return source

    def _base(self, pointer: str | None) -> str | None:
        return pointer and self._bases.get(pointer, pointer)

    def _spare(self, kind: str) -> str:
        name = self._name()
        self._spares.append(f"  {name} = alloca {kind}, align 16")
        return name

    def _name(self) -> str:
        return f"%opbuild.{next(self._numbers)}"

    def _call(self, instruction: str) -> None:
        self._output.append(f"  {instruction}{self._debug_note}")


def _pointer_in(operand: str) -> str | None:
    """None for a constant address, which is that of a variable."""
    found = _POINTER.fullmatch(operand)
    return found[1] if found else None


def _with_pointer(instruction: str, operand: str, pointer: str | None) -> str:
    if (old := _pointer_in(operand)) is None or pointer is None:
        return instruction
    before, _, after = operand.rpartition(old)
    whole_operand = rf"{re.escape(operand)}(?=[,)])"
    return re.sub(whole_operand, lambda _: before + pointer + after, instruction)


def _size_of(kind: str) -> str:
    return f"i64 ptrtoint (ptr getelementptr ({kind}, ptr null, i32 1) to i64)"
