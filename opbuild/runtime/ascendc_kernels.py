"""Builds an Ascend C kernel with the macros and the tiling struct that CANN would give it."""

import json
from collections.abc import Iterator

from opbuild import sim
from opbuild.emit.cpp.tiling_structs import kernel_tiling_struct, tiling_struct_name
from opbuild.model.diagnostic import Location
from opbuild.model.info import Direction, InfoEntry, tensor_groups
from opbuild.model.operator import SocConfig
from opbuild.model.soc import Chip
from opbuild.native.cache import compile_cache
from opbuild.registry import Instance, Launch, OperatorError
from opbuild.registry.descriptions import tensors_of
from opbuild.runtime.errors import not_modelled
from opbuild.runtime.host_code import HostLaunch
from opbuild.runtime.source_tree import SourceTree
from opbuild.sim.ascendc import KernelSource, Parameter, TilingHeader, build_ascendc_kernel

# A kernel serves all runs with the same dtypes. A worker ends before its sources change.
_built: dict[tuple[KernelSource, str], sim.Kernel] = {}


def build_for_ascendc(
    op: Instance, config: SocConfig, launch: Launch, files: SourceTree, chip: Chip
) -> sim.Kernel:
    kernel, entry = launch.kernel, files.entry(op.operator, config)
    for output in op.declaration.prototype.outputs:
        if output.max_shape is not None:
            message = "an output whose shape an Ascend C kernel decides is not modelled"
            raise not_modelled(output.location, message)
    file = files.kernel_file(config, kernel).path
    arguments = launch.template_arguments if isinstance(launch, HostLaunch) else ()
    source = KernelSource(
        file,
        kernel.entry,
        tuple(_parameters(op, entry, "input")),
        tuple(_parameters(op, entry, "output")),
        _tiling_header(op, launch),
        launch.key,
        tuple(value for _, value in arguments),
        kernel.auto_sync,
        tuple(files.include_folders(config, kernel)),
        kernel.compile.macro_lines,
        kernel.compile.simulator_flags,
        op.chips.cann,
    )
    if (source, chip.name) not in _built:
        _built[source, chip.name] = build_ascendc_kernel(compile_cache(files.root), source, chip)
    return _built[source, chip.name]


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


def _tiling_header(op: Instance, launch: Launch) -> TilingHeader:
    if isinstance(launch, HostLaunch):
        return TilingHeader.of(launch.struct, launch.structs)
    tiling = launch.kernel.tiling
    if tiling is None or not tiling.fields:
        return TilingHeader()
    return TilingHeader(kernel_tiling_struct(op.type, tiling), tiling_struct_name(op.type))
