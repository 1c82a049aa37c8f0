"""Looks through a source of any layout, and gathers what belongs to each operator."""

import posixpath
from collections.abc import Collection, Iterable

from opbuild.importers.ascendc_kernels import direct_kernels
from opbuild.importers.cpp_files import CppFiles
from opbuild.importers.draft import Draft
from opbuild.importers.file_names import project_of
from opbuild.importers.host_code import keep_host_code
from opbuild.importers.info_libraries import InfoLibraries
from opbuild.importers.ir import ir_operators
from opbuild.importers.kernel_files import KernelFiles
from opbuild.importers.reg_op import RegOp, parse_reg_ops
from opbuild.importers.search import Search
from opbuild.importers.source_tree import ImportedTree
from opbuild.importers.vendor_tests import attach_tests
from opbuild.model.diagnostic import UserError, suggest
from opbuild.model.operator import SOURCE_SUFFIXES
from opbuild.spec.op_types import is_built_in
from opbuild.spec.vendor_tests import ATK_FILES, TTK_FILES

_ARCHIVES = (".tar", ".gz", ".tgz", ".xz", ".bz2", ".zip", ".run")


def discover_operators(tree: ImportedTree, search: Search) -> list[Draft]:
    """Raises UserError if the source has mistakes, or no operator."""
    _leave_out_built_in(tree)
    cpp = CppFiles(tree)
    found = _ascendc_operators(tree, cpp, search)
    others = _declared_operators(tree, cpp, search)
    if not (others or _defined_types(cpp)):
        others = ir_operators(tree)
    found += [draft for draft in others if search.wants(draft.op_type)]

    drafts: dict[str, Draft] = {}
    for draft in found:
        first = drafts.setdefault(draft.op_type, draft)
        if first is not draft:
            hint = f"it is also at {first.origin}; import the folder of the one that you want"
            tree.report("duplicate-op", draft.origin, f"{draft.op_type} is declared twice", hint)
    tree.raise_mistakes()
    known = [*_defined_types(cpp), *(draft.op_type for draft in others)]
    _check_found(tree, cpp, drafts, search.op_types, known)
    attach_tests(tree, drafts)
    _note_case_lists(tree, drafts.values())
    if not search.op_types:
        _note_unclaimed(tree, cpp, drafts)
    tree.left_out = list(dict.fromkeys(tree.left_out))
    return sorted(drafts.values(), key=lambda draft: draft.op_type)


def _leave_out_built_in(tree: ImportedTree) -> None:
    if any(file.startswith("vendors/") and "ops-info" in file for file in tree.files):
        kept = [file for file in tree.files if not file.startswith("built-in/")]
        if len(kept) < len(tree.files):
            tree.left_out.append("built-in: to get CANN's own operators, import that folder")
        tree.files = kept


def _defined_types(cpp: CppFiles) -> list[str]:
    """Those that have an OpDef in an op_host folder."""
    return [
        op_type
        for op_type, registrations in cpp.by_operator.items()
        if any(role == "opdef" and project_of(file) is not None for file, role in registrations)
    ]


def _ascendc_operators(tree: ImportedTree, cpp: CppFiles, search: Search) -> list[Draft]:
    if not _defined_types(cpp):
        return []
    # Only this kind of source needs the compiler's modules, which are slow to import.
    from opbuild.importers.ascendc import read_ascendc

    drafts = read_ascendc(tree, cpp, search)
    unreadable = [draft for draft in drafts if draft.mistakes]
    # Whoever names operators wants every one of them.
    if search.op_types or len(unreadable) == len(drafts):
        tree.reading.diagnostics += (item for draft in unreadable for item in draft.mistakes)
        return drafts
    # A long list is cut short, and these matter most.
    tree.left_out[:0] = map(_why_unread, unreadable)
    return [draft for draft in drafts if not draft.mistakes]


def _why_unread(draft: Draft) -> str:
    first = draft.mistakes[0]
    place = f"{first.location.file}:{first.location.line}"
    return f"{draft.op_type}: {place}: {first.code}: {first.message}"


def _declared_operators(tree: ImportedTree, cpp: CppFiles, search: Search) -> list[Draft]:
    """Those of an information library or a REG_OP."""
    libraries = InfoLibraries(tree, search.chips, search.socs)
    libraries.read(_outside_ascendc_projects(tree, cpp))
    drafts = libraries.drafts
    prototypes = _prototypes(cpp)
    defined = _defined_types(cpp)
    # Projects carry copies of CANN's headers; a prototype of their own has code beside it.
    has_entries = bool(drafts or defined)
    for op_type, [first, *_] in prototypes.items():
        has_code = any(
            file.endswith(SOURCE_SUFFIXES) and role != "plugin"
            for file, role in cpp.by_operator[op_type]
        )
        if has_code or not has_entries:
            drafts.setdefault(op_type, Draft(op_type, first.location))
    for op_type in defined:
        drafts.pop(op_type, None)

    cpp.adopt_plugins(drafts)
    kernels = KernelFiles(tree, cpp)
    for draft in drafts.values():
        keep_host_code(draft, cpp, cpp.by_operator.get(draft.op_type, ()), "")
        if candidates := prototypes.get(draft.op_type):
            _add_prototype(tree, draft, candidates)
        # A source that only gives a built-in operator other kernels leaves its prototype alone.
        is_only_kernels = bool(draft.entries) and not draft.provides & {"proto", "infer"}
        draft.keeps_builtin = is_only_kernels and is_built_in(draft.op_type, search.chips.release)
        kernels.attach(draft)
    return list(drafts.values())


