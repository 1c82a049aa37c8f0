"""The options that CANN's compiler gets for an Ascend C kernel."""

import posixpath
import re

from opbuild.model.compile_options import CompileOptions
from opbuild.model.operator import Kernel
from opbuild.package import layout
from opbuild.store.digests import digest_of

# CANN's scripts split options at commas and pass them through make and a shell. They also take
# any option with "oom" in it for --oom. Other macros therefore go into a header.
_SAFE_MACRO = re.compile(r"(?!.*oom)\w+=[\w.+-]*", re.ASCII)
# The vendor's scripts give these to opc, and not to the compiler.
_FOR_OPC = (
    *("--oom", "--save-temp-files", "--tiling_key", "--impl-mode", "--input-param-file"),
    *("--op_relocatable_kernel_binary", "--op_super_kernel_options"),
    *("--kernel-json-file", "--kernel-template-input"),
)


def path_options(kernel: Kernel, sources: str = "") -> list[tuple[str, str]]:
    """Each option, with its path from the folder of the macro header. `sources` lies in that."""
    positions = (posixpath.join(sources, each) for each in layout.include_positions(kernel))
    folders = (("-I", posixpath.normpath(position)) for position in positions)
    return [*folders, *(("-include", name) for name in macro_header(kernel))]


def plain_options(kernel: Kernel) -> list[str]:
    macros = (f"{name}={value}" for name, value in kernel.compile.defines)
    return [
        *(f"-D{macro}" for macro in macros if _SAFE_MACRO.fullmatch(macro)),
        *kernel.compile.flags,
        *([] if kernel.auto_sync else ["--cce-auto-sync=off"]),
    ]


def online_options(kernel: Kernel) -> list[str]:
    return [option for option in plain_options(kernel) if not option.startswith(_FOR_OPC)]


def macro_header(kernel: Kernel) -> dict[str, bytes]:
    """By its name, the header with the macros that cannot be options, if there are any."""
    macros = tuple(m for m in kernel.compile.defines if not _SAFE_MACRO.fullmatch("=".join(m)))
    text = CompileOptions(defines=macros).macro_lines
    return {f"opbuild_macros_{digest_of(text)[:12]}.h": text.encode()} if macros else {}
