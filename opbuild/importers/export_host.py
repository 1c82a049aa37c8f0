"""The op_host folder of an export.

The vendor's build compiles each source directly in that folder three times, with no include path
of ours: plain for the OpDef, with OP_PROTO_LIB for inference, and with OP_TILING_LIB for tiling.
"""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from opbuild.emit.cpp import host_libraries
from opbuild.emit.cpp.author_files import INCLUDE, search_places, sought_files, tree_path
from opbuild.emit.cpp.operators import operator_folder
from opbuild.model.diagnostic import UserError
from opbuild.model.names import snake_case
from opbuild.model.operator import SOURCE_SUFFIXES, Operator
from opbuild.model.project import Project

_RUNTIME_HEADER = "opbuild/runtime.h"
_RUNTIME_SOURCE = "opbuild/runtime.cpp"

_IN_LIBRARIES = "defined(OP_PROTO_LIB) || defined(OP_TILING_LIB)"
# OP_ADD would register empty functions over ours. The simulator's one build defines both macros.
_IN_OP_DEF = "defined(OP_PROTO_LIB) == defined(OP_TILING_LIB)"
_IN_INFERENCE = "defined(OP_PROTO_LIB)"
_IN_TILING = "defined(OP_TILING_LIB)"
_RUNTIME_CONDITIONS = {
    "units/runtime_core.cpp": _IN_LIBRARIES,
    "units/runtime_infer_contexts.cpp": _IN_INFERENCE,
    "units/runtime_tiling_context.cpp": _IN_TILING,
}
_QUOTED_INCLUDE = re.compile(r'^#include "([^"\n]+)"\n', re.MULTILINE)
_NAMESPACE = re.compile(r"^namespace rules(?= \{$)|(?<=^\}  // )namespace rules$", re.MULTILINE)
_PLATFORM_INCLUDE = '#include "platform/platform_infos_def.h"\n'
_PLATFORM_ANYWHERE = """\
// CANN 8.1 keeps this header outside the include path of the vendor's build.
#if __has_include(<platform/platform_infos_def.h>)
#include <platform/platform_infos_def.h>
#else
#include <experiment/platform/platform/platform_infos_def.h>
#endif
"""


class _Joiner:
    """Puts generated headers in the place of their #include lines, each only once."""

    def __init__(self, generated: Mapping[str, str]) -> None:
        self._generated = generated
        self._seen: set[str] = set()

    def text(self, path: str) -> str:
        if path in self._seen:
            return ""
        self._seen.add(path)

        def expand(line: re.Match[str]) -> str:
            header = posixpath.join(posixpath.dirname(path), line[1])
            return self.text(header) if header in self._generated else line[0]

        # Once imported, this code shares libraries with the runtime of that project's own package.
        apart = _NAMESPACE.sub("namespace exported", self._generated[path])
        return _QUOTED_INCLUDE.sub(expand, apart)


