"""Finds the files that an installed operator reads, and that a machine with its package lacks."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path

from opbuild.model.diagnostic import Finding
from opbuild.model.operator import HostCode
from opbuild.runtime.source_tree import KernelFile
from opbuild.testing.context import TestContext
from opbuild.workers import reads
from opbuild.workers.user_modules import hidden_modules, is_installed, is_system

# Packages of any Python, the toolkit's usual place, and Eigen, which the vendor's build fetches.
_PROVIDED = re.compile(r"/(site-packages|dist-packages|eigen3|Eigen)/|^/usr/local/Ascend/")
_TOOLKIT_VARIABLES = ("ASCEND_HOME_PATH", "ASCEND_OPP_PATH")

# A kernel that is built once serves many cases, and each of them needs these.
_needs_of_kernels: dict[Path, reads.Needs] = {}
# The names of the modules that are known not to be the author's.
_provided_modules = set(sys.modules)


@contextmanager
def noting_needs(kernel: KernelFile) -> Iterator[None]:
    """For the time in which a kernel's Python runs."""
    # What golden.py has imported would otherwise reach the kernel without a read.
    shared = _authors_modules() if kernel.module else ()
    needs = _needs_of_kernels.setdefault(kernel.path, {})
    with reads.running_a_kernel(needs), hidden_modules(shared) if shared else nullcontext():
        yield


def missing_files(context: TestContext) -> Iterator[Finding]:
    """Those of the current job. UT has no package to lack them."""
    if context.installed is None:
        return
    host_files = _host_files(context.root, context.operator.host)
    for file, (source, line) in sorted(reads.needs().items()):
        if file in host_files or file in reads.written or not _is_missing(file, context.installed):
            continue
        message = (
            f"{file.removeprefix(f'{context.root}/')} is read from outside the installed package; "
            "list it in `helpers` of the kernel, or in `host.files`, and name it by its path from "
            "the file that needs it"
        )
        yield Finding("not-installed", "error", source, line, message)


@cache
def _host_files(root: Path, host: HostCode) -> set[str]:
    """They reach the package through build/host/, with the headers that they include."""
    if not host.files:
        return set()
    from opbuild.emit.cpp.author_files import sought_files

    return {reads.absolute(str(root / file)) for file in sought_files(root, host)}


@cache
def _is_missing(file: str, vendor_folder: Path) -> bool:
    is_shipped = os.path.realpath(file).startswith(f"{os.path.realpath(vendor_folder)}/")
    return not is_shipped and not _is_provided(file) and os.path.isfile(file)


def _is_provided(file: str) -> bool:
    if is_installed(file) or is_system(file) or _PROVIDED.search(file):
        return True
    return os.path.realpath(file).startswith(_provided_folders())


@cache
def _provided_folders() -> tuple[str, ...]:
    folders = [os.environ.get(name) for name in _TOOLKIT_VARIABLES]
    for entry in map(Path, filter(None, os.environ.get("PYTHONPATH", "").split(":"))):
        if any(entry.glob("*.dist-info")):
            folders.append(str(entry))
        if (entry / "impl/util").is_dir():
            folders.append(str(entry / "impl"))
    return tuple(f"{os.path.realpath(folder)}/" for folder in folders if folder)


def _authors_modules() -> set[str]:
    for name in sys.modules.keys() - _provided_modules:
        file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
        if not file or _is_provided(file):
            _provided_modules.add(name)
    return {name.partition(".")[0] for name in sys.modules.keys() - _provided_modules}
