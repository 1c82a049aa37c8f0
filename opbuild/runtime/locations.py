"""Where a test finds an operator: in the source tree for UT, in the installed package for ST."""

import os.path
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from opbuild.model.compile_options import packaged_path
from opbuild.model.info import InfoEntry
from opbuild.model.operator import Kernel, Operator, SocConfig
from opbuild.package import layout
from opbuild.package.installed import installed_entry
from opbuild.testing.bench import Bench
from opbuild.testing.failure import CaseFailure

_installed_entry = cache(installed_entry)


@dataclass(frozen=True)
class KernelFile:
    path: Path
    # What Python imports it as, and from where.
    module: str | None
    search_path: tuple[Path, ...]


@dataclass(frozen=True)
class SourceSite:
    root: Path

    def entry(self, operator: Operator, config: SocConfig) -> InfoEntry:
        return config.entry

    def kernel_file(self, config: SocConfig, kernel: Kernel) -> KernelFile:
        return KernelFile(self.root / kernel.file, None, ())

    def helper_file(self, config: SocConfig, kernel: Kernel, helper: str) -> Path:
        return Path(os.path.normpath(self.root / helper))

    def include_folders(self, config: SocConfig, kernel: Kernel) -> list[Path]:
        return [self.helper_file(config, kernel, folder) for folder in kernel.compile.include]

    def source_of(self, operator: Operator, file: str) -> str:
        """The name by which a report points the author at a file."""
        path = Path(os.path.normpath(self.root / file))
        return str(path.relative_to(self.root)) if path.is_relative_to(self.root) else file


@dataclass(frozen=True)
class InstalledSite(SourceSite):
    vendor_folder: Path

    def entry(self, operator: Operator, config: SocConfig) -> InfoEntry:
        entry = _installed_entry(self.vendor_folder, operator.type, config.soc)
        if entry is None:
            message = f"the installed package has no {operator.type} for {config.soc}"
            raise CaseFailure("not-installed", config.location, message)
        return entry

    def kernel_file(self, config: SocConfig, kernel: Kernel) -> KernelFile:
        installed = layout.installed_kernel(self.vendor_folder.name, config, kernel)
        if not (self.vendor_folder / installed).is_file():
            message = f"the installed package has no {installed}"
            raise CaseFailure("not-installed", kernel.location, message)
        module = installed.removeprefix(f"{layout.TBE}/").removesuffix(".py").replace("/", ".")
        return KernelFile(
            self.vendor_folder / installed, module, (self.vendor_folder / layout.TBE,)
        )

    def helper_file(self, config: SocConfig, kernel: Kernel, helper: str) -> Path:
        """Helpers are installed where they lie relative to their kernel."""
        relative = os.path.relpath(packaged_path(helper), os.path.dirname(kernel.file))
        return Path(os.path.normpath(self.kernel_file(config, kernel).path.parent / relative))

    def include_folders(self, config: SocConfig, kernel: Kernel) -> list[Path]:
        used = layout.used_include_folders(kernel)
        return [self.helper_file(config, kernel, folder) for folder in used]

    def source_of(self, operator: Operator, file: str) -> str:
        installed = os.path.relpath(self.root / file, self.vendor_folder)
        sources = layout.shipped_files(self.vendor_folder.name, operator)
        return sources.get(installed) or super().source_of(operator, file)


def site_of(bench: Bench) -> SourceSite:
    if bench.installed is None:
        return SourceSite(bench.root)
    return InstalledSite(bench.root, bench.installed)
