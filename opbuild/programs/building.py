"""Compiles a program's files, for the program itself and for a library of its kernels."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from opbuild.model.diagnostic import Finding
from opbuild.model.dtypes import DTYPES
from opbuild.model.formats import FORMATS
from opbuild.model.releases import Number
from opbuild.model.soc import Chip
from opbuild.native.cache import IN_PROCESS_FLAGS, Built, CompileCache, compile_all
from opbuild.native.compile_errors import CompileError
from opbuild.native.guard import RUNTIME
from opbuild.native.host.library import HOST
from opbuild.native.host.stand_in import HOST_RUNTIME, INCLUDE
from opbuild.native.missing_names import missing_header, missing_name
from opbuild.native.reads import WRAPPED_FUNCTIONS
from opbuild.programs.operators import ProjectOperators
from opbuild.sim import KernelError, Unsupported
from opbuild.sim.ascendc import AscendcKernel, KernelSource
from opbuild.sim.ascendc.compile.branches import in_either_branch
from opbuild.sim.ascendc.compile.program_kernels import ProgramKernels
from opbuild.sim.ascendc.compile.unit import FOLDER as KERNEL_FOLDER

_FOLDER = Path(__file__).resolve().parent
_FLAGS = ("-std=gnu++17", *IN_PROCESS_FLAGS, "-include", "stddef.h")
# The objects are those of the simulator's library, whose <fstream> notes what is read.
_LINK_FLAGS = ("-pthread", "-ldl", *(f"-Wl,--wrap={name}" for name in WRAPPED_FUNCTIONS))
_STAND_INS = (_FOLDER / "include", INCLUDE / "cann", INCLUDE / "common")
_HOST_PARTS = (
    *("value", "securec", "graph_types", "tiling_def", "platform"),
    *("library_tiling", "matrix_tiling", "scratch_sizes"),
)
_OWN_PARTS = ("connection", "acl", "aclnn", "launches")
# Other names under which the vendor has what these headers declare.
_ALIASES = {
    "acl/acl.h": ("acl/acl_rt.h", "acl/acl_base.h", "acl/acl_op_compiler.h"),
    "aclnn/acl_meta.h": ("aclnn/aclnn_base.h",),
    "tikicpulib.h": ("cpu_debug_launch.h",),
}
# Most programs have these, and they take most of the time of a compile.
_USUAL_HEADERS = (
    *("algorithm", "cmath", "cstdio", "cstdlib", "cstring", "fstream", "iomanip", "iostream"),
    *("iterator", "map", "memory", "numeric", "random", "sstream", "string", "vector"),
)
_PREFIX = "".join(f"#include <{name}>\n" for name in _USUAL_HEADERS)
_ASCEND_C = re.compile(rb"__global__|<<<|kernel_operator\.h|tikicpulib\.h")
_ACLNN_HEADER = re.compile(r"aclnn_\w+\.h")
_VENDORS_NAME = re.compile(r"(?:acl(?:rtc?|mdl|op|dvpp|prof)?[A-Z]|ACL_|aclnn[A-Z])\w*")
_VENDORS_HEADER = re.compile(r"(?:acl|aclnn|aclnnop|atb|hccl|ge|graph|runtime)/|aclrtlaunch_")


@dataclass(frozen=True)
class Options:
    include_dirs: Sequence[Path]
    # As #define lines.
    macros: str
    cann: Number


class Program:
    def __init__(self, executable: Built, main_file: str, kernels: ProgramKernels) -> None:
        self.executable = executable
        self.main_file = main_file
        self.name = Path(main_file).stem
        self._kernels = kernels

    @cached_property
    def kernels(self) -> AscendcKernel:
        """Loading runs the program's static constructors again, so it waits for a launch."""
        return self._kernels.loaded()


