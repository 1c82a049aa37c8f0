"""Generated files, in folders that may hold other tools' files too."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_PARTIAL_NAME = re.compile(r"\..+\.\d+\.partial")


def files_below(root: Path, path: str) -> list[str]:
    """`path` itself if it is a file. The names are relative to `root`."""
    if (root / path).is_file():
        return [path]
    start = len(os.path.join(root, ""))
    return [
        f"{folder}/{name}"[start:] for folder, _, names in os.walk(root / path) for name in names
    ]


def remove_files(root: Path, files: Iterable[str]) -> None:
    """Also removes the folders that this leaves empty, except those directly in `root`."""
    for file in files:
        with suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError):
            (root / file).unlink()
        with suppress(OSError):
            for folder in Path(file).parents[:-2]:
                (root / folder).rmdir()


def remove_partial_files(files: Iterable[Path]) -> None:
    """Deletes those that `write_atomically` left when it was killed."""
    for file in [file for file in files if _PARTIAL_NAME.fullmatch(file.name)]:
        file.unlink()