def _outside_ascendc_projects(tree: ImportedTree, cpp: CppFiles) -> list[str]:
    """Within one, ops-info is what some earlier build made of the OpDef, unless it is TBE's."""
    registrations = (each for found in cpp.by_operator.values() for each in found)
    projects = {project_of(file) for file, role in registrations if role == "opdef"}
    prefixes = tuple(posixpath.join(project, "") for project in projects if project is not None)
    return [file for file in tree.files if "op_info_cfg/" in file or not file.startswith(prefixes)]


def _prototypes(cpp: CppFiles) -> dict[str, list[RegOp]]:
    found: dict[str, list[RegOp]] = {}
    for file in sorted(cpp.files, key=lambda file: file.count("/")):
        for reg_op in parse_reg_ops(file, cpp.code(file)):
            if reg_op.op_type in cpp.by_operator:
                found.setdefault(reg_op.op_type, []).append(reg_op)
    return found


def _add_prototype(tree: ImportedTree, draft: Draft, candidates: list[RegOp]) -> None:
    kept = {file for bundle in draft.bundles for file in bundle.files}
    reg_op = max(candidates, key=lambda each: each.location.file in kept)
    tree.reading.diagnostics += reg_op.mistakes
    draft.declaration = reg_op.declaration
    if "proto" not in draft.provides:
        draft.notes += [f"op.yaml does not state {what}" for what in reg_op.unstated]


def _check_found(
    tree: ImportedTree,
    cpp: CppFiles,
    drafts: Collection[str],
    wanted: Collection[str],
    known: list[str],
) -> None:
    for op_type in wanted:
        if op_type not in drafts:
            raise UserError(f"the source has no operator {op_type}: {suggest(op_type, known)}")
    if not drafts:
        is_archive = len(tree.files) == 1 and tree.files[0].endswith(_ARCHIVES)
        hint = (
            "unpack it, and import the folder"
            if is_archive
            else "opbuild reads op_host folders, ops-info INI and JSON, REG_OP headers and IR JSON"
        )
        if any(each.kernel_functions for each in cpp.outlines.values()):
            hint = "it has kernels with no OpDef, which --in-place reads"
        raise UserError(f"no operator was found in the source: {hint}")


def _note_case_lists(tree: ImportedTree, drafts: Iterable[Draft]) -> None:
    for draft in (each for each in drafts if each.op_def_inputs):
        folder = tree.root / draft.home / "tests"
        if any(any(folder.rglob(pattern)) for pattern in (TTK_FILES, ATK_FILES)):
            draft.notes.append("its TTK and ATK cases are not copied; --in-place runs them")


def _note_unclaimed(tree: ImportedTree, cpp: CppFiles, drafts: dict[str, Draft]) -> None:
    claimed = {file for draft in drafts.values() for each in draft.bundles for file in each.files}
    declared = {*drafts, *_defined_types(cpp)}
    for op_type, registrations in cpp.by_operator.items():
        for file, _ in registrations:
            if not file.endswith(SOURCE_SUFFIXES) or file in claimed:
                continue
            if "op_kernel_aicpu/" in file:
                tree.left_out.append(f"{file}: an AI CPU kernel is imported only with an INI")
            elif op_type not in declared:
                tree.left_out.append(
                    f"{file}: it is for {op_type}, which the source does not declare"
                )
    if any(draft.host_files for draft in drafts.values()):
        tree.left_out += [
            f"{name}: host code that includes a header from it needs that header copied in"
            for name in ("metadef", "external", "third_party")
            if (tree.root / name).is_dir()
        ]
    tree.left_out += [
        f"{file}: no OpDef has this kernel; --in-place compiles it, and `args:` launches it"
        for file in direct_kernels(cpp, claimed)
    ]
    passes = {
        posixpath.dirname(file)
        for file in cpp.files
        if file not in claimed and "_FUSION_PASS(" in cpp.code(file)
    }
    tree.left_out += [
        f"{folder}: opbuild does not build fusion passes" for folder in sorted(passes)
    ]
    tree.left_out += [
        f"{file}: opbuild does not ship Caffe layer definitions"
        for file in tree.by_name.get("custom.proto", ())
    ]
