"""Modes, synchronisation and printing."""

import re
from collections.abc import Sequence
from typing import Any

from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES
from opbuild.sim.machine.memory.taint import Tainted
from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.sim.machine.operations.operation import Atomic
from opbuild.sim.source import refusal
from opbuild.sim.tbe.api_dtypes import tik_supports
from opbuild.sim.tbe.tik import nodes
from opbuild.sim.tbe.tik.debugger import current_values
from opbuild.sim.tbe.tik.expressions import BasicExpr, is_static
from opbuild.sim.tbe.tik.nodes import Node
from opbuild.sim.tbe.tik.pipe_order import PIPES, PipeWatch
from opbuild.sim.tbe.tik.program import RUN, AtomicMode, Barrier, Frame
from opbuild.sim.tbe.tik.tensor import Tensor
from opbuild.sim.tbe.tik.tracer import Family, as_tensor

# In the order of their mode numbers, from 1.
_ATOMIC_DTYPES = ("float32", "float16", "int16", "int32", "int8", "bfloat16")
_CONVERSION = re.compile(r"%%|%[-+ #0-9.]*[a-zA-Z]")
_PIPES = tuple(f"PIPE_{name}" for name in (*PIPES, "ALL"))


class System(Family):
    def set_atomic_add(self, mode: object) -> None:
        if isinstance(mode, str):
            if mode not in _ATOMIC_DTYPES:
                raise refusal("bad-argument", f"set_atomic_add has no mode {mode!r}")
            mode = _ATOMIC_DTYPES.index(mode) + 1
        chip = self._tracer.chip
        offered = [dtype for dtype in _ATOMIC_DTYPES if tik_supports("set_atomic_add", dtype)]

        def atomic(number: int) -> Atomic | None:
            require(0 <= number <= len(_ATOMIC_DTYPES), f"set_atomic_add has no mode {number}")
            if number == 0:
                return None
            dtype = _ATOMIC_DTYPES[number - 1]
            require(
                dtype in offered, f"{chip.name} has no atomic add of {dtype}", "unsupported-on-soc"
            )
            return Atomic(numpy_dtype(dtype))

        def switch(machine: Machine, frame: Frame, values: Sequence[Any]) -> None:
            machine.core.atomic = atomic(machine.decide(values[0], "the atomic mode"))

        if isinstance(mode, int):
            with self._tracer.refusing():
                self._tracer.emit(AtomicMode(self._tracer.site(), atomic(mode)))
        else:
            self._tracer.effect(switch, mode)

    def block_barrier(self, sync_workspace: Tensor) -> None:
        tracer = self._tracer
        blocks = next((loop.end for loop in tracer.scope.loops if loop.over_blocks), None)
        with tracer.refusing():
            if blocks is None:
                raise Fault("bad-argument", "block_barrier must be inside a loop over blocks")
            _check_sync_workspace(as_tensor(sync_workspace, "sync_workspace"), blocks)
        tracer.has_barrier = True
        tracer.emit(Barrier(tracer.site()))

    def set_flag(self, pipe: str, trigger_pipe: str, event_id: object) -> None:
        self._count_flag(pipe, trigger_pipe, event_id, 1)

    def wait_flag(self, pipe: str, trigger_pipe: str, event_id: object) -> None:
        self._count_flag(pipe, trigger_pipe, event_id, -1)

    def pipe_barrier(self, pipe: str) -> None:
        _check_pipes(pipe)

        def wait(machine: Machine, frame: Frame, values: Sequence[Any]) -> None:
            if isinstance(machine.observer, PipeWatch):
                machine.observer.barrier(pipe.removeprefix("PIPE_"))

        if self._tracer.unsynchronised:
            self._tracer.effect(wait)

    def _count_flag(self, pipe: str, waiting_pipe: str, event_id: object, change: int) -> None:
        _check_pipes(pipe, waiting_pipe)
        names = [name.removeprefix("PIPE_") for name in (pipe, waiting_pipe)]

        def count(machine: Machine, frame: Frame, values: Sequence[Any]) -> None:
            event, state = machine.decide(values[0], "an event"), frame[RUN]
            key = machine.core.index, (pipe, waiting_pipe, event)
            state.flags[key] += change
            if isinstance(watch := machine.observer, PipeWatch) and "ALL" not in names:
                (watch.set_flag if change > 0 else watch.wait_flag)(names[0], names[1], event)
            if change < 0:
                state.last_waits[key] = machine.site
            # Another pipe's wait can still be met by a flag that the scalar unit issues later.
            if state.flags[key] < 0 and waiting_pipe == "PIPE_S":
                raise Fault("deadlock", f"PIPE_S waits for event {event}, which {pipe} has not set")

        self._tracer.effect(count, event_id)

    def printf(self, format_string: str, *arg: object) -> None:
        """A tensor fills its one conversion with all its elements."""

        def show(machine: Machine, frame: Frame, values: Sequence[Any]) -> None:
            numbers = iter(value.value if isinstance(value, Tainted) else value for value in values)
            items = iter(arg)

            def convert(match: re.Match[str]) -> str:
                if match[0] == "%%":
                    return "%"
                item = next(items)
                if isinstance(item, Tensor):
                    elements = current_values(item, frame).flat
                    return " ".join(_formatted(match[0], element) for element in elements)
                return _formatted(match[0], next(numbers) if isinstance(item, BasicExpr) else item)

            machine.print(_CONVERSION.sub(convert, format_string))

        wanted = sum(found != "%%" for found in _CONVERSION.findall(format_string))
        if wanted != len(arg):
            raise refusal("bad-argument", f"the format takes {wanted} values, not {len(arg)}")
        self._tracer.effect(show, *(item for item in arg if isinstance(item, BasicExpr)))

    def set_printf_params(
        self,
        print_workspace_size: int = 128,
        single_print_length: int = 512,
        is_printf_to_screen: bool = True,
        printf_file_path: str | None = None,
    ) -> None:
        """What is printed goes to the result, whatever is set here."""

    def set_tiling_params(self, inputs: object, tiling_gm: object) -> None:
        """It lets the vendor's compiler fold tiling values in, which changes no result."""


def _check_sync_workspace(workspace: Tensor, blocks: Node) -> None:
    """The cores count their arrivals there, each in a block of its own that starts as zero."""
    require(
        workspace.dtype == "int64" and workspace.is_workspace and workspace.is_atomic_add,
        f"{workspace.name} must be an int64 tensor in GM with is_workspace and is_atomic_add",
    )
    count, size = nodes.value_of(blocks), workspace.buffer_size
    if is_static(count, size):
        needed = count * BLOCK_BYTES
        message = f"{workspace.name} has {size} bytes, but {count} blocks need {needed}"
        require(size >= needed, message)


def _formatted(conversion: str, value: Any) -> str:
    try:
        return str(conversion % value)
    except (ValueError, TypeError, OverflowError) as error:
        raise Fault("bad-argument", f"printf cannot show {value} as {conversion}") from error


def _check_pipes(*pipes: str) -> None:
    for pipe in pipes:
        if pipe not in _PIPES:
            raise refusal("bad-argument", f"{pipe!r} is not one of {', '.join(_PIPES)}")
