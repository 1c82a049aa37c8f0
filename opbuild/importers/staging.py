"""Adds files to a project all at once or not at all, and never over a file that is there."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from opbuild.model.diagnostic import UserError

_MAX_LISTED = 10


class StagingFolder:
    """A hidden folder in the project, laid out like the project."""

    def __init__(self, root: Path, project: Path) -> None:
        self.root = root
        self.project = project
        self.files: dict[str, bytes] = {}
        # Files of the project that go when the stage is committed.
        self.outdated: list[str] = []

    def write(self, file: str, content: bytes | str) -> None:
        self.files[file] = content.encode() if isinstance(content, str) else content
        path = self.root / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.files[file])

    def write_if_absent(self, file: str, content: bytes | str) -> None:
        if not os.path.lexists(self.project / file):
            self.write(file, content)

    def commit(self) -> None:
        """A file that is already there with the same content is no obstacle."""
        taken = [file for file in self.files if os.path.lexists(self.project / file)]
        if clashes := [
            file for file in taken if file not in self.outdated and not self._is_same(file)
        ]:
            listed = "".join(f"\n  {self.project / file}" for file in clashes[:_MAX_LISTED])
            more = f"\n  and {len(clashes) - _MAX_LISTED} more" if clashes[_MAX_LISTED:] else ""
            raise UserError(
                f"nothing was written, because other files have these names:{listed}{more}"
            )
        for file in self.outdated:
            (self.project / file).unlink()
        moved: list[Path] = []
        try:
            self._move(Path(), moved)
        except BaseException:
            for name in reversed(moved):
                os.rename(self.project / name, self.root / name)
            raise

    def _is_same(self, file: str) -> bool:
        path = self.project / file
        return path.is_file() and path.read_bytes() == self.files[file]

    def _move(self, folder: Path, moved: list[Path]) -> None:
        """A new folder moves in one step, so that even a kill leaves no operator half there."""
        for name in (folder / each for each in sorted(os.listdir(self.root / folder))):
            if not os.path.lexists(self.project / name):
                os.rename(self.root / name, self.project / name)
                moved.append(name)
            elif (self.root / name).is_dir():
                self._move(name, moved)


@contextmanager
def staged(project: Path) -> Iterator[StagingFolder]:
    """Commits at the end of the block, unless it raises."""
    new_folders = [folder for folder in (project, *project.parents) if not folder.exists()]
    project.mkdir(parents=True, exist_ok=True)
    stage = StagingFolder(Path(tempfile.mkdtemp(prefix=".opbuild-", dir=project)), project)
    try:
        yield stage
        stage.commit()
    finally:
        shutil.rmtree(stage.root)
        for folder in new_folders:
            with suppress(OSError):
                folder.rmdir()