def build_program(
    cache: CompileCache,
    files: Sequence[Path],
    chip: Chip,
    options: Options,
    operators: ProjectOperators,
) -> tuple[Program, tuple[Finding, ...]]:
    """Also gives notes about the build. Raises KernelError or Unsupported."""
    texts = (file.read_text(errors="replace") for file in files)
    headers = operators.headers(name for text in texts for name in _ACLNN_HEADER.findall(text))
    first = KernelSource(files[0], "", (), (), macros=options.macros, cann=options.cann)
    while True:
        folders = (*options.include_dirs, cache.generated_folder(_supplied() | headers))
        source = replace(first, include_dirs=(*folders, *_STAND_INS), prefix=_PREFIX)
        try:
            return in_either_branch(partial(_build, cache, files, chip), source)
        except KernelError as error:
            missing = filter(None, (missing_header(each.message) for each in error.findings))
            more = operators.headers(name for name in missing if name not in headers)
            if not more:
                raise _judged(error, options.cann) from None
            headers |= more


def _build(cache: CompileCache, files: Sequence[Path], chip: Chip, like: KernelSource) -> Program:
    with_kernels = [f for f in files if f.suffix == ".asc" or _ASCEND_C.search(f.read_bytes())]
    macros = cache.generated("macros.h", like.macros)

    def compile_plain(file: Path) -> Built:
        flags = (*_FLAGS, "-include", str(macros), *(("-x", "c++") * (file.suffix == ".c")))
        return cache.compile(file, flags, include_dirs=like.include_dirs)

    try:
        with ThreadPoolExecutor() as pool:
            runtime, stubs = pool.submit(_runtime, cache), pool.submit(_stubs, cache)
            plain = pool.submit(compile_all, compile_plain, sorted({*files} - {*with_kernels}))
            kernels = ProgramKernels(cache, [replace(like, file=f) for f in with_kernels], chip)
            others = [*plain.result(), runtime.result()]
            pool.submit(kernels.link, others)
            objects = [*kernels.objects, *others, stubs.result()]
            executable = cache.link(objects, _LINK_FLAGS, is_program=True)
    except CompileError as error:
        raise KernelError(*error.findings) from None
    return Program(executable, cache.places.spelled(files[0]), kernels)


def _runtime(cache: CompileCache) -> Built:
    names = ("opbuild/prefix.h", *(f"{part}.cpp" for part in (*_HOST_PARTS, *_OWN_PARTS)))
    unity = cache.generated("runtime.cpp", "".join(f"#include <{name}>\n" for name in names))
    folders = (*_STAND_INS, HOST_RUNTIME, _FOLDER / "runtime", KERNEL_FOLDER / "include")
    return cache.compile(unity, (*_FLAGS, "-g0"), include_dirs=folders)


def _stubs(cache: CompileCache) -> Built:
    folders = (KERNEL_FOLDER / "include", KERNEL_FOLDER, RUNTIME, INCLUDE / "common")
    source = _FOLDER / "runtime" / "no_kernels.cpp"
    return cache.compile(source, (*_FLAGS, "-O2", "-g0"), include_dirs=folders)


def _supplied() -> dict[str, str]:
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


def _judged(error: KernelError, cann: Number) -> BaseException:
    """What the vendor has, and the stand-in has not, is no mistake of the author's."""
    first, *others = HOST.judged(error.findings, cann, Path.cwd())
    if first.code == "unsupported":
        return Unsupported(first)
    name, header = missing_name(first.message), missing_header(first.message)
    if name and _VENDORS_NAME.fullmatch(name.name):
        message = f"{name.name} is not modelled"
    elif header and _VENDORS_HEADER.match(header):
        message = f"the vendor's header {header} is not modelled"
    elif header and _ACLNN_HEADER.fullmatch(header):
        hint = f"{first.message}; pass --project with an operator of that name"
        return KernelError(Finding(first.code, "error", first.file, first.line, hint))
    else:
        return KernelError(first, *others)
    return Unsupported(Finding("unsupported", "error", first.file, first.line, message))
