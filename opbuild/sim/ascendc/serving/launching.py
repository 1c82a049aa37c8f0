"""Launches a compiled kernel: binds its tensors, lets its cores run, and collects the findings."""

import ctypes
import os
import threading
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from opbuild.model.diagnostic import Finding
from opbuild.model.releases import Release
from opbuild.model.soc import Chip
from opbuild.model.tiling import MAX_BLOCK_DIM, TilingData
from opbuild.native.cache import DEBUGGER_VARIABLE
from opbuild.native.guard import Guard
from opbuild.native.source_lines import line_of_call, lines_of_calls
from opbuild.sim.ascendc.bridge import wire
from opbuild.sim.ascendc.bridge.arena import Arena, Slots, tensor_list
from opbuild.sim.ascendc.chips import reserved_workspace_bytes
from opbuild.sim.ascendc.serving.buffer_names import buffer_name
from opbuild.sim.ascendc.serving.cache_lines import check_cache_lines
from opbuild.sim.ascendc.serving.plans import Plans
from opbuild.sim.ascendc.serving.resident import Resident
from opbuild.sim.ascendc.serving.server import Server
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.kernel import Array, Result
from opbuild.sim.machine.attempt import Attempt
from opbuild.sim.machine.checks.order import Order
from opbuild.sim.machine.faults import Fault, Restart, Site
from opbuild.sim.machine.launch import launch
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.global_memory import GlobalBuffer
from opbuild.sim.source import SourceLine
from opbuild.workers.collector import without_collector

# For the two workspaces and the tiling data.
RESERVED_SLOTS = 3

_one_launch_at_a_time = threading.Lock()
# At most one, since all launches share the table of keys.
_spare_plans: dict[Hashable, Plans] = {}


@dataclass(frozen=True)
class Parameter:
    """An input or output of the kernel function."""

    name: str
    # None for an optional one that is absent.
    dtype: str | None
    format: str = "ND"
    # How many tensors a dynamic one has.
    count: int | None = None
    # What the runtime fills an output with before the launch.
    initial_value: float | None = None


class Block(NamedTuple):
    """The cores of each block."""

    # How many of them run the kernel here.
    ratio: int
    # Whether it has both a cube core and vector cores.
    is_mixed: bool


@dataclass(frozen=True, eq=False)
class Binary:
    guard: Guard
    library: ctypes.CDLL
    root: Path
    entry: SourceLine
    chip: Chip
    release: Release
    inputs: Sequence[Parameter]
    outputs: Sequence[Parameter]
    auto_sync: bool
    has_pointers: bool
    block: Block
    cpu_seconds: float
    # What the build has to say in each result.
    notes: tuple[Finding, ...] = ()

    def line_of(self, site: Site) -> SourceLine:
        """A site is the return address of a call, or a line already."""
        if isinstance(site, SourceLine):
            return site
        line = line_of_call(site) if isinstance(site, int) else None
        return SourceLine(*line) if line else self.entry


@dataclass(frozen=True)
class Arguments:
    inputs: Sequence[Array]
    outputs: Sequence[Array]
    padding: Sequence[Array | None]
    tiling: TilingData
    block_dim: int
    tiling_key: int
    workspace_bytes: int
    prefilled: Collection[int]
    # How many of `outputs` are the kernel's parameters. The rest are inputs that it may change.
    output_count: int
    # A program's memory, in place of inputs and outputs.
    resident: Resident | None = None