def generated_host(operator: Operator, generated: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
    """One source for all that is generated of an operator."""
    folder = operator_folder(operator.type)
    op_defs = [path for path in generated if path.startswith(f"{folder}/op_def")]
    if "opdef" not in operator.host.provides and not op_defs:
        raise UserError(f"{operator.type} has an attribute of a type that OpDef lacks")
    joiner = _Joiner(generated)

    def part(condition: str, *paths: str) -> str:
        return _only_if(condition, "".join(joiner.text(p) for p in paths if p in generated))

    infer, tiling = f"{folder}/infer.cpp", f"{folder}/tiling.cpp"
    needs_rules = infer in generated or tiling in generated
    text = (
        part(_IN_OP_DEF, *op_defs)
        + (part(_IN_LIBRARIES, f"{folder}/rules.cpp") if needs_rules else "")
        + part(_IN_INFERENCE, infer)
        + part(_IN_TILING, tiling)
    )
    text = re.sub(r'(?<=^#include ")runtime/[^"]+', _RUNTIME_HEADER, text, flags=re.MULTILINE)
    if text:
        yield f"{snake_case(operator.type)}.cpp", text.encode()


def runtime(
    project: Project, generated: Mapping[str, str], sources: Mapping[str, bytes]
) -> Iterator[tuple[str, bytes]]:
    """What the operators' `sources` need of it, as one header and one source."""
    if not any(f'#include "{_RUNTIME_HEADER}"'.encode() in text for text in sources.values()):
        return
    units = {unit.source: unit for each in host_libraries(project) for unit in each.units}
    parts = {
        when: units[name].members for name, when in _RUNTIME_CONDITIONS.items() if name in units
    }
    joiner = _Joiner(generated)
    header = joiner.text("runtime/declaration.h") + joiner.text("runtime/contexts.h")
    # A header that two of the parts need must be there when only one of them is compiled.
    included = (
        f"runtime/{name}"
        for members in parts.values()
        for member in members
        for name in _QUOTED_INCLUDE.findall(generated[member])
    )
    shared = "".join(joiner.text(path) for path in included if path in generated)
    source = _only_if(_IN_LIBRARIES, f'#include "runtime.h"\n{shared}') + "".join(
        _only_if(when, "".join(map(joiner.text, members))) for when, members in parts.items()
    )
    yield _RUNTIME_HEADER, header.encode()
    yield _RUNTIME_SOURCE, source.replace(_PLATFORM_INCLUDE, _PLATFORM_ANYWHERE).encode()
    yield "opbuild_runtime.cpp", f'#include "{_RUNTIME_SOURCE}"\n'.encode()


def authors_host(
    operator: Operator, generated: Mapping[str, str], root: Path
) -> Iterator[tuple[str, bytes]]:
    """The author's files keep their places in a subfolder, so that their includes still work."""
    host = operator.host
    plugins = dict(host.plugin_files)
    for file in sorted(sought_files(root, host)):
        if file in plugins or not (root / file).is_file():
            continue
        content = (root / file).read_bytes()
        yield from _without_include_path(operator, generated, root, file, content)
        if file in host.files and file.endswith(SOURCE_SUFFIXES):
            text = f'{host.compile.macro_lines}#include "{tree_path(file)}"\n'
            # The OpDef's library is not linked with the registry that IMPL_OP needs.
            is_apart = b"IMPL_OP" in content and b"OP_ADD" not in content
            yield (
                compiled_name(file),
                (_only_if(_IN_LIBRARIES, text) if is_apart else text).encode(),
            )


def compiled_name(file: str) -> str:
    """Of the source directly in op_host that includes this file of the author's."""
    stem = posixpath.splitext(tree_path(file))[0]
    return re.sub(r"\W", "_", stem, flags=re.ASCII) + ".cpp"


def _without_include_path(
    operator: Operator, generated: Mapping[str, str], root: Path, file: str, content: bytes
) -> Iterator[tuple[str, bytes]]:
    """The file, naming each header by its path from there, and the generated ones that it uses."""
    path = tree_path(file)
    used: dict[str, bytes] = {}

    def respell(line: re.Match[bytes]) -> bytes:
        places = search_places(root, operator.host, file, line[1])
        found = next((tree_path(place) for place in places if (root / place).is_file()), None)
        name = os.fsdecode(line[1][1:-1])
        if found is None and (text := generated.get(f"{operator_folder(operator.type)}/{name}")):
            found = f"{snake_case(operator.type)}_{name}"
            used[found] = text.encode()
        if found is None:
            return line[0]
        relative = posixpath.relpath(f"/{found}", posixpath.dirname(f"/{path}"))
        return line[0].removesuffix(line[1]) + b'"%b"' % os.fsencode(relative)

    yield path, INCLUDE.sub(respell, content)
    yield from used.items()


def _only_if(condition: str, text: str) -> str:
    return f"#if {condition}\n{text}#endif\n" if text else ""
