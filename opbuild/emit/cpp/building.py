"""Compiles build/host/ against a toolkit. Only units whose inputs changed are compiled again."""

import os
import platform
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from opbuild.emit.cpp import libraries as plan
from opbuild.emit.cpp.libraries import Library, Unit
from opbuild.model.diagnostic import Finding
from opbuild.native.cache import Built, CompileCache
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

    def attempt(unit: Unit) -> Built | CompileError:
        flags = (*common, *unit.flags)
        own_prefix = prefix if unit.takes_prefix else None
        include_dirs = [tree, *(tree / folder for folder in unit.include_dirs)]
        try:
            return cache.compile(
                tree / unit.source, flags, include_dirs=include_dirs, prefix=own_prefix
            )
        except CompileError as error:
            return error

    units = plan.distinct_units(libraries)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = dict(zip(units, pool.map(attempt, units), strict=True))
    if errors := [result for result in results.values() if isinstance(result, CompileError)]:
        findings = dict.fromkeys(
            _at_original(finding, tree, cache) for error in errors for finding in error.findings
        )
        raise CompileError(tuple(findings), "".join(error.output for error in errors))

    objects = {unit: result for unit, result in results.items() if isinstance(result, Built)}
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
    copies = cache.places.author_path(cache.places.spelled(tree / plan.AUTHOR_FOLDER))
    return replace(finding, file=finding.file.removeprefix(f"{copies}/"))
