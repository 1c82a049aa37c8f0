"""Decides where in the project each operator and each copied file goes."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from opbuild.importers.draft import Draft
from opbuild.importers.source_tree import ImportedTree
from opbuild.importers.staging import StagingFolder
from opbuild.model.diagnostic import UserError
from opbuild.model.names import snake_case
from opbuild.spec.project import read_project
from opbuild.store.places import OPERATORS

SHARED = "shared"


def folder_names(op_types: Sequence[str]) -> dict[str, str]:
    """Types such as Conv2D and Conv2d have one snake case, so a later one is numbered."""
    used: set[str] = set()
    folders = {}
    for op_type in op_types:
        folder = wish = f"{OPERATORS}/{snake_case(op_type)}"
        number = 1
        while folder in used:
            number += 1
            folder = f"{wish}_{number}"
        used.add(folder)
        folders[op_type] = folder
    return folders


def check_room(project: Path, folders: dict[str, str]) -> None:
    """Takes the folder of each new operator type."""
    declared = {op.type: op.folder for op in read_project(project, folders)[0].operators}
    for op_type, folder in folders.items():
        if declared.get(op_type, folder) != folder:
            place = project / declared[op_type]
            raise UserError(f"nothing was written, because {place} declares {op_type} already")


class FileCopies:
    """No file is copied twice: code that operators have in common goes below shared/."""

    def __init__(self, tree: ImportedTree, drafts: Sequence[Draft]) -> None:
        self._tree = tree
        name = re.sub(r"\W", "_", tree.absolute_root.name, flags=re.ASCII) or "source"
        self._shared = f"{SHARED}/{name}"
        self._users = Counter(
            file for draft in drafts for file in {f for each in draft.bundles for f in each.files}
        )

    def copy(self, stage: StagingFolder, draft: Draft, folder: str) -> dict[str, str]:
        """Gives each source file's path from `folder`."""
        places = {}
        is_shared = any(self._users[f] > 1 for each in draft.bundles for f in each.files)
        for bundle in draft.bundles:
            is_apart = self._stands_apart(draft, bundle.files)
            shared = is_shared and not is_apart
            home, base = (self._shared, "") if shared else (folder, bundle.base)

            def place(file: str, home: str = home, base: str = base) -> str:
                return f"{home}/{posixpath.relpath(file, base or '.')}"

            for file in bundle.files:
                stage.write(place(file), self._tree.content(file))
                places[file] = posixpath.relpath(place(file), folder)
            for sought, header in bundle.forwards:
                stage.write(place(sought), _forwarding_header(sought, header))
        return places

    def _stands_apart(self, draft: Draft, files: Collection[str]) -> bool:
        """Whether neither these files, nor any that travel with them, are another operator's."""
        own = set(files)
        touching = (each.files for each in draft.bundles if not own.isdisjoint(each.files))
        return all(self._users[file] == 1 for group in touching for file in group)


def _forwarding_header(sought: str, header: str) -> str:
    path = posixpath.relpath(header, posixpath.dirname(sought) or ".")
    return f'// Stands in for an include path of the imported project.\n#include "{path}"\n'
