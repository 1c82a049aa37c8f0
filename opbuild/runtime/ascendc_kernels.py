"""Builds an Ascend C kernel with the macros and the tiling struct that CANN would give it."""

import dataclasses
import json
from collections.abc import Iterator

from opbuild import sim
from opbuild.emit.cpp.tiling_structs import kernel_tiling_struct, tiling_struct_name
from opbuild.model.diagnostic import Location
from opbuild.model.info import Direction, InfoEntry, tensor_groups
from opbuild.model.operator import LAST_BUFFERS, Kernel, SocConfig
from opbuild.model.releases import Number
from opbuild.model.soc import Chip
from opbuild.model.tiling_layout import lay_out
from opbuild.native.cache import compile_cache
from opbuild.registry import Instance, Launch, OperatorError
from opbuild.registry.descriptions import tensors_of
from opbuild.runtime.host_code import HostLaunch
from opbuild.runtime.reported_shapes import SHAPE_BUFFER
from opbuild.runtime.source_tree import SourceTree
from opbuild.sim.ascendc import KernelSource, Parameter, Scalar, TilingHeader, build_ascendc_kernel

# A kernel serves all runs with the same dtypes. A worker ends before its sources change.
_built: dict[tuple[KernelSource, str], sim.Kernel] = {}


def build_for_ascendc(
    op: Instance, config: SocConfig, launch: Launch, files: SourceTree, chip: Chip
) -> sim.Kernel:
    kernel, entry = launch.kernel, files.entry(op.operator, config)
    inputs, outputs = (tuple(_parameters(op, entry, side)) for side in ("input", "output"))
    if any(output.max_shape for output in op.declaration.prototype.outputs):
        outputs += (SHAPE_BUFFER,)
    tiling = declared_tiling_header(op.type, kernel)
    arguments: tuple[int, ...] = ()
    if isinstance(launch, HostLaunch):
        tiling = TilingHeader.of(launch.struct, launch.structs)
        arguments = tuple(value for _, value in launch.template_arguments)
    source = kernel_source(files, config, kernel, inputs, outputs, tiling, op.chips.cann)
    source = dataclasses.replace(source, tiling_key=launch.key, template_arguments=arguments)
    if (source, chip.name) not in _built:
        _built[source, chip.name] = build_ascendc_kernel(compile_cache(files.root), source, chip)
    return _built[source, chip.name]


def kernel_source(
    files: SourceTree,
    config: SocConfig,
    kernel: Kernel,
    inputs: tuple[Parameter, ...],
    outputs: tuple[Parameter, ...],
    tiling: TilingHeader,
    cann: Number,
) -> KernelSource:
    return KernelSource(
        files.kernel_file(config, kernel).path,
        kernel.entry,
        inputs,
        outputs,
        tiling,
        auto_sync=kernel.auto_sync,
        include_dirs=tuple(files.include_folders(config, kernel)),
        macros=kernel.compile.macro_lines,
        flags=kernel.compile.simulator_flags,
        cann=cann,
        headers=kernel.compile.headers,
        helpers=tuple(files.helper_file(config, kernel, file) for file in kernel.helpers),
        arguments=_direct_arguments(kernel, [each.name for each in (*inputs, *outputs)]),
    )


def declared_tiling_header(op_type: str, kernel: Kernel) -> TilingHeader:
    if kernel.tiling is None or not kernel.tiling.fields:
        return TilingHeader()
    return TilingHeader(kernel_tiling_struct(op_type, kernel.tiling), tiling_struct_name(op_type))


def _direct_arguments(kernel: Kernel, tensors: list[str]) -> tuple[int | Scalar, ...] | None:
    if kernel.args is None:
        return None
    fields = lay_out(kernel.tiling, kernel.mode).fields if kernel.tiling else ()
    scalars = {field.name: Scalar(field.dtype, field.offset_bytes) for field in fields}
    buffers = [*tensors, *LAST_BUFFERS]
    return tuple(
        buffers.index(each) if isinstance(each, str) else scalars[each.name] for each in kernel.args
    )


def _parameters(op: Instance, entry: InfoEntry, side: Direction) -> Iterator[Parameter]:
    """As far as the SoC's entry lists them."""
    prototype = op.declaration.prototype
    declared, ports = (
        (prototype.inputs, op.inputs) if side == "input" else (prototype.outputs, op.outputs)
    )
    for tensor, group in zip(declared, tensor_groups(entry, side), strict=False):
        descs = tensors_of(ports.get(tensor.name))
        initial = group.get("initValue")
        yield Parameter(
            tensor.name,
            descs[0].dtype if descs else None,
            descs[0].format if descs else "ND",
            len(descs) if tensor.kind == "dynamic" else None,
            _initial_value(initial, descs[0].dtype, tensor.location) if initial and descs else None,
        )


def _initial_value(text: str, dtype: str, at: Location) -> float:
    """It is digits, or JSON with one value or with a value for each dtype."""
    try:
        stated = json.loads(text)
        if isinstance(stated, dict):
            stated = (stated[dtype] if stated["is_list"] else stated)["value"]
        return stated if isinstance(stated, int) else float(stated)
    except (ValueError, KeyError, TypeError):
        raise OperatorError("bad-value", f"initValue gives no number for {dtype}", at) from None
