"""Finds the operators of each item of `sources:`, and stores what was read of them."""

import os
import posixpath
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from opbuild.importers.ascendc import read_ascendc
from opbuild.importers.ascendc_kernels import direct_kernels, kernel_choice
from opbuild.importers.cmake_options import OwnBuild
from opbuild.importers.cpp_files import TEST_FOLDERS, CppFiles
from opbuild.importers.cpp_outline import Outline
from opbuild.importers.draft import Draft
from opbuild.importers.file_names import project_of, type_for
from opbuild.importers.placement import folder_names
from opbuild.importers.search import Search
from opbuild.importers.source_memory import SourceMemory
from opbuild.importers.source_tree import ImportedTree
from opbuild.importers.sourced_specs import sourced_operator
from opbuild.model.compile_options import CompileOptions, CompileSides
from opbuild.model.diagnostic import Diagnostic, Location, suggest
from opbuild.model.sources import Source, SourceIndex
from opbuild.parallel import core_count, forked_map
from opbuild.spec.context import ProjectContext
from opbuild.spec.project import read_context
from opbuild.store import places
from opbuild.store.atomic import write_atomically
from opbuild.store.sourced import record_of
from opbuild.store.state import write_state
from opbuild.workers.collector import without_collector
from opbuild.workers.user_modules import is_system

# The vendor's repositories build these only on request, and some repeat a type.
_SECOND_CHOICES = frozenset({"experimental", "scripts", "contrib"})


@dataclass
class _Found:
    """Paths are relative to the project."""

    drafts: list[tuple[Source, Draft]] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    outlines: dict[str, Outline] = field(default_factory=dict)
    other_inputs: set[str] = field(default_factory=set)


def read_sources(root: Path, memory: SourceMemory) -> bool:
    """Whether the result may be remembered."""
    context, diagnostics = read_context(root)
    # `doit validate` reports these.
    if any(each.severity == "error" for each in diagnostics):
        return False
    found = _Found()
    with without_collector():
        for source in context.settings.sources:
            _read_source(root, context, source, memory, found)
        chosen = list(_once_each(found))
        folders = folder_names([draft.op_type for _, draft in chosen])
        jobs = [(source, draft, folders[draft.op_type]) for source, draft in chosen]
        records = [record_of(folder) for _, _, folder in jobs]
        with forked_map(partial(sourced_operator, root, context), jobs, core_count()) as operators:
            for record, operator in zip(records, operators, strict=True):
                write_atomically(root / record, msgspec.json.encode(operator))
    for old in {str(each.relative_to(root)) for each in (root / places.SOURCES).glob("*.json")}:
        if old not in records:
            (root / old).unlink()

    index = SourceIndex({draft.op_type: folder for _, draft, folder in jobs}, found.diagnostics)
    write_state(root / places.SOURCE_INDEX, msgspec.to_builtins(index))
    notes = "".join(f"{line}\n" for line in dict.fromkeys(found.left_out))
    write_atomically(root / places.SOURCE_NOTES, notes.encode(errors="backslashreplace"))
    if context.settings.sources:
        more = f"; {places.SOURCE_NOTES} says what was left out" if notes else ""
        print(f"read {len(jobs)} operators in place{more}", file=sys.stderr, flush=True)
    memory.replace(found.outlines, found.other_inputs, [places.SOURCE_INDEX, *records])
    # Another try may end otherwise.
    return not any(each.code == "crash" for _, draft in chosen for each in draft.mistakes)


def _read_source(
    root: Path, context: ProjectContext, source: Source, memory: SourceMemory, found: _Found
) -> None:
    tree = ImportedTree(root / source.path, root, is_in_place=True)
    cpp = CppFiles(tree, memory.outlines_below(source.path))
    search = Search(
        context.chips,
        places.compile_cache_folder(root),
        op_types=[name for name, _ in source.only],
        socs=list(context.families),
        cann=context.settings.cann,
        is_in_place=True,
        excepted=[name for name, _ in source.excepted],
        compile=_seen_from(source.path, root, context.settings.compile.then(source.compile)),
    )
    kernels = direct_kernels(cpp, ())
    drafts = [*read_ascendc(tree, cpp, search), *_direct_drafts(tree, cpp, search, kernels)]
    known = [*cpp.by_operator, *map(type_for, kernels)]
    for name, at in (*source.only, *source.excepted):
        if name not in known:
            message = f"{source.path} has no operator {name}"
            found.diagnostics.append(Diagnostic("unknown-name", at, message, suggest(name, known)))
    if not known:
        hint = "opbuild reads Ascend C in place: OpDefs below op_host, and __global__ functions"
        message = f"no operator was found in {source.path}"
        found.diagnostics.append(Diagnostic("bad-value", source.location, message, hint))

    for draft in drafts:
        place = source.in_project(draft.origin.file)
        read = (os.path.relpath(file, root) for file in draft.op_def_inputs if not is_system(file))
        draft.op_def_inputs = (place, *read) if draft.declaration or draft.mistakes else ()
        found.other_inputs.update(draft.op_def_inputs)
        if draft.mistakes or draft.entries:
            found.drafts.append((source, draft))
            found.left_out += (f"{place}: {note}" for note in draft.notes)
        else:
            found.left_out.append(f"{place}: {draft.op_type} is for none of the project's SoCs")
    found.left_out += (f"{source.path}: {line}" for line in tree.left_out)
    found.outlines |= {source.in_project(file): outline for file, outline in cpp.outlines.items()}
    folders = (folder for folder in tree.folders if TEST_FOLDERS.isdisjoint(folder.split("/")))
    found.other_inputs.update(map(source.in_project, (*folders, *tree.asked_for)))


def _seen_from(folder: str, root: Path, sides: CompileSides) -> CompileSides:
    def moved(options: CompileOptions) -> CompileOptions:
        start = (root / folder).resolve()
        include = (os.path.relpath(root / each, start) for each in options.include)
        return replace(options, include=tuple(include))

    return CompileSides(moved(sides.kernel), moved(sides.host))


def _direct_drafts(
    tree: ImportedTree, cpp: CppFiles, search: Search, files: list[str]
) -> Iterator[Draft]:
    """A kernel that a program launches has no declaration, so its file gives it a name."""
    for file in files:
        home = project_of(file, "kernel")
        draft = Draft(type_for(file), Location(file), home=home or posixpath.dirname(file))
        for soc in search.socs if search.wants(draft.op_type) else ():
            build = OwnBuild(tree, search.chips, draft.home, draft.op_type, soc)
            draft.kernels[soc] = kernel_choice(cpp, search, draft, build, file)
            draft.entries[soc] = {}
        if draft.kernels:
            yield draft


def _once_each(found: _Found) -> Iterator[tuple[Source, Draft]]:
    def rank(each: tuple[Source, Draft]) -> tuple[bool, bool]:
        draft = each[1]
        is_second = not _SECOND_CHOICES.isdisjoint(draft.origin.file.split("/"))
        return is_second, not draft.op_def_inputs

    first_places: dict[str, str] = {}
    for source, draft in sorted(found.drafts, key=rank):
        place = source.in_project(draft.origin.file)
        if draft.op_type in first_places:
            first = first_places[draft.op_type]
            found.left_out.append(f"{place}: {draft.op_type} is read from {first} instead")
        else:
            first_places[draft.op_type] = place
            yield source, draft
