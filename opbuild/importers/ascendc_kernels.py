"""Finds the file and the entry of Ascend C kernels."""

import posixpath
from collections.abc import Callable, Collection, Sequence

from opbuild.importers.cmake_options import OwnBuild
from opbuild.importers.cpp_files import CppFiles
from opbuild.importers.draft import Draft, KernelChoice
from opbuild.importers.file_names import named, project_of, stem_of
from opbuild.importers.search import Search
from opbuild.model.operator import SOURCE_SUFFIXES


def add_kernels(
    cpp: CppFiles, search: Search, draft: Draft, build_for: Callable[[str], OwnBuild]
) -> None:
    """Also writes the kernel's names into each entry that left them to the vendor's rule."""
    folder = posixpath.join(draft.home, "op_kernel/")
    files = [f for f in cpp.files if f.startswith(folder) and f.endswith(SOURCE_SUFFIXES)]
    entries = {file: kernel_functions(cpp, file, draft.home) for file in files}
    # Of files that are named alike, some are only parts that another includes.
    files.sort(key=lambda file: (not entries[file], file.count("/")))
    unread: list[str] = []
    for soc, entry in draft.entries.items():
        build = build_for(soc)
        unread += build.kernel.unread
        module = entry.get("opFile", {}).get("value", draft.op_type)
        file: str | None = f"{folder}{build.kernel_file}"
        if file not in files:
            file = _kernel_file(module, files, [each for each in files if entries[each]])
        if file is None:
            draft.notes.append(f"op_kernel has no file for {soc}")
            continue
        function = entry.get("opInterface", {}).get("value") or named(draft.op_type, entries[file])
        function = function or stem_of(file)
        draft.kernels[soc] = kernel_choice(cpp, search, draft, build, file)._replace(entry=function)
        entry["opFile"] = {"value": stem_of(file)}
        entry["opInterface"] = {"value": function}
    if unread:
        words = " ".join(dict.fromkeys(unread))
        draft.notes.append(f"CMake may give the kernel {words}: state that under `compile:`")
    if draft.bundles:
        # Host and kernel may have a header in common, which must stay one file.
        base = posixpath.commonpath([bundle.base for bundle in draft.bundles])
        draft.bundles = [bundle._replace(base=base) for bundle in draft.bundles]


def kernel_choice(
    cpp: CppFiles, search: Search, draft: Draft, build: OwnBuild, file: str
) -> KernelChoice:
    """The draft gains the kernel's files."""
    include = (*search.compile.kernel.include, *build.kernel.include)
    bundle = cpp.bundle([file], draft.home, include, linked=False)
    draft.bundles += [bundle] if bundle not in draft.bundles else []
    options = build.kernel.with_headers(bundle.headers)
    return KernelChoice("ascendc", file, auto_sync=build.kernel.auto_sync, options=options)


def kernel_functions(cpp: CppFiles, file: str, home: str) -> dict[str, str]:
    files = cpp.bundle([file], home, linked=False).files
    return {name: name for each in files for name in cpp.outline(each).kernel_functions}


def direct_kernels(cpp: CppFiles, claimed: Collection[str]) -> list[str]:
    """The sources that have a kernel, and belong to no operator with an OpDef."""
    registrations = (each for found in cpp.by_operator.values() for each in found)
    defining = {project_of(file) for file, role in registrations if role == "opdef"} - {None}
    files = [
        file
        for file in cpp.files
        if file.endswith(SOURCE_SUFFIXES) and cpp.outline(file).kernel_functions
        if file not in claimed and project_of(file, "kernel") not in defining
    ]
    parts = cpp.bundle(files, "", linked=False).included
    return [file for file in files if file not in parts]


def _kernel_file(module: str, files: Sequence[str], with_entry: Sequence[str]) -> str | None:
    """`files` come likeliest first. A macro may hide the entry, so every file can be chosen."""
    by_stem: dict[str, str] = {}
    for file in files:
        by_stem.setdefault(stem_of(file), file)
    return named(module, by_stem) or (with_entry[0] if len(with_entry) == 1 else None)