def run(binary: Binary, arguments: Arguments, batching: bool) -> Result:
    barriers: list[Site] = []

    def program(machine: Machine) -> None:
        plans = _take_plans(binary, arguments, machine.attempt)
        session = plans.session
        old_buffers = session.on_chip.buffer_count
        arena = Arena(_slots_for(binary, arguments), session.order, machine)
        machine.on_release, machine.site = arena.release, binary.entry
        _bind(binary, arguments, machine, arena)
        cores = arguments.block_dim * binary.block.ratio
        session.begin(machine, arena, cores, binary.block.is_mixed)
        wire.shared.local = session.on_chip.addresses
        wire.shared.task_ratio = binary.block.ratio
        session.declared_tiling_bytes = (
            len(arguments.tiling.data) if arguments.tiling.layout else None
        )
        _execute(binary, plans)
        if session.last_barrier is not None and arguments.block_dim > 1:
            barriers.append(session.last_barrier)
        check_cache_lines(machine, arena.views)
        # Buffers whose sizes follow the data would pile up from launch to launch.
        piles_up = 0 < old_buffers < session.on_chip.buffer_count
        # Without deferring, a kernel may name buffers by address, which old ones could confuse.
        if wire.shared.defers and not (machine.halted or piles_up):
            plans.end_run()
            _spare_plans[_purpose(binary, arguments)] = plans

    # A debugger must see each call's result in every tensor, and would stop at an empty slot.
    is_debugged = DEBUGGER_VARIABLE in os.environ
    attempt = Attempt(is_optimistic=batching and not is_debugged, copies_tensors=is_debugged)
    with _one_launch_at_a_time:
        result = launch(binary.chip, program, binary.line_of, attempt=attempt)
    if binary.notes:
        result = replace(result, findings=(*result.findings, *binary.notes))
    return replace(result, barrier=binary.line_of(barriers[0])) if barriers else result


def _slots_for(binary: Binary, arguments: Arguments) -> Slots:
    if arguments.resident is not None:
        arguments.resident.slots.pages.reset()
        return arguments.resident.slots
    arrays = (*arguments.inputs, *arguments.outputs)
    largest = max([_own_workspace_bytes(binary, arguments), *(a.nbytes for a in arrays)])
    lists = sum(p.count is not None for p in (*binary.inputs, *binary.outputs))
    return Slots(len(arrays) + lists + RESERVED_SLOTS, largest)


def _purpose(binary: Binary, arguments: Arguments) -> Hashable:
    return binary, bytes(arguments.tiling.data), arguments.tiling_key, arguments.block_dim


def _take_plans(binary: Binary, arguments: Arguments, attempt: Attempt) -> Plans:
    """A launch that repeats the one before it needs no new plans, and asks nothing about queues."""
    spare = _spare_plans.get(_purpose(binary, arguments))
    _spare_plans.clear()
    if spare is not None and attempt.is_optimistic:
        return spare

    def name_at(site: Site) -> str:
        return buffer_name(binary.root, binary.line_of, site, session.on_chip.sites)

    order = Order(binary.auto_sync, has_pointers=binary.has_pointers)
    session = Session(binary.chip, binary.release, order, name_at)
    return Plans(session)


def _own_workspace_bytes(binary: Binary, arguments: Arguments) -> int:
    return max(0, arguments.workspace_bytes - reserved_workspace_bytes(binary.chip))


def _lines_of(sites: Iterable[int]) -> list[SourceLine]:
    return sorted({SourceLine(*line) for line in lines_of_calls(sites) if line})


