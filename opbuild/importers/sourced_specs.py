"""Words an operator that is read in place, with paths from the project."""

import posixpath
from pathlib import Path

from msgspec.structs import replace

from opbuild.importers.draft import Draft, KernelChoice
from opbuild.importers.op_yaml import OpYaml
from opbuild.importers.spec_writing import entries_of
from opbuild.importers.yaml_text import yaml_text
from opbuild.model.compile_options import CompileOptions
from opbuild.model.diagnostic import Finding, UserError
from opbuild.model.operator import HostSources
from opbuild.model.sources import Source, SourcedOperator
from opbuild.spec.context import ProjectContext
from opbuild.spec.folder import read_as_found


def sourced_operator(
    root: Path, context: ProjectContext, job: tuple[Source, Draft, str]
) -> SourcedOperator:
    source, draft, folder = job
    in_project = source.in_project

    def each_in_project(files: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(in_project, files))

    def moved(options: CompileOptions) -> CompileOptions:
        return replace(options, headers=tuple((n, in_project(f)) for n, f in options.headers))

    operator = SourcedOperator(
        type=draft.op_type,
        origin=replace(draft.origin, file=in_project(draft.origin.file)),
        home=in_project(draft.home),
        has_op_def=bool(draft.op_def_inputs),
        kernel_options={soc: moved(_options(each)) for soc, each in draft.kernels.items()},
        host_options=moved(draft.host_options),
        host_sources=tuple(
            HostSources(each.soc, *map(each_in_project, (each.files, each.spare, each.foreign)))
            for each in draft.host_sources
        ),
        compile=source.compile,
        inputs=draft.op_def_inputs,
        findings=tuple(
            Finding(m.code, "error", in_project(m.location.file), m.location.line, m.message)
            for m in draft.mistakes
        ),
    )
    if operator.findings:
        return operator

    def place(file: str) -> str:
        return posixpath.relpath(root / in_project(file), root / folder)

    if not operator.has_op_def:
        kernel = {"mode": "ascendc", "file": place(draft.origin.file), "args": []}
        return replace(operator, spec=yaml_text({"op": draft.op_type, "kernel": kernel}))
    # The options stand apart from the spec, so that `compile:` has the last word.
    draft.kernels = {soc: KernelChoice(*each[:3]) for soc, each in draft.kernels.items()}
    draft.host_options = CompileOptions()
    try:
        spec = OpYaml(draft, context.families, place)
        plain = read_as_found(root, context, folder, replace(operator, spec=spec.text()))
        spec.keep_settings(entries_of(plain))
    except UserError as error:
        at = operator.origin
        return replace(
            operator, findings=(Finding("bad-value", "error", at.file, at.line, str(error)),)
        )
    return replace(operator, spec=spec.text())


def _options(kernel: KernelChoice) -> CompileOptions:
    return replace(kernel.options, flags=() if kernel.auto_sync else ("--cce-auto-sync=off",))
