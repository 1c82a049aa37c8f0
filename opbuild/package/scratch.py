"""Packages and installs a project outside its build, for commands that run without doit."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from opbuild.emit.ops_info import entry_texts, ops_info_file, texts_by_soc
from opbuild.model.project import Project
from opbuild.package.archive import build_installer
from opbuild.package.installed import install
from opbuild.package.layout import ops_info_path
from opbuild.store import places

# Always the same, so that compiled kernels stay cached. Commands take turns with it.
_FOLDER = f"{places.STATE}/scratch"


@contextmanager
def installed_for_now(project: Project, root: Path) -> Iterator[Path]:
    """The vendor folder of a package that has no host libraries."""
    entries = texts_by_soc(entry_texts(project.operators))
    generated = {ops_info_path(soc): ops_info_file(each) for soc, each in entries.items()}
    folder = root / _FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(folder / "installed", ignore_errors=True)
        (folder / "package.run").write_bytes(build_installer(project, root, generated, {}))
        yield install(folder / "package.run", folder / "installed", project.settings.vendor)
