"""Where things are in a project, relative to its root."""

import os
from pathlib import Path

SETTINGS_FILES = ("opbuild.yaml", "opbuild.yml")
OPERATORS = "operators"
BUILD = "build"
DIST = "dist"
REGISTRY = "build/registry.json"
OPP = "build/opp"
HOST = "build/host"
HOST_LIBRARIES = "build/lib"
DEVICE = "build/device"
INSTALLED = "build/installed"
REPORTS = "build/reports"
SOURCES = "build/sources/operators"
SOURCE_INDEX = "build/sources/index.json"
SOURCE_NOTES = "build/sources/left-out.txt"
STATE = "build/state"
DEVICE_PARTS = "build/state/device"
HIDDEN_REPORTS = "build/state/reports"
# The installer that ST tests, which reaches dist/ only afterwards.
INSTALLER = "build/state/installer.run"

COMPILE_CACHE_VARIABLE = "OPBUILD_COMPILE_CACHE"


def compile_cache_folder(root: Path) -> Path:
    """All projects of a user share one. In a container, the user may have no home to write to."""
    if stated := os.environ.get(COMPILE_CACHE_VARIABLE):
        return root / os.path.expanduser(stated)
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    shared = Path(caches, "opbuild", "native")
    existing = next(folder for folder in (shared, *shared.parents) if os.path.isdir(folder))
    is_usable = shared.is_absolute() and os.access(existing, os.W_OK | os.X_OK)
    return shared if is_usable else root / STATE / "native"


def built_vendor(vendor: str) -> str:
    return f"{OPP}/vendors/{vendor}"


def installed_vendor(vendor: str) -> str:
    return f"{INSTALLED}/vendors/{vendor}"


def operator_folders(root: Path) -> list[str]:
    if not (root / OPERATORS).is_dir():
        return []
    with os.scandir(root / OPERATORS) as entries:
        names = [entry.name for entry in entries if entry.is_dir() and not is_ignored(entry.name)]
    return [f"{OPERATORS}/{name}" for name in sorted(names)]


def is_ignored(name: str) -> bool:
    """Files that editors, version control and Python leave in an operator's folder."""
    return name.startswith(".") or name == "__pycache__"
