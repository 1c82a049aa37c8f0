"""The --project option of the commands that work on a project."""

import argparse
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from opbuild.model.diagnostic import UserError
from opbuild.parallel import core_count
from opbuild.store.places import SETTINGS_FILES

if TYPE_CHECKING:
    from opbuild.model.project import Project
    from opbuild.registry import Registry


def add_project_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--project", type=Path, default=Path(), metavar="DIR", help="a folder in the project"
    )


def project_root(arguments: argparse.Namespace) -> Path:
    start: Path = arguments.project.absolute()
    for root in (start, *start.parents) if start.is_dir() else ():
        if any((root / name).is_file() for name in SETTINGS_FILES):
            return root
    hint = "pass --project, or start one with `opbuild init`"
    raise UserError(f"there is no opbuild.yaml in {start} or above it; {hint}")


def open_project(root: Path, op_types: Collection[str] = ()) -> "Project":
    """It reads the specs, so no answer is that of an older build."""
    from opbuild.spec import load_project

    return load_project(root, op_types, jobs=core_count())


def open_registry(arguments: argparse.Namespace, op_type: str | None) -> "Registry":
    """For one type, or for all."""
    from opbuild.registry import Registry

    root = project_root(arguments)
    return Registry(open_project(root, [op_type] if op_type else ()), root)
