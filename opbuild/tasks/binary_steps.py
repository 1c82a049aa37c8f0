"""The step that adds device binaries and the aclnn API to the package."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from opbuild.store import places
from opbuild.store.records import record_file, recorded_names, recorded_outputs
from opbuild.store.trees import remove_files
from opbuild.tasks.host_steps import BuildHost, WriteHostSources, toolkit_folder, toolkit_inputs
from opbuild.tasks.step import Done, Step
from opbuild.tasks.tools import compiler_facts

if TYPE_CHECKING:
    from opbuild.package.device_tools import DeviceTools

# To `doit forget` and `why-rebuilt`, this step and its parts belong to `package`.
RECORD = "package:binaries"
_FAILED = "the device binaries cannot be built; binaries=0 leaves them out"


class BuildBinaries(Step):
    """Its value is the lines that say what aclnn cannot call."""

    name = "_binaries"

    @property
    def record_name(self) -> str:
        return RECORD

    def files(self) -> Iterable[str]:
        if self._tools is None:
            return ()
        steps = (WriteHostSources, BuildHost)
        host = (file for step in steps for file in recorded_outputs(self.root, step.name))
        shipped = self.session.values["validate"]["shipped"]
        return (*shipped, *host, *toolkit_inputs(self._tools.toolkit), *self._tools.programs)

    def facts(self) -> dict[str, str]:
        if self._tools is None:
            return {"the reason for having no binaries": repr(self._notes_without_tools)}
        model = self.session.values["validate"]["model"]
        return {"the specs": model, **compiler_facts(self.session)}

    def run(self) -> Done:
        if self._tools is None:
            self.write_tree(places.DEVICE, {})
            return Done(self._notes_without_tools)
        from opbuild.tasks.device_build import DeviceBuild

        build = DeviceBuild(self.session, self._tools, RECORD)
        files = build.files()
        self._remove_parts(keep=build.record_names)
        self.write_tree(places.DEVICE, files)
        failure = "\n".join([_FAILED, *build.failures]) if build.failures else None
        return Done(build.notes, build.discovered, failure)

    def clean(self) -> None:
        self._remove_parts(keep=())
        super().clean()

    def _remove_parts(self, keep: Collection[str]) -> None:
        for name in recorded_names(self.root):
            if name.startswith(f"{RECORD}:") and name not in keep:
                remove_files(self.root, recorded_outputs(self.root, name))
                record_file(self.root, name).unlink()

    @cached_property
    def _tools(self) -> "DeviceTools | None":
        toolkit = toolkit_folder()
        if not (toolkit and self._has_ascendc and self.session.options.binaries):
            return None
        from opbuild.package.device_tools import find_device_tools

        return find_device_tools(toolkit)

    @property
    def _has_ascendc(self) -> bool:
        return bool(self.session.values["validate"]["has_ascendc"])

    @property
    def _notes_without_tools(self) -> list[str]:
        if not self.session.options.binaries:
            reason = "binaries=0"
        elif toolkit := toolkit_folder():
            reason = f"{toolkit} lacks op_build or the kernel scripts"
        else:
            reason = "ASCEND_HOME_PATH names no toolkit"
        note = f"the package has no device binaries or op_api/, so aclnn cannot call it ({reason})"
        return [note] if self._has_ascendc else []
