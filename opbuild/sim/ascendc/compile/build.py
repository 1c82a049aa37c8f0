"""Compiles an author's Ascend C file, unchanged, into a kernel for one chip and set of dtypes.

No fact is taken from the author's text. The first compile assumes the usual kernel, and there is
another only if its errors, or the facts that its library states, ask for one.

Seeing raw pointers slows a kernel's own code, so that is left out where nothing is `volatile`.
"""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from opbuild.model.soc import Chip
from opbuild.native.cache import IN_PROCESS_FLAGS, IN_PROCESS_LINK_FLAGS, Built, CompileCache
from opbuild.native.clang import bundled_clang
from opbuild.native.compile_errors import CompileError
from opbuild.native.guard import DIVISION_FLAGS, EXIT_LINK_FLAGS, RUNTIME, Guard, LoadError
from opbuild.native.host.stand_in import INCLUDE
from opbuild.native.preprocessed import authors_words
from opbuild.native.source_lines import line_of_function
from opbuild.sim.ascendc.chips import is_modelled, with_library
from opbuild.sim.ascendc.compile import vendor
from opbuild.sim.ascendc.compile.errors import ENTRY_FILE, explained, is_in_call_of_entry
from opbuild.sim.ascendc.compile.facts import FactKind, Facts
from opbuild.sim.ascendc.compile.header import api_header
from opbuild.sim.ascendc.compile.source import KernelSource, prelude
from opbuild.sim.ascendc.compile.task_types import TaskType
from opbuild.sim.ascendc.compile.template_arguments import TemplateArguments
from opbuild.sim.ascendc.kernel import AscendcKernel
from opbuild.sim.ascendc.serving.launching import Binary
from opbuild.sim.kernel import KernelError, Unsupported
from opbuild.sim.machine.faults import Fault
from opbuild.sim.source import SourceLine

DEFAULT_CPU_SECONDS = 30.0

_FOLDER = Path(__file__).resolve().parents[1]
# The host shares the library's tiling structs with the kernel.
_INCLUDE_DIRS = (_FOLDER / "include", INCLUDE / "common", INCLUDE / "cann" / "kernel_tiling")
_PREFIX_END = "#include <opbuild/facts.h>\n#include <opbuild/matmul.h>\n"
_FLAGS = (
    *("-std=gnu++17", *IN_PROCESS_FLAGS, *DIVISION_FLAGS),
    *("-fno-builtin", "-fwrapv", "-ffp-contract=off", "-Xclang", "-ffloat16-excess-precision=none"),
    # The vendor's compiler is clang 15, for which these are no errors.
    *("-Wno-missing-template-arg-list-after-template-kw", "-Wno-c++11-narrowing-const-reference"),
    "-Wno-invalid-specialization",
    "-Wno-narrowing",
)
# raw_reads.cpp has what this makes the compiler call.
_RAW_READ_FLAG = "-fsanitize=thread"
_TELL_RAW_READ = """void opbuild::TellRawRead(const void *opbuild_caller, uint64_t opbuild_address,
    uint64_t opbuild_size) { RawRead(opbuild_caller, opbuild_address, opbuild_size); }
"""
_LINK_FLAGS = (*IN_PROCESS_LINK_FLAGS, *EXIT_LINK_FLAGS)
# Reading the symbols of the C++ library is two thirds of a link, and a device has no such library.
_WITHOUT_CPP_LIBRARY = ("-nodefaultlibs", "-lm", "-lc", "-lgcc_s", "-lgcc")
# Destructors name this routine, which only a throw calls, and a throw needs the C++ library.
_NO_UNWINDING = 'asm(".weak __gxx_personality_v0");'
# The first overload exists only if the entry takes this call.
_CALL_IF_POSSIBLE = """template <typename... OpbuildPointers>
auto OpbuildCall(int, OpbuildPointers... opbuild_pointers)
    -> decltype({entry}(opbuild_pointers...)) {{ return {entry}(opbuild_pointers...); }}
template <typename... OpbuildPointers>
void OpbuildCall(long, OpbuildPointers...) {{
  static_assert(opbuild::kStatedFor<opbuild::kEntryIsNotCalled, OpbuildPointers...>);
}}
"""


