"""Answers a program's requests. Each public method of `Requests` is one, named as in `runtime`."""

import mmap
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from opbuild.model.diagnostic import Finding
from opbuild.model.soc import Chip
from opbuild.native.guard import describe_signal
from opbuild.native.host.platform import platform_of
from opbuild.programs.aclnn import Aclnn
from opbuild.programs.building import Program
from opbuild.programs.copies import Copies, NeedsData, Target
from opbuild.programs.direct_kernels import Argument
from opbuild.programs.faults import Lines, Refused, Stack
from opbuild.programs.host_memory import HostMemory
from opbuild.programs.memory import DeviceMemory
from opbuild.programs.operators import ProjectOperators
from opbuild.programs.streams import Streams
from opbuild.sim import Result
from opbuild.sim.ascendc.serving.resident import Resident
from opbuild.sim.machine.memory.taint import CLEAN, UNWRITTEN
from opbuild.sim.source import SourceLine


class Listener(NamedTuple):
    report: Callable[[Finding], None]
    show: Callable[[str], None]


class Device:
    def __init__(
        self, program: Program, chip: Chip, operators: ProjectOperators, listener: Listener
    ) -> None:
        self._requests = Requests(program, chip, operators, listener)
        self._report = listener.report
        self.lines = self._requests.lines

    @property
    def launch_count(self) -> int:
        return self._requests.launch_count

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        requests, reply = self._requests, {}
        requests.stack = tuple(request.pop("stack"))
        try:
            result = getattr(requests, request.pop("call").decode())(**request)
            reply["data" if isinstance(result, memoryview) else "result"] = result
        except NeedsData:
            reply["result"] = True
        except Refused as refusal:
            reply["status"], requests.last_error = refusal.status, refusal.message
            if refusal.code:
                line = requests.lines.of(requests.stack)
                self._report(line.finding(refusal.code, refusal.message))
        locked = [
            (pages.start, len(pages), 0 if writes else mmap.PROT_READ)
            for _, pages, writes in reversed(requests.host.unfinished(requests.streams.host))
        ]
        return reply | {"locked": locked}


