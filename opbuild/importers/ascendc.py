"""Reads Ascend C projects: msopgen's layout, and that of the vendor's operator repositories.

An OpDef is C++ that runs, so it is compiled against the stand-in headers and asked.
"""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from opbuild.importers.cmake_options import read_kernel_options
from opbuild.importers.cpp_files import CppFiles, Registration
from opbuild.importers.draft import Draft, KernelChoice, StatedSignature
from opbuild.importers.file_names import loose_name, project_of, stem_of
from opbuild.importers.host_code import keep_host_code
from opbuild.importers.info_settings import content_of
from opbuild.importers.search import Search
from opbuild.importers.source_tree import ImportedTree, is_obstacle
from opbuild.model.diagnostic import Diagnostic, Finding, Location
from opbuild.model.expression import Expression
from opbuild.model.names import python_name, snake_case
from opbuild.model.operator import SOURCE_SUFFIXES
from opbuild.model.prototype import Input, Output, Prototype, ShapeRule
from opbuild.model.releases import Number
from opbuild.model.soc import ChipTable
from opbuild.native.cache import CompileCache
from opbuild.native.compile_errors import CompileError
from opbuild.native.compiler import find_compiler
from opbuild.native.host import (
    HostError,
    HostLibrary,
    HostOperator,
    OpDefinition,
    Param,
    build_host,
    info_entry,
)
from opbuild.native.missing_names import missing_header
from opbuild.parallel import core_count
from opbuild.spec.overlays import family_of
from opbuild.spec.vocabulary import is_valid_soc_name
from opbuild.workers.outcome import Limits
from opbuild.workers.pool import run_jobs

_HOST_FOLDERS = ("op_host", "op_graph", "framework")
# Another operator's op_host may register these, since all of them go into one library.
_ROLES_IN_SIBLINGS = ("tiling", "infer")
_LIMITS = Limits(seconds=300, memory_bytes=4 * 2**30)
_KERNEL_FUNCTION = re.compile(r"\b__global__\b[^;{()]*?\b(\w+)\s*\(")
# Hand-written aclnn functions are a library of their own, which only the vendor's build links.
_API_CODE = re.compile(r'#\s*include\s*"(opdev/|aclnn)')
_HEADER_HINT = "so SOURCE must hold its headers; --op picks operators from a larger folder"

_Choice = TypeVar("_Choice")


class _Unit(NamedTuple):
    """One operator of a project."""

    op_type: str
    project: str
    registrations: list[Registration]


class _Job(NamedTuple):
    op_type: str
    root: Path
    cache: Path
    # Lists of sources to try in turn.
    attempts: list[list[str]]
    include_dirs: list[str]
    cann: Number


def read_ascendc(tree: ImportedTree, cpp: CppFiles, search: Search) -> list[Draft]:
    everything = _units(cpp)
    units = [unit for unit in everything if search.wants(unit.op_type)]
    if not units:
        return []
    find_compiler()
    drafts = [_with_host_code(unit, everything, cpp) for unit in units]
    jobs = [_job(draft, cpp, tree.absolute_root, search) for draft in drafts]
    workers = core_count()
    outcomes = run_jobs(_describe, jobs, workers=workers, limits=_LIMITS, preload=[__name__])
    mistakes: dict[int, list[Diagnostic]] = {}
    for index, outcome in outcomes:
        start = len(tree.reading.diagnostics)
        if isinstance(outcome.value, HostOperator):
            _add_definition(tree, search.chips, drafts[index], outcome.value)
            _add_kernels(tree, cpp, drafts[index], units[index].project)
        else:
            _report_failure(tree, drafts[index], outcome.value, outcome.reason)
        if found := list(filter(is_obstacle, tree.reading.diagnostics[start:])):
            mistakes[index] = found
    # Whoever names operators wants every one of them.
    if search.op_types or len(mistakes) == len(drafts):
        return drafts
    _leave_out(tree, [(drafts[index], mistakes[index]) for index in sorted(mistakes)])
    return [draft for index, draft in enumerate(drafts) if index not in mistakes]


