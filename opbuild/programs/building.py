"""Compiles a program's files, for the program itself and for a library of its kernels."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from opbuild.model.diagnostic import Finding
from opbuild.model.releases import Number
from opbuild.model.soc import Chip
from opbuild.native.cache import Built, CompileCache, compile_all
from opbuild.native.compile_errors import CompileError
from opbuild.native.missing_names import missing_header
from opbuild.programs import stand_ins
from opbuild.programs.operators import ProjectOperators
from opbuild.sim import KernelError
from opbuild.sim.ascendc import KernelSource
from opbuild.sim.ascendc.compile.branches import in_either_branch
from opbuild.sim.ascendc.compile.program_kernels import LoadedKernels, ProgramKernels

# Most programs have these, and they take most of the time of a compile.
_USUAL_HEADERS = (
    *("algorithm", "cmath", "cstdio", "cstdlib", "cstring", "fstream", "iomanip", "iostream"),
    *("iterator", "map", "memory", "numeric", "random", "sstream", "string", "vector"),
)
_PREFIX = "".join(f"#include <{name}>\n" for name in _USUAL_HEADERS)
_ASCEND_C = re.compile(rb"__global__|<<<|kernel_operator\.h|tikicpulib\.h")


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
    def kernels(self) -> LoadedKernels:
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
    headers = operators.headers(
        name for text in texts for name in stand_ins.ACLNN_HEADER.findall(text)
    )
    first = KernelSource(files[0], "", (), (), macros=options.macros, cann=options.cann)
    while True:
        folders = (*options.include_dirs, cache.generated_folder(stand_ins.supplied() | headers))
        source = replace(first, include_dirs=(*folders, *stand_ins.FOLDERS), prefix=_PREFIX)
        try:
            return in_either_branch(partial(_build, cache, files, chip), source)
        except KernelError as error:
            missing = filter(None, (missing_header(each.message) for each in error.findings))
            more = operators.headers(name for name in missing if name not in headers)
            if not more:
                raise stand_ins.judged(error.findings, options.cann, Path.cwd()) from None
            headers |= more


def _build(cache: CompileCache, files: Sequence[Path], chip: Chip, like: KernelSource) -> Program:
    with_kernels = [f for f in files if f.suffix == ".asc" or _ASCEND_C.search(f.read_bytes())]
    macros = cache.generated("macros.h", like.macros)

    def compile_plain(file: Path) -> Built:
        flags = (
            *stand_ins.FLAGS,
            "-include",
            str(macros),
            *(("-x", "c++") * (file.suffix == ".c")),
        )
        return cache.compile(file, flags, include_dirs=like.include_dirs)

    try:
        with ThreadPoolExecutor() as pool:
            runtime = pool.submit(stand_ins.runtime, cache)
            stubs = pool.submit(stand_ins.no_kernels, cache)
            plain = pool.submit(compile_all, compile_plain, sorted({*files} - {*with_kernels}))
            kernels = ProgramKernels(cache, [replace(like, file=f) for f in with_kernels], chip)
            kernels.others = [*plain.result(), runtime.result()]
            if with_kernels:
                pool.submit(kernels.link)
            objects = [*kernels.objects, *kernels.others, stubs.result()]
            executable = cache.link(objects, stand_ins.LINK_FLAGS, is_program=True)
    except CompileError as error:
        raise KernelError(*error.findings) from None
    return Program(executable, cache.places.spelled(files[0]), kernels)
