"""The names, such as arch35, under which the vendor's repositories keep one chip's files."""

import re

# A folder, or a word in a file's name.
ARCHITECTURE = re.compile(r"(?<![a-z0-9])arch\d\d(?![a-z0-9])")
_CLASSIC = ("arch22", "arch32")
_BY_FAMILY = {
    "ascend310p": (("arch20", "arch31"), _CLASSIC),
    "ascend950": (("arch35",),),
    "ascend910_95": (("arch35",),),
    "mc62": (("arch38",), ("arch35",)),
}


def architectures_of(family: str) -> tuple[tuple[str, ...], ...]:
    """A later group serves where an operator has nothing under an earlier one."""
    return _BY_FAMILY.get(family, (_CLASSIC,))