def _report_failure(
    tree: ImportedTree, draft: Draft, findings: Sequence[Finding] | None, reason: str
) -> None:
    why = f"the OpDef of {draft.op_type} is read by running it"
    for finding in findings or [Finding("crash", "error", draft.origin.file, 1, reason)]:
        is_missing = missing_header(finding.message) is not None
        hint = f"{why}, {_HEADER_HINT}" if is_missing else why
        tree.report(finding.code, Location(finding.file, finding.line), finding.message, hint)


def _leave_out(tree: ImportedTree, unreadable: Sequence[tuple[Draft, list[Diagnostic]]]) -> None:
    excused = {item for _, mistakes in unreadable for item in mistakes}
    tree.reading.diagnostics[:] = [item for item in tree.reading.diagnostics if item not in excused]
    # A long list is cut short, and these matter most.
    tree.left_out[:0] = [
        f"{draft.op_type}: {first.location.file}:{first.location.line}: "
        f"{first.code}: {first.message}"
        for draft, [first, *_] in unreadable
    ]


def _units(cpp: CppFiles) -> list[_Unit]:
    units = []
    for op_type, registrations in cpp.by_operator.items():
        projects = (project_of(file) for file, role in registrations if role == "opdef")
        defining = dict.fromkeys(each for each in projects if each is not None)
        in_siblings = [
            each
            for each in registrations
            if each.role in _ROLES_IN_SIBLINGS and project_of(each.file) not in (None, *defining)
        ]
        for project in defining:
            # Not op_api or op_kernel_aicpu, which go into other libraries.
            folders = tuple(posixpath.join(project, f"{name}/") for name in _HOST_FOLDERS)
            own = [each for each in registrations if each.file.startswith(folders)]
            own_roles = {each.role for each in own}
            own += [each for each in in_siblings if each.role not in own_roles]
            units.append(_Unit(op_type, project, own))
    return units


def _with_host_code(unit: _Unit, units: Sequence[_Unit], cpp: CppFiles) -> Draft:
    definition = next(file for file, role in unit.registrations if role == "opdef")
    draft = Draft(unit.op_type, Location(definition))
    # With several operators in op_host, only includes say whose a helper is.
    is_alone = sum(other.project == unit.project for other in units) == 1
    host_folder = posixpath.join(unit.project, "op_host")
    helpers = [
        file
        for file in (cpp.files if is_alone else ())
        if posixpath.dirname(file) == host_folder and file.endswith(SOURCE_SUFFIXES)
        if not cpp.registers(file) and not _API_CODE.search(cpp.code(file))
    ]
    keep_host_code(draft, cpp, unit.registrations, unit.project, helpers)
    return draft


def _job(draft: Draft, cpp: CppFiles, root: Path, search: Search) -> _Job:
    plugins = {file for file, role in cpp.by_operator[draft.op_type] if role == "plugin"}
    sources = [f for f in draft.host_files if f not in plugins]
    defining = [f for f in sources if Registration(f, "opdef") in cpp.by_operator[draft.op_type]]
    include_dirs = [folder for bundle in draft.bundles for folder in bundle.include_dirs]
    # The definition alone is quicker, and needs none of the libraries that tiling may.
    attempts = [defining, sources] if defining and defining != sources else [sources]
    return _Job(draft.op_type, root, search.compile_cache, attempts, include_dirs, search.cann)


def _describe(job: _Job) -> HostOperator | tuple[Finding, ...]:
    cache = CompileCache(job.cache, job.root)
    findings: tuple[Finding, ...] = ()
    for sources in job.attempts:
        try:
            built = build_host(cache, sources, include_dirs=job.include_dirs, cann=job.cann)
            library = HostLibrary(cache, built)
        except (CompileError, HostError) as error:
            findings = error.findings
            continue
        defined = {name: each for name, each in library.operators.items() if each.definition}
        if operator := _named(job.op_type, defined):
            return operator
        message = f"OP_ADD({job.op_type}) is not compiled"
        findings = (Finding("not-registered", "error", sources[0], 1, message),)
    return findings


