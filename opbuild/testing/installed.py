"""Where a test finds an operator: in the source tree for UT, in the installed package for ST."""

import os.path
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from opbuild.model.compile_options import packaged_path
from opbuild.model.info import InfoEntry
from opbuild.model.operator import Kernel, Operator, SocConfig
from opbuild.package import layout
from opbuild.package.installed import installed_entry
from opbuild.runtime.source_tree import KernelFile, SourceTree
from opbuild.testing.context import TestContext
from opbuild.testing.failure import CaseFailure
from opbuild.testing.missing_files import noting_needs

_installed_entry = cache(installed_entry)


@dataclass(frozen=True)
class InstalledPackage(SourceTree):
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

    def running_python(self, kernel: KernelFile) -> AbstractContextManager[None]:
        return noting_needs(kernel)

    def source_of(self, operator: Operator, file: str) -> str:
        installed = os.path.relpath(self.root / file, self.vendor_folder)
        sources = layout.shipped_files(self.vendor_folder.name, operator)
        return sources.get(installed) or super().source_of(operator, file)


def files_of(context: TestContext) -> SourceTree:
    if context.installed is None:
        return SourceTree(context.root)
    return InstalledPackage(context.root, context.installed)
