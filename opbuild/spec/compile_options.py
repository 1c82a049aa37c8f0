"""Reads `compile`, and gives it to the kernels that it applies to."""

import os
import re
from collections.abc import Iterator

from msgspec.structs import replace

from opbuild.model.compile_options import CompileOptions, CompileSides
from opbuild.model.operator import Kernel
from opbuild.spec.node import Fields, Node, fields_of, items_of
from opbuild.spec.reading import Reading, project_path
from opbuild.spec.sources import Sources
from opbuild.store.places import is_ignored

_MACRO_FLAG = re.compile(r"-D([A-Za-z_]\w*)(?:=(.*))?", re.ASCII | re.DOTALL)
_NAMES_A_PATH = ("-I", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "@")
_BREAKS_A_LINE = re.compile(r"[\x00-\x1f\x7f]|\\ *$")
_AUTO_SYNC = re.compile(r"--cce-auto-sync(?:=(\w+))?")


def read_compile(
    reading: Reading, folder: str, scope: Fields, inherited: CompileSides
) -> CompileSides:
    """`scope` is the mapping that may have the key, and `folder` is where its paths start."""
    if "compile" not in scope:
        return inherited
    fields = scope["compile"].fields()
    both = _read_options(reading, folder, fields)
    kernel, host = (
        both.then(_read_options(reading, folder, fields_of(fields, side)))
        for side in ("kernel", "host")
    )
    return inherited.then(CompileSides(kernel, host))


def with_options(sources: Sources, kernel: Kernel, options: CompileOptions) -> Kernel:
    if kernel.mode not in ("ascendc", "aicpu") or options == kernel.compile:
        return kernel
    if options.include or options.headers:
        found = sources.helpers_of(kernel.file, kernel.helpers, options)
        kernel = replace(kernel, helpers=tuple(sorted(found)))
    settings = [match[1] for match in map(_AUTO_SYNC.fullmatch, options.flags) if match]
    others = tuple(flag for flag in options.flags if not _AUTO_SYNC.fullmatch(flag))
    auto_sync = kernel.auto_sync and settings[-1:] != ["off"]
    return replace(kernel, compile=replace(options, flags=others), auto_sync=auto_sync)


def _read_options(reading: Reading, folder: str, fields: Fields) -> CompileOptions:
    include = [_read_folder(reading, folder, item) for item in items_of(fields, "include")]
    defines = {
        name: _one_line(reading, _macro_text(node), node)
        for name, node in fields_of(fields, "defines").items()
    }
    flags = []
    for item in items_of(fields, "flags"):
        if macro := _MACRO_FLAG.fullmatch(item.text):
            defines[macro[1]] = _one_line(reading, "1" if macro[2] is None else macro[2], item)
        elif item.text.startswith("-I") and item.text != "-I":
            include.append(_read_folder(reading, folder, item, "-I"))
        else:
            flags += _read_flag(reading, item)
    return CompileOptions(tuple(filter(None, include)), tuple(defines.items()), tuple(flags))


def _read_folder(reading: Reading, folder: str, node: Node, prefix: str = "") -> str | None:
    name = node.text.removeprefix(prefix)
    path = project_path(folder, name)
    if os.path.isabs(path):
        message = f"{name} is an absolute path, so no other machine could build this"
        hint = f"write the path from {folder or 'the project'}; the headers that are used then ship"
        reading.report("file-outside", node.location, message, hint)
        return None
    witness = next(_files_in(reading, path), None) if name.isprintable() else None
    if witness is None:
        reading.files.update([path] if name.isprintable() else [])
        message = f"there is no folder {name!r} with files in it"
        hint = f"paths are relative to {folder or 'the project'}"
        reading.report("missing-file", node.location, message, hint)
        return None
    # The folder may be large, and one file tells that it is still there.
    reading.files.add(witness)
    return path


def _files_in(reading: Reading, folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(reading.root / folder):
        folders.sort()
        below = os.path.relpath(parent, reading.root / folder)
        visible = (name for name in sorted(names) if not is_ignored(name))
        yield from (os.path.normpath(os.path.join(folder, below, name)) for name in visible)


def _macro_text(node: Node) -> str:
    """YAML also has True and TRUE, and C++ has not."""
    return node.text.lower() if isinstance(node.value, bool) else node.text


def _one_line(reading: Reading, value: str, node: Node) -> str:
    if not _BREAKS_A_LINE.search(value):
        return value
    message = "a macro's value must be one line, which does not end in a backslash"
    reading.report("bad-value", node.location, message, "define a longer macro in a header")
    return ""


def _read_flag(reading: Reading, node: Node) -> list[str]:
    flag = node.text
    if flag.startswith(_NAMES_A_PATH):
        message = f"the files that '{flag}' leads to would not ship"
        hint = "list the folder under `include`, and #include the header"
    elif flag.startswith("-D"):
        message = f"'{flag}' does not give a macro's name and value"
        hint = "write it under `defines`; a macro with parameters belongs in a header"
    elif not flag.isprintable() or " " in flag:
        message = f"{flag!r} is not one word"
        hint = "give each word its own item, as in [-mllvm, -cce-aicore-jump-expand=true]"
    else:
        return [flag]
    reading.report("bad-value", node.location, message, hint)
    return []
