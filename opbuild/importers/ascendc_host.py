"""Gives an Ascend C operator its host code, to be copied or to be compiled where it lies."""

import posixpath
from collections.abc import Callable

from opbuild.importers.cmake_options import OwnBuild
from opbuild.importers.cpp_files import CppFiles
from opbuild.importers.draft import Draft
from opbuild.importers.host_code import keep_host_code
from opbuild.importers.host_sources import (
    Unit,
    foreign_files,
    needed_files,
    own_architectures,
    tiling_functions,
)
from opbuild.importers.search import Search
from opbuild.model.operator import SOURCE_SUFFIXES, HostPart, HostSources

_USUAL_SOC = "ascend910b"
_PARTS: tuple[HostPart, ...] = ("opdef", "proto", "infer", "tiling")


def add_host_code(
    cpp: CppFiles, search: Search, draft: Draft, unit: Unit, build_for: Callable[[str], OwnBuild]
) -> None:
    if not unit.files_of("tiling"):
        unit = _with_shared_tiling(cpp, unit, build_for(next(iter(draft.entries), "")))
    architectures = {
        soc: own_architectures(cpp, unit, soc, build_for(soc).tiling_folder)
        for soc in sorted(draft.entries, key=lambda s: (s not in search.socs, s != _USUAL_SOC))
    }
    build = build_for(next(iter(architectures), ""))
    include = host_include(cpp, search, unit, build)
    if search.is_in_place:
        needed = cpp.projects_named(build.dependencies, unit.project)
        others = [file for project in needed for file in cpp.host_sources(project)]
        headers = _add_in_place(cpp, draft, unit, architectures, include, others)
        draft.host_options = build.host.with_headers(headers)
    else:
        unit = _for_one_library(cpp, draft, unit, architectures)
        keep_host_code(draft, cpp, unit.registrations, unit.project, unit.helpers, include)
        draft.host_options = build.host.with_headers(())
    if "tiling" not in draft.provides:
        draft.notes.append("no tiling function was found: write `tiling:` in op.yaml")


def host_include(cpp: CppFiles, search: Search, unit: Unit, build: OwnBuild) -> tuple[str, ...]:
    """Another operator's op_host is searched only if the build names it as a dependency."""
    others = cpp.projects_named(build.dependencies, unit.project)
    folders = (posixpath.join(project, "op_host") for project in (unit.project, *others))
    return (*search.compile.host.include, *build.host.include, *(folders if others else ()))


def _with_shared_tiling(cpp: CppFiles, unit: Unit, build: OwnBuild) -> Unit:
    """One file outside every op_host may register the tiling of many operators."""
    tilings = (each for each in cpp.by_operator[unit.op_type] if each.role == "tiling")
    shared = (each for each in tilings if each.file in build.shared_sources)
    return unit._replace(registrations=[*unit.registrations, *shared])


def _for_one_library(
    cpp: CppFiles, draft: Draft, unit: Unit, architectures: dict[str, tuple[str, ...]]
) -> Unit:
    """A package has one tiling function for an operator, so it can serve only those SoCs."""
    functions = tiling_functions(cpp, unit)
    first = next(iter(architectures.values()), ())
    if len(functions) < 2:
        # If one of these is needed, its header brings it along.
        apart = (file for file in unit.helpers if not posixpath.dirname(file).endswith("op_host"))
        return unit.without(foreign_files(apart, first))
    for soc, own in architectures.items():
        if foreign_files(functions, own) != foreign_files(functions, first):
            del draft.entries[soc]
            draft.notes.append(
                f"{soc} is left out, since it has another tiling function: "
                f"import it with --soc {soc} into another project"
            )
    files = [*unit.helpers, *(file for file, _ in unit.registrations)]
    return unit.without(foreign_files(files, first))


def _add_in_place(
    cpp: CppFiles,
    draft: Draft,
    unit: Unit,
    architectures: dict[str, tuple[str, ...]],
    include: tuple[str, ...],
    others: list[str],
) -> tuple[tuple[str, str], ...]:
    """Gives the headers of all its sources."""
    headers: dict[str, str] = {}
    all_needed = needed_files(cpp, unit)
    for soc, own in architectures.items():
        foreign = foreign_files(all_needed, own)
        needed = [file for file in all_needed if file not in foreign]
        sources, more = needed, [*unit.helpers, *others]
        while True:
            bundle = cpp.bundle(sources, unit.project, include, linked=False)
            more += cpp.may_implement(f for f in bundle.files if not f.endswith(SOURCE_SUFFIXES))
            foreign += foreign_files(more, own)
            taken = {*sources, *foreign}
            if not (more := [file for file in dict.fromkeys(more) if file not in taken]):
                break
            sources = [*sources, *more]
        headers = dict(bundle.headers) | headers
        # A source that another includes would be compiled twice.
        files = tuple(file for file in needed if file not in bundle.included)
        spare = tuple(file for file in sources[len(needed) :] if file not in bundle.included)
        draft.host_sources.append(HostSources(soc, files, spare, tuple(dict.fromkeys(foreign))))
        draft.provides |= {part for part in _PARTS if set(unit.files_of(part)) & set(needed)}
    draft.host_files = list(draft.host_sources[0].files) if draft.host_sources else []
    return tuple(headers.items())
