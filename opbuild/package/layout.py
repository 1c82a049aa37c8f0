"""Where each file lies below `vendors/<vendor>/`, as CANN's loader expects it."""

import posixpath
from collections.abc import Iterator
from pathlib import PurePosixPath

from opbuild.model.compile_options import packaged_path
from opbuild.model.info import InfoEntry, flag
from opbuild.model.names import snake_case
from opbuild.model.operator import AICPU, Kernel, Operator, SocConfig

TBE = "op_impl/ai_core/tbe"
BINARIES = f"{TBE}/kernel"
ACLNN_LIBRARY = "op_api/lib/libcust_opapi.so"
ACLNN_HEADERS = "op_api/include"
AICPU_INFO = "op_impl/cpu/config/cust_aicpu_kernel.json"
AICPU_KERNELS = "op_impl/cpu/aicpu_kernel"
SUPPORTED_OPS = "framework/tensorflow/npu_supported_ops.json"
CAFFE_PROTO = "framework/caffe/custom.proto"
VERSION_INFO = "version.info"
MANIFEST = "opbuild-manifest.json"
# Every installed file with its hash, in the format of sha256sum.
CHECKSUMS = "opbuild-manifest.sha256"
# The installer leaves this file where it was told not to compile the libraries.
INCOMPLETE = "opbuild-incomplete"


def ops_info_path(soc: str) -> str:
    return AICPU_INFO if soc == AICPU else f"{TBE}/config/{soc}/aic-{soc}-ops-info.json"


def static_folder(vendor: str) -> str:
    """CANN imports this folder as a Python package."""
    return f"{TBE}/{vendor}_impl"


def dynamic_folder(vendor: str) -> str:
    return f"{static_folder(vendor)}/dynamic"


def shipped_files(vendor: str, operator: Operator) -> dict[str, str]:
    """Each installed path with the project file that is copied there, byte for byte."""
    return dict(_shipped(vendor, operator))


def claimed_files(vendor: str, operator: Operator) -> list[tuple[str, str]]:
    """Every (installed path, source) of an operator, with generated wrappers and with clashes."""
    claims = list(_shipped(vendor, operator))
    for config in operator.socs:
        if is_ascendc(config):
            claims.append((wrapper_path(vendor, operator, config), operator.location.file))
    return list(dict.fromkeys(claims))


def installed_kernel(vendor: str, config: SocConfig, kernel: Kernel) -> str:
    """The copy of a kernel file that a dynamic-shape build uses, or its only copy."""
    folder = kernel_folders(vendor, config, kernel)[-1]
    return f"{folder}/{kernel_position(config, kernel)}"


def is_ascendc(config: SocConfig) -> bool:
    return bool(config.kernels) and config.kernels[0].mode == "ascendc"


def wrapper_path(vendor: str, operator: Operator, config: SocConfig) -> str:
    """The Python module through which CANN compiles an Ascend C kernel."""
    return f"{dynamic_folder(vendor)}/{op_file(operator, config)}.py"


def op_file(operator: Operator, config: SocConfig) -> str:
    return _stated_op_file(config.entry) or snake_case(operator.type)


def kernel_folders(vendor: str, config: SocConfig, kernel: Kernel) -> list[str]:
    """The folders that get a copy of the kernel and its helpers."""
    if kernel.mode == "aicpu":
        return [f"{AICPU_KERNELS}/src"]
    if kernel.mode == "ascendc":
        # Two operators may each have a common.h.
        own = f"/ascendc/{_stated_op_file(config.entry) or PurePosixPath(kernel.file).stem}"
        return [dynamic_folder(vendor) + (own if kernel.helpers else "")]
    always_dynamic = flag(config.entry, "dynamicCompileStatic")
    helpers = helper_positions(kernel)
    if f"dynamic/{kernel_position(config, kernel)}" in helpers:
        # Dynamic shapes have a file of their own.
        return [static_folder(vendor)]
    is_dynamic = always_dynamic or flag(config.entry, "dynamicShapeSupport")
    if is_dynamic and any(path.startswith("../") for path in helpers):
        # As in the vendor's own tree: the kernel lies in dynamic/, and its helpers above it.
        return [dynamic_folder(vendor)]
    if is_dynamic:
        return [static_folder(vendor), dynamic_folder(vendor)]
    return [static_folder(vendor)]


def helper_positions(kernel: Kernel) -> dict[str, str]:
    """Each helper's path from a folder of `kernel_folders`, with its source."""
    return {_position(kernel, helper): helper for helper in kernel.helpers}


def used_include_folders(kernel: Kernel) -> list[str]:
    """Those that hold a helper, and so are in the package."""
    return [
        folder
        for folder in kernel.compile.include
        if any(
            PurePosixPath(packaged_path(helper)).is_relative_to(packaged_path(folder))
            for helper in kernel.helpers
        )
    ]


def include_positions(kernel: Kernel) -> list[str]:
    """Each used include folder's path from a folder of `kernel_folders`."""
    return [_position(kernel, folder) for folder in used_include_folders(kernel)]


def _shipped(vendor: str, operator: Operator) -> Iterator[tuple[str, str]]:
    for config in operator.socs:
        for kernel in config.kernels:
            positions = [(kernel_position(config, kernel), kernel.file)]
            positions += helper_positions(kernel).items()
            for folder in kernel_folders(vendor, config, kernel):
                for position, source in positions:
                    yield posixpath.normpath(f"{folder}/{position}"), source


def kernel_position(config: SocConfig, kernel: Kernel) -> str:
    stated = _stated_op_file(config.entry)
    if stated and kernel.mode in ("dsl", "tik") and len(config.kernels) == 1:
        # CANN imports the module that the entry names, whatever the author called the file.
        return f"{stated}.py"
    return _position(kernel, kernel.file)


def _position(kernel: Kernel, source: str) -> str:
    if kernel.mode == "aicpu":
        return packaged_path(source)
    base = posixpath.dirname(kernel.file)
    if kernel.mode == "ascendc":
        # The wrapper can name a source at any depth, so `#include "../x.h"` keeps working.
        # An absolute path among them is reported as `file-outside`.
        folders = (base, *map(posixpath.dirname, kernel.helpers), *used_include_folders(kernel))
        base = posixpath.commonpath([packaged_path(folder).lstrip("/") for folder in folders])
        source = packaged_path(source)
    if source.startswith(f"{base}/"):
        return source.removeprefix(f"{base}/")
    return posixpath.relpath(f"/{source}", f"/{base}")


def _stated_op_file(entry: InfoEntry) -> str | None:
    name = entry.get("opFile", {}).get("value")
    return None if name == "Null" else name
