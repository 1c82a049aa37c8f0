"""Reads a whole project at once. The doit graph does the same folder by folder, with a cache."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from opbuild.model.diagnostic import Diagnostic, UserError
from opbuild.model.project import Project
from opbuild.parallel import forked_map
from opbuild.spec.context import ProjectContext
from opbuild.spec.declared_types import folders_declaring
from opbuild.spec.display import render_diagnostics
from opbuild.spec.folder import read_folder, unwaived
from opbuild.spec.op_types import check_declared_once
from opbuild.spec.plugins import check_claimed_once, claims_of
from opbuild.spec.reading import Reading
from opbuild.spec.settings import PLACEHOLDER, read_settings
from opbuild.spec.sourced import source_index
from opbuild.store.sourced import all_folders, refresh_sources
from opbuild.workers.collector import without_collector


class SpecError(UserError):
    def __init__(self, root: Path, diagnostics: list[Diagnostic]) -> None:
        super().__init__(f"the project has mistakes\n{render_diagnostics(root, diagnostics)}")
        self.diagnostics = diagnostics


def read_context(root: Path) -> tuple[ProjectContext, tuple[Diagnostic, ...]]:
    reading = Reading(root)
    settings = read_settings(reading) or PLACEHOLDER
    return ProjectContext(settings, reading.files), unwaived(reading.diagnostics, settings.allow)


def read_project(
    root: Path, op_types: Collection[str] = (), jobs: int = 1
) -> tuple[Project, list[Diagnostic]]:
    """The project is only fit for use if no diagnostic is an error.

    With `op_types`, only the folders that may declare one of them are read.
    """
    return read_project_and_paths(root, op_types, jobs)[:2]


def read_project_and_paths(
    root: Path, op_types: Collection[str] = (), jobs: int = 1
) -> tuple[Project, list[Diagnostic], list[str]]:
    """Also gives the files and folders that the result depends on."""
    refresh_sources(root)
    context, settings_diagnostics = read_context(root)
    names, index = all_folders(root), source_index(root, context.settings)
    if op_types:
        in_place = (folder for name, folder in index.folders.items() if name in op_types)
        names = sorted({*folders_declaring(root, names, op_types), *in_place})
    with without_collector(), forked_map(partial(read_folder, root, context), names, jobs) as read:
        folders = list(read)
    operators = tuple(operator for folder in folders for operator in folder.operators)
    # Whoever names an operator wants to know why it is missing.
    unread = (each.unread for each in folders if each.unread and each.unread.type in op_types)
    diagnostics = [
        *settings_diagnostics,
        *index.diagnostics,
        *(diagnostic for each in unread for diagnostic in each.diagnostics()),
        *(diagnostic for folder in folders for diagnostic in folder.diagnostics),
        *check_declared_once((operator.type, operator.location) for operator in operators),
        *check_claimed_once(claim for operator in operators for claim in claims_of(operator)),
    ]
    outside = (file for folder in folders for file in folder.outside_files)
    return Project(context.settings, operators), diagnostics, [*context.files, *names, *outside]


def load_project(root: str | Path, op_types: Collection[str] = (), jobs: int = 1) -> Project:
    """With `op_types`, the project need have no others, unless it lacks one of these."""
    project, diagnostics = read_project(Path(root), op_types, jobs)
    if any(diagnostic.severity == "error" for diagnostic in diagnostics):
        raise SpecError(Path(root), diagnostics)
    is_found = set(op_types) <= {operator.type for operator in project.operators}
    # Whoever reports the missing type will want to suggest another.
    return project if is_found else load_project(root, jobs=jobs)
