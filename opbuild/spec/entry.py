"""Writes down what op.yaml declares as an information library entry."""

import os.path
from collections.abc import Collection

from opbuild.model.dtype_attrs import as_integers
from opbuild.model.dtypes import DTYPES, info_library_dtype
from opbuild.model.info import InfoEntry, op_build_group
from opbuild.model.operator import Kernel
from opbuild.model.prototype import ATTR_TYPES, Attr, Prototype, Tensor
from opbuild.model.variants import Variant
from opbuild.spec.attr_values import to_info_text

# What the vendor's `AddConfig` and op_build set for every Ascend C operator.
_ASCENDC_SETTINGS = {
    "dynamicCompileStatic": {"flag": "true"},
    "dynamicFormat": {"flag": "true"},
    "dynamicRankSupport": {"flag": "true"},
    "dynamicShapeSupport": {"flag": "true"},
    "needCheckSupport": {"flag": "false"},
    "precision_reduce": {"flag": "true"},
    "prebuildPattern": {"value": "Opaque"},
    "coreType": {"value": "AiCore"},
}
# The graph engine calls the tiling function of a TBE operator only when these are set.
_TILED_TBE_SETTINGS = {
    "dynamicCompileStatic": {"flag": "true"},
    "dynamicShapeSupport": {"flag": "true"},
}
_AICPU_SETTINGS = {
    "engine": "DNN_VM_AICPU",
    "opKernelLib": "CUSTAICPUKernel",
    "computeCost": "100",
    "flagAsync": "False",
    "flagPartial": "False",
    "kernelSo": "libcust_aicpu_kernels.so",
    "functionName": "RunCpuKernel",
    "workspaceSize": "1024",
}
# Without it, the runtime does not fetch the shapes that an AI CPU kernel sets.
AICPU_SHAPE_FROM_KERNEL = {"subTypeOfInferShape": "3"}


def signature_entry(
    prototype: Prototype, variants: list[Variant], value_inputs: Collection[str]
) -> InfoEntry:
    """The tensors and attributes. `value_inputs` are those whose data the host reads."""
    entry: InfoEntry = {}
    rows = _Rows(variants)
    for index, tensor in enumerate(prototype.inputs):
        group = entry[f"input{index}"] = _tensor_group(tensor, rows)
        if tensor.name in value_inputs:
            group["valueDepend"] = "optional"
    for index, output in enumerate(prototype.outputs):
        group = entry[f"output{index}"] = _tensor_group(output, rows)
        if output.max_shape is not None:
            group["outputShapeDependOnCompute"] = "true"
    attrs = [attr for attr in prototype.attrs if not attr.private]
    if attrs:
        entry["attr"] = {"list": ",".join(attr.name for attr in attrs)}
    return entry | {f"attr_{attr.name}": _attr_group(as_integers(attr)) for attr in attrs}


def kernel_entry(kernels: tuple[Kernel, ...]) -> InfoEntry:
    """The names are always written out, since the rule by which CANN derives them is not public."""
    if not kernels:
        return {}
    first = kernels[0]
    settings = _TILED_TBE_SETTINGS if first.tiling else {}
    return {
        **(_ASCENDC_SETTINGS if first.mode == "ascendc" else settings),
        "opFile": {"value": os.path.splitext(os.path.basename(first.file))[0]},
        "opInterface": {"value": first.entry},
    }


def ascendc_attrs(prototype: Prototype) -> InfoEntry:
    """They are op_build's, so that a package and its device binaries rest on one entry."""
    attrs = (as_integers(attr) for attr in prototype.attrs if not attr.private)
    return {f"attr_{attr.name}": op_build_group(attr) for attr in attrs}


def aicpu_entry(prototype: Prototype, variants: list[Variant]) -> InfoEntry:
    decides_shapes = any(output.max_shape for output in prototype.outputs)
    entry = {"opInfo": _AICPU_SETTINGS | (AICPU_SHAPE_FROM_KERNEL if decides_shapes else {})}
    for direction, tensors in (("input", prototype.inputs), ("output", prototype.outputs)):
        for index, tensor in enumerate(tensors):
            prefix = "dynamic_" if tensor.kind == "dynamic" else ""
            group = entry[f"{prefix}{direction}{index}"] = {"name": tensor.cann_name}
            if tensor.dtype is not None:
                dtypes = dict.fromkeys(v.get(tensor.dtype, tensor.dtype) for v in variants)
                group["type"] = ",".join(DTYPES[dtype].ge_name for dtype in dtypes)
    return entry


class _Rows(dict[str, str]):
    """What a variant, dtype or format is in each column, spelt out once for all its tensors."""

    def __init__(self, variants: list[Variant]) -> None:
        self._variants = variants

    def __missing__(self, name: str) -> str:
        self[name] = info_library_dtype(",".join([v.get(name, name) for v in self._variants]))
        return self[name]


def _tensor_group(tensor: Tensor, rows: _Rows) -> dict[str, str]:
    group = {"name": tensor.cann_name, "paramType": tensor.kind, "shape": "all"}
    if tensor.dtype is not None:
        group["dtype"] = rows[tensor.dtype]
        group["format"] = rows[tensor.format]
        if tensor.unknownshape_format is not None:
            group["unknownshape_format"] = rows[tensor.unknownshape_format]
    return group


def _attr_group(attr: Attr) -> dict[str, str]:
    texts = [to_info_text(value) for value in attr.values]
    # The list cannot hold a comma, or an empty text.
    is_listable = all(text and "," not in text for text in texts)
    values = ",".join(texts) if is_listable else ""
    group = {
        "type": ATTR_TYPES[attr.type],
        "value": values or "all",
        "paramType": "required" if attr.required else "optional",
    }
    if attr.default is not None:
        group["defaultValue"] = to_info_text(attr.default)
    return group
