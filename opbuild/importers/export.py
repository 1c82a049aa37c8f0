"""`opbuild export`: op_host and op_kernel folders for the vendor's Ascend C build.

That build compiles each source directly in op_host three times, with no include path of ours:
plain for the OpDef, with OP_PROTO_LIB for inference, and with OP_TILING_LIB for tiling.
"""

import hashlib
import json
import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec.structs import replace

from opbuild.emit.cpp import author_sources, host_libraries, host_sources
from opbuild.emit.cpp.operators import operator_folder
from opbuild.importers.staging import staged
from opbuild.model.diagnostic import UserError, suggest
from opbuild.model.names import snake_case
from opbuild.model.operator import SOURCE_SUFFIXES, Operator
from opbuild.model.project import Project
from opbuild.package import layout
from opbuild.store.trees import files_below

# The hash of each exported file, by which a later export knows what it may replace.
RECORD = ".opbuild-export.json"

_IN_LIBRARIES = "defined(OP_PROTO_LIB) || defined(OP_TILING_LIB)"
# When each generated source is compiled. OP_ADD would register empty functions over ours.
_CONDITIONS = {
    "op_def": f"!({_IN_LIBRARIES})",
    "rules": _IN_LIBRARIES,
    "infer": "defined(OP_PROTO_LIB)",
    "tiling": "defined(OP_TILING_LIB)",
}
_RUNTIME_CONDITIONS = {
    "units/runtime_core.cpp": _IN_LIBRARIES,
    "units/runtime_infer_contexts.cpp": _CONDITIONS["infer"],
    "units/runtime_tiling_context.cpp": _CONDITIONS["tiling"],
}
_OWN_HEADER = re.compile(r'(?<=#include ")(?=(?:rules|tiling_data)\.h")')
_PLATFORM_HEADER = """\
// CANN 8.1 keeps this header outside the include path of the vendor's build.
#if __has_include(<platform/platform_infos_def.h>)
#include <platform/platform_infos_def.h>
#else
#include <experiment/platform/platform/platform_infos_def.h>
#endif
"""


def ascendc_part(project: Project, op_types: Collection[str]) -> Project:
    """The operators that have Ascend C kernels, on the SoCs that have them."""
    narrowed = (
        replace(op, socs=tuple(filter(layout.is_ascendc, op.socs))) for op in project.operators
    )
    operators = {op.type: op for op in narrowed if op.socs}
    for op_type in op_types:
        if op_type not in operators:
            is_declared = any(op.type == op_type for op in project.operators)
            hint = "`doit package` ships it" if is_declared else suggest(op_type, operators)
            raise UserError(f"there is no Ascend C operator {op_type}: {hint}")
    if not operators:
        raise UserError("the project has no Ascend C operator; `doit package` ships the others")
    chosen = (op for op in operators.values() if not op_types or op.type in op_types)
    return Project(project.settings, tuple(chosen))


def exported_files(project: Project, root: Path) -> dict[str, bytes]:
    """`project` comes from `ascendc_part`."""
    generated = host_sources(project)
    files: dict[str, bytes] = {}
    for operator in project.operators:
        for path, content in (
            *_generated_host(operator, generated),
            *_own_host(operator, root),
            *_kernels(operator, project.settings.vendor, root),
        ):
            if files.setdefault(path, content) != content:
                hint = "rename one, or export them apart with --op"
                raise UserError(f"{operator.type} and another operator both need {path}: {hint}")
    if any(path.endswith("_rules.cpp") for path in files):
        files |= dict(_runtime(project, generated))
    return dict(sorted(files.items()))


