"""Writes the op.yaml of an imported operator, and proves that it gives the source's entries.

It is first written without `info`, and read by the project's own loader. What the entries then
lack becomes its `info`, and a second reading is the proof.
"""

from pathlib import Path
from typing import NamedTuple

from opbuild.importers.draft import EVERY_SOC, Draft
from opbuild.importers.info_settings import differences
from opbuild.importers.op_yaml import OpYaml
from opbuild.importers.rendering import schema_hint
from opbuild.importers.starter_cases import starter_tests
from opbuild.importers.yaml_text import yaml_text
from opbuild.model.diagnostic import Diagnostic, UserError
from opbuild.model.info import InfoEntry
from opbuild.package.problems import operator_problems
from opbuild.spec.context import ProjectContext
from opbuild.spec.folder import Folder, read_folder
from opbuild.spec.vocabulary import WAIVABLE_DIAGNOSTICS


class Placed(NamedTuple):
    """An operator whose source files are copied."""

    draft: Draft
    folder: str
    # Each source file's path from `folder`.
    places: dict[str, str]


class Specs(NamedTuple):
    # Each text by its name in the operator's folder.
    files: dict[str, str]
    waived: list[Diagnostic]
    # What `doit validate` will report.
    mistakes: list[Diagnostic]
    has_cases: bool
    lacks_shapes: bool


def draft_specs(root: Path, context: ProjectContext, placed: Placed) -> Specs:
    """Tries its texts out in the operator's folder below `root`, and touches no other."""
    draft, folder, places = placed
    spec = OpYaml(draft, context.families, places.__getitem__)
    files: dict[str, str] = {}
    has_cases = bool(draft.test_files)
    if draft.kernels and not draft.test_files:
        files["tests.yaml"], has_cases = starter_tests(draft, spec.prototype)

    def spec_text() -> str:
        return f"{schema_hint('op', 2)}\n{spec.text()}"

    files["op.yaml"] = spec_text()
    result = _try_out(root, context, folder, files)
    if spec.keep_settings(entries_of(result)):
        files["op.yaml"] = spec_text()
        result = _try_out(root, context, folder, files)
    _check_same_entries(draft, entries_of(result))

    found = list(result.diagnostics)
    for operator in result.operators:
        found += operator_problems(context.settings.vendor, operator)
    waived = [item for item in found if item.code in WAIVABLE_DIAGNOSTICS]
    if waived:
        files["op.yaml"] += "\n" + yaml_text({"allow": sorted({item.code for item in waived})})
    mistakes = [item for item in found if item.code not in WAIVABLE_DIAGNOSTICS]
    has_shapes = all(output.shape or output.alias for output in spec.prototype.outputs)
    return Specs(files, waived, mistakes, has_cases, not (has_shapes or "infer" in draft.provides))


def _try_out(root: Path, context: ProjectContext, folder: str, files: dict[str, str]) -> Folder:
    (root / folder).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (root / folder / name).write_bytes(text.encode())
    return read_folder(root, context, folder)


def entries_of(folder: Folder) -> dict[str, InfoEntry]:
    return {config.soc: config.entry for op in folder.operators for config in op.socs}


def _check_same_entries(draft: Draft, built: dict[str, InfoEntry]) -> None:
    for soc, entry in draft.entries.items():
        if soc != EVERY_SOC and (wrong := dict(differences(built.get(soc, {}), entry))):
            raise UserError(
                f"nothing was written, because op.yaml cannot state {next(iter(wrong))} of "
                f"{draft.op_type} on {soc} ({draft.origin.file}); keep that entry as soc/{soc}.ini"
            )
