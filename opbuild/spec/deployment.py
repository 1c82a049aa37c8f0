"""Finds what passes in the simulator, but what CANN's compiler, op_build or aclnn refuses."""

from collections.abc import Iterator

from opbuild.model.diagnostic import Diagnostic
from opbuild.model.dtype_attrs import as_integers
from opbuild.model.info import tensor_groups
from opbuild.model.operator import AICPU, Operator, SocConfig
from opbuild.model.prototype import Attr, Prototype
from opbuild.model.releases import Release
from opbuild.spec.entry import AICPU_SHAPE_FROM_KERNEL
from opbuild.spec.sources import Sources

_ACLNN_ATTR_TYPES = ("int", "float", "bool", "string", "list_int", "list_float", "list_bool")
_GRAPH_ONLY = "for an operator that only graphs use, add `allow: [aclnn-limit]`"


def check_deployment(
    sources: Sources, operator: Operator, prototype: Prototype, release: Release
) -> Iterator[Diagnostic]:
    yield from _check_aicpu_shapes(operator, prototype)
    configs = [each for each in operator.socs if each.kernels and each.kernels[0].mode == "ascendc"]
    if not configs:
        return
    yield from _check_workspaces(configs)
    yield from _check_value_dependencies(configs, prototype, release)
    for attr in prototype.attrs:
        yield from _check_attr(attr)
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


def _check_value_dependencies(
    configs: list[SocConfig], prototype: Prototype, release: Release
) -> Iterator[Diagnostic]:
    """aclnn takes such an input as a host array, of which there are three kinds."""
    dtypes: dict[int, set[str | None]] = {}
    for config in configs:
        for position, group in enumerate(tensor_groups(config.entry, "input")):
            if group.get("valueDepend") in ("optional", "required"):
                cells = (column.inputs[position] for column in config.columns())
                dtypes.setdefault(position, set()).update(cell.dtype for cell in cells)
    for position, tensor in enumerate(prototype.inputs):
        found = set(filter(None, dtypes.get(position, ())))
        if not any(found <= group for group in release.value_depend_dtypes):
            message = (
                f"the host reads the data of {tensor.name}, and op_build of CANN {release.name} "
                f"refuses that for {' with '.join(sorted(found))}"
            )
            choices = " or ".join("/".join(sorted(group)) for group in release.value_depend_dtypes)
            hint = f"make it always {choices}; {_GRAPH_ONLY}"
            yield Diagnostic("aclnn-limit", tensor.location, message, hint)


def _check_attr(attr: Attr) -> Iterator[Diagnostic]:
    if attr.private and attr.required:
        message = f"aclnn passes no private attribute, so tiling would never get '{attr.name}'"
        yield Diagnostic("aclnn-limit", attr.location, message, f"give it a default; {_GRAPH_ONLY}")
    elif not attr.private and as_integers(attr).type not in _ACLNN_ATTR_TYPES:
        message = f"op_build refuses an attribute of type {attr.type}, which aclnn does not have"
        hint = f"choose from {', '.join(_ACLNN_ATTR_TYPES)}; {_GRAPH_ONLY}"
        yield Diagnostic("aclnn-limit", attr.location, message, hint)


def _check_contiguous(
    sources: Sources, operator: Operator, prototype: Prototype
) -> Iterator[Diagnostic]:
    """One AutoContiguous makes aclnn copy every strided input that has no IgnoreContiguous."""
    if not (prototype.inputs and prototype.takes_copied_inputs):
        return
    files, include = set(operator.host.files), operator.host.compile.include
    for file in operator.host.files:
        files |= sources.helpers_of(file, include=include)
    policies = ("AutoContiguous", "IgnoreContiguous")
    if not any(sources.names(file, policy) for file in files for policy in policies):
        tensor = prototype.inputs[0]
        message = f"the OpDef does not say what aclnn does if {tensor.name} is a strided view"
        hint = "add .AutoContiguous() to each Input, or the call fails or reads the wrong elements"
        yield Diagnostic("not-contiguous", tensor.location, message, hint, "warning")
