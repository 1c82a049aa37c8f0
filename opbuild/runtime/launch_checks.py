"""What a launch lacks for a device, although the simulator can run it."""

import dataclasses
from collections.abc import Iterator

from opbuild import sim
from opbuild.model.diagnostic import Finding
from opbuild.model.operator import Operator
from opbuild.registry import Launch


def with_launch_findings(operator: Operator, launch: Launch, result: sim.Result) -> sim.Result:
    found = tuple(_findings(operator, launch, result))
    return dataclasses.replace(result, findings=result.findings + found) if found else result


def _findings(operator: Operator, launch: Launch, result: sim.Result) -> Iterator[Finding]:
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
