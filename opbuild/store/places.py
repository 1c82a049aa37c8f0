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
STATE = "build/state"
COMPILE_CACHE = "build/state/native"
DEVICE_PARTS = "build/state/device"
HIDDEN_REPORTS = "build/state/reports"
# The installer that ST tests, which reaches dist/ only afterwards.
INSTALLER = "build/state/installer.run"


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
