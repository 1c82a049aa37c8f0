"""What the vendor's Ascend C offers, so that a kernel's use of it is told from a mistake.

vendor_names.txt lists the functions, types and macros in the headers of CANN 8.1.RC1 and in the
API reference of later releases, whether they are modelled or not.
"""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path

from opbuild.model.diagnostic import Finding
from opbuild.native.cache import CompileCache
from opbuild.native.host.vendor_headers import missing_header, missing_vendor_header
from opbuild.sim.ascendc.compile.header import api_header

_HEADER = re.compile(
    r"(?:lib|adv_api|basic_api|impl|kernel_tiling)(?:/\w+)+\.h|graph/c_types\.h"
    r"|kernel_(?:operator\w*|utils|type|log|tpipe|tensor|common|event|\w+_intf)\.h"
)
_MATMUL_HEADER = re.compile(r"(?:lib|adv_api)/.*matmul.*")
_MATMUL_NAMES = "#include <opbuild/matmul_names.h>\n"
_MAIN_HEADER = "kernel_operator.h"
# Any other costs a compile, the first time that a cache meets it.
_USUAL_HEADERS = (_MAIN_HEADER, "kernel_tiling/kernel_tiling.h", "lib/matmul_intf.h")
# Only in a kernel does this folder lead to the vendor's operator library.
_KERNEL_LIBRARY = ("op_kernel",)
_UNKNOWN = re.compile(
    r"'(?:\w+::)*(\w+)' (?:was not declared|has not been declared|is not a member of"
    r"|does not name|in namespace|is not a namespace|is not a class|is not a template)"
    r"|(?:no member named|data member named|undeclared identifier|unknown type name"
    r"|no template named|no type named|no arguments to|no namespace named) '(\w+)'"
)
_NO_OVERLOAD = re.compile(r"no matching function for call to '(\w+)")


class StandInHeaders:
    """Files in place of the vendor's headers. The precompiled header has all that is modelled."""

    def __init__(self, cache: CompileCache) -> None:
        self._cache = cache
        self._texts = {name: _stand_in_text(name) for name in _USUAL_HEADERS}

    def folders(self) -> list[Path]:
        """Files of equal content share a folder."""
        paths = {name: self._cache.generated(name, text) for name, text in self._texts.items()}
        return list(dict.fromkeys(path.parents[name.count("/")] for name, path in paths.items()))

    def supply(self, errors: Iterable[Finding]) -> bool:
        """Adds what a compile has missed, and says whether that was anything."""
        before = dict(self._texts)
        for error in errors:
            header = missing_header(error.message) or ""
            if _HEADER.fullmatch(header):
                self._texts[header] = _stand_in_text(header)
            elif _unknown_name(error.message) in ("matmul", "MatmulType"):
                # A kernel may count on the main header for these. The comment gives the file a
                # folder of its own, where no other kernel finds it.
                self._texts[_MAIN_HEADER] = f"// {_MAIN_HEADER}\n{_MATMUL_NAMES}"
        return self._texts != before


def _stand_in_text(header: str) -> str:
    return _MATMUL_NAMES if _MATMUL_HEADER.fullmatch(header) else ""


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
    if name := _unknown_name(message):
        # The functions behind the API end in Impl, and some kernels call them.
        is_vendors = name in _names() or name.endswith("Impl")
        # A modelled name that is not found lacks its namespace.
        return name if is_vendors and name not in _modelled() else None
    if (call := _NO_OVERLOAD.search(message)) and f"{call[1]}*" in _names():
        return f"this form of {call[1]}"
    return None


def _unknown_name(message: str) -> str | None:
    unknown = _UNKNOWN.search(message)
    return (unknown[1] or unknown[2]) if unknown else None


def _modelled() -> set[str]:
    headers = (files("opbuild.sim.ascendc") / "include" / "opbuild").iterdir()
    text = api_header() + "".join(header.read_text() for header in headers)
    return set(re.findall(r"\w+", re.sub(r"//.*", "", text)))


@cache
def _names() -> frozenset[str]:
    """A name with a star is modelled, but not in all its forms."""
    return frozenset((files(__package__) / "vendor_names.txt").read_text().split())
