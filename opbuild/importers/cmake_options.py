"""Reads the options that an Ascend C project's CMake files give the kernel compiler."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from opbuild.importers.source_tree import ImportedTree

_FOLDERS = ("", "op_host", "op_kernel")
_COMMENT = re.compile(r"#.*")
_CALL = re.compile(
    r"\b(?:add_ops_compile_options\s*\(\s*(?:OP_NAME\s+)?|npu_op_kernel_options\s*\(\s*\S+\s+)"
    r'"?(\w+)([^)]*)\)'
)
_BLOCK = re.compile(r"\b(end)?(?:if|foreach|function|macro)\s*\(", re.IGNORECASE)
_ARGUMENT = re.compile(r'"((?:\\.|[^"\\])*)"|(\S+)')
_AUTO_SYNC = re.compile(r"--cce-auto-sync(?:=(\w+))?")
_MACRO_OR_PATH = re.compile(r"-(?:D|I|include)\S*")
_PLAIN_MACRO = re.compile(r"-D([A-Za-z_]\w*)(?:=([\w.+-]+))?", re.ASCII)


class KernelOptions(NamedTuple):
    auto_sync: bool
    defines: dict[str, str]
    # Macros and paths that only CMake could work out.
    unread: list[str]


def read_kernel_options(tree: ImportedTree, project: str, op_type: str) -> KernelOptions:
    """The last setting counts. For auto-sync, conditions and COMPUTE_UNIT are not looked at."""
    auto_sync, defines, unread = True, {}, []
    for word, always_holds in _words(tree, project, op_type):
        if setting := _AUTO_SYNC.fullmatch(word):
            auto_sync = setting[1] != "off"
        elif always_holds and (macro := _PLAIN_MACRO.fullmatch(word)):
            defines[macro[1]] = macro[2] or "1"
        elif _MACRO_OR_PATH.match(word):
            unread.append(word)
    return KernelOptions(auto_sync, defines, list(dict.fromkeys(unread)))


def _words(tree: ImportedTree, project: str, op_type: str) -> Iterator[tuple[str, bool]]:
    """Each option, and whether it holds in every build and for every SoC."""
    files = (posixpath.join(project, folder, "CMakeLists.txt") for folder in _FOLDERS)
    for text in (_COMMENT.sub("", tree.text(file)) for file in files if file in tree):
        for call in _CALL.finditer(text):
            target, options = call.groups()
            if target not in ("ALL", op_type):
                continue
            depth = sum(-1 if end else 1 for end in _BLOCK.findall(text, 0, call.start()))
            always_holds = depth == 0 and "COMPUTE_UNIT" not in options
            for quoted, bare in _ARGUMENT.findall(options):
                yield from ((word, always_holds) for word in re.split(r"[\s;]+", quoted or bare))
