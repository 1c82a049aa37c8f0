"""One pass over a project's files: it collects the mistakes, and remembers what it looked at."""

import os
from pathlib import Path

from opbuild.model.diagnostic import Diagnostic, Location, Severity
from opbuild.model.releases import NEWEST_RELEASE, Release

MAX_FILE_BYTES = 8 * 2**20


class Reading:
    def __init__(self, root: Path, release: Release = NEWEST_RELEASE) -> None:
        self.root = root
        # It says which dtypes and formats there are.
        self.release = release
        self.diagnostics: list[Diagnostic] = []
        # Also those that were missing, since creating one changes the result.
        self.files: set[str] = set()
        # The words in whatever was reported and dropped. A use of one is no second mistake.
        self.lost_names: set[str] = set()
        self._listings: dict[str, list[str]] = {}

    def report(
        self, code: str, location: Location, message: str, hint: str, severity: Severity = "error"
    ) -> None:
        self.diagnostics.append(Diagnostic(code, location, message, hint, severity))

    def names_in(self, folder: str) -> list[str]:
        """Sorted. Knowing them saves asking the disk for each file that the folder lacks."""
        path = os.path.join(self.root, folder)
        # An operator that is read in place need not have its folder.
        self._listings[folder] = sorted(os.listdir(path)) if os.path.lexists(path) else []
        return self._listings[folder]

    def exists(self, file: str) -> bool:
        self.files.add(file)
        folder, _, name = file.rpartition("/")
        if folder in self._listings and name not in self._listings[folder]:
            return False
        return os.path.isfile(os.path.join(self.root, file))

    def read_bytes(self, file: str) -> bytes | None:
        self.files.add(file)
        try:
            with open(os.path.join(self.root, file), "rb", buffering=0) as stream:
                if os.fstat(stream.fileno()).st_size <= MAX_FILE_BYTES:
                    return stream.readall()
        except OSError as error:
            message = f"cannot read the file: {error.strerror}"
            self.report("unreadable", Location(file), message, "check its path and permissions")
            return None
        message = f"the file is larger than {MAX_FILE_BYTES // 2**20} MiB"
        self.report("limit", Location(file), message, "keep bulk data in .npy files")
        return None

    def read_text(self, file: str) -> str | None:
        content = self.read_bytes(file)
        if content is None:
            return None
        try:
            return content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            lines_before = error.object[: error.start].split(b"\n")
            location = Location(file, len(lines_before), len(lines_before[-1].decode()) + 1)
            message = f"the file is not UTF-8 (byte 0x{error.object[error.start]:02x})"
            hint = "it may be GBK or UTF-16; save it as UTF-8"
            self.report("encoding", location, message, hint)
            return None


def project_path(folder: str, relative: str) -> str:
    """The project-relative form of a path that a spec in `folder` gives."""
    return os.path.normpath(os.path.join(folder, relative.replace("\\", "/")))