class Requests:
    def __init__(
        self, program: Program, chip: Chip, operators: ProjectOperators, listener: Listener
    ) -> None:
        # Of the request that is being answered.
        self.stack: Stack = ()
        self.last_error = ""
        self.launch_count = 0
        self.lines = Lines(program.executable.path, program.main_file)
        self.streams = Streams()
        self.host = HostMemory()
        self._program = program
        self._direct = operators.direct
        # By its address, what the host has in its copy of an allocation.
        self._on_host: dict[int, bytes] = {}
        self._chip = chip
        self._listener = listener
        self._memory = DeviceMemory(self.streams, self.lines, listener.report)
        self._copies = Copies(self._memory, self.host, self.streams)
        self._aclnn = Aclnn(operators, self._memory, self.streams, self._pass_on)

    def platform(self) -> dict[str, Any]:
        return platform_of(self._chip)

    def chip_figure(self, name: bytes) -> int:
        return int(getattr(self._chip, name.decode()))

    def soc_name(self) -> str:
        return self._chip.name

    def recent_error(self) -> str:
        return self.last_error

    def unsupported(self, what: bytes) -> None:
        raise Refused("unsupported", f"{what.decode(errors='replace')} is not modelled")

    def crash(self, signal: int, address: int) -> None:
        if allocation := self._memory.holding(address):
            name = self._memory.name(allocation)
            raise Refused("crash", f"host code touches {name}, which is device memory")
        for task, pages, writes in self.host.unfinished(self.streams.host):
            if address in pages:
                message = (
                    f"host code touches memory that {task.what} at {self.lines.mention(task.stack)}"
                    f" may still {'write' if writes else 'read'}; call aclrtSynchronizeStream first"
                )
                raise Refused("missing-sync", message)
        raise Refused("crash", describe_signal(signal))

    def set_device(self, device: int) -> None:
        if device < 0:
            raise Refused("bad-argument", f"there is no device {device}")

    def synchronize_device(self) -> None:
        self.streams.synchronize_all()

    def create_stream(self) -> int:
        return self.streams.create_stream()

    def synchronize_stream(self, stream: int) -> None:
        self.streams.synchronize(stream)

    def destroy_stream(self, stream: int) -> None:
        self.streams.destroy_stream(stream)

    def create_event(self) -> int:
        return self.streams.create_event()

    def record_event(self, event: int, stream: int) -> None:
        self.streams.record(event, stream)

    def reset_event(self, event: int, stream: int) -> None:
        self.streams.reset(event)

    def wait_for_event(self, event: int, stream: int) -> None:
        self.streams.wait(stream, event)

    def synchronize_event(self, event: int, stream: int) -> None:
        self.streams.synchronize_event(event)

    def destroy_event(self, event: int, stream: int) -> None:
        self.streams.destroy_event(event)

    def elapsed_time(self, event: int, stream: int) -> None:
        self.streams.recorded(event)
        message = "the simulator keeps no time, so aclrtEventElapsedTime gives NaN"
        self._listener.report(self.lines.of(self.stack).finding("stand-in", message, "note"))

    def allocate(self, size: int, name: bytes = b"") -> int:
        allocation = self._memory.allocate(size, self.stack)
        allocation.name = name.decode()
        return allocation.address

    def free(self, address: int) -> None:
        # The vendor's own programs pass the null pointer of a workspace that they did not need.
        if not address:
            raise Refused("", "aclrtFree gets a null pointer")
        self._on_host.pop(address, None)
        self._memory.free(address, self.streams.task("aclrtFree", self.stack, None))

    def pin(self, address: int, size: int) -> None:
        self.host.pin(address, size)

    def unpin(self, address: int) -> int:
        if not address:
            raise Refused("", "aclrtFreeHost gets a null pointer")
        return self.host.unpin(address)

    def copy(self, src: int, kind: int, data: bytes | None = None, **to: Any) -> memoryview:
        return memoryview(self._copies.copy(self._target(**to), src, kind, data) or b"")

    def fill(self, value: int, **to: Any) -> memoryview:
        return memoryview(self._copies.fill(self._target(**to), value) or b"")

    def share(self, address: int, data: bytes) -> None:
        """The host's copy of an allocation. If the host has not changed it, its marks stay."""
        allocation, _ = self._memory.locate(address, len(data), "the launch")
        if data != self._on_host.get(address):
            self._on_host[address] = data
            allocation.marks.fill(CLEAN)
            allocation.data[:] = np.frombuffer(data, np.uint8)

    def take_back(self, address: int) -> memoryview:
        """Empty if the host has the same bytes already."""
        self.streams.synchronize_all()
        allocation, _ = self._memory.locate(address, 0, "the launch")
        if allocation.marks.min() == allocation.marks.max() == UNWRITTEN:
            return memoryview(b"")
        # Nothing says which of it the host reads, so its own check must find the garbage.
        for cause in allocation.garbage_in(allocation.marks)[0]:
            line = SourceLine(cause.file, cause.line)
            self._listener.report(line.finding(cause.code, cause.message, "warning"))
        earlier = self._on_host.get(address)
        data = self._on_host[address] = allocation.with_filler(slice(None), CLEAN)
        return memoryview(b"" if data == earlier else data)

    def launch(self, kernel: int, arguments: bytes, pointers: list[int], **how: int) -> None:
        self._launch(partial(self._program.kernels.launch, kernel, arguments), pointers, **how)

    def launch_named(self, name: bytes, arguments: list[Argument], **how: int) -> None:
        kernel, packed = self._direct.prepare(name.decode(), arguments)
        pointers = [each[0] if isinstance(each, list) else 0 for each in arguments]
        self._launch(partial(kernel.launch_entry, packed), pointers, **how)

    def plan_aclnn(self, op_type: bytes, arguments: list[Any]) -> tuple[int, int]:
        return self._aclnn.plan(op_type.decode(), arguments)

    def run_aclnn(self, executor: int, workspace: int, size: int, stream: int) -> None:
        self._aclnn.run(executor, workspace, size, stream, self.stack)

    def _launch(
        self,
        run: Callable[[int, int, Resident], Result],
        pointers: list[int],
        *,
        blocks: int,
        stream: int,
        tiling_key: int,
    ) -> None:
        if not blocks:
            raise Refused("bad-argument", "a launch needs at least one block")
        for number, pointer in enumerate(pointers, 1):
            allocation = self._memory.holding(pointer)
            if pointer and (allocation is None or allocation.freed_at is not None):
                self._memory.locate(pointer, 0, f"argument {number} of the launch")
        task = self.streams.task("the launch", self.stack, stream)
        result = run(blocks, tiling_key, self._memory.for_launch())
        self._pass_on(result)
        if result.work is not None:
            self._memory.after_launch(task, result.work.memory_uses)

    def _target(self, dst: int, room: int, count: int, stream: int | None = None) -> Target:
        return Target(dst, room, count, stream, self.stack)

    def _pass_on(self, result: Result) -> None:
        self.launch_count += result.work is not None
        self._listener.show(result.printed)
        for finding in result.findings:
            message = f"{finding.message}; in the launch at {self.lines.mention(self.stack)}"
            line = SourceLine(finding.file, finding.line)
            self._listener.report(line.finding(finding.code, message, finding.severity))
