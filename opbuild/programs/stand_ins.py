"""The headers and the runtime that stand in for AscendCL, in a program or in a torch binding."""

import re
from collections.abc import Sequence
from pathlib import Path

from opbuild.model.diagnostic import Finding
from opbuild.model.dtypes import DTYPES
from opbuild.model.formats import FORMATS
from opbuild.model.releases import Number
from opbuild.native.cache import IN_PROCESS_FLAGS, Built, CompileCache
from opbuild.native.guard import RUNTIME
from opbuild.native.host.library import HOST
from opbuild.native.host.stand_in import HOST_RUNTIME, INCLUDE
from opbuild.native.missing_names import missing_header, missing_name
from opbuild.native.reads import WRAPPED_FUNCTIONS
from opbuild.sim import KernelError, Unsupported
from opbuild.sim.ascendc.compile.unit import FOLDER as KERNEL_FOLDER

RUNTIME_FOLDER = Path(__file__).resolve().with_name("runtime")
FOLDERS = (RUNTIME_FOLDER.with_name("include"), INCLUDE / "cann", INCLUDE / "common")
FLAGS = ("-std=gnu++17", *IN_PROCESS_FLAGS, "-include", "stddef.h")
# The objects are those of the simulator's library, whose <fstream> notes what is read.
LINK_FLAGS = ("-pthread", "-ldl", *(f"-Wl,--wrap={name}" for name in WRAPPED_FUNCTIONS))
ACLNN_HEADER = re.compile(r"aclnn_\w+\.h")

_HOST_PARTS = (
    *("value", "securec", "graph_types", "tiling_def", "platform"),
    *("library_tiling", "matrix_tiling", "scratch_sizes"),
)
_OWN_PARTS = ("connection", "acl", "aclnn", "launches", "twins", "device_info")
# Other names under which the vendor has what these headers declare.
_ALIASES = {
    "acl/acl.h": ("acl/acl_rt.h", "acl/acl_base.h", "acl/acl_op_compiler.h"),
    "aclnn/acl_meta.h": ("aclnn/aclnn_base.h",),
    "tikicpulib.h": ("cpu_debug_launch.h",),
}
_VENDORS_NAME = re.compile(r"(?:acl(?:rtc?|mdl|op|dvpp|prof)?[A-Z]|ACL_|aclnn[A-Z])\w*")
_VENDORS_HEADER = re.compile(r"(?:acl|aclnn|aclnnop|atb|hccl|ge|graph|runtime)/")


def runtime(cache: CompileCache, *flags: str) -> Built:
    names = ("opbuild/prefix.h", *(f"{part}.cpp" for part in (*_HOST_PARTS, *_OWN_PARTS)))
    unity = cache.generated("runtime.cpp", "".join(f"#include <{name}>\n" for name in names))
    folders = (*FOLDERS, HOST_RUNTIME, RUNTIME_FOLDER, KERNEL_FOLDER / "include")
    return cache.compile(unity, (*FLAGS, *flags, "-g0"), include_dirs=folders)


def no_kernels(cache: CompileCache) -> Built:
    folders = (KERNEL_FOLDER / "include", KERNEL_FOLDER, RUNTIME, INCLUDE / "common")
    source = RUNTIME_FOLDER / "no_kernels.cpp"
    return cache.compile(source, (*FLAGS, "-O2", "-g0"), include_dirs=folders)


def supplied() -> dict[str, str]:
    headers = {
        alias: f"#include <{name}>\n" for name, aliases in _ALIASES.items() for alias in aliases
    }
    # A kernel has these as macros, and host code as members of ge's enums.
    names = [*(dtype.ge_name for dtype in DTYPES.values()), *(f"FORMAT_{f}" for f in FORMATS)]
    undone = "".join(f"#undef {name}\n#undef C_{name}\n" for name in names)
    for name in ("tiling/tiling_api.h", "tiling/platform/platform_ascendc.h", "graph/types.h"):
        before = "" if name == "graph/types.h" else "#include <opbuild/prefix.h>\n"
        headers[name] = f"#pragma once\n{undone}{before}#include_next <{name}>\n"
    return headers


def judged(errors: Sequence[Finding], cann: Number, root: Path) -> KernelError | Unsupported:
    """What the vendor has, and the stand-in has not, is no mistake of the author's."""
    first, *others = HOST.judged(errors, cann, root)
    if first.code == "unsupported":
        return Unsupported(first)
    name, header = missing_name(first.message), missing_header(first.message)
    if name and _VENDORS_NAME.fullmatch(name.name):
        message = f"{name.name} is not modelled"
    elif header and _VENDORS_HEADER.match(header):
        message = f"the vendor's header {header} is not modelled"
    elif header and ACLNN_HEADER.fullmatch(header):
        hint = f"{first.message}; pass --project with an operator of that name"
        return KernelError(Finding(first.code, "error", first.file, first.line, hint))
    else:
        return KernelError(first, *others)
    return Unsupported(Finding("unsupported", "error", first.file, first.line, message))
