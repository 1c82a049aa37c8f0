"""Runs the toolkit's own op_build and kernel scripts, as the vendor's projects do."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from opbuild.model.diagnostic import Finding, Location, UserError
from opbuild.model.operator import Operator, SocConfig
from opbuild.model.releases import RELEASES, VERSION_FOLDERS, Release
from opbuild.native.compile_errors import CompileError, compile_error
from opbuild.package import layout, vendor_project
from opbuild.package.programs import output_if_failed

_COMPILE_SCRIPT = "ascendc_compile_kernel.py"
# The vendor's CMake files set these for one call, and they would change what the tools write.
_PROJECT_VARIABLES = (
    *("OPS_PROJECT_NAME", "OPS_DIRECT_ACCESS_PREFIX", "OPS_ACLNN_GEN", "OPS_PROTO_SEPARATE"),
    *("OPS_PRODUCT_NAME", "ASCEND_VENDOR_NAME", "ENABLE_SOURCE_PACKAGE", "BUILD_BUILTIN_OPP"),
)
_SHOWN_LINES = 15
# The frames of a script's traceback, and make's lines, say nothing about the kernel.
_NOISE = re.compile(
    r"Traceback |  File \"|    |RuntimeError: Kernel Compilation Error"
    r"|make(\[\d+\])?: |cd .* && bash |.* Generating \w+ |\s*$"
)


class KernelJob(NamedTuple):
    operator: Operator
    config: SocConfig
    root: Path
    # What op_build wrote for this operator and SoC.
    ini: Path
    ops_info: Path
    tiling_library: Path
    # How many columns of dtypes may be compiled at once.
    jobs: int


class _Failed(Exception):
    def __init__(self, program: str, output: str) -> None:
        self.program = program
        self.output = output

    def __str__(self) -> str:
        lines = [line for line in self.output.splitlines() if not _NOISE.match(line)]
        return "\n  ".join([f"the toolkit's {self.program} failed", *lines[-_SHOWN_LINES:]])

    def at(self, place: Location, code: str) -> CompileError:
        finding = Finding(code, "error", place.file, place.line, str(self))
        return CompileError((finding,), self.output)


def ini_name(soc: str) -> str:
    return f"aic-{soc}-ops-info.ini"


class DeviceTools(NamedTuple):
    toolkit: Path
    release: Release

    @property
    def programs(self) -> list[str]:
        """The files and folders whose content decides what the tools write."""
        versions = (f"{folder}/version.info" for folder in VERSION_FOLDERS)
        below = (self.release.op_build, self.release.kernel_scripts, *versions)
        compilers = map(shutil.which, (self.release.kernel_compiler, "bisheng", "ccec"))
        return [*(str(self.toolkit / path) for path in below), *filter(None, compilers)]

    def op_build(self, operator: Operator, socs: Sequence[str], library: Path) -> dict[str, bytes]:
        """The operator's INI of each SoC, and its aclnn sources. Raises CompileError."""
        with _scratch() as folder:
            units = [f"--compute_unit={';'.join(socs)}"] if self.release.names_targets else []
            try:
                self._run([self.toolkit / self.release.op_build, library, folder, *units], folder)
            except _Failed as failure:
                # It leaves files with wrong signatures, which go with the folder.
                raise failure.at(operator.location, "op-build") from None
            written = _contents(folder)
        # An author's file may hold the OpDef of other operators too.
        function = f"aclnn{operator.type}GetWorkspaceSize".encode()
        inis = {name: written.get(name, b"") for name in map(ini_name, socs)}
        for soc in socs:
            if f"[{operator.type}]".encode() not in inis[ini_name(soc)]:
                at, message = operator.location, f"op_build found no config for {soc} in the OpDef"
                raise CompileError((Finding("op-build", "error", at.file, at.line, message),), "")
        return inis | {
            name: content
            for name, content in written.items()
            if name.startswith("aclnn_") and function in content
        }

    def compile_kernel(self, job: KernelJob) -> dict[str, bytes]:
        """Each binary and its JSON, by path below the SoC's folder. Raises CompileError."""
        operator, config = job.operator, job.config
        with _scratch() as folder:
            sources = folder / "op_kernel"
            _write(sources, vendor_project.kernel_sources(operator, config, job.root))
            ini = shutil.copy(job.ini, folder)
            arguments = {
                self.release.op_type_option: operator.type,
                "--src-file": sources / vendor_project.main_source(operator, config),
                "--compute-unit": config.soc,
                "--compile-options": "",
                "--debug-config": "",
                "--config-ini": ini,
                "--tiling-lib": job.tiling_library,
                "--output-path": folder / "binary",
                "--enable-binary": "True",
                "--json-file": job.ops_info,
            }
            if self.release.names_targets:
                arguments |= {"--target-name": "kernels", "--auto-gen-path": folder}
            try:
                self._state_options(job, folder, sources)
                words = (f"{name}={value}" for name, value in arguments.items())
                self._script(_COMPILE_SCRIPT, words, folder, MAKEFLAGS=f"-j{job.jobs}")
            except _Failed as failure:
                raise _kernel_error(failure, job, sources) from None
            binaries = _contents(folder / "binary" / config.soc)
        if not binaries:
            message = "it compiled no binary; check the flag --tiling_key"
            raise _Failed(_COMPILE_SCRIPT, message).at(config.kernels[0].location, "compile-error")
        return binaries

    def indexed(self, soc: str, binaries: Mapping[str, bytes]) -> dict[str, bytes]:
        """A SoC's binaries and the files by which aclnn finds them, by path in the package."""
        with _scratch() as folder:
            _write(folder / soc, binaries)
            try:
                self._script("insert_simplified_keys.py", ["-p", folder / soc], folder)
                self._script("ascendc_ops_config.py", ["-p", folder / soc, "-s", soc], folder)
            except _Failed as failure:
                raise UserError(str(failure)) from None
            return {
                f"{layout.BINARIES}/{soc if '/' in path else f'config/{soc}'}/{path}": content
                for path, content in _contents(folder / soc).items()
            }

    def _state_options(self, job: KernelJob, folder: Path, sources: Path) -> None:
        options = vendor_project.kernel_options(job.operator, job.config, str(sources))
        for index, option in enumerate(options):
            # The scripts cannot take a path with a blank, a comma or "oom" in it.
            name, start, rest = option.partition(str(sources))
            if start:
                (folder / f"path{index}").symlink_to(start + rest)
                options[index] = f"{name}{folder}/path{index}"
        file = folder / "custom_compile_options.ini"
        file.touch()
        if options:
            # No SoC is named, since this file serves only one.
            self._script("ascendc_gen_options.py", [file, job.operator.type, *options], folder)

    def _script(
        self, name: str, arguments: Iterable[object], folder: Path, **variables: str
    ) -> None:
        script = self.toolkit / self.release.kernel_scripts / name
        self._run([script, *arguments], folder, [sys.executable, "-B"], **variables)

    def _run(
        self, command: Sequence[object], folder: Path, runner: Sequence[str] = (), **variables: str
    ) -> None:
        environment = {k: v for k, v in os.environ.items() if k not in _PROJECT_VARIABLES}
        libraries = (str(self.toolkit / "lib64"), environment.get("LD_LIBRARY_PATH"))
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, libraries))
        # CANN's programs otherwise log their errors only to files.
        logging = {"ASCEND_SLOG_PRINT_TO_STDOUT": "1", "ASCEND_GLOBAL_LOG_LEVEL": "3"}
        words = [*runner, *map(str, command)]
        output = output_if_failed(words, folder, logging | environment | variables)
        if output is not None:
            raise _Failed(os.path.basename(str(command[0])), output)


