"""Judges a kernel that compiles for the simulator as the vendor's compiler would for a device."""

import re
from collections.abc import Iterator
from functools import cached_property

from opbuild.model.diagnostic import Finding
from opbuild.native.compile_errors import MAX_FINDINGS, CompileError
from opbuild.native.llvm_ir import Module
from opbuild.native.preprocessed import authors_lines
from opbuild.native.source_lines import Line
from opbuild.native.syntax_tree import explicit_casts_to_floating
from opbuild.sim.ascendc.compile.aicore_rules import ADDRESS_SPACES, AicoreRules, Refusal
from opbuild.sim.ascendc.compile.errors import ENTRY_FILE
from opbuild.sim.ascendc.compile.raw_accesses import RawLines, find_raw_lines
from opbuild.sim.ascendc.compile.unit import Form, Unit
from opbuild.sim.kernel import KernelError

_SPACE_ATTRIBUTE = re.compile(r"__attribute__\(\(address_space\((\d)\)\)\)")
_POINTER_TYPES = re.compile(r"\*(?:const)?'.*\*(?:const)?'")
_POINTER_ARGUMENT = re.compile(r"note: candidate .*(?:cannot pass pointer to|that would make '__)")


class DeviceView:
    """Compiles the kernel once more, with address spaces, and runs nothing."""

    def __init__(self, unit: Unit, form: Form, entry: Line) -> None:
        self._unit = unit
        self._form = form
        self._entry = entry

    def check(self) -> RawLines:
        """Says where the kernel may use raw pointers. Raises KernelError."""
        try:
            listing, errors = self._unit.listing(self._form, has_address_spaces=True), None
        except CompileError as error:
            listing, errors = self._unit.listing(self._form, has_address_spaces=False), error
        module = Module(listing)
        rules = AicoreRules(module, self)
        of_spaces = self._address_space_errors(errors) if errors else ()
        # The vendor's compiler has no address spaces in host code.
        refusals = [
            *(each for each in of_spaces if not rules.is_host_line(each.line)),
            *rules.refusals(),
        ]
        findings = dict.fromkeys(
            Finding("compile-error", "error", refusal.line.file, refusal.line.line, refusal.message)
            for refusal in sorted(refusals)
            if all(map(self._is_the_same_on_a_device, (refusal.line, *refusal.causes)))
        )
        if findings:
            raise KernelError(*list(findings)[:MAX_FINDINGS])
        return RawLines(may_be_any=True) if errors else find_raw_lines(module)

    def _address_space_errors(self, error: CompileError) -> Iterator[Refusal]:
        """The code compiles without address spaces, so they are the cause of every error."""
        for finding in error.findings:
            if f"(in {ENTRY_FILE}:" in finding.message:
                yield Refusal(self._entry, "each parameter of a kernel's entry must be a GM_ADDR")
            elif _converts_pointer(finding, error.output):
                yield Refusal(Line(finding.file, finding.line), _with_qualifiers(finding.message))

    def _is_the_same_on_a_device(self, line: Line) -> bool:
        """Code for ASCENDC_CPU_DEBUG alone may be any C++."""
        return self.debug_code.get(line) == self._device_code.get(line)

    @cached_property
    def explicit_casts(self) -> set[tuple[int, int]]:
        return explicit_casts_to_floating(self._unit.syntax_tree(self._form))

    @cached_property
    def debug_code(self) -> dict[Line, str]:
        return authors_lines(self._unit.preprocessed(self._form, is_for_device=False))

    @cached_property
    def _device_code(self) -> dict[Line, str]:
        try:
            return authors_lines(self._unit.preprocessed(self._form, is_for_device=True))
        except CompileError:
            # It includes a header that only the toolkit has, so nothing is known of that branch.
            return {}


def _converts_pointer(finding: Finding, printed: str) -> bool:
    """For references and string literals, the vendor's compiler may have rules of its own."""
    error = rf":{finding.line}:\d+: error: {re.escape(finding.message)}\n((?:(?!.*: error: ).*\n)*)"
    notes = re.search(error, printed)
    if notes is None:
        # It lies in one of our headers, which are not the vendor's.
        return False
    return bool(_POINTER_TYPES.search(finding.message) or _POINTER_ARGUMENT.search(notes[1]))


def _with_qualifiers(message: str) -> str:
    spelled = _SPACE_ATTRIBUTE.sub(lambda space: ADDRESS_SPACES[int(space[1])], message)
    return f"{spelled}; a pointer keeps its address space, such as __gm__"
