"""Reads `kernel` and `tiling`."""

import os.path
from itertools import pairwise

from msgspec.structs import replace

from opbuild.model.diagnostic import suggest
from opbuild.model.operator import SOURCE_SUFFIXES, Kernel
from opbuild.model.tiling import DEFAULT_MAX_TILING_BYTES, CompileInfoField, Tiling, TilingField
from opbuild.model.tiling_layout import FIELD_DTYPES
from opbuild.spec.node import Fields, Node, expression_of, fields_of, items_of, text_of, value_of
from opbuild.spec.prototype import read_lets
from opbuild.spec.reading import Reading, project_path
from opbuild.spec.sources import Sources
from opbuild.spec.vocabulary import read_dtype


def read_file_name(reading: Reading, folder: str, node: Node, name: str = "") -> str | None:
    """The project-relative path of a file that must exist. `name` is a part of the node's text."""
    name = name or node.text
    file = project_path(folder, name)
    if "\0" not in file and reading.exists(file):
        return file
    siblings = reading.names_in(folder)
    hint = f"paths are relative to {folder}; {suggest(name, siblings)}"
    reading.report("missing-file", node.location, f"there is no file '{name}'", hint)
    return None


def read_kernels(sources: Sources, folder: str, node: Node) -> tuple[Kernel, ...]:
    kernels = tuple(_read_kernel(sources, folder, item) for item in node.each())
    for kernel in kernels:
        if kernel.mode == "aicpu" and kernel.when is not None:
            message = "CANN cannot choose among AI CPU kernels"
            hint = "branch inside Compute, or state the condition under `verify`"
            sources.reading.report("bad-value", kernel.when.location, message, hint)
    for kernel, following in pairwise(kernels):
        if kernel.when is None:
            message = "this kernel is never chosen: the one before it has no `when`"
            hint = "give each kernel but the last a `when` condition"
            sources.reading.report("unreachable-kernel", following.location, message, hint)
        if {kernel.mode, following.mode} - {"dsl", "tik"} and kernel.mode != following.mode:
            message = f"one list cannot hold {kernel.mode} and {following.mode} kernels"
            hint = "use one mode for each SoC; an AI CPU kernel goes in soc/aicpu.yaml"
            sources.reading.report("mixed-modes", following.location, message, hint)
    return kernels


def with_tiling(kernels: tuple[Kernel, ...], tiling: Tiling | None) -> tuple[Kernel, ...]:
    return tuple(_with_tiling(kernel, kernel.tiling or tiling) for kernel in kernels)


def _with_tiling(kernel: Kernel, tiling: Tiling | None) -> Kernel:
    """The scalar arguments of a launch are computed, and passed, as its last fields."""
    if scalars := [each for each in kernel.args or () if isinstance(each, TilingField)]:
        tiling = tiling or Tiling(kernel.location)
        tiling = replace(tiling, fields=(*tiling.fields, *scalars))
    return kernel if tiling is None or kernel.mode == "aicpu" else replace(kernel, tiling=tiling)


def _read_kernel(sources: Sources, folder: str, node: Node) -> Kernel:
    reading, fields = sources.reading, node.fields()
    file = project_path(folder, fields["file"].text)
    helpers = [read_file_name(reading, folder, item) for item in items_of(fields, "helpers")]
    kernel = Kernel(
        mode=fields["mode"].value,
        file=file,
        entry=text_of(fields, "entry", _stem(file)),
        location=fields["file"].location,
        when=expression_of(fields, "when"),
        tiling=read_tiling(reading, fields.get("tiling")),
        auto_sync=bool(value_of(fields, "auto_sync", True)),
        args=_read_args(reading, fields["args"]) if "args" in fields else None,
    )
    if "args" in fields and kernel.mode != "ascendc":
        message = "only an Ascend C kernel is launched directly"
        reading.report("bad-value", fields["args"].key_location, message, "remove `args`")
    if read_file_name(reading, folder, fields["file"]) is None:
        return kernel
    _check_file_name(reading, kernel)
    found = sources.helpers_of(file, filter(None, helpers))
    return replace(kernel, helpers=tuple(sorted(found)))


def _read_args(reading: Reading, node: Node) -> tuple[str | TilingField, ...]:
    return tuple(
        _read_field(reading, f"argument_{number}", item, "int64") if item.is_mapping else item.text
        for number, item in enumerate(node.each(), 1)
    )


def with_calls(sources: Sources, kernel: Kernel) -> Kernel:
    """Notes the calls that decide how CANN must launch it, once all its helpers are known."""
    files = (kernel.file, *kernel.helpers)
    if kernel.mode == "ascendc" and any(sources.names(file, "SyncAll") for file in files):
        return replace(kernel, has_sync_all=True)
    if kernel.mode == "tik" and any(sources.names(file, "InputScalar") for file in files):
        return replace(kernel, has_input_scalars=True)
    return kernel


def _check_file_name(reading: Reading, kernel: Kernel) -> None:
    suffixes = (".py",) if kernel.mode in ("dsl", "tik") else SOURCE_SUFFIXES
    if not kernel.file.endswith(suffixes):
        message = f"a {kernel.mode} kernel is a {suffixes[0]} file"
        reading.report("bad-name", kernel.location, message, "check `mode` and `file`")
    elif not (_stem(kernel.file).isidentifier() and _stem(kernel.file).isascii()):
        message = f"CANN cannot import a kernel named '{_stem(kernel.file)}'"
        hint = "name the file with ASCII letters, digits and underscores"
        reading.report("bad-name", kernel.location, message, hint)


def _stem(file: str) -> str:
    return os.path.splitext(os.path.basename(file))[0]


def read_tiling(reading: Reading, node: Node | None) -> Tiling | None:
    if node is None:
        return None
    fields = node.fields()
    default_dtype = _read_field_dtype(reading, fields, "int64")
    return Tiling(
        location=node.key_location,
        lets=read_lets(fields),
        fields=tuple(
            _read_field(reading, name, value, default_dtype)
            for name, value in fields_of(fields, "data").items()
        ),
        block_dim=expression_of(fields, "block_dim"),
        key=expression_of(fields, "key"),
        workspace_bytes=tuple(item.expression() for item in items_of(fields, "workspace")),
        max_bytes=int(value_of(fields, "max_bytes", DEFAULT_MAX_TILING_BYTES)),
        schedule_mode=int(fields["schedule_mode"].value) if "schedule_mode" in fields else None,
        placements=tuple(value_of(fields, "placements", ["host"])),
        compile_info=tuple(
            CompileInfoField(name, kind.value, kind.key_location)
            for name, kind in fields_of(fields, "compile_info").items()
        ),
    )


def _read_field(reading: Reading, name: str, node: Node, default_dtype: str) -> TilingField:
    fields = node.fields()
    return TilingField(
        name=name,
        dtype=_read_field_dtype(reading, fields, default_dtype),
        value=fields.get("value", node).expression(),
        location=node.key_location,
        count=int(fields["count"].value) if "count" in fields else None,
    )


def _read_field_dtype(reading: Reading, fields: Fields, default: str) -> str:
    if "type" not in fields:
        return default
    node = fields["type"]
    dtype = read_dtype(reading, node.text, node.location)
    if dtype in FIELD_DTYPES:
        return dtype
    hint = f"choose from {', '.join(FIELD_DTYPES)}"
    reading.report("bad-value", node.location, f"a tiling field cannot be {dtype}", hint)
    return default
