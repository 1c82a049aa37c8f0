"""Compiles the files that an operator lists under `host:`."""

import os.path
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from opbuild.model.operator import HostSources, Operator
from opbuild.model.project import Project
from opbuild.native import host
from opbuild.native.cache import CompileCache, compile_cache
from opbuild.native.compile_errors import CompileError
from opbuild.native.host.definition import OpDefinition
from opbuild.sim import KernelError

# A plugin needs the parser's headers, and has no part in running an operator.
_REGISTERS_PLUGIN = ("REGISTER_CUSTOM_OP",)
_LAUNCHES_WHEN_EMPTY = ("LaunchWithZeroEleOutputTensors", "true")

# A worker loads each library once.
_libraries: dict[tuple[Path, str, HostSources], host.HostLibrary] = {}


def library_of(
    project: Project, root: Path, operator: Operator, family: str | None = None
) -> host.HostLibrary:
    """Raises KernelError or HostError."""
    sources = operator.host.sources_for(family)
    key = root, operator.type, sources
    if key not in _libraries:
        _libraries[key] = _built(project, compile_cache(root), operator, sources)
    return _libraries[key]


def launches_when_empty(project: Project, root: Path, operator: Operator) -> bool:
    """Whether its OpDef asks CANN to launch the kernel for empty outputs too."""
    word = _LAUNCHES_WHEN_EMPTY[0].encode()
    files = operator.host.sources_for(None).files
    sources = [file for file in files if word in (root / file).read_bytes()]
    if not sources:
        # Then the operator's tests may need no compiler.
        return False
    cache = compile_cache(root)
    options = _options(project, cache, operator)
    return bool(host.sources_using(_LAUNCHES_WHEN_EMPTY, cache, sources, **options))


def own_definition(project: Project, root: Path, operator: Operator) -> OpDefinition | None:
    """None if its OpDef is generated. Raises as `library_of`."""
    if "opdef" not in operator.host.provides and operator.home is None:
        return None
    registered = library_of(project, root, operator).operators.get(operator.type)
    return registered.definition if registered else None


def scalar_inputs(project: Project, root: Path, operator: Operator) -> dict[str, bool]:
    """Those that its OpDef marks: False for Scalar, True for ScalarList. Raises as `library_of`."""
    definition = own_definition(project, root, operator)
    inputs = definition.base.inputs if definition else ()
    return {each.name: each.is_scalar_list for each in inputs if each.is_scalar}


def _built(
    project: Project, cache: CompileCache, operator: Operator, sources: HostSources
) -> host.HostLibrary:
    options = _options(project, cache, operator)
    plugins = host.sources_using(_REGISTERS_PLUGIN, cache, sources.files, **options)
    others = [file for file in sources.files if file not in plugins]
    options["headers"] = operator.host.compile.headers
    options["spares"] = host.Spares(sources.spare, sources.foreign)
    try:
        return host.HostLibrary(cache, host.build_host(cache, others, **options))
    except CompileError as error:
        raise KernelError(*error.findings) from None


def _options(project: Project, cache: CompileCache, operator: Operator) -> dict[str, Any]:
    # In place, each header is known. A source then compiles alike for all operators that need it.
    beside = dict.fromkeys(
        () if operator.host.by_soc else map(os.path.dirname, operator.host.files)
    )
    generated = _generated_headers(project, cache, operator)
    return {
        "include_dirs": [*operator.host.compile.include, *beside, *generated],
        "flags": cache.flags_for(operator.host.compile),
        "cann": project.settings.cann,
    }


def _generated_headers(project: Project, cache: CompileCache, operator: Operator) -> Iterator[str]:
    """The folders of the generated headers that the author's code may include."""
    if {"opdef", "proto"} & set(operator.host.provides):
        return
    from opbuild.emit.cpp import operator_sources

    for path, text in operator_sources(operator, project.settings.cann).items():
        if os.path.basename(path) in ("proto.h", "tiling_data.h"):
            yield str(cache.generated(os.path.basename(path), text).parent)