def _generated_host(operator: Operator, generated: dict[str, str]) -> Iterator[tuple[str, bytes]]:
    folder, prefix = operator_folder(operator.type), f"{snake_case(operator.type)}_"
    own = {
        posixpath.basename(path): text
        for path, text in generated.items()
        if posixpath.dirname(path) == folder
    }
    if "opdef" not in operator.host.provides and "op_def.cpp" not in own:
        raise UserError(f"{operator.type} has an attribute of a type that OpDef lacks")
    needs_rules = "infer.cpp" in own or "tiling.cpp" in own
    for name, text in own.items():
        kind = "op_def" if name.startswith("op_def") else re.split(r"[._]", name)[0]
        if kind == "op_def" or (kind in _CONDITIONS and needs_rules):
            flat = _OWN_HEADER.sub(prefix, text)
            content = _only_if(_CONDITIONS[kind], flat) if name.endswith(".cpp") else flat.encode()
            yield f"op_host/{prefix}{name}", content


def _own_host(operator: Operator, root: Path) -> Iterator[tuple[str, bytes]]:
    """The author's files keep their places in a subfolder, so that their includes still work."""
    for path, content in author_sources(root, [operator.host]).items():
        is_listed = path.partition("/")[2] in operator.host.files
        if b"REGISTER_CUSTOM_OP" in content:
            continue
        yield f"op_host/{path}", content
        if is_listed and path.endswith(SOURCE_SUFFIXES):
            name = re.sub(r"\W", "_", posixpath.splitext(path)[0], flags=re.ASCII)
            line = f'#include "{path}"\n'
            # The OpDef's library is not linked with the registry that IMPL_OP needs.
            is_apart = b"IMPL_OP" in content and b"OP_ADD" not in content
            yield (
                f"op_host/{name}.cpp",
                _only_if(_IN_LIBRARIES, line) if is_apart else line.encode(),
            )


def _kernels(operator: Operator, vendor: str, root: Path) -> Iterator[tuple[str, bytes]]:
    installed = f"{layout.dynamic_folder(vendor)}/"
    for path, source in layout.shipped_files(vendor, operator).items():
        yield f"op_kernel/{path.removeprefix(installed)}", (root / source).read_bytes()
    for config in operator.socs:
        if len({(kernel.file, kernel.entry) for kernel in config.kernels}) > 1:
            hint = "choose between them with a tiling key"
            raise UserError(f"the vendor's build takes one kernel for {operator.type}: {hint}")
        place = layout.installed_kernel(vendor, config, config.kernels[0]).removeprefix(installed)
        sought = f"{config.entry.get('opFile', {}).get('value', snake_case(operator.type))}.cpp"
        if place != sought:
            yield f"op_kernel/{sought}", f'#include "{place}"\n'.encode()


def _runtime(project: Project, generated: dict[str, str]) -> Iterator[tuple[str, bytes]]:
    units = {unit.source: unit for each in host_libraries(project) for unit in each.units}
    members = set()
    for source, condition in _RUNTIME_CONDITIONS.items():
        if source in units:
            members |= set(units[source].members)
            yield (
                f"op_host/opbuild_{posixpath.basename(source)}",
                _only_if(condition, generated[source]),
            )
    for path, text in generated.items():
        if path in members or (path.startswith("runtime/") and path.endswith(".h")):
            yield f"op_host/{path}", text.encode()
    yield "op_host/runtime/platform/platform_infos_def.h", _PLATFORM_HEADER.encode()


def _only_if(condition: str, text: str) -> bytes:
    return f"#if {condition}\n{text}#endif\n".encode()


def write_export(files: dict[str, bytes], folder: Path) -> None:
    """Replaces what an earlier export wrote and nobody changed since, and nothing else."""
    with staged(folder) as stage:
        stage.outdated = _untouched_files(folder)
        for path, content in files.items():
            stage.write(path, content)
        hashes = {path: _hash(content) for path, content in files.items()}
        stage.write(RECORD, json.dumps(hashes, indent=1))


def _untouched_files(folder: Path) -> list[str]:
    if not (folder / RECORD).is_file():
        return []
    try:
        hashes = dict(json.loads((folder / RECORD).read_bytes()))
    except (ValueError, TypeError):
        raise UserError(f"{folder / RECORD} is damaged; export into an empty folder") from None
    present = (path for top in ("op_host", "op_kernel") for path in files_below(folder, top))
    untouched = (
        path for path in present if hashes.get(path) == _hash((folder / path).read_bytes())
    )
    return [RECORD, *untouched]


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
