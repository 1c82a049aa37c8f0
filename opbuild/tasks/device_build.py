"""The parts of the binaries step: op_build for each operator, a compile for each of its SoCs."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from functools import cached_property
from pathlib import Path

from opbuild.emit.cpp import Library
from opbuild.emit.cpp.author_files import sought_files
from opbuild.emit.cpp.building import build_libraries, package_path
from opbuild.emit.cpp.libraries import TILING_LIBRARY, aclnn_library, op_def_library
from opbuild.emit.cpp.operators import operator_folder
from opbuild.model.operator import Operator, SocConfig
from opbuild.model.releases import Release
from opbuild.native.cache import compile_cache
from opbuild.native.compile_errors import CompileError
from opbuild.package import layout, vendor_project
from opbuild.package.device_tools import DeviceTools, KernelJob, ini_name
from opbuild.package.toolkit import check_release
from opbuild.spec.aclnn_limits import aclnn_limits
from opbuild.store import places
from opbuild.tasks.host_steps import other_reads, toolkit_inputs
from opbuild.tasks.session import Session
from opbuild.tasks.step import Done, Step
from opbuild.tasks.tools import compiler_facts


class DeviceBuild:
    def __init__(self, session: Session, tools: DeviceTools, record_name: str) -> None:
        """The records of its parts have names that start with `record_name`."""
        self.record_name = record_name
        self.session = session
        self.tools = tools
        self.host_parts = session.catalog.host_parts
        self.settings = session.catalog.settings
        self.notes: list[str] = []
        self.failures: list[str] = []
        self.record_names: set[str] = set()

    def files(self) -> dict[str, bytes]:
        """By path below the vendor folder. There are none if anything failed."""
        chosen = ((op, self._configs(op)) for op in self.session.catalog.packaged_project.operators)
        interfaces = [_OpBuild(self, operator, configs) for operator, configs in chosen if configs]
        if interfaces:
            check_release(self.tools.toolkit, self.settings.cann)
        kernels = [_CompileKernel(each, config) for each in interfaces for config in each.configs]
        self.record_names = {part.name for part in (*interfaces, *kernels)}
        self._run(interfaces)
        self._run([kernel for kernel in kernels if not kernel.interface.has_failed])
        if self.failures:
            return {}
        by_soc: dict[str, dict[str, bytes]] = {}
        for kernel in kernels:
            by_soc.setdefault(kernel.config.soc, {}).update(kernel.results())
        files = self._aclnn(interfaces)
        for soc, binaries in by_soc.items():
            files |= self.tools.indexed(soc, binaries)
        return {} if self.failures else files

    @property
    def discovered(self) -> list[str]:
        return other_reads(self.session, self.tools.toolkit)

    def linked(self, library: Library) -> Path:
        tree, cache = self.session.root / places.HOST, compile_cache(self.session.root)
        built = build_libraries([library], tree, self.tools.toolkit, cache, self.settings.cann)
        return built[library]

    def _configs(self, operator: Operator) -> list[SocConfig]:
        """The Ascend C ones that the vendor's scripts can build."""
        configs = []
        generated = f"{operator_folder(operator.type)}/op_def.cpp" in self.host_parts.generated
        has_op_def = generated or "opdef" in operator.host.provides
        ascendc = list(filter(layout.is_ascendc, operator.socs))
        waived = _waived_limit(operator, ascendc, self.settings.release)
        for config in ascendc:
            if reason := waived or _obstacle(operator, config, self.tools.release, has_op_def):
                self.notes.append(f"aclnn cannot call {operator.type} on {config.soc}: {reason}")
            else:
                configs.append(config)
        return configs

    def _run(self, parts: Sequence["_Part"]) -> None:
        """The tools run side by side, and this thread alone keeps the records."""
        stale = [part for part in parts if not part.is_fresh]
        jobs = self.session.options.jobs
        pool = ThreadPoolExecutor(jobs)
        try:
            running = {pool.submit(part.make, max(jobs // len(stale), 1)): part for part in stale}
            for made in as_completed(running):
                failure = running[made].finish(made)
                if failure and failure not in self.failures:
                    self.failures.append(failure)
        finally:
            pool.shutdown(cancel_futures=True)

    def _aclnn(self, interfaces: Sequence["_OpBuild"]) -> dict[str, bytes]:
        files, sources = {}, []
        # CANN has aclnn functions for its own operators, whose parameters may be other ones.
        for interface in (each for each in interfaces if not each.operator.host.builtin):
            for name, content in interface.results().items():
                if name.endswith(".h"):
                    files[f"{layout.ACLNN_HEADERS}/{name}"] = content
                elif name.endswith(".cpp"):
                    sources.append(str(self.session.root / interface.folder / name))
        try:
            if sources:
                library = aclnn_library(layout.ACLNN_LIBRARY, sources)
                files[library.path] = self.linked(library).read_bytes()
        except CompileError as error:
            self.failures.append(f"the aclnn sources that op_build wrote do not compile\n{error}")
        return files


def _waived_limit(operator: Operator, configs: list[SocConfig], release: Release) -> str | None:
    """`validate` has passed, so the author has waived any that there is."""
    if not (configs and operator.prototype):
        return None
    return next((each.message for each in aclnn_limits(configs, operator.prototype, release)), None)


def _obstacle(
    operator: Operator, config: SocConfig, release: Release, has_op_def: bool
) -> str | None:
    if not vendor_project.has_one_kernel(config):
        return "the vendor's build takes one kernel; choose between them with a tiling key"
    if not has_op_def:
        return "it has no OpDef, which cannot state the type of one of its attributes"
    if "_" in operator.type:
        return "the vendor's build cuts a type's name at its first underscore"
    if "input0" not in config.entry and not release.compiles_without_inputs:
        return f"the scripts of CANN {release.name} need an input"
    return None


class _Part(Step):
    def __init__(self, build: DeviceBuild, operator: Operator, *label: str) -> None:
        super().__init__(build.session)
        self.build = build
        self.operator = operator
        self.name = ":".join((build.record_name, operator.type, *label))
        self.folder = "/".join((places.DEVICE_PARTS, operator.type, *label))
        self.has_failed = False

    @abstractmethod
    def make(self, jobs: int) -> dict[str, bytes]:
        """The files for `folder`. It runs in another thread, and raises CompileError."""

    def finish(self, made: Future[dict[str, bytes]]) -> str | None:
        self._made = made
        return self.execute()

    def run(self) -> Done:
        try:
            self.write_tree(self.folder, self._made.result())
        except CompileError as error:
            self.has_failed = True
            self.write_tree(self.folder, {})
            return Done(failure=str(error))
        return Done(discovered=self.discovered())

    def discovered(self) -> Iterable[str]:
        return ()

    def results(self) -> dict[str, bytes]:
        files = sorted(self.output_files())
        return {f.removeprefix(f"{self.folder}/"): (self.root / f).read_bytes() for f in files}

    def _host_files(self, *generated: str) -> list[str]:
        """The author's, and the generated ones whose names begin so."""
        starts = tuple(f"{operator_folder(self.operator.type)}/{name}" for name in generated)
        paths = (path for path in self.build.host_parts.generated if path.startswith(starts))
        own = sorted(sought_files(self.root, self.operator.host))
        return [*(f"{places.HOST}/{path}" for path in paths), *own]


class _OpBuild(_Part):
    def __init__(self, build: DeviceBuild, operator: Operator, configs: list[SocConfig]) -> None:
        super().__init__(build, operator)
        self.configs = configs

    def files(self) -> Iterable[str]:
        tools = self.build.tools
        return (*self._host_files("op_def"), *toolkit_inputs(tools.toolkit), *tools.programs)

    def facts(self) -> dict[str, str]:
        how = repr((self._socs, self._library, self.build.settings.cann))
        return {"its SoCs or compile options": how, **compiler_facts(self.session)}

    def discovered(self) -> Iterable[str]:
        return self.build.discovered

    def make(self, jobs: int) -> dict[str, bytes]:
        library = self.build.linked(self._library)
        return self.build.tools.op_build(self.operator, self._socs, library)

    @property
    def _socs(self) -> list[str]:
        return [config.soc for config in self.configs]

    @cached_property
    def _library(self) -> Library:
        return op_def_library(self.operator, self.build.host_parts.generated)


class _CompileKernel(_Part):
    def __init__(self, interface: _OpBuild, config: SocConfig) -> None:
        super().__init__(interface.build, interface.operator, config.soc)
        self.interface = interface
        self.config = config
        self._ini = f"{interface.folder}/{ini_name(config.soc)}"

    def files(self) -> Iterable[str]:
        sources = vendor_project.kernel_originals(self.operator, self.config).values()
        # The compiler takes only the operator's own structs from the tiling library.
        return (*sources, self._ini, *self._host_files("tiling"), *self.build.tools.programs)

    def facts(self) -> dict[str, str]:
        kernel, host = self.config.kernels[0], self.operator.host
        options = vendor_project.kernel_options(self.operator, self.config, "")
        return {
            "its compile options": repr((kernel.file, options, host.compile)),
            "its entry": repr(self.config.entry),
        }

    def make(self, jobs: int) -> dict[str, bytes]:
        vendor = self.root / places.built_vendor(self.build.settings.vendor)
        ops_info = vendor / layout.ops_info_path(self.config.soc)
        tiling = self.root / places.HOST_LIBRARIES / package_path(TILING_LIBRARY)
        ini = self.root / self._ini
        job = KernelJob(self.operator, self.config, self.root, ini, ops_info, tiling, jobs)
        return self.build.tools.compile_kernel(job)

    def run(self) -> Done:
        done = super().run()
        if not self.has_failed:
            print(f"   compiled {self.operator.type} for {self.config.soc}", flush=True)
        return done