def build_ascendc_kernel(
    cache: CompileCache, source: KernelSource, chip: Chip, cpu_seconds: float = DEFAULT_CPU_SECONDS
) -> AscendcKernel:
    """Raises KernelError or Unsupported."""
    compilation = _Compilation(cache, source, chip)
    if not is_modelled(chip):
        message = f"Ascend C on {chip.name} is not modelled"
        raise Unsupported(compilation.entry_line.finding("unsupported", message))
    if not source.entry.isidentifier():
        raise KernelError(compilation.entry_line.finding("bad-name", "the entry is no C++ name"))
    try:
        library, task_ratio = compilation.finished()
    except CompileError as error:
        raise explained(error, source, cache.places) from None
    except LoadError as error:
        raise KernelError(error.finding) from None
    except Fault as fault:
        finding = compilation.entry_line.finding(fault.code, fault.message)
        raise (Unsupported if fault.code == "unsupported" else KernelError)(finding) from None
    binary = Binary(
        library.guard,
        library.loaded,
        Path(cache.places.project),
        compilation.entry_line,
        with_library(chip),
        source.inputs,
        source.outputs,
        source.auto_sync,
        task_ratio,
        cpu_seconds,
    )
    return AscendcKernel(binary)


class _Form(NamedTuple):
    """How the entry is called, and on which kind of core."""

    template_arguments: tuple[str, ...]
    # If the entry does not take a tentative call, the library says so, and it is no error.
    is_tentative: bool = False
    is_cube: bool = False


class _Library(NamedTuple):
    form: _Form
    guard: Guard
    loaded: ctypes.CDLL
    facts: Facts


