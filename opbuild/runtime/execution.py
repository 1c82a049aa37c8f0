"""Runs one operator on arrays, as the runtime would: select, build, tile, convert and launch."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from opbuild import sim
from opbuild.model.formats import LayoutError, UnknownLayout
from opbuild.model.prototype import Output
from opbuild.registry import Instance, Launch, OperatorError, TensorDesc
from opbuild.registry.descriptions import tensors_of
from opbuild.runtime.front_ends import prepare_launch
from opbuild.runtime.launch_checks import with_launch_findings
from opbuild.runtime.layouts import from_storage, padding_mask, to_storage
from opbuild.runtime.locations import SourceSite
from opbuild.runtime.placement import cast, place
from opbuild.runtime.ports import compared_tensors, descs_of
from opbuild.sim.aicpu import AicpuResult
from opbuild.sim.kernel import Array
from opbuild.testing import evidence
from opbuild.testing.cases.data import element_type
from opbuild.testing.cases.golden import Arrays
from opbuild.testing.counting import note_launch
from opbuild.testing.failure import unsupported_at
from opbuild.testing.mismatch import Writers


@dataclass(frozen=True)
class Execution:
    # Each of `compared_tensors`, in its origin layout.
    outputs: Arrays
    launch: Launch
    result: sim.Result
    # Whether outputs whose shape the kernel decides have that shape, and not their largest.
    knows_shapes: bool = False
    # Each Cast and TransData that the chosen column needed.
    inserted: tuple[str, ...] = ()
    # The float type whose tolerance applies, if a Cast lost precision.
    narrowed_to: str | None = None
    # For each array of `outputs`.
    writers: Mapping[str, list[Writers]] = field(default_factory=dict)


def execute(
    op: Instance,
    soc: str,
    site: SourceSite,
    inputs: Arrays,
    valid_sizes: dict[str, list[int]] | None = None,
) -> Execution:
    """`op` has its outputs inferred. Raises OperatorError, KernelError or Unsupported.

    `inputs` stays as it is. It may hold the content of a prefilled output, which is else zeros.
    `valid_sizes` says how many leading elements count in outputs whose shape the kernel decides.
    """
    _check_layouts(op)
    evidence.note_ports("input", inputs)
    with evidence.noting_errors():
        placement = place(op, soc, site, inputs)
        execution = _launch(placement.op, soc, site, placement.inputs, valid_sizes)
    outputs = {
        tensor.name: list(map(cast, execution.outputs[tensor.name], (d.dtype for d in descs)))
        for tensor, descs in compared_tensors(op)
    }
    evidence.note_ports("output", outputs)
    return replace(
        execution, outputs=outputs, inserted=placement.inserted, narrowed_to=placement.narrowed_to
    )


def _launch(
    op: Instance,
    soc: str,
    site: SourceSite,
    inputs: Arrays,
    valid_sizes: dict[str, list[int]] | None,
) -> Execution:
    kernel, launch = prepare_launch(op, soc, site)

    prototype = op.declaration.prototype
    filled = (*prototype.inputs, *(each for each in prototype.prefilled if each.name in inputs))
    stored_inputs = {
        tensor.name: [
            np.atleast_1d(to_storage(array, desc))
            for array, desc in zip(inputs.get(tensor.name, []), descs_of(op, tensor), strict=True)
        ]
        for tensor in filled
    }
    output_slots = [
        _Slot.of(output, index, desc, stored_inputs, (valid_sizes or {}).get(output.name))
        for output in prototype.outputs
        for index, desc in enumerate(descs_of(op, output))
    ]
    in_place_slots = [
        _Slot(tensor.name, desc, storage, padding_mask(desc))
        for tensor in prototype.inputs
        if tensor.in_place
        for desc, storage in zip(descs_of(op, tensor), stored_inputs[tensor.name], strict=True)
    ]
    slots = output_slots + in_place_slots
    is_tiled = launch.kernel.tiling is not None or "tiling" in op.operator.host.provides
    declared = launch.kernel.tiling
    sets_block_dim = declared.block_dim is not None if declared else is_tiled
    result = kernel.run(
        [array for tensor in prototype.inputs for array in stored_inputs[tensor.name]],
        [slot.storage for slot in output_slots],
        launch.data if is_tiled or launch.data.data else None,
        block_dim=launch.block_dim if sets_block_dim else None,
        tiling_key=launch.key,
        workspace_bytes=launch.workspace_bytes,
        padding=[slot.padding for slot in slots],
        prefilled=[number for number, slot in enumerate(slots) if slot.is_prefilled],
        in_place=[slot.storage for slot in in_place_slots],
    )
    result = with_launch_findings(op.operator, launch, result)
    note_launch(launch.kernel.file, launch.kernel.entry, result)
    outputs: Arrays = {tensor.name: [] for tensor in prototype.results}
    writers: dict[str, list[Writers]] = {name: [] for name in outputs}
    arrays = [from_storage(slot.storage, slot.desc) for slot in slots]
    print(result.printed, end="")
    if isinstance(result, AicpuResult):
        shaped = zip(slots, arrays, result.shaped([slot.storage for slot in slots]), strict=True)
        arrays = [cut if slot.desc.ranges else whole for slot, whole, cut in shaped]
    for number, (slot, array) in enumerate(zip(slots, arrays, strict=True)):
        outputs[slot.name].append(array)
        stored = Writers(result.work, number, slot.storage.shape)
        writers[slot.name].append(stored.after(partial(from_storage, desc=slot.desc)))
    knows_shapes = isinstance(result, AicpuResult)
    return Execution(outputs, launch, result, knows_shapes, writers=writers)


def _check_layouts(op: Instance) -> None:
    prototype = op.declaration.prototype
    for declared, ports in ((prototype.inputs, op.inputs), (prototype.outputs, op.outputs)):
        for tensor in declared:
            for desc in tensors_of(ports.get(tensor.name)):
                try:
                    _ = desc.storage_shape
                except UnknownLayout as error:
                    raise unsupported_at(tensor.location, str(error)) from error
                except LayoutError as error:
                    message = f"{tensor.name}: {error}"
                    raise OperatorError("bad-shape", message, tensor.location) from error


@dataclass(frozen=True)
class _Slot:
    """The memory of one tensor that the kernel writes."""

    name: str
    desc: TensorDesc
    storage: Array
    padding: Array | None
    is_prefilled: bool = False

    @classmethod
    def of(
        cls, output: Output, index: int, desc: TensorDesc, inputs: Arrays, sizes: list[int] | None
    ) -> "_Slot":
        storage = np.zeros(desc.storage_shape or (1,), element_type(desc.dtype, output.location))
        if aliased := inputs.get(output.alias or "", [])[index:]:
            if aliased[0].nbytes != storage.nbytes or aliased[0].dtype != storage.dtype:
                message = f"{output.name} cannot alias {output.alias}: their size or dtype differs"
                raise OperatorError("bad-shape", message, output.location)
            storage = aliased[0]
        elif output.prefilled and output.name in inputs:
            storage = inputs[output.name][index]
        padding = padding_mask(desc)
        if output.max_shape is not None:
            valid = sizes[index] if sizes and index < len(sizes) else 0
            padding = np.arange(storage.size).reshape(storage.shape) >= valid
        return cls(output.name, desc, storage, padding, output.prefilled)
