"""Reads Ascend C projects: msopgen's layout, and that of the vendor's operator repositories."""

from collections.abc import Sequence
from functools import cache, partial

from msgspec.structs import replace

from opbuild.importers.ascendc_host import add_host_code
from opbuild.importers.ascendc_kernels import add_kernels
from opbuild.importers.cmake_options import OwnBuild
from opbuild.importers.cpp_files import CppFiles
from opbuild.importers.draft import Draft, StatedSignature
from opbuild.importers.host_sources import find_units
from opbuild.importers.info_settings import content_of
from opbuild.importers.op_defs import op_def_job, run_op_defs
from opbuild.importers.search import Search
from opbuild.importers.source_tree import ImportedTree, is_obstacle
from opbuild.model.diagnostic import Finding, Location
from opbuild.model.expression import Expression
from opbuild.model.names import python_name
from opbuild.model.prototype import Input, Output, Prototype, ShapeRule
from opbuild.model.soc import ChipTable
from opbuild.native.host import HostOperator, OpDefinition, Param, info_entry
from opbuild.native.missing_names import missing_header
from opbuild.spec.overlays import family_of
from opbuild.spec.vocabulary import is_valid_soc_name

_HEADER_HINT = "so SOURCE must hold its headers; --op picks operators from a larger folder"


def read_ascendc(tree: ImportedTree, cpp: CppFiles, search: Search) -> list[Draft]:
    """One that cannot be read has `mistakes`."""
    units = [unit for unit in find_units(cpp) if search.wants(unit.op_type)]
    build_of = cache(partial(OwnBuild, tree, search.chips))
    jobs = [
        op_def_job(cpp, unit, tree.absolute_root, search, build_of(unit.project, unit.op_type, ""))
        for unit in units
    ]
    drafts = [Draft(u.op_type, Location(u.files_of("opdef")[0]), home=u.project) for u in units]
    for index, outcome in run_op_defs(jobs) if jobs else ():
        draft, start = drafts[index], len(tree.reading.diagnostics)
        draft.op_def_inputs = outcome.files_read
        if isinstance(outcome.value, HostOperator):
            _add_definition(tree, search.chips, draft, outcome.value)
            if search.is_in_place and search.socs:
                draft.entries = {soc: e for soc, e in draft.entries.items() if soc in search.socs}
            build_for = partial(build_of, draft.home, draft.op_type)
            add_host_code(cpp, search, draft, units[index], build_for)
            add_kernels(cpp, search, draft, build_for)
        else:
            _report_failure(tree, draft, outcome.value, outcome.reason)
        draft.mistakes = list(filter(is_obstacle, tree.reading.diagnostics[start:]))
        del tree.reading.diagnostics[start:]
    return drafts


def _report_failure(
    tree: ImportedTree, draft: Draft, findings: Sequence[Finding] | None, reason: str
) -> None:
    why = f"the OpDef of {draft.op_type} is read by running it"
    code, message = ("crash", reason) if reason else ("not-registered", "no source has this OpDef")
    for finding in findings or [Finding(code, "error", draft.origin.file, 1, message)]:
        is_missing = missing_header(finding.message) is not None
        hint = f"{why}, {_HEADER_HINT}" if is_missing else why
        tree.report(finding.code, Location(finding.file, finding.line), finding.message, hint)


def _add_definition(
    tree: ImportedTree, chips: ChipTable, draft: Draft, found: HostOperator
) -> None:
    definition = found.definition
    assert definition is not None
    draft.op_type = found.type
    draft.origin = at = definition.location
    draft.provides |= {"infer"} if "infer_shape" in found.parts else set()
    draft.provides |= {"tiling"} if "tiling" in found.parts else set()
    # A kernel with no output can do nothing else.
    is_in_place = not definition.base.outputs
    prototype = Prototype(
        inputs=tuple(
            Input(
                param.name,
                at,
                param.kind,
                doc=param.doc,
                value_read_by=param.value_read_by,
                in_place=is_in_place,
            )
            for param in definition.base.inputs
        ),
        outputs=tuple(_output(param, definition) for param in definition.base.outputs),
        attrs=definition.attrs,
    )
    draft.declaration = StatedSignature(prototype, doc=definition.doc)
    for soc, config in definition.configs.items():
        if config.problem:
            hint = "position i of every DataType and Format list is one supported combination"
            tree.report("column-count", at, f"on {soc}, {config.problem}", hint)
        elif is_valid_soc_name(tree.reading, soc, at):
            entry = info_entry(definition, soc)
            for group in {"opFile", "opInterface"} - {key.split(".")[0] for key in config.settings}:
                del entry[group]
            draft.entries[family_of(chips, soc.lower())] = content_of(entry)


def _output(param: Param, definition: OpDefinition) -> Output:
    at = definition.location
    is_reference = any(param.name == other.name for other in definition.base.inputs)
    output = Output(
        param.name, at, param.kind, doc=param.doc, alias=param.name if is_reference else None
    )
    if param.shape_of is None:
        return output
    return replace(output, shape=ShapeRule(Expression(f"{python_name(param.shape_of)}.shape", at)))