def find_device_tools(toolkit: Path) -> DeviceTools | None:
    """By the toolkit's own layout, since it need not be the release that the project names."""
    for release in reversed(RELEASES):
        needed = (release.op_build, f"{release.kernel_scripts}/{_COMPILE_SCRIPT}")
        if all((toolkit / path).is_file() for path in needed):
            return DeviceTools(toolkit, release)
    return None


def _kernel_error(failure: _Failed, job: KernelJob, sources: Path) -> CompileError:
    """At the author's lines if the compiler names any, and else at the kernel in op.yaml."""
    originals = vendor_project.kernel_originals(job.operator, job.config)

    def original(said: str) -> str | None:
        # A line of CANN's log may have other text before the path.
        _, start, rest = said.rpartition(str(sources.parent))
        return originals.get(os.path.relpath(os.path.realpath(start + rest), sources))

    kernel = job.config.kernels[0]
    if re.search(r":\d+: (fatal )?error: ", failure.output):
        return compile_error(failure.output, kernel.file, original)
    return failure.at(kernel.location, "compile-error")


@contextmanager
def _scratch() -> Iterator[Path]:
    """The scripts do not quote paths, so this lies outside the project and has a plain name."""
    folder = Path(tempfile.gettempdir()).resolve() / f"opbuild-{uuid4().hex}"
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def _contents(folder: Path) -> dict[str, bytes]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}
