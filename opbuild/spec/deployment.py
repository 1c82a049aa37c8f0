"""Finds what passes in the simulator, but what CANN's compiler, op_build or aclnn refuses."""

import re
from collections.abc import Iterable, Iterator

from opbuild.model.diagnostic import Diagnostic, Location
from opbuild.model.operator import AICPU, Operator, SocConfig
from opbuild.model.prototype import Prototype
from opbuild.model.releases import Release
from opbuild.spec.aclnn_limits import aclnn_limits
from opbuild.spec.entry import AICPU_SHAPE_FROM_KERNEL
from opbuild.spec.sources import Sources

# With one of these, the kernel names its struct itself.
_KERNEL_STRUCT_MACROS = ("REGISTER_TILING_DEFAULT", "REGISTER_NONE_TILING")
_CONTIGUITY_CALLS = ("AutoContiguous", "IgnoreContiguous")
_SHAPE_TYPE_NAMES = ("_unknown_shape_type", "ATTR_NAME_UNKNOWN_SHAPE_TYPE")


def check_deployment(
    sources: Sources, operator: Operator, prototype: Prototype, release: Release
) -> Iterator[Diagnostic]:
    yield from _check_aicpu_shapes(operator, prototype)
    if "infer" in operator.host.provides:
        yield from _check_own_inference(sources, operator, prototype)
    configs = [each for each in operator.socs if each.kernels and each.kernels[0].mode == "ascendc"]
    if not configs:
        return
    yield from _check_workspaces(configs)
    yield from aclnn_limits(configs, prototype, release)
    if "tiling" in operator.host.provides:
        yield from _check_own_tiling(sources, operator, configs)
    if "opdef" in operator.host.provides:
        yield from _check_contiguous(sources, operator, prototype)


def _check_aicpu_shapes(operator: Operator, prototype: Prototype) -> Iterator[Diagnostic]:
    config = operator.config_for(AICPU)
    output = next((output for output in prototype.outputs if output.max_shape), None)
    [(key, value)] = AICPU_SHAPE_FROM_KERNEL.items()
    # With 4 the kernel also allocates the output.
    if config and output and config.entry.get("opInfo", {}).get(key) not in (value, "4"):
        message = f"the kernel decides the shape of {output.name}, but CANN would not fetch it"
        yield Diagnostic("ini-mismatch", config.location, message, f"set opInfo.{key}={value}")


def _check_workspaces(configs: list[SocConfig]) -> Iterator[Diagnostic]:
    for kernel in (kernel for config in configs for kernel in config.kernels):
        if kernel.tiling and len(sizes := kernel.tiling.workspace_bytes) > 1:
            message = f"an Ascend C kernel has one workspace, and CANN refuses {len(sizes)}"
            hint = "ask for their sum, and divide it in the kernel"
            yield Diagnostic("host-limit", sizes[1].location, message, hint)


def _check_contiguous(
    sources: Sources, operator: Operator, prototype: Prototype
) -> Iterator[Diagnostic]:
    """One AutoContiguous makes aclnn copy every strided input that has no IgnoreContiguous."""
    if not (prototype.inputs and prototype.takes_copied_inputs):
        return
    if not _names_any(sources, _host_files(sources, operator), _CONTIGUITY_CALLS):
        tensor = prototype.inputs[0]
        message = f"the OpDef does not say what aclnn does if {tensor.name} is a strided view"
        hint = "add .AutoContiguous() to each Input, or the call fails or reads the wrong elements"
        yield Diagnostic("not-contiguous", tensor.location, message, hint, "warning")


def _check_own_inference(
    sources: Sources, operator: Operator, prototype: Prototype
) -> Iterator[Diagnostic]:
    """An INFER_FUNC_REG function hides the route that marks the node. The AI CPU needs no mark."""
    output = next((output for output in prototype.outputs if output.max_shape), None)
    if not (output and any(each.kernels and each.soc != AICPU for each in operator.socs)):
        return
    files = _host_files(sources, operator)
    if _names_any(sources, files, _SHAPE_TYPE_NAMES):
        return
    registration = re.compile(rb"INFER_FUNC_REG\s*\(\s*%b\s*," % re.escape(operator.type.encode()))
    for file in files:
        if match := registration.search(code := sources.cpp(file)):
            at = Location(file, code.count(b"\n", 0, match.start()) + 1)
            message = f"the kernel decides the shape of {output.name}, but CANN would not fetch it"
            hint = 'call op.SetAttr("_unknown_shape_type", 3) in this function'
            yield Diagnostic("shape-not-fetched", at, message, hint, "warning")


def _check_own_tiling(
    sources: Sources, operator: Operator, configs: list[SocConfig]
) -> Iterator[Diagnostic]:
    if _names_any(sources, _host_files(sources, operator), ["REGISTER_TILING_DATA_CLASS"]):
        return
    for kernel in (kernel for config in configs for kernel in config.kernels):
        if not _names_any(sources, (kernel.file, *kernel.helpers), _KERNEL_STRUCT_MACROS):
            message = (
                "no tiling struct is registered, so a compile for static shapes "
                "discards the block count and the workspace"
            )
            hint = (
                f"add REGISTER_TILING_DATA_CLASS({operator.type}, ...) to the host code, "
                "or REGISTER_TILING_DEFAULT to the kernel; one unused field is enough"
            )
            yield Diagnostic("no-tiling-struct", kernel.location, message, hint, "warning")
            return


def _host_files(sources: Sources, operator: Operator) -> list[str]:
    """With their headers."""
    files = set(operator.host.files)
    for file in operator.host.files:
        files |= sources.helpers_of(file, options=operator.host.compile)
    return sorted(files)


def _names_any(sources: Sources, files: Iterable[str], names: Iterable[str]) -> bool:
    return any(sources.names(file, name) for file in files for name in names)
