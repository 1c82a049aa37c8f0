"""Turns a failed compile of a kernel into the author's mistakes, or into `unsupported`."""

import re
from pathlib import Path

from opbuild.model.diagnostic import Finding
from opbuild.model.operator import LAST_BUFFERS
from opbuild.native.compile_errors import CompileError
from opbuild.native.missing_names import missing_name
from opbuild.native.places import Places
from opbuild.sim.ascendc.compile.source import KernelSource
from opbuild.sim.ascendc.compile.vendor import vendor_api
from opbuild.sim.kernel import KernelError, Unsupported
from opbuild.sim.source import SourceLine

ENTRY_FILE = "entry.cpp"

# The compiler shows the line of source below each error.
_POINTED_LINE = re.compile(r"^(.*)\n([ |~]*)\^", re.MULTILINE)
_DECLARATION = re.compile(
    r"^(.+?):(\d+):\d+: note: +(?:candidate|(?:initializing|passing) argument|.*declared here)",
    re.MULTILINE,
)

_NO_TILING_STRUCT = (
    "GET_TILING_DATA has no struct to read: give the operator `tiling.data`, or register a struct "
    "with REGISTER_TILING_DATA_CLASS or REGISTER_TILING_DEFAULT"
)
_HIDDEN_LAUNCH = (
    "a launch with <<<...>>> is not modelled in a macro of `defines` or in an unlisted header; "
    "put it between #ifndef ASCENDC_CPU_DEBUG and #endif"
)


def is_in_call_of_entry(error: CompileError, places: Places) -> bool:
    """Whether the author's code compiles, and only the generated call does not fit it."""
    return all(
        _is_generated(finding, places) and f"(in {ENTRY_FILE}:" in finding.message
        for finding in error.findings
    )


def explained(error: CompileError, source: KernelSource, places: Places) -> BaseException:
    entry = _entry_line(error, source, places)
    findings = []
    for finding in error.findings:
        line = entry if _is_generated(finding, places) else SourceLine(finding.file, finding.line)
        if finding.message == "expected expression" and _points_at_launch(error.output):
            findings.append(line.finding("unsupported", _HIDDEN_LAUNCH))
        elif missing_name(finding.message) == (None, "OpbuildTiling"):
            findings.append(line.finding(finding.code, _NO_TILING_STRUCT))
        elif _is_generated(finding, places):
            findings.append(line.finding(finding.code, _with_call(finding.message, source)))
        else:
            findings.append(finding)
    first, *others = vendor_api().judged(findings, source.cann, Path(places.project))
    return Unsupported(first) if first.code == "unsupported" else KernelError(first, *others)


def _points_at_launch(output: str) -> bool:
    """The compiler takes the first two signs for a shift, and puts its caret under the third."""
    pointed = _POINTED_LINE.findall(output)
    return any(line[: len(indent) + 1].endswith("<<<") for line, indent in pointed)


def _is_generated(finding: Finding, places: Places) -> bool:
    return finding.file.startswith(places.cache)


def _entry_line(error: CompileError, source: KernelSource, places: Places) -> SourceLine:
    """An error in the generated call comes last, and its notes point at the entry."""
    _, is_in_call, notes = error.output.partition(f"/{ENTRY_FILE}:")
    for path, number in reversed(_DECLARATION.findall(notes) if is_in_call else ()):
        if file := places.author_path(path):
            return SourceLine(file, int(number))
    return SourceLine(places.spelled(source.file), 1)


def _with_call(message: str, source: KernelSource) -> str:
    if source.entry not in message and "argument" not in message:
        return message
    names = [*(p.name for p in (*source.inputs, *source.outputs)), *LAST_BUFFERS]
    if source.arguments is not None:
        names = [names[each] if isinstance(each, int) else each.dtype for each in source.arguments]
    return f"{message}; the kernel is called as {source.entry}({', '.join(names)})"
