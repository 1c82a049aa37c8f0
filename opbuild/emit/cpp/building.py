"""Compiles build/host/ against a toolkit. Only units whose inputs changed are compiled again."""

import platform
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from opbuild.emit.cpp import libraries as plan
from opbuild.emit.cpp.author_files import AUTHOR_FOLDER
from opbuild.emit.cpp.libraries import Library, Unit
from opbuild.model.compile_options import original_path
from opbuild.model.diagnostic import Finding
from opbuild.native.cache import Built, CompileCache, compile_all
from opbuild.native.compile_errors import CompileError


def package_path(path: str) -> str:
    """A path of a `Library`, for this machine."""
    return path.replace(plan.ARCH, platform.machine())


def build_libraries(
    libraries: Sequence[Library],
    tree: Path,
    toolkit: Path,
    cache: CompileCache,
    cann: tuple[int, int],
) -> dict[Library, Path]:
    """Each library's file in the cache. A `CompileError` covers all units."""
    if not libraries:
        return {}
    system = [word for name in plan.TOOLKIT_INCLUDES for word in ("-isystem", str(toolkit / name))]
    common = (*plan.compile_flags(cann), *system)
    prefix = cache.precompile(tree / plan.PREFIX_HEADER, common)

    def compile_one(unit: Unit) -> Built:
        return cache.compile(
            tree / unit.source,
            (*common, *unit.flags),
            include_dirs=[tree, *(tree / folder for folder in unit.include_dirs)],
            prefix=prefix if unit.takes_prefix else None,
        )

    units = plan.distinct_units(libraries)
    try:
        objects = dict(zip(units, compile_all(compile_one, units), strict=True))
    except CompileError as error:
        findings = dict.fromkeys(_at_original(finding, tree, cache) for finding in error.findings)
        raise CompileError(tuple(findings), error.output) from None

    search = f"-L{toolkit / plan.TOOLKIT_LIBRARIES}"
    return {
        library: cache.link(
            [objects[unit] for unit in library.units],
            (*plan.LINK_FLAGS, search, *library.link_flags),
        ).path
        for library in libraries
    }


def _at_original(finding: Finding, tree: Path, cache: CompileCache) -> Finding:
    """Points at the author's own file, and not at its copy in the tree."""
    copies = cache.places.author_path(cache.places.spelled(tree / AUTHOR_FOLDER))
    return replace(finding, file=original_path(finding.file.removeprefix(f"{copies}/")))
