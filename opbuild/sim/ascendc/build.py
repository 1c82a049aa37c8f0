"""Compiles an author's Ascend C file, unchanged, into a kernel for one chip and set of dtypes."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from opbuild.model.diagnostic import Finding
from opbuild.model.dtypes import DTYPES
from opbuild.model.soc import Chip
from opbuild.native.cache import IN_PROCESS_FLAGS, IN_PROCESS_LINK_FLAGS, Built, CompileCache
from opbuild.native.compile_errors import CompileError
from opbuild.native.guard import DIVISION_FLAGS, EXIT_LINK_FLAGS, RUNTIME, Guard, LoadError
from opbuild.native.host.stand_in import INCLUDE
from opbuild.sim.ascendc import vendor
from opbuild.sim.ascendc.chips import chip_macros, is_modelled, with_library
from opbuild.sim.ascendc.header import api_header, c_type
from opbuild.sim.ascendc.kernel import AscendcKernel
from opbuild.sim.ascendc.launching import Binary, Parameter
from opbuild.sim.ascendc.tiling_header import TilingHeader
from opbuild.sim.kernel import KernelError, Unsupported
from opbuild.sim.source import SourceLine

DEFAULT_CPU_SECONDS = 30.0

_FOLDER = Path(__file__).resolve().parent
_INCLUDE_DIRS = (_FOLDER / "include", INCLUDE / "common")
# The host shares the library's tiling structs with the kernel.
_LIBRARY_TILING = INCLUDE / "cann" / "kernel_tiling"
_FLAGS = (
    *("-std=gnu++17", *IN_PROCESS_FLAGS, *DIVISION_FLAGS),
    *("-fno-builtin", "-fwrapv", "-Wno-narrowing"),
)
_GCC_FLAGS = ("-fpermissive",)
_LINK_FLAGS = (*IN_PROCESS_LINK_FLAGS, *EXIT_LINK_FLAGS)
# Reading the symbols of the C++ library is two thirds of a link, and a device has no such library.
_WITHOUT_CPP_LIBRARY = ("-nodefaultlibs", "-lm", "-lc", "-lgcc_s", "-lgcc")
# Destructors name this routine, which only a throw calls, and a throw needs the C++ library.
_NO_UNWINDING = 'asm(".weak __gxx_personality_v0");'

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_KEY_AT_COMPILE_TIME = re.compile(r"TILING_KEY_VAR|(?:constexpr|#\s*(?:el)?if)[^\n]*TILING_KEY_IS")
_UNDECLARED = re.compile(r"not declared|unknown type|undeclared|does not name")
_NO_TILING_STRUCT = (
    "GET_TILING_DATA has no struct to read: give the operator `tiling.data`, or register a struct "
    "with REGISTER_TILING_DATA_CLASS or REGISTER_TILING_DEFAULT"
)
_BARE_LAUNCH = (
    "a launch with <<<...>>> is not modelled; put it between #ifndef ASCENDC_CPU_DEBUG and #endif"
)
_MATMUL = re.compile(r"\bREGIST_MATMUL_OBJ\b")
_MATMUL_HEADER = re.compile(r"lib/[\w/]*matmul|\bMatmulType\b|namespace matmul\b")
_ONE_VECTOR_CORE = re.compile(r"\b(?:KERNEL_TYPE_MIX_AIC_1_1|ASCENDC_CUBE_ONLY)\b")


@dataclass(frozen=True)
class KernelSource:
    """Paths are absolute, or relative to the root of the compile cache."""

    file: Path
    entry: str
    inputs: Sequence[Parameter]
    outputs: Sequence[Parameter]
    tiling: TilingHeader = field(default_factory=TilingHeader)
    # The author's headers that the file includes.
    helpers: Sequence[Path] = ()
    # Only a templated kernel, or one that tests the key at compile time, is built for one key.
    tiling_key: int = 0
    # What the host gave GET_TPL_TILING_KEY. Without them, the key is decoded.
    template_arguments: Sequence[int] = ()
    auto_sync: bool = True
    include_dirs: Sequence[Path] = ()
    # The author's #define lines.
    macros: str = ""
    flags: Sequence[str] = ()


def build_ascendc_kernel(
    cache: CompileCache, source: KernelSource, chip: Chip, cpu_seconds: float = DEFAULT_CPU_SECONDS
) -> AscendcKernel:
    """Raises KernelError or Unsupported."""
    compilation = _Compilation(cache, source, chip)
    if not is_modelled(chip):
        message = f"Ascend C on {chip.name} is not modelled"
        raise Unsupported(compilation.entry_line.finding("unsupported", message))
    try:
        with ThreadPoolExecutor() as pool:
            pending_library = pool.submit(compilation.library)
            guard = Guard(cache)
        built = pending_library.result()
        library = guard.load(built)
    except CompileError as error:
        findings = [compilation.located(finding) for finding in error.findings]
        if unmodelled := vendor.first_unmodelled(findings):
            raise Unsupported(unmodelled) from None
        raise KernelError(*findings) from None
    except LoadError as error:
        raise KernelError(error.finding) from None
    binary = Binary(
        guard,
        library,
        compilation.root,
        compilation.entry_line,
        with_library(chip),
        source.inputs,
        source.outputs,
        source.auto_sync,
        compilation.task_ratio,
        cpu_seconds,
    )
    return AscendcKernel(binary)


class _Compilation:
    def __init__(self, cache: CompileCache, source: KernelSource, chip: Chip) -> None:
        self._cache = cache
        self._source = source
        self._chip = chip
        self.root = Path(cache.places.project)
        self._flags = _FLAGS if cache.compiler.is_clang else (*_FLAGS, *_GCC_FLAGS)

    def library(self) -> Built:
        cache = self._cache
        api = cache.generated("ascendc_api.h", api_header())
        own_dirs = (*_INCLUDE_DIRS, _LIBRARY_TILING)
        runtime_flags = ("-std=gnu++17", *IN_PROCESS_FLAGS, "-O2", "-g0")
        # On a cold cache each of these takes a second, so they run side by side.
        with ThreadPoolExecutor() as pool:
            runtime = pool.submit(
                cache.compile,
                _FOLDER / "runtime.cpp",
                runtime_flags,
                include_dirs=(*own_dirs, RUNTIME),
            )
            prefix = cache.precompile(api, self._flags, include_dirs=own_dirs)
        objects = [self._object(prefix, own_dirs), runtime.result()]
        try:
            return cache.link(objects, (*_LINK_FLAGS, *_WITHOUT_CPP_LIBRARY))
        except CompileError:
            return cache.link(objects, _LINK_FLAGS)

    def _object(self, prefix: Built, own_dirs: Sequence[Path]) -> Built:
        cache, source, file = self._cache, self._source, self._source.file
        prelude = cache.generated("prelude.h", "\n".join(self._prelude()) + "\n")
        forced = ("-include", str(prelude), "-include", cache.places.spelled(file))
        flags = (*self._flags, *source.flags, *forced)
        # Our header holds all that is modelled, so each of the vendor's is an empty file. Files
        # of equal content share a folder.
        for name in vendor.headers_in(self._text):
            cache.generated(name, "")
        empty_headers = cache.generated("kernel_operator.h", "").parent
        folders = (*own_dirs, *source.include_dirs, file.parent, empty_headers)
        entry = cache.generated("entry.cpp", self._entry())
        return cache.compile(entry, flags, include_dirs=folders, prefix=prefix)

    def _prelude(self) -> Iterator[str]:
        source, chip = self._source, self._chip
        macros = chip_macros(chip)
        named: dict[str, Parameter] = {}
        for parameter in (*source.inputs, *source.outputs):
            name = parameter.name.upper()
            if parameter.dtype is not None and name.isidentifier():
                named[f"{name}_REF" if name in named else name] = parameter
        for name, parameter in named.items():
            assert parameter.dtype is not None
            macros[f"DTYPE_{name}"] = c_type(parameter.dtype)
            macros[f"ORIG_DTYPE_{name}"] = DTYPES[parameter.dtype].ge_name
            macros[f"FORMAT_{name}"] = f"FORMAT_{parameter.format}"
        if _KEY_AT_COMPILE_TIME.search(self._text):
            macros["TILING_KEY_VAR"] = f"{source.tiling_key}UL"
            macros["TILING_KEY_IS(key)"] = "(TILING_KEY_VAR == (key))"
        if chip.split and "ASCENDC_CUBE_ONLY" in self._text:
            macros |= {"ASCEND_IS_AIC": "constexpr(true)", "ASCEND_IS_AIV": "constexpr(false)"}
        for name, value in macros.items():
            yield f"#undef {name.partition('(')[0]}\n#define {name} {value}"
        yield f"namespace AscendC {{ constexpr uint32_t TOTAL_UB_SIZE = {chip.ub_bytes}; }}"
        # It has global names, which a kernel that does not ask for them may have taken.
        if _MATMUL_HEADER.search(self._text):
            yield "#include <opbuild/matmul.h>"
        yield source.tiling.declarations
        if source.tiling.default:
            yield f"using OpbuildTiling = {source.tiling.default};"
        # Last, since our headers have other local names than the vendor's, which it could hit.
        yield source.macros

    def _entry(self) -> str:
        source = self._source
        if not source.entry.isidentifier():
            raise KernelError(self.entry_line.finding("bad-name", "the entry is no C++ name"))
        template = ", ".join(self._template_arguments())
        count = len(source.inputs) + len(source.outputs) + 2
        call = f"::{source.entry}{f'<{template}>' if template else ''}"
        arguments = ", ".join(f"opbuild_arguments[{i}]" for i in range(count))
        return (
            f"{_NO_UNWINDING}\n"
            f"void opbuild::Enter(uint8_t **opbuild_arguments) {{ {call}({arguments}); }}\n"
            "int64_t opbuild::Schedule(bool has_ended) { return NextCore(nullptr, has_ended); }\n"
        )

    def _template_arguments(self) -> Iterator[str]:
        """A templated entry is built for the arguments that the tiling key encodes."""
        source, given = self._source, self._source.template_arguments
        declaration = rf"template\s*<([^;{{}}]*?)>[^;{{}}<>]*\bvoid\s+{source.entry}\s*\("
        match = re.search(declaration, self._text)
        for index, parameter in enumerate(match[1].split(",") if match else ()):
            decoded = f"opbuild_key_argument(Latest<__COUNTER__>(), {index}, {source.tiling_key}UL)"
            value = str(given[index]) if index < len(given) else decoded
            is_type = parameter.split()[0] in ("typename", "class")
            yield f"::opbuild::TypeOf<{value}>::type" if is_type else value

    @property
    def task_ratio(self) -> int:
        """Where cube and vector cores are apart, a block that uses Matmul has two vector cores."""
        is_mixed = self._chip.split and _MATMUL.search(self._text)
        return 2 if is_mixed and not _ONE_VECTOR_CORE.search(self._text) else 1

    @cached_property
    def _text(self) -> str:
        source = self._source
        return "\n".join([*map(self._code, (source.file, *source.helpers)), source.macros])

    def _code(self, file: Path) -> str:
        """The file without its comments, each line where it was."""
        text = (self.root / file).read_text(errors="replace")
        return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)

    @cached_property
    def entry_line(self) -> SourceLine:
        file = self._cache.places.spelled(self._source.file)
        code = self._code(self._source.file)
        match = re.search(rf"void\s+{re.escape(self._source.entry)}\s*\(", code)
        return SourceLine(file, code.count("\n", 0, match.start()) + 1 if match else 1)

    def located(self, finding: Finding) -> Finding:
        """An error in generated code belongs to the entry function."""
        if self._is_at_launch(finding):
            return SourceLine(finding.file, finding.line).finding("unsupported", _BARE_LAUNCH)
        if "OpbuildTiling" in finding.message and _UNDECLARED.search(finding.message):
            return SourceLine(finding.file, finding.line).finding(finding.code, _NO_TILING_STRUCT)
        if not finding.file.startswith(str(self._cache.folder)):
            return finding
        source = self._source
        names = [p.name for p in (*source.inputs, *source.outputs)] + ["workspace", "tiling"]
        hint = f"the kernel is called as {source.entry}({', '.join(names)})"
        is_call = source.entry in finding.message or "argument" in finding.message
        return self.entry_line.finding(finding.code, finding.message + f"; {hint}" * is_call)

    def _is_at_launch(self, finding: Finding) -> bool:
        file = self.root / finding.file
        lines = self._code(file).split("\n") if file.is_file() else []
        return any("<<<" in line for line in lines[finding.line - 1 : finding.line])
