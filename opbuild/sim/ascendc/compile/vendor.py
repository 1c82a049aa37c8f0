"""What the vendor's Ascend C offers in a release, so that a kernel gets no more and no less."""

import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from opbuild.model.diagnostic import Finding
from opbuild.model.releases import Number, release_name
from opbuild.native.cache import CompileCache
from opbuild.native.compile_errors import CompileError
from opbuild.native.host.stand_in import INCLUDE
from opbuild.native.name_lists import NameList
from opbuild.native.supplied_headers import SuppliedHeaders
from opbuild.native.vendor_api import VendorApi, not_modelled
from opbuild.sim.ascendc.chips import CONSTANTS
from opbuild.sim.ascendc.compile import forms
from opbuild.sim.ascendc.compile.header import api_header

_NAMES = NameList(Path(__file__).with_name("vendor_names.txt"))
_STAND_INS = (Path(__file__).parents[1] / "include", INCLUDE / "cann" / "kernel_tiling")
_UNLISTED_FOLDERS = (
    *("acl", "act", "ascendc", "atvoss", "c_api", "catlass", "exe_graph", "graph", "hccl"),
    *("include", "op_common", "op_kernel", "register", "simt_api", "tensor_api", "tiling"),
)
# The folders that hold the listed headers, and that the vendor's include path also leads to.
_PARENT_FOLDER = re.compile(r"^(?:adv_api|basic_api|interface)/")
_INTERNAL_HEADER = re.compile(r"(?:impl|inner_interface|dav_\w+)/.+\.h")
# The toolkit has them on a kernel's include path, and some kernels include them to no purpose.
_OF_THE_HOST = ("acl/acl.h", "platform/platform_infos_def.h")
_NO_OVERLOAD = re.compile(r"no matching function for call to '(\w+)'")
# Any other costs a compile, the first time that a cache meets it.
_USUAL_HEADERS = ("kernel_operator.h", "kernel_tiling/kernel_tiling.h", "lib/matmul_intf.h")


@cache
def vendor_api() -> VendorApi:
    generated = api_header() + CONSTANTS
    # The functions behind the API end in Impl, and some kernels call them.
    return VendorApi(_NAMES, _UNLISTED_FOLDERS, _STAND_INS, generated, internal_suffix="Impl")


@cache
def header_of(cann: Number, ending: str) -> str:
    """Our header, with another name for each function, type or macro that the release lacks."""
    hidden = sorted(filter(_is_hideable, _NAMES.missing_in(cann)))
    renames = "".join(f"#define {name} opbuild_later_{name}\n" for name in hidden)
    release = f"#define OPBUILD_CANN {100 * cann[0] + cann[1]}\n"
    text = release + renames + api_header(cann) + ending
    return text + "".join(f"#undef {name}\n" for name in hidden)


def supplied_headers(cache: CompileCache, cann: Number) -> SuppliedHeaders:
    return SuppliedHeaders(cache, partial(_stand_in_text, cann), _USUAL_HEADERS)


def with_unmodelled_forms(
    error: CompileError, cann: Number, compile_after: Callable[[str], object]
) -> CompileError:
    """Makes `unsupported` of each call that fits an overload of the vendor's and none of ours.

    `compile_after` compiles the kernel again, after some declarations.
    """
    calls = {each: call[1] for each in error.findings if (call := _NO_OVERLOAD.match(each.message))}
    declared = forms.declarations(sorted(set(calls.values())), cann, vendor_api().modelled_words)
    if not declared:
        return error
    try:
        compile_after(declared)
        remaining: tuple[Finding, ...] = ()
    except CompileError as with_all_forms:
        remaining = with_all_forms.findings
    findings = (
        not_modelled(each, f"this form of {calls[each]}")
        if each in calls and each not in remaining
        else each
        for each in error.findings
    )
    return CompileError(tuple(findings), error.output)


def _is_hideable(name: str) -> bool:
    """Names in lower case also occur in the standard library, which our header includes."""
    return name[0].isupper()


def _stand_in_text(cann: Number, header: str) -> str | None:
    """The precompiled header has all that is modelled, so most are empty."""
    arrival = _NAMES.under("headers").get(_PARENT_FOLDER.sub("", header))
    is_listed = arrival is not None and not arrival.is_missing_in(cann)
    if not (is_listed or _INTERNAL_HEADER.fullmatch(header) or header in _OF_THE_HOST):
        return None
    matmul = "#include <opbuild/matmul_names.h>\n" if "matmul" in header else ""
    # The comment keeps the files of each release in folders of their own.
    return f"// CANN {release_name(cann)}\n{matmul}"
