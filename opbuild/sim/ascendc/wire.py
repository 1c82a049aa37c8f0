"""The memory that a kernel shares with the simulator. opbuild/wire.h declares the same layouts."""

import ctypes
import mmap
from functools import cache
from typing import Any

import numpy as np

from opbuild.sim.machine.numbers.conversion import Array, numpy_dtype

WORD_BYTES = 8
_WORDS = 160
_Word = ctypes.c_uint64

Forward = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int)


class Run(ctypes.Structure):
    _fields_ = (("start", _Word), ("end", _Word))

    def close(self) -> None:
        self.start, self.end = 2**64 - 1, 0


class Region(ctypes.Structure):
    _fields_ = (
        ("data", _Word),
        ("shadow", _Word),
        ("size", _Word),
        ("reach", _Word),
        ("runs", Run * 2),
    )


class Shared(ctypes.Structure):
    _fields_ = (
        ("key", _Word * _WORDS),
        ("data", _Word * _WORDS),
        ("forward", Forward),
        ("stop", _Word),
        ("core", _Word * 5),
        ("block_count", _Word),
        ("task_ratio", _Word),
        ("tiling_key", _Word),
        ("arena", _Word),
        ("slot_bits", _Word),
        ("slot_count", _Word),
        ("slots", ctypes.POINTER(_Word)),
        ("arguments", ctypes.POINTER(_Word)),
        ("system_workspace", _Word),
        ("user_workspace", _Word),
    )


# One launch runs at a time. Slicing a map gives bytes, which is the quickest way to a dict key.
memory = mmap.mmap(-1, ctypes.sizeof(Shared), flags=mmap.MAP_PRIVATE)
shared = Shared.from_buffer(memory)
data = memoryview(memory)[Shared.data.offset : Shared.forward.offset].cast("Q")


@cache
def data_as(dtype: str) -> Array:
    """The data words, each seen as the scalar in its low bytes."""
    return np.ndarray(_WORDS, numpy_dtype(dtype), data, 0, WORD_BYTES)


def words(values: list[int]) -> Any:
    return (_Word * len(values))(*values)