def _add_definition(
    tree: ImportedTree, chips: ChipTable, draft: Draft, found: HostOperator
) -> None:
    definition = found.definition
    assert definition is not None
    draft.op_type = found.type
    draft.origin = at = definition.location
    draft.provides |= {"infer"} if "infer_shape" in found.parts else set()
    draft.provides |= {"tiling"} if "tiling" in found.parts else set()
    prototype = Prototype(
        inputs=tuple(
            Input(param.name, at, param.kind, doc=param.doc, value_read_by=param.value_read_by)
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
    if "tiling" not in draft.provides:
        draft.notes.append("no tiling function was found: write `tiling:` in op.yaml")


def _output(param: Param, definition: OpDefinition) -> Output:
    at = definition.location
    is_reference = any(param.name == other.name for other in definition.base.inputs)
    output = Output(
        param.name, at, param.kind, doc=param.doc, alias=param.name if is_reference else None
    )
    if param.shape_of is None:
        return output
    return replace(output, shape=ShapeRule(Expression(f"{python_name(param.shape_of)}.shape", at)))


def _add_kernels(tree: ImportedTree, cpp: CppFiles, draft: Draft, project: str) -> None:
    """Also writes the kernel's names into each entry that left them to the vendor's rule."""
    folder = posixpath.join(project, "op_kernel/")
    files = [f for f in cpp.files if f.startswith(folder) and f.endswith(SOURCE_SUFFIXES)]
    bundles = {file: cpp.bundle([file], project, linked=False) for file in files}
    entries = {file: _kernel_functions(cpp, bundles[file].files) for file in files}
    # Of files that are named alike, some are only parts that another includes.
    files.sort(key=lambda file: (not entries[file], file.count("/")))
    options = read_kernel_options(tree, project, draft.op_type)
    draft.kernel_defines = options.defines
    if options.unread:
        unread = " ".join(options.unread)
        draft.notes.append(f"CMake may give the kernel {unread}: state that under `compile:`")
    for soc, entry in draft.entries.items():
        module = entry.get("opFile", {}).get("value", draft.op_type)
        file = _kernel_file(module, files, [each for each in files if entries[each]])
        if file is None:
            draft.notes.append(f"op_kernel has no file for {soc}")
            continue
        bundle, functions = bundles[file], entries[file]
        function = entry.get("opInterface", {}).get("value") or _named(draft.op_type, functions)
        draft.kernels[soc] = KernelChoice(
            "ascendc", file, function or stem_of(file), auto_sync=options.auto_sync
        )
        draft.bundles += [bundle] if bundle not in draft.bundles else []
        entry["opFile"] = {"value": stem_of(file)}
        entry["opInterface"] = {"value": function or stem_of(file)}
    # Host and kernel may have a header in common, which must stay one file.
    base = posixpath.commonpath([bundle.base for bundle in draft.bundles])
    draft.bundles = [bundle._replace(base=base) for bundle in draft.bundles]


def _kernel_functions(cpp: CppFiles, files: Sequence[str]) -> dict[str, str]:
    return {name: name for file in files for name in _KERNEL_FUNCTION.findall(cpp.code(file))}


def _kernel_file(module: str, files: Sequence[str], with_entry: Sequence[str]) -> str | None:
    """`files` come likeliest first. A macro may hide the entry, so every file can be chosen."""
    by_stem: dict[str, str] = {}
    for file in files:
        by_stem.setdefault(stem_of(file), file)
    return _named(module, by_stem) or (with_entry[0] if len(with_entry) == 1 else None)


def _named(name: str, choices: dict[str, _Choice]) -> _Choice | None:
    """The choice of that name, however it is spelt, or else the only one."""
    alike = [value for key, value in choices.items() if loose_name(key) == loose_name(name)]
    only = list(choices.values()) if len(choices) == 1 else []
    return choices.get(name) or choices.get(snake_case(name)) or next(iter(alike + only), None)
