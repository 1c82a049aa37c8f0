"""Assembles every file of the vendor folder."""

import json
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from opbuild.emit.caffe_proto import custom_proto
from opbuild.model.compile_options import CompileOptions, shared_options
from opbuild.model.diagnostic import UserError
from opbuild.model.info import flag
from opbuild.model.operator import AICPU, SOURCE_SUFFIXES, Kernel, Operator, SocConfig
from opbuild.model.project import Project
from opbuild.package import layout
from opbuild.package.aicpu_script import aicpu_build_script
from opbuild.package.kernel_options import macro_header
from opbuild.package.problems import project_problems
from opbuild.package.template import fill_template
from opbuild.package.toolkit import read_toolkit
from opbuild.package.wrapper import wrappers

AICPU_BUILD_SCRIPT = f"{layout.AICPU_KERNELS}/build.sh"
_AICPU_LIBRARY = "libcust_aicpu_kernels.so"


def vendor_tree(project: Project, root: Path, generated: Mapping[str, bytes]) -> dict[str, bytes]:
    """The content of each path below the vendor folder, apart from the manifest."""
    if problems := project_problems(project, root):
        raise UserError("\n".join(map(str, problems)))
    vendor, release = project.settings.vendor, project.settings.release
    files = {layout.SUPPORTED_OPS: _supported_ops(project)}
    if proto := custom_proto(project.operators):
        files[layout.CAFFE_PROTO] = proto.encode()
    # Where the compiler's version is unknown, the loader accepts a package without the file.
    if project.settings.cann == release.number:
        files |= _version_info(release.compiler_version)
    for operator in project.operators:
        for path, source in layout.shipped_files(vendor, operator).items():
            files[path] = (root / source).read_bytes()
        files |= wrappers(vendor, operator, release)
    for _, kernel in _kernels(project):
        for name, text in macro_header(kernel).items() if kernel.mode == "ascendc" else ():
            files[f"{layout.dynamic_folder(vendor)}/{name}"] = text
    if libraries := aicpu_libraries(project):
        files[AICPU_BUILD_SCRIPT] = aicpu_build_script(libraries, release)
    files |= generated
    _add_package_files(project, files)
    return files


def toolkit_version_info(toolkit: Path) -> dict[str, bytes]:
    """The version.info that belongs with libraries which this toolkit compiled."""
    found = read_toolkit(toolkit)
    return _version_info(found.version) if found and found.version else {}


def _version_info(version: str) -> dict[str, bytes]:
    return {layout.VERSION_INFO: f"custom_opp_compiler_version={version}\n".encode()}


def aicpu_libraries(project: Project) -> dict[str, dict[str, CompileOptions]]:
    """Each AI CPU library's file name, with the C++ files that are compiled into it."""
    users: dict[tuple[str, str], dict[str, CompileOptions]] = {}
    for operator in project.operators:
        config = operator.config_for(AICPU)
        if config is None:
            continue
        for kernel in config.kernels:
            name = config.entry.get("opInfo", {}).get("kernelSo", _AICPU_LIBRARY)
            helpers = [path for path in kernel.helpers if path.endswith(SOURCE_SUFFIXES)]
            for source in (kernel.file, *helpers):
                users.setdefault((name, source), {})[operator.type] = kernel.compile
    libraries: dict[str, dict[str, CompileOptions]] = {}
    for name, source in sorted(users):
        libraries.setdefault(name, {})[source] = shared_options(source, users[name, source])
    return libraries


def _supported_ops(project: Project) -> bytes:
    """What the TensorFlow adapter may hand to the NPU: operators, and the nodes that they map."""
    supported = {
        name: {
            "isGray": False,
            "isHeavy": any(flag(config.entry, "heavyOp") for config in operator.socs),
        }
        for operator in project.operators
        for name in (operator.type, *_tensorflow_types(operator))
    }
    return json.dumps(supported, indent=2, sort_keys=True).encode() + b"\n"


def _tensorflow_types(operator: Operator) -> list[str]:
    plugins = (plugin for plugin in operator.shipped_plugins if plugin.framework == "tensorflow")
    return [name for plugin in plugins for name in plugin.op_types]


def _add_package_files(project: Project, files: dict[str, bytes]) -> None:
    """Adds each `__init__.py`. CANN also skips an information library that has no such folder."""
    vendor = project.settings.vendor
    if any(path.startswith(f"{layout.dynamic_folder(vendor)}/") for path in files):
        files.setdefault(f"{layout.dynamic_folder(vendor)}/__init__.py", b"")
    if not any(path.startswith(f"{layout.TBE}/") for path in files):
        return
    path = f"{layout.static_folder(vendor)}/__init__.py"
    parts = [files[path]] if files.get(path) else []
    if helpers := _importable_helpers(project):
        parts.append(fill_template("impl_init.py.in", helpers=repr(helpers)).encode())
    files[path] = b"\n".join(parts)


def _importable_helpers(project: Project) -> dict[str, list[str]]:
    """The names that `import` should find beside a kernel, by subpackage: "" or ".dynamic"."""
    vendor = project.settings.vendor
    names: dict[str, set[str]] = {}
    for config, kernel in _kernels(project):
        if kernel.mode not in ("dsl", "tik"):
            continue
        for position in layout.helper_positions(kernel):
            name = position.partition("/")[0].removesuffix(".py")
            # A helper named like a standard module must not replace it for other kernels.
            if position.endswith(".py") and name not in ("..", *sys.stdlib_module_names):
                for folder in layout.kernel_folders(vendor, config, kernel):
                    subpackage = ".dynamic" if folder == layout.dynamic_folder(vendor) else ""
                    names.setdefault(subpackage, set()).add(name)
    return {subpackage: sorted(names[subpackage]) for subpackage in sorted(names)}


def _kernels(project: Project) -> Iterator[tuple[SocConfig, Kernel]]:
    for operator in project.operators:
        for config in operator.socs:
            for kernel in config.kernels:
                yield config, kernel
