"""Reads the options that an Ascend C project's CMake files give the kernel compiler."""

import posixpath
import re

from opbuild.importers.source_tree import SourceTree

_FOLDERS = ("", "op_host", "op_kernel")
_COMMENT = re.compile(r"#.*")
_CALL = re.compile(
    r"\b(?:add_ops_compile_options\s*\(\s*(?:OP_NAME\s+)?|npu_op_kernel_options\s*\(\s*\S+\s+)"
    r'"?(\w+)([^)]*)\)'
)
_AUTO_SYNC = re.compile(r"--cce-auto-sync(?:=(\w+))?")


def has_auto_sync(tree: SourceTree, project: str, op_type: str) -> bool:
    """The last setting counts. Conditions and COMPUTE_UNIT are not looked at."""
    files = (posixpath.join(project, folder, "CMakeLists.txt") for folder in _FOLDERS)
    text = "\n".join(tree.text(file) for file in files if file in tree)
    settings = [
        setting
        for target, options in _CALL.findall(_COMMENT.sub("", text))
        if target in ("ALL", op_type)
        for setting in _AUTO_SYNC.findall(options)
    ]
    return settings[-1:] != ["off"]
