"""An aclTensor: a view, with any strides, of device memory."""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from opbuild.model.dtypes import DTYPES
from opbuild.model.formats import PLAIN_FORMATS
from opbuild.programs.allocation import one_range
from opbuild.programs.faults import Refused
from opbuild.programs.memory import DeviceMemory
from opbuild.programs.streams import Task
from opbuild.runtime.layouts import is_modelled
from opbuild.sim.kernel import Array
from opbuild.sim.machine.memory.taint import CLEAN
from opbuild.sim.machine.numbers.conversion import numpy_dtype

_BY_NUMBER = {dtype.ge_value: name for name, dtype in DTYPES.items()}
# The numbers of aclFormat whose elements lie in the order of the shape.
_PLAIN = {-1: "ND", 0: "NCHW", 1: "NHWC", 2: "ND", 16: "HWCN", 27: "NDHWC", 30: "NCDHW"}
_ALSO_PLAIN = (35, 47)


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
        if _PLAIN.get(layout) not in PLAIN_FORMATS and layout not in _ALSO_PLAIN:
            raise Refused("unsupported", f"aclnn tensors in the format {layout} are not modelled")
        packed = [math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape))]
        strides = description.get("strides", packed)
        if min((*self.shape, *strides), default=0) < 0:
            raise Refused("bad-argument", f"{name} has a negative dimension or stride")
        self._is_packed = all(
            own == usual or size == 1
            for own, usual, size in zip(strides, packed, self.shape, strict=True)
        )
        itemsize = self._element.itemsize
        self._strides_bytes = (*(stride * itemsize for stride in strides), 1)
        self._address = description["address"] + description["offset"] * itemsize
        last = sum((size - 1) * stride for size, stride in zip(self.shape, strides, strict=True))
        self._extent_bytes = (last + 1) * itemsize if math.prod(self.shape) else 0

    def values(self) -> Array:
        """A copy, in the order of the shape."""
        if not self._extent_bytes:
            return np.zeros(self.shape, self._element)
        return self._views()[0].copy().view(self._element).reshape(self.shape)

    def note_read(self, task: Task) -> None:
        if self._extent_bytes:
            self._note(task, writes=False)
            self._memory.check_values(self._place()[0], self._views()[1], task)

    def write(self, values: Array, task: Task) -> None:
        """An output whose shape the kernel decides may have fewer elements than its tensor."""
        if not self._extent_bytes:
            return
        self._note(task, writes=True)
        data, marks = self._views()
        whole = self.values()
        whole.reshape(-1)[: values.size] = values.reshape(-1)
        data[...] = whole.reshape(-1).view(np.uint8).reshape(data.shape)
        marks[...] = CLEAN

    def _place(self) -> tuple[Any, int]:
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
        if not self._is_packed:
            steps = zip(self.shape, self._strides_bytes, strict=False)
            grids = np.ix_(*(np.arange(size) * stride for size, stride in steps))
            starts = np.unique(sum(grids, np.array(offset)))
            ranges = starts, starts + self._element.itemsize
        self._memory.note(allocation, task, ranges, writes=writes)
