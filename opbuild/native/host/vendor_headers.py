"""Tells a header of the vendor's that has no stand-in from one that the author got wrong."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

# As g++ and clang++ word it.
_MISSING = re.compile(r"'?([\w/.+-]+?)(?:: No such file|' file not found)")
# The folders on the include paths of CANN and of the libraries that ship with it.
_FOLDERS = frozenset(
    {
        *("acl", "aclnn", "aclnn_kernels", "aclnnop", "adv_api", "aicpu", "ascendc", "atvoss"),
        *("base", "c_api", "catlass", "exe_graph", "experiment", "external", "ge", "graph"),
        *("hccl", "kernel_tiling", "lib", "mmpa", "op_common", "opdev", "platform", "register"),
        *("runtime", "simt_api", "tiling", "toolchain"),
    }
)
_MISSPELLING_LIKENESS = 0.9


def missing_header(message: str) -> str | None:
    """The name that an #include did not find, from a compiler's message."""
    missing = _MISSING.match(message)
    return missing[1] if missing else None


def missing_vendor_header(
    message: str, stand_ins: Sequence[Path] = (), more_folders: Sequence[str] = ()
) -> str | None:
    """From a compiler's message. A name that nearly is one in `stand_ins` is a misspelling."""
    missing = missing_header(message)
    if missing is None:
        return None
    header = PurePosixPath(missing)
    if len(header.parts) < 2 or header.parts[0] not in (*_FOLDERS, *more_folders):
        return None
    modelled = [path.name for folder in stand_ins for path in (folder / header.parent).glob("*.h")]
    is_misspelt = get_close_matches(header.name, modelled, cutoff=_MISSPELLING_LIKENESS)
    return None if is_misspelt else missing
