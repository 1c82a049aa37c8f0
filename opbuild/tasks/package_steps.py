"""The steps that write the .run file and install it for ST."""

import shutil
from collections.abc import Iterable
from functools import cached_property

from opbuild.store import places
from opbuild.store.atomic import write_atomically
from opbuild.store.trees import files_below, remove_files
from opbuild.tasks.binary_steps import BuildBinaries
from opbuild.tasks.host_steps import BuildHost, WriteHostSources
from opbuild.tasks.spec_steps import WriteOverlays
from opbuild.tasks.step import Done, Step
from opbuild.tasks.waiver_steps import unused_waivers


class BuildInstaller(Step):
    """Write the installer that ST tests."""

    name = "_installer"
    outputs = (places.INSTALLER,)

    @property
    def record_name(self) -> str:
        """To `doit forget` and `why-rebuilt`, this is a part of `package`."""
        return "package:installer"

    def files(self) -> Iterable[str]:
        return (*self.session.values["validate"]["shipped"], *self._generated)

    def facts(self) -> dict[str, str]:
        return {"the specs": self.session.values["validate"]["model"]}

    def run(self) -> Done:
        from opbuild.package.archive import build_installer

        project = self.session.catalog.packaged_project
        libraries = self._tree(places.HOST_LIBRARIES)
        generated = self._information_libraries() | libraries
        generated |= self._tree(places.DEVICE)
        is_left = not libraries and f"{places.HOST}/build.sh" in self._generated
        left_to_compile = self._tree(places.HOST) if is_left else {}
        installer = build_installer(project, self.root, generated, left_to_compile)
        write_atomically(self.root / places.INSTALLER, installer, executable=True)
        return Done()

    @cached_property
    def _generated(self) -> list[str]:
        steps = (WriteOverlays, WriteHostSources, BuildHost, BuildBinaries)
        return [file for step in steps for file in step(self.session).output_files()]

    def _information_libraries(self) -> dict[str, bytes]:
        """Those of build/opp also have the operators that are not packaged."""
        from opbuild.emit.ops_info import entry_texts, ops_info_file, texts_by_soc
        from opbuild.package.layout import ops_info_path

        specs = self.session.values["validate"]
        if not specs["unpackaged"]:
            return self._tree(places.built_vendor(specs["vendor"]))
        by_soc = texts_by_soc(entry_texts(self.session.catalog.packaged_project.operators))
        return {ops_info_path(soc): ops_info_file(texts) for soc, texts in by_soc.items()}

    def _tree(self, folder: str) -> dict[str, bytes]:
        files = (file for file in self._generated if file.startswith(f"{folder}/"))
        return {file.removeprefix(f"{folder}/"): (self.root / file).read_bytes() for file in files}


class WriteInstaller(Step):
    """Write the installer, dist/<vendor>-<version>.run, unless a test of the same run fails."""

    name = "package"

    def files(self) -> Iterable[str]:
        return (places.INSTALLER,)

    def output_files(self) -> list[str]:
        specs = self.session.values["validate"]
        return [f"{places.DIST}/{specs['vendor']}-{specs['version']}.run"]

    def execute(self) -> str | None:
        if self.session.options.leaves_cases_out and not self.session.is_package_asked_for:
            return None
        specs = self.session.values["validate"]
        if specs["unpackaged"] and not specs["packaged"]:
            self.clean()
            self.session.values[self.name] = None
            self.replay(None)
            return None
        if self.session.options.strict and unused_waivers(self.session):
            return f"a waiver is unused, so {places.DIST}/ was left as it was"
        return super().execute()

    def run(self) -> Done:
        [file] = self.output_files()
        installer = (self.root / places.INSTALLER).read_bytes()
        write_atomically(self.root / file, installer, executable=True)
        remove_files(self.root, self._unaltered_outputs() - {file})
        self.replay(None)
        return Done()

    def replay(self, value: None) -> None:
        for note in self.session.values.get(BuildBinaries.name, ()):
            print(f"note: {note}", flush=True)
        if count := self.session.values["validate"]["unpackaged"]:
            what = "read in place or launched directly, and so not packaged"
            print(f"note: {count} operator{'s are' if count > 1 else ' is'} {what}", flush=True)

    def remove_outputs(self) -> None:
        remove_files(self.root, self._unaltered_outputs())

    def _unaltered_outputs(self) -> set[str]:
        """The user may have put another file there, such as the installer with a signature."""
        written = self._written.items()
        return {file for file, digest in written if self.session.digests.of(file) == digest}


class Install(Step):
    """Install the package into a scratch folder."""

    name = "_install"

    def files(self) -> Iterable[str]:
        return (places.INSTALLER,)

    def facts(self) -> dict[str, str]:
        # The installer writes its own path into set_env.bash.
        return {"the project's path": str(self.root)}

    def output_files(self) -> list[str]:
        return files_below(self.root, places.installed_vendor(self._vendor))

    def run(self) -> Done:
        from opbuild.package.installed import install

        self.remove_outputs()
        self._uninstall(self._vendor)
        install(self.root / places.INSTALLER, self.root / places.INSTALLED, self._vendor)
        return Done()

    def remove_outputs(self) -> None:
        start = places.installed_vendor("")
        for vendor in {file.removeprefix(start).partition("/")[0] for file in self._written}:
            self._uninstall(vendor)

    @property
    def _vendor(self) -> str:
        vendor: str = self.session.values["validate"]["vendor"]
        return vendor

    def _uninstall(self, vendor: str) -> None:
        """The installer makes a link to a folder beside it. A copy of build/ may hold no link."""
        from opbuild.package.layout import MANIFEST

        link = places.installed_vendor(vendor)
        shutil.rmtree((self.root / link).with_name(f".{vendor}.opbuild"), ignore_errors=True)
        if (self.root / link / MANIFEST).is_file():
            shutil.rmtree(self.root / link, ignore_errors=True)
        remove_files(self.root, [link])