def _bind(binary: Binary, arguments: Arguments, machine: Machine, arena: Arena) -> None:
    def bind_next(name: str, array: Array) -> GlobalBuffer:
        position = len(machine.outputs)
        padding, prefilled = arguments.padding[position], position in arguments.prefilled
        return machine.bind_output(name, array, padding, prefilled)

    def bind_output(parameter: Parameter, name: str, array: Array) -> GlobalBuffer:
        buffer = bind_next(name, array)
        if parameter.initial_value is not None:
            buffer.initialize(np.array(parameter.initial_value, array.dtype))
        return buffer

    def addresses(
        parameters: Sequence[Parameter],
        arrays: Sequence[Array],
        bind: Callable[[Parameter, str, Array], GlobalBuffer],
    ) -> list[int]:
        counts = [int(p.dtype is not None) if p.count is None else p.count for p in parameters]
        if sum(counts) != len(arrays):
            names = ", ".join(parameter.name for parameter in parameters)
            raise ValueError(f"{names} take {sum(counts)} arrays, not {len(arrays)}")
        rest, found = iter(arrays), []
        for parameter, count in zip(parameters, counts, strict=True):
            own, name = list(islice(rest, count)), parameter.name
            if parameter.count is None:
                found.append(arena.place(bind(parameter, name, own[0])) if own else 0)
                continue
            items = [arena.place(bind(parameter, f"{name}[{i}]", a)) for i, a in enumerate(own)]
            found.append(arena.place(machine.bind_input(name, tensor_list(items, own))))
        return found

    if arguments.resident is not None:
        arguments.resident.bind(machine, arena)
    pointers = addresses(binary.inputs, arguments.inputs, lambda _, *x: machine.bind_input(*x))
    pointers += addresses(binary.outputs, arguments.outputs[: arguments.output_count], bind_output)
    for array in arguments.outputs[arguments.output_count :]:
        arena.place(bind_next("", array))

    reserved = reserved_workspace_bytes(binary.chip)
    name = f"the workspace ({arguments.workspace_bytes} bytes, less {reserved} that are reserved)"
    workspace = arena.place(machine.bind_workspace(name, _own_workspace_bytes(binary, arguments)))
    system = arena.place(machine.bind_workspace("the system workspace", 0))
    data = np.frombuffer(arguments.tiling.data, np.uint8)
    tiling = arena.place(machine.bind_input("the tiling data", data))

    arena.publish()
    shared = wire.shared
    shared.arguments = wire.words([*pointers, workspace, tiling])
    shared.user_workspace, shared.system_workspace = workspace, system
    shared.reserved_workspace_bytes = reserved
    if arguments.resident is not None:
        shared.user_workspace = 0
    shared.block_count, shared.tiling_key = arguments.block_dim, arguments.tiling_key


def _execute(binary: Binary, plans: Plans) -> None:
    session = plans.session
    machine, shared = session.machine, wire.shared
    if session.block_count < 1:
        raise Fault("bad-argument", "the tiling sets no block_dim, or one below 1")
    if (blocks := session.block_count // binary.block.ratio) > MAX_BLOCK_DIM:
        raise Fault("bad-argument", f"block_dim is {blocks}, and may be at most {MAX_BLOCK_DIM}")
    server = Server(plans)
    machine.lines_run = partial(_lines_of, plans.sites)
    turns = server.turns()
    next(turns)
    shared.serve = wire.Serve(turns.send)
    seconds = min(binary.cpu_seconds, machine.attempt.cpu_seconds or binary.cpu_seconds)
    # The logs of accesses are many small tuples, which a collector would visit again and again.
    with without_collector():
        outcome = binary.guard.call(
            binary.library.opbuild_launch, ctypes.addressof(shared), seconds
        )
    shared.serve = wire.Serve()
    turns.close()
    session.order.close_all()
    machine.print(outcome.printed)
    if server.failure is not None:
        raise server.failure
    if outcome.printed and machine.attempt.is_optimistic:
        raise Restart  # The cores' lines are mixed.
    session.arena.check_laziness(outcome.fault.address if outcome.fault else None)
    if outcome.fault is not None:
        if outcome.fault.line:
            machine.site = SourceLine(*outcome.fault.line)
        elif outcome.fault.code != "timeout":
            # Time may run out between two turns, and then the last call is the best place.
            machine.site = binary.entry
        if outcome.fault.line and shared.defers:
            # The machine knows only the first core of a group.
            machine.authors.begin_turn(shared.core.index, machine.core.barriers_passed)
        code, message = outcome.fault.code, outcome.fault.message
        machine.halt(Fault(code, server.with_who_waits(message) if code == "timeout" else message))
