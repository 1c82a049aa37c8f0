"""Operators that are read where they lie, in a tree that `sources:` names."""

import posixpath

from opbuild.model.compile_options import CompileOptions, CompileSides
from opbuild.model.diagnostic import Diagnostic, Finding, Location
from opbuild.model.operator import HostSources
from opbuild.model.record import Record


class Source(Record, frozen=True):
    """An item of `sources:`."""

    path: str
    location: Location
    # Operator types, each with the place where it is written.
    only: tuple[tuple[str, Location], ...] = ()
    excepted: tuple[tuple[str, Location], ...] = ()
    compile: CompileSides = CompileSides()

    def in_project(self, file: str) -> str:
        """`file` is relative to the source's root."""
        return posixpath.normpath(posixpath.join(self.path, file))


class SourcedOperator(Record, frozen=True):
    """What was read of one operator. Paths are relative to the project."""

    type: str
    # Its OpDef, or else its kernel.
    origin: Location
    # The folder that has its op_host, op_kernel and tests.
    home: str
    # As op.yaml would state it.
    spec: str = ""
    has_op_def: bool = True
    # What the repository's own build gives the compilers. Those of kernels are by SoC.
    kernel_options: dict[str, CompileOptions] = {}
    host_options: CompileOptions = CompileOptions()
    host_sources: tuple[HostSources, ...] = ()
    # That of its item in `sources:`.
    compile: CompileSides = CompileSides()
    # The files on which all this depends most directly.
    inputs: tuple[str, ...] = ()
    # Why it could not be read.
    findings: tuple[Finding, ...] = ()


class Unread(Record, frozen=True):
    type: str
    findings: tuple[Finding, ...]

    def diagnostics(self) -> list[Diagnostic]:
        hint = f"{self.type} is read where it lies, and this stops it"
        return [
            Diagnostic(f.code, Location(f.file, f.line), f.message, hint) for f in self.findings
        ]


class SourceIndex(Record, frozen=True):
    # By operator type.
    folders: dict[str, str] = {}
    # The mistakes in `sources:` that only its trees show.
    diagnostics: list[Diagnostic] = []
