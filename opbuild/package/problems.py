"""Names and paths that would break CANN's loader, tar or the installer."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from opbuild.model.compile_options import levels_outside
from opbuild.model.diagnostic import Diagnostic, Location
from opbuild.model.operator import Kernel, Operator, SocConfig
from opbuild.model.project import Project
from opbuild.package import layout

# Control characters and backslashes break lists of files; surrogates are names that are not UTF-8.
_UNSAFE_CHARACTER = re.compile(r"[\x00-\x1f\x7f\\\ud800-\udfff]")
_MAX_NAME_BYTES = 255
_RESERVED_MODULES = ("__init__", "dynamic")


def project_problems(project: Project, root: Path) -> list[Diagnostic]:
    """All the checks of this module."""
    vendor = project.settings.vendor
    found: list[Diagnostic] = []
    for operator in project.operators:
        found += operator_problems(vendor, operator)
    claims = [(each.location, layout.claimed_files(vendor, each)) for each in project.operators]
    return found + file_clashes(root, claims)


def operator_problems(vendor: str, operator: Operator) -> list[Diagnostic]:
    found = [
        _outside_project(file, operator.location)
        for file in operator.host.files
        if file.startswith(("/", "../"))
    ]
    for config in operator.socs:
        for kernel in config.kernels:
            found += _file_names(kernel)
            if kernel.mode in ("dsl", "tik"):
                module = layout.installed_kernel(vendor, config, kernel)
                found += _module_name(module, vendor, kernel)
                found += _stray_helpers(vendor, config, kernel)
        if layout.is_ascendc(config):
            module = layout.wrapper_path(vendor, operator, config)
            found += _module_name(module, vendor, config.kernels[0])
    return list(dict.fromkeys(found))


def file_clashes(
    root: Path, operators: Iterable[tuple[Location, Iterable[tuple[str, str]]]]
) -> list[Diagnostic]:
    """Takes each operator's location and `claimed_files`. Identical copies may share a path."""
    owners: dict[str, str] = {}
    folders: dict[str, tuple[str, Location]] = {}
    found: dict[tuple[str, str], Diagnostic] = {}

    def report(location: Location, source: str, owner: str, verb: str, path: str) -> None:
        message = f"{source} and {owner} would both be {verb} as {path}"
        hint = "all operators of a vendor share that folder; give each file its own name"
        found.setdefault((owner, source), Diagnostic("file-clash", location, message, hint))

    for location, claims in operators:
        for path, source in claims:
            owner = owners.setdefault(path, source)
            if owner != source and not _same_content(root / owner, root / source):
                report(location, source, owner, "installed", path)
            for name in _names_taken_by_folders(path):
                folders.setdefault(name, (source, location))
    for path, (source, location) in folders.items():
        if path in owners:
            verb = "imported" if path.endswith(".py") else "installed"
            report(location, source, owners[path], verb, path.removesuffix(".py"))
    return list(found.values())


def _names_taken_by_folders(path: str) -> Iterator[str]:
    """A folder excludes a file of its name, and a folder of modules also a module."""
    folder = path
    while folder := folder.rpartition("/")[0]:
        yield folder
        if path.endswith(".py"):
            yield f"{folder}.py"


def _same_content(first: Path, second: Path) -> bool:
    return first.is_file() and second.is_file() and first.read_bytes() == second.read_bytes()


def _file_names(kernel: Kernel) -> Iterator[Diagnostic]:
    for source in (kernel.file, *kernel.helpers):
        if _UNSAFE_CHARACTER.search(source):
            message = f"the name {source!r} cannot be listed in a package"
            hint = "rename the file: no backslash, no control character, and only UTF-8"
            yield Diagnostic("bad-name", kernel.location, message, hint)
        elif source.startswith(("/", "../")) and not _is_included_from_outside(kernel, source):
            yield _outside_project(source, kernel.location)


def _is_included_from_outside(kernel: Kernel, source: str) -> bool:
    levels = set(map(levels_outside, kernel.compile.include)) - {0}
    return source != kernel.file and levels_outside(source) in levels


def _outside_project(source: str, location: Location) -> Diagnostic:
    message = f"{source} lies outside the project, so it has no place in the package"
    return Diagnostic("file-outside", location, message, "move it into the project")


def _module_name(path: str, vendor: str, kernel: Kernel) -> Iterator[Diagnostic]:
    name = path.removeprefix(f"{layout.dynamic_folder(vendor)}/")
    name = name.removeprefix(f"{layout.static_folder(vendor)}/")
    module = name.removesuffix(".py")
    if (
        module in _RESERVED_MODULES
        or not name.endswith(".py")
        or re.search(r"[./]", module)
        or _UNSAFE_CHARACTER.search(module)
        or len(name.encode()) > _MAX_NAME_BYTES
    ):
        message = f"CANN cannot import {name!r} as a module of {vendor}_impl"
        hint = "give the kernel file, and opFile if it is set, a name like my_kernel"
        yield Diagnostic("bad-name", kernel.location, message, hint)


def _stray_helpers(vendor: str, config: SocConfig, kernel: Kernel) -> Iterator[Diagnostic]:
    package = layout.static_folder(vendor)
    outermost = layout.kernel_folders(vendor, config, kernel)[0]
    for position, source in layout.helper_positions(kernel).items():
        if not posixpath.normpath(f"{outermost}/{position}").startswith(f"{package}/"):
            message = f"{source} would be installed outside the package {vendor}_impl"
            hint = "move the helper into the kernel's folder, or link to it from there"
            yield Diagnostic("file-outside", kernel.location, message, hint)
