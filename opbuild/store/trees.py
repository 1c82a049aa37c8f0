"""Folders that hold nothing but generated files."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from opbuild.store.atomic import write_atomically


def files_below(root: Path, path: str) -> list[str]:
    """`path` itself if it is a file. The names are relative to `root`."""
    if (root / path).is_file():
        return [path]
    start = len(os.path.join(root, ""))
    return [
        f"{folder}/{name}"[start:] for folder, _, names in os.walk(root / path) for name in names
    ]


def remove_orphans(root: Path, folder: str, wanted: Collection[str]) -> None:
    """Deletes each file below `folder` that is not in `wanted`, and the folders left empty."""
    for file in files_below(root, folder):
        if file not in wanted:
            (root / file).unlink()
    for parent, _, _ in os.walk(root / folder, topdown=False):
        if not os.listdir(parent) and not os.path.islink(parent):
            os.rmdir(parent)


def remove_partial_files(folder: Path) -> None:
    """Deletes what `write_atomically` leaves in `folder` when it is killed."""
    for file in folder.glob(".*.partial"):
        file.unlink()


def write_tree(root: Path, folder: str, files: Mapping[str, bytes]) -> None:
    """Makes `folder` hold exactly `files`, and leaves those untouched that it has already."""
    remove_orphans(root, folder, {f"{folder}/{path}" for path in files})
    for path, content in files.items():
        write_atomically(root / folder / path, content)


def read_tree(folder: Path) -> dict[str, bytes]:
    return {path: (folder / path).read_bytes() for path in files_below(folder, ".")}
