"""What was found of one operator, before it is worded as op.yaml."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from opbuild.model.compile_options import CompileOptions
from opbuild.model.diagnostic import Diagnostic, Location
from opbuild.model.info import InfoEntry
from opbuild.model.operator import HostPart, HostSources, KernelMode
from opbuild.model.prototype import Prototype

# In place of a SoC: the entry gives only the columns, for whichever SoCs the project has.
EVERY_SOC = "*"


class StatedSignature(NamedTuple):
    """A signature that is stated apart from the information library, as by REG_OP."""

    prototype: Prototype
    # For each input and then each output; empty where any dtype is taken.
    dtypes: tuple[tuple[str, ...], ...] = ()
    doc: str = ""


class Bundle(NamedTuple):
    """Source files that name each other, and so keep their relative positions."""

    files: tuple[str, ...]
    # Their paths from this folder become their paths in the operator's folder.
    base: str
    # Headers that the vendor's build finds on its include path: where each is sought, and is.
    forwards: tuple[tuple[str, str], ...] = ()
    # The same, by the name in the `#include`.
    headers: tuple[tuple[str, str], ...] = ()
    # Those of the files that one of them includes.
    included: frozenset[str] = frozenset()


class KernelChoice(NamedTuple):
    mode: KernelMode
    file: str
    entry: str | None = None
    # Files to ship that opbuild would not find from the kernel's imports.
    helpers: tuple[str, ...] = ()
    auto_sync: bool = True
    # What the source's own build gives it.
    options: CompileOptions = CompileOptions()


@dataclass
class Draft:
    """Paths are relative to the source's root."""

    op_type: str
    origin: Location
    entries: dict[str, InfoEntry] = field(default_factory=dict)
    declaration: StatedSignature | None = None
    kernels: dict[str, KernelChoice] = field(default_factory=dict)
    host_files: list[str] = field(default_factory=list)
    host_options: CompileOptions = field(default_factory=CompileOptions)
    # Only where the source is read in place.
    host_sources: list[HostSources] = field(default_factory=list)
    provides: set[HostPart] = field(default_factory=set)
    keeps_builtin: bool = False
    plugins: dict[str, Any] = field(default_factory=dict)
    bundles: list[Bundle] = field(default_factory=list)
    # OpUT and msopst files, with what they name: each one's content by its new relative path.
    test_files: dict[str, bytes] = field(default_factory=dict)
    # What the author has left to do.
    notes: list[str] = field(default_factory=list)
    # The folder that has its op_host and op_kernel.
    home: str = ""
    # Why its OpDef could not be read, and the files that this went through.
    mistakes: list[Diagnostic] = field(default_factory=list)
    op_def_inputs: tuple[str, ...] = ()