class _Compilation:
    def __init__(self, cache: CompileCache, source: KernelSource, chip: Chip) -> None:
        # The system's compiler links, and builds the guard that host code shares.
        self._system = cache
        self._cache = cache.with_compiler(bundled_clang(cache.compiler))
        self._source = source
        self._chip = chip
        self._flags: tuple[str, ...] = (*_FLAGS, *source.flags)
        self._stand_ins = vendor.StandInHeaders(cache)
        self._fixes_key = False
        # Until a library tells where the entry is.
        self.entry_line = SourceLine(cache.places.spelled(source.file), 1)

    def finished(self) -> tuple[_Library, int]:
        """The library to run, and its task ratio."""
        key, given = self._source.tiling_key, self._source.template_arguments
        library = self._fitted(_Form(tuple(map(str, given)), is_tentative=True))
        arguments = TemplateArguments(library.facts, key, given)
        is_called = FactKind.ENTRY_IS_NOT_CALLED not in library.facts
        is_right = is_called and library.form.template_arguments == arguments.spelled()
        if library.form.is_tentative and not is_right:
            library = self._fitted(_Form(arguments.spelled()))
        task_type = TaskType.of(library.facts, self._chip, key, arguments.task_type())
        if task_type.may_be_cube_only(library.facts):
            for_cube = self._library(library.form._replace(is_cube=True))
            # Without a Matmul object, ASCENDC_CUBE_ONLY changes nothing.
            if FactKind.HAS_MATMUL in for_cube.facts:
                library = for_cube
        return library, task_type.ratio(library.facts, library.form.is_cube)

    def _fitted(self, form: _Form) -> _Library:
        """There may be template arguments for an entry that is no template on this chip."""
        try:
            return self._library(form)
        except CompileError as error:
            if not (form.template_arguments and is_in_call_of_entry(error, self._cache.places)):
                raise
            as_template = error
        try:
            return self._library(_Form(()))
        except CompileError as error:
            is_in_call = is_in_call_of_entry(error, self._cache.places)
            raise (as_template if is_in_call else error) from None

    def _library(self, form: _Form) -> _Library:
        with ThreadPoolExecutor() as pool:
            pending = pool.submit(self._built, form)
            guard = Guard(self._system)
        built = pending.result()
        if line := line_of_function(built.path, self._source.entry):
            self.entry_line = SourceLine(*line)
        loaded = guard.load(built)
        return _Library(form, guard, loaded, Facts(loaded))

    def _built(self, form: _Form) -> Built:
        cache = self._cache
        api = cache.generated("ascendc_api.h", api_header() + _PREFIX_END)
        runtime_flags = ("-std=gnu++17", *IN_PROCESS_FLAGS, "-O2", "-g0")
        compile_runtime = partial(
            cache.compile, flags=runtime_flags, include_dirs=(*_INCLUDE_DIRS, RUNTIME)
        )
        # On a cold cache each of these takes a second, so they run side by side.
        with ThreadPoolExecutor() as pool:
            runtime = pool.submit(compile_runtime, _FOLDER / "runtime.cpp")
            prefix = cache.precompile(api, self._flags, include_dirs=_INCLUDE_DIRS)
        objects = [self._object(form, prefix), runtime.result()]
        if _RAW_READ_FLAG in self._flags:
            objects.append(compile_runtime(_FOLDER / "raw_reads.cpp"))
        elif self._uses_volatile(form, prefix, objects[0]):
            self._flags += (_RAW_READ_FLAG,)
            return self._built(form)
        try:
            return self._system.link(objects, (*_LINK_FLAGS, *_WITHOUT_CPP_LIBRARY))
        except CompileError:
            return self._system.link(objects, _LINK_FLAGS)

    def _uses_volatile(self, form: _Form, prefix: Built, compiled: Built) -> bool:
        """The preprocessor decides. It need not run if the word is nowhere."""
        texts = [Path(self._cache.places.project, file).read_bytes() for file in compiled.files]
        if not any(b"volatile" in text for text in (*texts, self._source.macros.encode())):
            return False
        preprocessed = self._attempt(form, prefix, "-E").path.read_text(errors="replace")
        return any(word == "volatile" for word in authors_words(preprocessed))

    def _object(self, form: _Form, prefix: Built) -> Built:
        """The cache remembers a compile that fails, so each attempt is made once for an edit."""
        while True:
            try:
                return self._attempt(form, prefix)
            except CompileError as error:
                if self._stand_ins.supply(error.findings):
                    continue
                if self._fixes_key or is_in_call_of_entry(error, self._cache.places):
                    raise
                # Compilers have too many ways to say that the tiling key is no constant.
                self._fixes_key = True

    def _attempt(self, form: _Form, prefix: Built, *more_flags: str) -> Built:
        cache, source, file = self._cache, self._source, self._source.file
        text = prelude(source, self._chip, fixes_key=self._fixes_key, is_cube=form.is_cube)
        before = cache.generated("prelude.h", text)
        forced = ("-include", str(before), "-include", cache.places.spelled(file))
        flags = (*self._flags, *forced, *more_flags)
        folders = (*_INCLUDE_DIRS, *source.include_dirs, file.parent, *self._stand_ins.folders())
        entry = cache.generated(ENTRY_FILE, self._entry(form))
        return cache.compile(entry, flags, include_dirs=folders, prefix=prefix)

    def _entry(self, form: _Form) -> str:
        source = self._source
        template = ", ".join(form.template_arguments)
        entry = f"::{source.entry}{f'<{template}>' if template else ''}"
        count = len(source.inputs) + len(source.outputs) + 2
        arguments = ", ".join(f"opbuild_arguments[{i}]" for i in range(count))
        call = f"OpbuildCall(0, {arguments})" if form.is_tentative else f"{entry}({arguments})"
        return (
            f"{_NO_UNWINDING}\n"
            "const opbuild::Fact *opbuild_facts;\n"
            f"{_CALL_IF_POSSIBLE.format(entry=entry) if form.is_tentative else ''}"
            f"{_TELL_RAW_READ if _RAW_READ_FLAG in self._flags else ''}"
            f"void opbuild::Enter(uint8_t **opbuild_arguments) {{ {call}; }}\n"
        )
