"""Compiles the files of a program that have Ascend C in them, into one library of its kernels."""

import dataclasses
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from opbuild.model.releases import release_of
from opbuild.model.soc import Chip
from opbuild.native.cache import Built, CompileCache
from opbuild.native.clang import bundled_clang
from opbuild.native.guard import Guard
from opbuild.native.source_lines import Line
from opbuild.sim.ascendc.chips import with_library
from opbuild.sim.ascendc.compile.build import DEFAULT_CPU_SECONDS, explaining, link_kernel
from opbuild.sim.ascendc.compile.device_view import DeviceView
from opbuild.sim.ascendc.compile.facts import FactKind, Facts
from opbuild.sim.ascendc.compile.source import KernelSource
from opbuild.sim.ascendc.compile.task_types import TaskType
from opbuild.sim.ascendc.compile.unit import Form, Unit
from opbuild.sim.ascendc.kernel import AscendcKernel
from opbuild.sim.ascendc.serving.launching import Binary
from opbuild.sim.ascendc.serving.resident import Resident
from opbuild.sim.kernel import Result, Unsupported
from opbuild.sim.source import SourceLine

# Its one argument is the tiling data, which follows the workspace.
_ENTRY, _ARGUMENTS = "opbuild::EnterLaunch", (1,)


class LoadedKernels(AscendcKernel):
    def launch(
        self, number: int, arguments: bytes, block_dim: int, tiling_key: int, memory: Resident
    ) -> Result:
        """Runs one of a program's launches. Raises Unsupported."""
        fact = Facts(self.binary.library).get(FactKind.LAUNCH, number)
        assert fact is not None, "the program and its library have the same launches"
        packed = fact.value.to_bytes(8, "little") + arguments
        result = self.launch_entry(packed, block_dim, tiling_key, memory)
        crashes = [each for each in result.errors if each.code == "crash"]
        if fact.text and crashes and result.work and not result.work.lines_run():
            message = "a launch of a kernel that a variable holds is not modelled"
            raise Unsupported(replace(crashes[0], code="unsupported", message=message))
        return result


class ProgramKernels:
    """Each step raises KernelError or Unsupported."""

    def __init__(self, cache: CompileCache, sources: Sequence[KernelSource], chip: Chip) -> None:
        self._cache = cache
        self._chip = chip
        self._sources = [
            dataclasses.replace(s, entry=_ENTRY, arguments=_ARGUMENTS) for s in sources
        ]
        # What the host code in these files needs.
        self.others: Sequence[Built] = ()
        compiled = list(map(self._compiled, self._sources))
        # For the program itself, and then with the raw accesses seen, for the simulator.
        self.objects = [plain for plain, _ in compiled]
        self._watched = [watched for _, watched in compiled]

    def link(self) -> Built:
        has_pointers = self._watched != self.objects
        clang = self._cache.with_compiler(bundled_clang(self._cache.compiler))
        return link_kernel(self._cache, clang, lambda: self._watched, has_pointers, self.others)

    def loaded(self) -> LoadedKernels:
        first = self._sources[0]
        with explaining(self._cache, first, self._chip, lambda: self._start_of(first)):
            guard = Guard(self._cache)
            library = guard.load(self.link())
            facts = Facts(library)
            block = TaskType.of(facts, self._chip, 0, None).block(facts, is_cube=False)
        binary = Binary(
            guard,
            library,
            Path(self._cache.places.project),
            self._start_of(first),
            with_library(self._chip),
            release_of(first.cann),
            inputs=(),
            outputs=(),
            auto_sync=first.auto_sync,
            has_pointers=self._watched != self.objects,
            block=block,
            cpu_seconds=DEFAULT_CPU_SECONDS,
        )
        return LoadedKernels(binary)

    def _compiled(self, source: KernelSource) -> tuple[Built, Built]:
        start, form = self._start_of(source), Form(())
        with explaining(self._cache, source, self._chip, lambda: start):
            clang = self._cache.with_compiler(bundled_clang(self._cache.compiler))
            unit, ahead = (Unit(clang, source, self._chip) for _ in range(2))
            with ThreadPoolExecutor() as pool:
                pool.submit(ahead.listing, form, has_address_spaces=True)
                plain = unit.compiled(form)
            raw_lines = DeviceView(unit, form, Line(*start)).check()
            return plain, unit.compiled(form._replace(raw_lines=raw_lines)) if raw_lines else plain

    def _start_of(self, source: KernelSource) -> SourceLine:
        return SourceLine(self._cache.places.spelled(source.file), 1)
