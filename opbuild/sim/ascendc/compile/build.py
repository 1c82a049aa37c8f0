"""Compiles an author's Ascend C file, unchanged, into a kernel for one chip and set of dtypes.

No fact is taken from the author's text. The first compile assumes the usual kernel, and there is
another only if its errors, or the facts that its library states, ask for one.

A kernel that uses raw pointers is compiled once more, so that the simulator sees those accesses.
"""

import ctypes
import dataclasses
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from opbuild.model.releases import release_of
from opbuild.model.soc import Chip
from opbuild.native.cache import IN_PROCESS_FLAGS, IN_PROCESS_LINK_FLAGS, Built, CompileCache
from opbuild.native.clang import bundled_clang
from opbuild.native.compile_errors import CompileError
from opbuild.native.guard import EXIT_LINK_FLAGS, RUNTIME, Guard, LoadError
from opbuild.native.source_lines import Line, line_of_function
from opbuild.sim.ascendc.chips import is_modelled, with_library
from opbuild.sim.ascendc.compile.branches import in_either_branch
from opbuild.sim.ascendc.compile.device_view import DeviceView
from opbuild.sim.ascendc.compile.errors import explained, is_in_call_of_entry
from opbuild.sim.ascendc.compile.facts import FactKind, Facts
from opbuild.sim.ascendc.compile.source import KernelSource
from opbuild.sim.ascendc.compile.task_types import TaskType
from opbuild.sim.ascendc.compile.template_arguments import TemplateArguments, selected_arguments
from opbuild.sim.ascendc.compile.unit import FOLDER, INCLUDE_DIRS, Form, Unit
from opbuild.sim.ascendc.kernel import AscendcKernel
from opbuild.sim.ascendc.serving.launching import Binary, Block
from opbuild.sim.kernel import KernelError, Unsupported
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.source import SourceLine

DEFAULT_CPU_SECONDS = 30.0

_RUNTIME_FLAGS = ("-std=gnu++17", *IN_PROCESS_FLAGS, "-O2", "-g0")
_LINK_FLAGS = (*IN_PROCESS_LINK_FLAGS, *EXIT_LINK_FLAGS)
# Reading the symbols of the C++ library is two thirds of a link, and a device has no such library.
_WITHOUT_CPP_LIBRARY = ("-nodefaultlibs", "-lm", "-lc", "-lgcc_s", "-lgcc")
# The vendor's build learns a kernel's keys in this way too.
_MARK_KEYS = "#undef TILING_KEY_IS\n#define TILING_KEY_IS(key) opbuild_key key\n"
_MARKED_KEY = re.compile(r"opbuild_key[\s(]*(\d+)")


def build_ascendc_kernel(
    cache: CompileCache, source: KernelSource, chip: Chip, cpu_seconds: float = DEFAULT_CPU_SECONDS
) -> AscendcKernel:
    """Raises KernelError or Unsupported."""

    def build(chosen: KernelSource) -> tuple[_Library, Block, SourceLine]:
        with _compiling(cache, chosen, chip) as compilation:
            return *compilation.finished(), compilation.entry_line

    (library, block, entry_line), notes = in_either_branch(build, source)
    binary = Binary(
        library.guard,
        library.loaded,
        Path(cache.places.project),
        entry_line,
        with_library(chip),
        release_of(source.cann),
        source.inputs,
        source.outputs,
        source.auto_sync,
        bool(library.form.raw_lines),
        block,
        cpu_seconds,
        notes,
    )
    return AscendcKernel(binary)


def compile_for_every_key(cache: CompileCache, source: KernelSource, chip: Chip) -> None:
    """For a kernel that no tiling has given a key. Raises KernelError or Unsupported."""
    in_either_branch(partial(_compile_keys, cache, chip), source)


def _compile_keys(cache: CompileCache, chip: Chip, source: KernelSource) -> None:
    with _compiling(cache, source, chip) as compilation:
        keys = compilation.check_without_key()
    for key in keys:
        with _compiling(cache, dataclasses.replace(source, tiling_key=key), chip) as compilation:
            compilation.check_without_key()


@contextmanager
def _compiling(cache: CompileCache, source: KernelSource, chip: Chip) -> Iterator["_Compilation"]:
    compilation = _Compilation(cache, source, chip)
    with explaining(cache, source, chip, lambda: compilation.entry_line):
        if not source.entry.isidentifier():
            raise Fault("bad-name", "the entry is no C++ name")
        yield compilation


@contextmanager
def explaining(
    cache: CompileCache, source: KernelSource, chip: Chip, entry_line: Callable[[], SourceLine]
) -> Iterator[None]:
    """Turns each way in which a build fails into KernelError or Unsupported."""
    try:
        require(is_modelled(chip), f"Ascend C on {chip.name} is not modelled", "unsupported")
        yield
    except CompileError as error:
        raise explained(error, source, cache.places) from None
    except LoadError as error:
        raise KernelError(error.finding) from None
    except Fault as fault:
        finding = entry_line().finding(fault.code, fault.message)
        raise (Unsupported if fault.code == "unsupported" else KernelError)(finding) from None


