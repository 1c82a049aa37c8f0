"""Looks over installed packages: whether CANN loads them, and whether they were altered."""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from opbuild.model.diagnostic import UserError
from opbuild.model.operator import AICPU, SOURCE_SUFFIXES
from opbuild.model.releases import parse_release, release_name
from opbuild.package import layout
from opbuild.package.installed import unparsed_entries
from opbuild.package.manifest import Manifest, decode_checksums, decode_manifest
from opbuild.package.search_order import Problem
from opbuild.package.toolkit import Toolkit, compiler_version, usable_releases

_PACKAGE_PARTS = ("op_impl", "op_proto", "op_graph", "op_api", "framework")


@dataclass
class Inspection:
    folder: Path
    manifest: Manifest | None = None  # None unless opbuild installed it
    skipped: bool = False
    op_types: dict[str, set[str]] = field(default_factory=dict)  # by SoC, those that CANN loads
    problems: list[Problem] = field(default_factory=list)

    def error(self, place: Path, message: str) -> None:
        self.problems.append(Problem("error", place, message))


def inspect_vendor(folder: Path, toolkit: Toolkit | None) -> Inspection:
    found = Inspection(folder)
    if (folder / layout.MANIFEST).exists() or (folder / layout.CHECKSUMS).exists():
        _check_files(found)
    elif not _holds_package(folder):
        found.error(folder, f"holds no package: it has no file in {', '.join(_PACKAGE_PARTS)}")
    version_info = folder / layout.VERSION_INFO
    if version_info.is_file() and (reason := skip_reason(version_info.read_bytes(), toolkit)):
        found.skipped = True
        found.error(folder, reason)
    if "built-in" in str(folder):
        found.error(folder, "CANN takes any path that contains 'built-in' for its own operators")
    if found.manifest and (problem := release_problem(folder, found.manifest, toolkit)):
        found.problems.append(problem)
    if found.manifest and (lack := aclnn_lack(found.manifest.files)):
        found.problems.append(Problem("note", folder, lack))
    if not found.skipped:
        _read_op_types(found, AICPU, [folder / layout.AICPU_INFO])
        _read_ai_core_op_types(found)
    return found


def inspect_built_in(folder: Path, socs: Iterable[str]) -> Inspection:
    found = Inspection(folder)
    for soc in socs:
        pattern = "op_impl/aicpu/*/config" if soc == AICPU else f"{layout.TBE}/config/{soc}"
        _read_op_types(found, soc, folder.glob(f"{pattern}/*.json"))
    return found


def skip_reason(version_info: bytes, toolkit: Toolkit | None) -> str | None:
    version = compiler_version(version_info)
    if toolkit is None or toolkit.accepts(version):
        return None
    return f"CANN skips this package: it is from compiler {version}, not {toolkit.accepted}"


def release_problem(place: Path, manifest: Manifest, toolkit: Toolkit | None) -> Problem | None:
    """The verdict that the package's installer gives on this toolkit."""
    cann = parse_release(manifest.cann or "")
    if cann is None or toolkit is None or toolkit.release is None or toolkit.release == cann:
        return None
    first, renaming = usable_releases(cann, manifest.socs)
    found = release_name(toolkit.release)
    mismatch = f"was made for CANN {manifest.cann}, but the toolkit is CANN {found}"
    remedy = f"build it with `cann: {found}` in opbuild.yaml"
    if first <= toolkit.release < renaming:
        return Problem("warning", place, f"{mismatch}; {remedy}")
    why = "is too old for it" if toolkit.release < first else "has another name for one of its SoCs"
    return Problem("error", place, f"{mismatch}, which {why}; {remedy}")


def aclnn_lack(paths: Collection[str]) -> str | None:
    """Takes the paths of a package. Only Ascend C kernels get device binaries."""
    kernels = (path for path in paths if path.startswith(layout.TBE) and "/dynamic/" in path)
    has_ascendc = any(path.endswith(SOURCE_SUFFIXES) for path in kernels)
    if not has_ascendc or any(path.startswith(f"{layout.BINARIES}/") for path in paths):
        return None
    return "has no device binaries or op_api/, so aclnn cannot call it; build it with a toolkit"


def shadowing(packages: Sequence[Inspection]) -> dict[tuple[str, tuple[Path, ...]], list[str]]:
    """The SoCs on which several packages define an operator; the first of the folders wins."""
    providers: dict[tuple[str, str], list[Path]] = {}
    for package in packages:
        for soc, op_types in package.op_types.items():
            for op_type in op_types:
                providers.setdefault((op_type, soc), []).append(package.folder)
    contested: dict[tuple[str, tuple[Path, ...]], list[str]] = {}
    for (op_type, soc), folders in sorted(providers.items()):
        if len(folders) > 1:
            contested.setdefault((op_type, tuple(folders)), []).append(soc)
    return contested


def _holds_package(folder: Path) -> bool:
    """A package may also be a single library, or only passes for the graph engine."""
    patterns = ("*.so", "custom_fusion_passes/*", *(f"{part}/**/*" for part in _PACKAGE_PARTS))
    return any(path.is_file() for pattern in patterns for path in folder.glob(pattern))


def _read_ai_core_op_types(found: Inspection) -> None:
    libraries = sorted(found.folder.glob(f"{layout.TBE}/config/*/*.json"))
    kernels = found.folder / layout.static_folder(found.folder.absolute().name)
    if libraries and not kernels.is_dir():
        found.error(kernels, "is missing, so CANN ignores the package; was its folder renamed?")
        return
    for library in libraries:
        _read_op_types(found, library.parent.name, [library])


def _read_op_types(found: Inspection, soc: str, libraries: Iterable[Path]) -> None:
    for library in filter(Path.is_file, libraries):
        try:
            found.op_types.setdefault(soc, set()).update(unparsed_entries(library.read_bytes()))
        except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
            found.error(library, f"cannot be read: {error}")


def _check_files(found: Inspection) -> None:
    folder = found.folder
    try:
        hashes = decode_checksums((folder / layout.CHECKSUMS).read_bytes())
        found.problems += _alterations(folder, hashes)
        found.manifest = decode_manifest((folder / layout.MANIFEST).read_bytes(), "the package")
    except (OSError, UserError) as error:
        found.error(folder, f"cannot be checked: {error}")
    if (folder / layout.INCOMPLETE).exists():
        message = "was installed with --no-host-build, so it lacks libraries that CANN needs"
        found.problems.append(Problem("warning", folder, message))


def _alterations(folder: Path, hashes: dict[str, str]) -> Iterator[Problem]:
    for name, expected in hashes.items():
        if not (folder / name).is_file():
            yield Problem("error", folder / name, "is missing")
            continue
        with (folder / name).open("rb") as stream:
            if hashlib.file_digest(stream, "sha256").hexdigest() != expected:
                yield Problem("error", folder / name, "was altered after it was installed")
    listed = {folder / name for name in (*hashes, layout.CHECKSUMS)}
    for parent, _, names in sorted(os.walk(folder)):
        for path in (Path(parent, name) for name in sorted(names)):
            if path not in listed and not path.match("__pycache__/*.pyc"):
                yield Problem("warning", path, "is not part of the package")
