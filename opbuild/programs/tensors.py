"""An aclTensor: a view, with any strides, of device memory."""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from opbuild.model.dtypes import DTYPES
from opbuild.model.formats import FORMATS, PLAIN_FORMATS
from opbuild.programs.allocation import FILLER, Allocation, one_range
from opbuild.programs.faults import Refused
from opbuild.programs.memory import DeviceMemory
from opbuild.programs.streams import Task
from opbuild.runtime.layouts import is_modelled
from opbuild.sim.kernel import Array
from opbuild.sim.machine.memory.taint import CLEAN
from opbuild.sim.machine.numbers.conversion import numpy_dtype

_BY_NUMBER = {dtype.ge_value: name for name, dtype in DTYPES.items()}
# The numbers of aclFormat whose elements lie in the order of the shape. -1 is "undefined".
_PLAIN = {-1, *map(FORMATS.index, PLAIN_FORMATS)}


def dtype_numbered(number: int) -> str:
    dtype = _BY_NUMBER.get(number)
    if dtype is None or not is_modelled(dtype):
        raise Refused("unsupported", f"aclnn tensors of {dtype or number} are not modelled")
    return dtype


class DeviceTensor:
    def __init__(self, memory: DeviceMemory, name: str, description: dict[str, Any]) -> None:
        self.name = name
        self.shape = tuple(description["shape"])
        self.dtype = dtype_numbered(description["dtype"])
        self._memory = memory
        self._element = numpy_dtype(self.dtype)
        layout = description["format"]
        if layout not in _PLAIN:
            raise Refused("unsupported", f"aclnn tensors in the format {layout} are not modelled")
        packed = [math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape))]
        strides = description.get("strides", packed)
        if min((*self.shape, *strides), default=0) < 0:
            raise Refused("bad-argument", f"{name} has a negative dimension or stride")
        self.is_contiguous = not math.prod(self.shape) or all(
            own == usual or size == 1
            for own, usual, size in zip(strides, packed, self.shape, strict=True)
        )
        itemsize = self._element.itemsize
        self._strides_bytes = (*(stride * itemsize for stride in strides), 1)
        self._address = description["address"] + description["offset"] * itemsize
        last = sum((size - 1) * stride for size, stride in zip(self.shape, strides, strict=True))
        self._extent_bytes = (last + 1) * itemsize if math.prod(self.shape) else 0

    def values(self) -> Array:
        """A copy, in the order of the shape. What holds no value has the filler."""
        if not self._extent_bytes:
            return np.zeros(self.shape, self._element)
        data, marks = self._views()
        copy = data.copy()
        copy[marks != CLEAN] = FILLER
        return copy.view(self._element).reshape(self.shape)

    @property
    def holds_values(self) -> bool:
        return not (self._extent_bytes and self._views()[1].any())

    def check_bounds(self) -> None:
        if self._extent_bytes:
            self._place()

    def note_read(self, task: Task) -> None:
        if self._extent_bytes:
            self._note(task, writes=False)
            self._memory.check_values(self._place()[0], self._views()[1], task, "uninitialized")

    def write(self, values: Array, task: Task) -> None:
        """An output whose shape the kernel decides may have fewer elements than its tensor."""
        if not self._extent_bytes:
            return
        self._note(task, writes=True)
        data, marks = self._views()
        written = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
        if written.size < data.size:
            data.flat[: written.size], marks.flat[: written.size] = written, CLEAN
        else:
            data[...], marks[...] = written.reshape(data.shape), CLEAN

    def _place(self) -> tuple[Allocation, int]:
        return self._memory.locate(self._address, self._extent_bytes, f"the tensor {self.name}")

    def _views(self) -> tuple[Array, Array]:
        """Its bytes and their marks, with a last axis for the bytes of an element."""
        allocation, offset = self._place()
        shape = (*self.shape, self._element.itemsize)
        data, marks = (
            as_strided(each[offset:], shape, self._strides_bytes)
            for each in (allocation.data, allocation.marks)
        )
        return data, marks

    def _note(self, task: Task, *, writes: bool) -> None:
        allocation, offset = self._place()
        ranges = one_range(offset, self._extent_bytes)
        if not self.is_contiguous:
            steps = zip(self.shape, self._strides_bytes, strict=False)
            grids = np.ix_(*(np.arange(size) * stride for size, stride in steps))
            starts = np.unique(sum(grids, np.array(offset)))
            ranges = starts, starts + self._element.itemsize
        self._memory.note(allocation, task, ranges, writes=writes)
