"""`opbuild import`: writes the operators of a source into a project."""

import re
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from opbuild.importers.discovery import discover_operators
from opbuild.importers.draft import EVERY_SOC, Draft
from opbuild.importers.placement import FileCopies, check_room, folder_names
from opbuild.importers.project_files import context_of, is_project, stage_project
from opbuild.importers.search import Search
from opbuild.importers.source_tree import ImportedTree
from opbuild.importers.spec_writing import Placed, Specs, draft_specs
from opbuild.importers.staging import StagingFolder, staged
from opbuild.model.operator import AICPU
from opbuild.model.releases import NEWEST_RELEASE, Number, release_of
from opbuild.model.soc import ChipTable
from opbuild.parallel import core_count, forked_map
from opbuild.spec.context import ProjectContext
from opbuild.spec.overlays import family_of
from opbuild.store.places import compile_cache_folder
from opbuild.workers.collector import without_collector

_VENDOR_SETTING = re.compile(
    r'^vendor_name="?(\w+)|"vendor_name"\s*:\s*\{[^}]*"value"\s*:\s*"(\w+)"', re.MULTILINE
)
_VENDOR_FOLDER = re.compile(r"([^/]+)/op_impl/")
_VENDOR_NAME = re.compile(r"[A-Za-z]\w{0,63}", re.ASCII)


class Imported(NamedTuple):
    draft: Draft
    folder: str
    specs: Specs


class ImportResult(NamedTuple):
    project: Path
    is_new: bool
    operators: list[Imported]
    unknown_socs: list[str]
    left_out: list[str]


def import_source(
    source: Path,
    project: Path,
    *,
    op_types: Collection[str] = (),
    socs: Sequence[str] = (),
    vendor: str | None = None,
    cann: Number = NEWEST_RELEASE.number,
    cache: Path | None = None,
) -> ImportResult:
    """Raises UserError, and then has written nothing.

    `socs` is for files that name no SoC. `vendor` and `cann` count only for a new project.
    """
    is_new = not is_project(project)
    if is_new:
        chips = ChipTable(release=release_of(cann))
    else:
        existing = context_of(project)
        chips, cann = existing.chips, existing.settings.cann
    tree = ImportedTree(source, project)
    families = [family_of(chips, soc.lower()) for soc in socs]
    with staged(project) as stage, without_collector():
        # What is compiled now serves the project's first build too.
        cache = cache or compile_cache_folder(stage.root if is_new else project)
        search = Search(chips, cache.absolute(), op_types, families, cann)
        drafts = discover_operators(tree, search)
        found = sorted({soc for draft in drafts for soc in draft.entries} - {AICPU, EVERY_SOC})
        folders = folder_names([draft.op_type for draft in drafts])
        check_room(project, folders)
        context = stage_project(
            stage, vendor or _vendor_of(tree), found or socs, cann=cann, allows_unknown=bool(found)
        )
        placement = FileCopies(tree, drafts)
        placed = [_copy(stage, placement, draft, folders[draft.op_type]) for draft in drafts]
        operators = _write_specs(stage, context, placed)
    unknown = [soc for soc in found if context.chips.find(soc) is None]
    return ImportResult(project, is_new, operators, unknown, tree.left_out)


def _vendor_of(tree: ImportedTree) -> str | None:
    names = {
        match[1]
        for file in tree.files
        if "ops-info" in file and (match := _VENDOR_FOLDER.search(f"{tree.absolute_root}/{file}"))
    }
    for file in filter(tree.__contains__, ("build.sh", "CMakePresets.json")):
        if match := _VENDOR_SETTING.search(tree.text(file)):
            names = {match[1] or match[2]}
    name = names.pop() if len(names) == 1 else ""
    return name if _VENDOR_NAME.fullmatch(name) else None


def _copy(stage: StagingFolder, placement: FileCopies, draft: Draft, folder: str) -> Placed:
    places = placement.copy(stage, draft, folder)
    for name, content in draft.test_files.items():
        stage.write(f"{folder}/{name}", content)
    return Placed(draft, folder, places)


def _write_specs(
    stage: StagingFolder, context: ProjectContext, placed: list[Placed]
) -> list[Imported]:
    draft_one = partial(draft_specs, stage.root, context)
    with forked_map(draft_one, placed, core_count()) as drafted:
        operators = [
            Imported(each.draft, each.folder, specs)
            for each, specs in zip(placed, drafted, strict=True)
        ]
    for operator in operators:
        for name, text in operator.specs.files.items():
            stage.write(f"{operator.folder}/{name}", text)
    return operators