def link_kernel(
    system: CompileCache,
    clang: CompileCache,
    compile_own: Callable[[], Sequence[Built]],
    has_pointers: bool,
    others: Sequence[Built] = (),
) -> Built:
    """The runtime must follow the kernel's own objects, since it marks the end of their globals."""
    names = ("runtime.cpp", "raw_accesses.cpp") if has_pointers else ("runtime.cpp",)
    compile_runtime = partial(
        clang.compile, flags=_RUNTIME_FLAGS, include_dirs=(*INCLUDE_DIRS, RUNTIME)
    )
    # On a cold cache each of these takes half a second, so they run side by side.
    with ThreadPoolExecutor() as pool:
        runtime = pool.map(compile_runtime, [FOLDER / name for name in names])
        objects = [*compile_own(), *runtime, *others]
    if not others:
        with suppress(CompileError):
            return system.link(objects, (*_LINK_FLAGS, *_WITHOUT_CPP_LIBRARY))
    return system.link(objects, _LINK_FLAGS)


class _Library(NamedTuple):
    form: Form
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
        self._unit = Unit(self._cache, source, chip)
        # Until a library tells where the entry is.
        self.entry_line = SourceLine(cache.places.spelled(source.file), 1)

    def finished(self) -> tuple[_Library, Block]:
        """The library to run, and the cores of each block."""
        key, given = self._source.tiling_key, self._source.template_arguments
        usual = Form(tuple(map(str, given)))
        with ThreadPoolExecutor() as pool:
            # The device's view then finds its compile in the cache, and reports any error itself.
            ahead = Unit(self._cache, self._source, self._chip)
            pool.submit(ahead.listing, usual, has_address_spaces=True)
            library = self._fitted(usual._replace(is_tentative=True))
        arguments = TemplateArguments(library.facts, key, given)
        is_called = FactKind.ENTRY_IS_NOT_CALLED not in library.facts
        is_right = is_called and library.form.template_arguments == arguments.spelled()
        if library.form.is_tentative and not is_right:
            library = self._fitted(Form(arguments.spelled()))
        task_type = TaskType.of(library.facts, self._chip, key, arguments.task_type())
        if task_type.may_be_cube_only(library.facts):
            for_cube = self._library(library.form._replace(is_cube=True))
            # Without a Matmul object, ASCENDC_CUBE_ONLY changes nothing.
            if FactKind.HAS_MATMUL in for_cube.facts:
                library = for_cube
        called = library.form._replace(is_tentative=False)
        entry = Line(self.entry_line.file, self.entry_line.line)
        if raw_lines := DeviceView(self._unit, called, entry).check():
            library = self._library(library.form._replace(raw_lines=raw_lines))
        return library, task_type.block(library.facts, library.form.is_cube)

    def check_without_key(self) -> list[int]:
        """Gives the keys that need a compile of their own, since the code is another for each."""
        library = self._fitted(Form((), is_tentative=True))
        form = library.form._replace(is_tentative=False)
        if FactKind.ENTRY_IS_NOT_CALLED in library.facts:
            chosen = selected_arguments(library.facts) or [()]
            first, *others = (
                TemplateArguments(library.facts, 0, each).spelled() for each in chosen
            )
            form = self._fitted(Form(first, other_template_arguments=tuple(others))).form
        DeviceView(self._unit, form, Line(self.entry_line.file, self.entry_line.line)).check()
        if not self._unit.fixes_key:
            return []
        code = self._unit.preprocessed(form, is_for_device=False, macros=_MARK_KEYS)
        return sorted(set(map(int, _MARKED_KEY.findall(code))) - {self._source.tiling_key})

    def _fitted(self, form: Form) -> _Library:
        """There may be template arguments for an entry that is no template on this chip."""
        try:
            return self._library(form)
        except CompileError as error:
            if not (form.template_arguments and is_in_call_of_entry(error, self._cache.places)):
                raise
            as_template = error
        try:
            return self._library(Form(()))
        except CompileError as error:
            is_in_call = is_in_call_of_entry(error, self._cache.places)
            raise (as_template if is_in_call else error) from None

    def _library(self, form: Form) -> _Library:
        with ThreadPoolExecutor() as pool:
            pending = pool.submit(self._built, form)
            guard = Guard(self._system)
        built = pending.result()
        if line := line_of_function(built.path, self._source.entry):
            self.entry_line = SourceLine(*line)
        loaded = guard.load(built)
        return _Library(form, guard, loaded, Facts(loaded))

    def _built(self, form: Form) -> Built:
        return link_kernel(
            self._system, self._cache, lambda: [self._unit.compiled(form)], bool(form.raw_lines)
        )
