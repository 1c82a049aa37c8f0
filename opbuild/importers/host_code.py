"""Keeps an operator's hand-written host C++, and restates the plugins that only map a name."""

import re
from collections.abc import Sequence

from opbuild.importers.cpp_files import CppFiles, Registration
from opbuild.importers.draft import Draft
from opbuild.model.operator import SOURCE_SUFFIXES

# What msopgen generates, with all blanks removed.
_AUTOMATIC_PLUGIN = re.compile(
    r'(?:#include"[\w/.]+")+namespacedomi\{REGISTER_CUSTOM_OP\("(\w+)"\)'
    r'\.FrameworkType\((?:domi::)?TENSORFLOW\)\.OriginOpType\("(\w+)"\)'
    r"\.ParseParams(?:ByOperatorFn\(AutoMappingByOpFn\)|Fn\(AutoMappingFn\))"
    r"(?:\.ImplyType\((?:domi::)?ImplyType::\w+\))?;\};?"
)


def keep_host_code(
    draft: Draft,
    cpp: CppFiles,
    registrations: Sequence[Registration],
    base: str,
    more_sources: Sequence[str] = (),
    include: Sequence[str] = (),
) -> None:
    """A header counts only if a source includes it, since the vendor's build compiles no other."""
    seeds = list(more_sources)
    plugins = [file for file, role in registrations if role == "plugin"]
    for file, role in registrations:
        automatic = role == "plugin" and _AUTOMATIC_PLUGIN.fullmatch(
            "".join(cpp.code(file).split())
        )
        if automatic and automatic[1] == draft.op_type and len(plugins) == 1:
            draft.plugins["tensorflow"] = {"op": automatic[2]}
        elif role != "aicpu" and file.endswith(SOURCE_SUFFIXES):
            seeds.append(file)
    if not seeds:
        return
    bundle = cpp.bundle(seeds, base, include)
    draft.bundles.append(bundle)
    # A source that another includes would be compiled twice.
    compiled = set(bundle.files) - bundle.included
    draft.host_files = sorted(file for file in compiled if file.endswith(SOURCE_SUFFIXES))
    for file, role in registrations:
        if file in bundle.files and role != "aicpu" and role != "other" and role != "execute":
            draft.provides.add(role)
