"""What the vendor's Ascend C offers, so that a kernel's use of it is told from a mistake.

vendor_names.txt lists the functions, types and macros in the headers of CANN 8.1.RC1 and in the
API reference of later releases, whether they are modelled or not.
"""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from opbuild.model.diagnostic import Finding
from opbuild.native.host.vendor_headers import missing_vendor_header
from opbuild.sim.ascendc.header import api_header

_INCLUDE = re.compile(r'#\s*include\s*["<]([\w/]+\.h)[">]')
_HEADER = re.compile(
    r"(?:lib|adv_api|basic_api|impl|kernel_tiling)/.*|graph/c_types\.h"
    r"|kernel_(?:operator\w*|utils|type|log|tpipe|tensor|common|event|\w+_intf)\.h"
)
# Only in a kernel does this folder lead to the vendor's operator library.
_KERNEL_LIBRARY = ("op_kernel",)
_UNKNOWN = re.compile(
    r"'(?:\w+::)*(\w+)' (?:was not declared|has not been declared|is not a member of"
    r"|does not name|in namespace|is not a namespace|is not a class|is not a template)"
    r"|(?:no member named|data member named|undeclared identifier|unknown type name"
    r"|no template named|no type named|no arguments to|no namespace named) '(\w+)'"
)
_NO_OVERLOAD = re.compile(r"no matching function for call to '(\w+)")


def headers_in(text: str) -> set[str]:
    return set(filter(_HEADER.fullmatch, _INCLUDE.findall(text)))


def first_unmodelled(errors: Iterable[Finding]) -> Finding | None:
    """The first compile error that is the simulator's shortcoming, and not the author's."""
    for error in errors:
        if error.code == "unsupported":
            return error
        if what := _unmodelled(error.message):
            return Finding(
                "unsupported", "error", error.file, error.line, f"{what} is not modelled"
            )
    return None


def _unmodelled(message: str) -> str | None:
    if header := missing_vendor_header(message, more_folders=_KERNEL_LIBRARY):
        return f"the vendor's header {header}"
    if unknown := _UNKNOWN.search(message):
        name = unknown[1] or unknown[2]
        # The functions behind the API end in Impl, and some kernels call them.
        is_vendors = name in _names() or name.endswith("Impl")
        # A modelled name that is not found lacks its namespace.
        return name if is_vendors and name not in _modelled() else None
    if (call := _NO_OVERLOAD.search(message)) and f"{call[1]}*" in _names():
        return f"this form of {call[1]}"
    return None


def _modelled() -> set[str]:
    headers = (files(__package__) / "include" / "opbuild").iterdir()
    text = api_header() + "".join(header.read_text() for header in headers)
    return set(re.findall(r"\w+", re.sub(r"//.*", "", text)))


@cache
def _names() -> frozenset[str]:
    """A name with a star is modelled, but not in all its forms."""
    return frozenset((files(__package__) / "vendor_names.txt").read_text().split())
