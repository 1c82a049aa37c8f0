"""The files that an import reads, and the mistakes found in them."""

import os
import posixpath
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from opbuild.importers.cpp_text import text_in
from opbuild.model.diagnostic import Diagnostic, Location, UserError
from opbuild.spec.display import render_diagnostics
from opbuild.spec.reading import Reading
from opbuild.spec.vocabulary import WAIVABLE_DIAGNOSTICS

MAX_FILE_BYTES = 128 * 2**20

# Build outputs, and the copies of CANN's own files that the vendor's projects carry.
_SKIPPED_FOLDERS = (
    *("/build", "/build_out", "/__pycache__", "/cmake", "/third_party", "/metadef", "/external"),
    *("/cpukernel/context", "/framework/omg", "/framework/common"),
)


class ImportedTree:
    """A folder, or one file. Names are relative to `root`."""

    def __init__(self, source: Path, project: Path, *, is_in_place: bool = False) -> None:
        if not source.exists():
            raise UserError(f"there is no file or folder {source}")
        self.root = source if source.is_dir() else source.parent
        # Those that were walked, and all else that was asked for and may not exist.
        self.folders: list[str] = []
        self.asked_for: set[str] = set()
        # A project that reads in place may be the repository, whose operators/ is then its own.
        names = () if is_in_place else ("operators", "shared")
        own = [project.resolve(), *(project.resolve() / name for name in names)]
        self.files = self._walk(own) if source.is_dir() else [source.name]
        self.reading = Reading(self.root)
        # What was seen and not imported, in words.
        self.left_out: list[str] = []
        self._known = set(self.files)

    def __contains__(self, file: str) -> bool:
        return file in self._known

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for file in self.files:
            found.setdefault(posixpath.basename(file), []).append(file)
        return found

    @cached_property
    def absolute_root(self) -> Path:
        return self.root.resolve()

    def content(self, file: str) -> bytes:
        path = self.root / file
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{path} is larger than {MAX_FILE_BYTES // 2**20} MiB")
        return path.read_bytes()

    def text(self, file: str) -> str:
        return text_in(self.content(file))

    def text_if_any(self, file: str) -> str:
        """Also for a file in a folder that is not walked."""
        self.asked_for.add(file)
        return self.text(file) if (self.root / file).is_file() else ""

    def names_in(self, folder: str) -> list[str]:
        self.asked_for.add(folder)
        return sorted(path.name for path in (self.root / folder).glob("*"))

    def report(self, code: str, at: Location, message: str, hint: str) -> None:
        self.reading.report(code, at, message, hint)

    def raise_mistakes(self) -> None:
        errors = dict.fromkeys(
            replace(item, location=replace(item.location, file=str(self.root / item.location.file)))
            for item in self.reading.diagnostics
            if is_obstacle(item)
        )
        if errors:
            shown = render_diagnostics(Path(), sorted(errors, key=lambda item: item.location))
            raise UserError(f"the source has mistakes, so nothing was written\n{shown}")

    def _walk(self, own: list[Path]) -> list[str]:
        found = []
        followed = {self.absolute_root}
        for folder, subfolders, names in os.walk(self.root, followlinks=True):
            paths = (Path(folder, name).absolute() for name in sorted(subfolders))
            subfolders[:] = [
                path.name
                for path in paths
                if not _is_skipped(path, own) and _is_new(path, followed)
            ]
            relative = Path(folder).relative_to(self.root).as_posix()
            self.folders.append(relative)
            start = "" if relative == "." else f"{relative}/"
            files = (name for name in names if os.path.isfile(os.path.join(folder, name)))
            found += [start + name for name in files if not name.startswith(".")]
        return sorted(found)


def is_obstacle(item: Diagnostic) -> bool:
    """Oddities that can be waived are none; the import writes `allow:` for them."""
    return item.severity == "error" and item.code not in WAIVABLE_DIAGNOSTICS


def _is_new(folder: Path, followed: set[Path]) -> bool:
    """False for a link to what is walked anyway. An installed vendor's leads to a hidden folder."""
    if not folder.is_symlink():
        return True
    target = folder.resolve()
    for other in followed:
        is_visible = target.is_relative_to(other) and "/." not in f"/{target.relative_to(other)}"
        if is_visible or other.is_relative_to(target):
            return False
    followed.add(target)
    return True


def _is_skipped(folder: Path, own: list[Path]) -> bool:
    if folder.name.startswith(".") or folder.as_posix().endswith(_SKIPPED_FOLDERS):
        return True
    return (folder / "pyvenv.cfg").exists() or folder.resolve() in own


def line_at(file: str, text: str, offset: int) -> Location:
    return Location(file, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))
