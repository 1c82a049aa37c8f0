"""Binds a launch's arrays and numbers to the arguments that `BuildCCE` listed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opbuild.model.tiling import TilingData
from opbuild.sim.kernel import Array, Flowtable
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.buffers import Buffer, Memory
from opbuild.sim.machine.memory.padding import padded_size
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.memory.taint import Tainted
from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.sim.tbe.tik import flowtable, nodes, scalar_math
from opbuild.sim.tbe.tik.evaluation import evaluator
from opbuild.sim.tbe.tik.program import MACHINE, Allocation, Frame, TracedLine
from opbuild.sim.tbe.tik.scalars import InputScalar

Argument = Allocation | InputScalar

# A workspace whose size the kernel works out later may grow to this.
_OPEN_SIZE_BYTES = 1 << 31
_MOST_TILING_BYTES = 1 << 20


@dataclass(frozen=True)
class Signature:
    site: TracedLine
    inputs: Sequence[Argument]
    outputs: Sequence[Allocation]
    flowtable: Sequence[Argument]
    # The other global tensors: workspaces, constants, and any that were forgotten.
    unlisted: Sequence[Allocation]

    @property
    def tiling_tensor(self) -> Allocation | None:
        only = self.flowtable[0] if len(self.flowtable) == 1 else None
        return only if isinstance(only, Allocation) else None


@dataclass(frozen=True)
class Given:
    inputs: Sequence[Any]
    outputs: Sequence[Array]
    flowtable: Flowtable | None
    workspace_bytes: Sequence[int] = ()
    padding: Sequence[Array | None] = ()
    prefilled: Collection[int] = ()


class _Unlisted(Buffer):
    def admit(self, offset: int, pattern: Pattern, writes: bool) -> None:
        raise Fault("bad-argument", f"{self.name} is no argument of BuildCCE and no workspace")


def bind(frame: Frame, signature: Signature, given: Given) -> None:
    machine: Machine = frame[MACHINE]
    machine.site = signature.site
    updated = given.outputs[len(signature.outputs) :]
    in_place = all(any(array is other for other in given.inputs) for array in updated)
    for kind, declared, count in (
        ("inputs", signature.inputs, len(given.inputs)),
        ("outputs", signature.outputs, len(given.outputs) - len(updated) * in_place),
    ):
        require(len(declared) == count, f"BuildCCE lists {len(declared)} {kind}, but got {count}")
    _bind_flowtable(frame, signature, given.flowtable)
    for argument, value in zip(signature.inputs, given.inputs, strict=True):
        _bind_input(frame, argument, value)
    for number, array in enumerate(given.outputs):
        padding = given.padding[number] if number < len(given.padding) else None
        if number < len(signature.outputs):
            prefilled = number in given.prefilled
            _bind_output(frame, signature.outputs[number], array, padding, prefilled)
        else:
            machine.bind_output("", array, padding)
    sizes = iter(given.workspace_bytes)
    for allocation in signature.unlisted:
        _bind_unlisted(frame, allocation, next(sizes, None) if allocation.is_workspace else None)


def _bind_input(frame: Frame, argument: Argument, value: Any) -> None:
    frame[MACHINE].site = argument.site
    if isinstance(argument, InputScalar):
        require(np.size(value) == 1, f"InputScalar {argument.name} takes one number")
        frame[argument.slot] = scalar_math.cast(np.asarray(value).item(), argument.dtype)
    else:
        array = (
            value if isinstance(value, np.ndarray) else np.array(value, numpy_dtype(argument.dtype))
        )
        frame[argument.slot] = frame[MACHINE].bind_input(argument.name, array)


def _bind_output(
    frame: Frame, allocation: Allocation, array: Array, padding: Array | None, prefilled: bool
) -> None:
    machine: Machine = frame[MACHINE]
    machine.site = allocation.site
    earlier = frame[allocation.slot]
    buffer = frame[allocation.slot] = machine.bind_output(
        allocation.name, array, padding, prefilled
    )
    if allocation.initial is not None:
        buffer.initialize(allocation.initial)
    elif isinstance(earlier, Buffer) and earlier is not buffer:
        # One tensor is listed as an input and as an output.
        buffer.initialize(earlier.memory.data)


def _bind_unlisted(frame: Frame, allocation: Allocation, size_bytes: int | None) -> None:
    machine: Machine = frame[MACHINE]
    machine.site = allocation.site
    if not allocation.is_workspace and allocation.initial is None:
        frame[allocation.slot] = _Unlisted(allocation.name, Memory.unwritten("GM", 0), 0, 0)
        return
    if size_bytes is None:
        size_bytes = evaluator(allocation.size_bytes)(frame)
        if isinstance(size_bytes, Tainted) or not 0 < size_bytes < _OPEN_SIZE_BYTES:
            size_bytes = _OPEN_SIZE_BYTES
    buffer = frame[allocation.slot] = machine.bind_workspace(allocation.name, size_bytes)
    if allocation.initial is not None:
        buffer.initialize(allocation.initial)


def _bind_flowtable(frame: Frame, signature: Signature, table: Flowtable | None) -> None:
    entries, tensor = signature.flowtable, signature.tiling_tensor
    if isinstance(table, TilingData) and tensor is not None:
        _bind_tiling_tensor(frame, tensor, np.frombuffer(table.data, np.uint8), exact=True)
        return
    if isinstance(table, TilingData):
        scalars = [entry for entry in entries if isinstance(entry, InputScalar)]
        message = "tiling data needs a flowtable of InputScalars, or of one tensor"
        require(len(scalars) == len(entries), message, "tiling-layout")
        table = flowtable.decode(table, scalars)
    values = [] if table is None else list(table)
    message = f"the flowtable has {len(entries)} entries, but the launch gave {len(values)}"
    require(len(values) == len(entries), message, "tiling-layout")
    for entry, value in zip(entries, values, strict=True):
        if isinstance(entry, Allocation) and isinstance(value, np.ndarray):
            _bind_tiling_tensor(frame, entry, value, exact=False)
        else:
            _bind_input(frame, entry, value)


def _bind_tiling_tensor(frame: Frame, tensor: Allocation, data: Array, exact: bool) -> None:
    """The runtime's tiling buffer has room for all that the kernel declares."""
    machine: Machine = frame[MACHINE]
    machine.site = tensor.site
    declared = nodes.value_of(tensor.size_bytes) or data.nbytes
    message = f"{tensor.name} has {declared} bytes, but the host wrote {data.nbytes}"
    require(
        not exact or padded_size(data.nbytes) <= padded_size(declared), message, "tiling-layout"
    )
    buffer = frame[tensor.slot] = machine.bind_input(tensor.name, data)
    buffer.limit_bytes = padded_size(max(data.nbytes, min(declared, _MOST_TILING_BYTES)))
    buffer.reports_padding = False
