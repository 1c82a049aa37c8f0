"""The steps that write the .run file and install it for ST."""

import shutil
from collections.abc import Iterable

from opbuild.store import places
from opbuild.store.atomic import write_atomically
from opbuild.store.trees import files_below, read_tree
from opbuild.tasks.step import Done, Step


class Package(Step):
    """Write the installer, dist/<vendor>-<version>.run."""

    name = "package"

    def files(self) -> Iterable[str]:
        shipped = self.session.values["validate"]["shipped"]
        generated = (places.OPP, places.HOST, places.HOST_LIBRARIES)
        return (*shipped, *(file for each in generated for file in files_below(self.root, each)))

    def facts(self) -> dict[str, str]:
        return {"the specs": self.session.values["validate"]["model"]}

    def output_files(self) -> list[str]:
        return [installer_path(self)]

    def run(self) -> Done:
        from opbuild.package.archive import build_installer

        project = self.session.catalog.project
        libraries = read_tree(self.root / places.HOST_LIBRARIES)
        generated = read_tree(self.root / places.built_vendor(project.settings.vendor)) | libraries
        is_left = not libraries and (self.root / places.HOST / "build.sh").is_file()
        left_to_compile = read_tree(self.root / places.HOST) if is_left else {}
        installer = build_installer(project, self.root, generated, left_to_compile)
        write_atomically(self.root / installer_path(self), installer, executable=True)
        # dist/ may hold the user's own files too, so only what the last run wrote is an orphan.
        for file, digest in self.previous["outputs"].items() if self.previous else ():
            if file != installer_path(self) and self.session.digests.of(file) == digest:
                (self.root / file).unlink(missing_ok=True)
        return Done()


class Install(Step):
    """Install the package into a scratch folder."""

    name = "_install"
    outputs = (places.INSTALLED,)

    def files(self) -> Iterable[str]:
        return (installer_path(self),)

    def facts(self) -> dict[str, str]:
        # The installer writes its own path into set_env.bash.
        return {"the project's path": str(self.root)}

    def run(self) -> Done:
        from opbuild.package.installed import install

        shutil.rmtree(self.root / places.INSTALLED, ignore_errors=True)
        vendor = self.session.values["validate"]["vendor"]
        install(self.root / installer_path(self), self.root / places.INSTALLED, vendor)
        return Done()


def installer_path(step: Step) -> str:
    specs = step.session.values["validate"]
    return f"{places.DIST}/{specs['vendor']}-{specs['version']}.run"
