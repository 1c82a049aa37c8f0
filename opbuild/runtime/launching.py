"""Launches a built kernel on tensors that are in their storage format."""

import dataclasses
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from opbuild import sim
from opbuild.model.diagnostic import Finding
from opbuild.model.operator import Operator
from opbuild.registry import Launch
from opbuild.sim.kernel import Array


class WrittenTensor(NamedTuple):
    """The memory of one tensor that the kernel writes."""

    storage: Array
    # True for each element that nobody reads.
    padding: Array | None = None
    is_prefilled: bool = False


def launch_kernel(
    operator: Operator,
    kernel: sim.Kernel,
    launch: Launch | None,
    inputs: Sequence[Array],
    outputs: Sequence[WrittenTensor],
    in_place: Sequence[WrittenTensor] = (),
) -> sim.Result:
    """An output that aliases an input has that very array. Without `launch`, nothing is tiled."""
    run = partial(
        kernel.run,
        inputs,
        [slot.storage for slot in outputs],
        padding=[slot.padding for slot in (*outputs, *in_place)],
        prefilled=[number for number, slot in enumerate(outputs) if slot.is_prefilled],
        in_place=[slot.storage for slot in in_place],
    )
    if launch is None:
        return run()
    declared = launch.kernel.tiling
    is_by_hand = "tiling" in operator.host.provides
    is_tiled = is_by_hand or declared is not None
    sets_block_dim = is_by_hand or (declared is not None and declared.block_dim is not None)
    result = run(
        launch.data if is_tiled or launch.data.data else None,
        block_dim=launch.block_dim if sets_block_dim else None,
        tiling_key=launch.key,
        workspace_bytes=launch.workspace_bytes,
    )
    found = tuple(_device_warnings(operator, launch, result))
    return dataclasses.replace(result, findings=result.findings + found) if found else result


def _device_warnings(operator: Operator, launch: Launch, result: sim.Result) -> Iterator[Finding]:
    """What a launch lacks for a device, although the simulator can run it."""
    if result.barrier and launch.schedule_mode != 1:
        remedy = (
            "call context->SetScheduleMode(1) in the tiling function"
            if "tiling" in operator.host.provides
            else "write `schedule_mode: 1` under `tiling`"
        )
        message = (
            "SyncAll needs all blocks to start together, or it can hang while another stream "
            f"holds some cores; {remedy}"
        )
        yield Finding("schedule-mode", "warning", *result.barrier, message)
    if launch.kernel.mode == "ascendc" and len(launch.workspace_bytes) > 1:
        at = launch.kernel.location
        message = "tiling asks for several workspaces, which CANN refuses for static shapes"
        yield Finding("several-workspaces", "warning", at.file, at.line, message)
