"""The steps that generate host C++, and compile it where there is a toolkit."""

import os
from abc import abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from opbuild.model.releases import VERSION_FOLDERS
from opbuild.store import places
from opbuild.store.records import recorded_outputs
from opbuild.tasks.session import Session
from opbuild.tasks.step import Done, Step
from opbuild.tasks.tools import compiler_facts

if TYPE_CHECKING:
    from opbuild.emit.cpp import Library

# What the libraries depend on besides the sources, below the toolkit.
_TOOLKIT_INPUTS = (
    "include",
    "lib64/librt2_registry.a",
    *(f"{folder}/version.info" for folder in VERSION_FOLDERS),
)


def toolkit_folder() -> Path | None:
    folder = os.environ.get("ASCEND_HOME_PATH")
    return Path(folder).absolute() if folder else None


def toolkit_inputs(toolkit: Path) -> list[str]:
    return [str(toolkit / path) for path in _TOOLKIT_INPUTS]


def other_reads(session: Session, toolkit: Path | None) -> list[str]:
    """What compiles have read outside the toolkit and the tree, such as headers on CPATH."""
    from opbuild.workers import reads

    covered = (f"{toolkit}/", f"{session.root / places.HOST}/")
    return session.input_names(file for file in reads.files.copy() if not file.startswith(covered))


class WriteHostSources(Step):
    name = "_host_sources"

    def facts(self) -> dict[str, str]:
        return {"the specs": self.session.values["validate"]["model"]}

    def run(self) -> Done:
        from opbuild.emit.cpp.author_files import sought_files

        catalog = self.session.catalog
        self.write_tree(places.HOST, catalog.host_parts.tree(catalog.settings, self.root))
        hosts = catalog.host_parts.authors.values()
        return Done(discovered=[file for host in hosts for file in sought_files(self.root, host)])


class _Compile(Step):
    """Compiles some of the libraries, if ASCEND_HOME_PATH names a toolkit."""

    packaged: bool

    @abstractmethod
    def _build(self, toolkit: Path | None) -> None: ...

    def files(self) -> Iterable[str]:
        toolkit = toolkit_folder()
        if toolkit is None:
            return ()
        return (*recorded_outputs(self.root, WriteHostSources.name), *toolkit_inputs(toolkit))

    def facts(self) -> dict[str, str]:
        if toolkit_folder() is None:
            return {}
        release = self.session.values["validate"]["cann"]
        return compiler_facts(self.session) | {"the CANN release": release}

    def run(self) -> Done:
        from opbuild.native.compile_errors import CompileError

        toolkit = toolkit_folder()
        if toolkit is not None and not (toolkit / "include").is_dir():
            return Done(failure=f"ASCEND_HOME_PATH is {toolkit}, which has no include folder")
        try:
            self._build(toolkit)
        except CompileError as error:
            # The author edits the original, not its copy.
            findings = str(error).replace(f"{places.HOST}/project/", "")
            return Done(failure=f"the C++ does not compile\n{findings}")
        return Done(discovered=other_reads(self.session, toolkit))

    def _compiled(self, toolkit: Path) -> dict["Library", Path]:
        from opbuild.emit.cpp.building import build_libraries
        from opbuild.native.cache import compile_cache
        from opbuild.package.toolkit import check_release

        catalog = self.session.catalog
        planned = catalog.host_parts.libraries()
        libraries = [library for library in planned if library.packaged == self.packaged]
        # The OpDefs alone are compiled only as a check, and leave nothing that ships.
        if libraries and self.packaged:
            check_release(toolkit, catalog.settings.cann)
        cache = compile_cache(self.root)
        return build_libraries(
            libraries, self.root / places.HOST, toolkit, cache, catalog.settings.cann
        )


class BuildHost(_Compile):
    """Generate C++ under build/host, and compile it if ASCEND_HOME_PATH names a toolkit."""

    name = "host"
    packaged = True

    def _build(self, toolkit: Path | None) -> None:
        self.write_tree(places.HOST_LIBRARIES, self._files(toolkit) if toolkit else {})

    def _files(self, toolkit: Path) -> dict[str, bytes]:
        from opbuild.emit.cpp.building import package_path
        from opbuild.package.tree import toolkit_version_info

        built = self._compiled(toolkit)
        files = toolkit_version_info(toolkit) if built else {}
        for library, file in built.items():
            names = [library.path, *(link for link, _ in library.links)]
            files |= dict.fromkeys(map(package_path, names), file.read_bytes())
            for name, source in library.headers:
                files[name] = (self.root / places.HOST / source).read_bytes()
        return files


class CheckOpDefs(_Compile):
    """Apart from `host`, because no package needs the result."""

    name = "_op_defs"
    packaged = False

    def _build(self, toolkit: Path | None) -> None:
        if toolkit is not None:
            self._compiled(toolkit)
