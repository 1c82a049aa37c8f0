"""Where a run finds an operator's files."""

import os.path
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from opbuild.model.info import InfoEntry
from opbuild.model.operator import Kernel, Operator, SocConfig


@dataclass(frozen=True)
class KernelFile:
    path: Path
    # What Python imports it as, and from where.
    module: str | None
    search_path: tuple[Path, ...]


@dataclass(frozen=True)
class SourceTree:
    """The project as it is written. A subclass may find the same files elsewhere."""

    root: Path

    def entry(self, operator: Operator, config: SocConfig) -> InfoEntry:
        return config.entry

    def kernel_file(self, config: SocConfig, kernel: Kernel) -> KernelFile:
        return KernelFile(self.root / kernel.file, None, ())

    def helper_file(self, config: SocConfig, kernel: Kernel, helper: str) -> Path:
        return Path(os.path.normpath(self.root / helper))

    def include_folders(self, config: SocConfig, kernel: Kernel) -> list[Path]:
        return [self.helper_file(config, kernel, folder) for folder in kernel.compile.include]

    def running_python(self, kernel: KernelFile) -> AbstractContextManager[None]:
        """For the time in which a kernel's Python runs."""
        return nullcontext()

    def source_of(self, operator: Operator, file: str) -> str:
        """The name by which a report points the author at a file."""
        path = Path(os.path.normpath(self.root / file))
        return str(path.relative_to(self.root)) if path.is_relative_to(self.root) else file
