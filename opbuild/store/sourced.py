"""Keeps what was read from the trees of `sources:` up to date.

While nothing changes, that costs a `stat` for each file. The reading itself is a process of its
own, since it forks, and compiles and runs OpDefs.
"""

import os
import subprocess
import sys
from pathlib import Path
from typing import TypedDict

from opbuild.store import places
from opbuild.store.state import read_state

STAMP = f"{places.STATE}/sources.json"

_READER = "opbuild.importers.in_place"
_VARIABLES = ("CXX", "CPATH", "CPLUS_INCLUDE_PATH")


class Stamp(TypedDict):
    setting: list[str]
    # For each path that the reading depends on.
    statuses: dict[str, str]


def setting() -> list[str]:
    """What decides a reading, besides files."""
    return [__file__, *(os.environ.get(name, "") for name in _VARIABLES)]


def status_of(path: str) -> str:
    """Any edit changes it. For a folder, that is a new name or a lost one."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_ctime_ns} {status.st_size} {status.st_ino}"


def record_of(folder: str) -> str:
    """The file with what was read of the operator of a folder, which need not exist."""
    return f"{places.SOURCES}/{os.path.basename(folder)}.json"


def all_folders(root: Path) -> list[str]:
    """Those below operators/, and those of the operators that are read in place."""
    folders = places.operator_folders(root)
    if not _may_have_sources(root):
        return folders
    in_place = read_state(root / places.SOURCE_INDEX).get("folders", {})
    return sorted({*folders, *in_place.values()})


def refresh_sources(root: Path) -> None:
    """Raises OSError if the reading fails as a whole."""
    if not _may_have_sources(root) or _is_fresh(root):
        return
    command = [sys.executable, "-m", _READER, os.path.abspath(root)]
    package_parent = str(Path(__file__).parents[2])
    if subprocess.run(command, cwd=package_parent, stdin=subprocess.DEVNULL).returncode:
        raise OSError("the trees of `sources:` could not be read")


def folders_read(root: Path) -> dict[str, str]:
    """Those of the trees, each with its status at the last reading."""
    statuses = read_state(root / STAMP).get("statuses", {})
    return {path: status for path, status in statuses.items() if (root / path).is_dir()}


def _may_have_sources(root: Path) -> bool:
    """Most builds have nothing to do, and parsing the settings would double their time."""
    files = (root / name for name in places.SETTINGS_FILES)
    return any(b"sources" in file.read_bytes() for file in files if os.access(file, os.R_OK))


def _is_fresh(root: Path) -> bool:
    stamp = read_state(root / STAMP)
    return stamp.get("setting") == setting() and all(
        status_of(os.path.join(root, path)) == status for path, status in stamp["statuses"].items()
    )
