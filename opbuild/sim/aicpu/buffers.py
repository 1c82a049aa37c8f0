"""Tensors between inaccessible pages, so that the access that leaves one is the one that faults."""

import ctypes
import mmap
from collections.abc import Iterator

import numpy as np

from opbuild.native.pages import Pages
from opbuild.sim.kernel import Array
from opbuild.sim.machine.memory.padding import padded_size

_GUARD_BYTES = 1 << 28
# Small enough to stay in the cache while it is examined.
_SPAN_BYTES = 1 << 18

_memcmp = ctypes.CDLL(None).memcmp
_memcmp.argtypes = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)


class GuardedBuffer:
    """Pages are larger than elements, so only one end at a time can touch its guard."""

    def __init__(self, name: str, like: Array) -> None:
        self.name = name
        self.like = like
        self.allocator_padding_bytes = padded_size(like.nbytes) - like.nbytes
        self.is_padding_accessible = False
        self.is_read_only = False

        self._open_bytes = -(-padded_size(like.nbytes) // mmap.PAGESIZE) * mmap.PAGESIZE
        self.pages = Pages(self._open_bytes + 2 * _GUARD_BYTES)
        self.address = self._open_start = self.pages.addresses.start + _GUARD_BYTES

    def place(self, guarded_end: bool) -> None:
        """Moves the tensor against the guard after it, or the one before, and makes it writable."""
        reach_bytes = self.like.nbytes + self.is_padding_accessible * self.allocator_padding_bytes
        self.address = self._open_start + (self._open_bytes - reach_bytes if guarded_end else 0)
        self.protect(read_only=False)

    def protect(self, *, read_only: bool) -> None:
        self.pages.open(self._open_start, self._open_bytes, read_only=read_only)

    @property
    def raw(self) -> Array:
        return self.pages.view(self.address, self.like.nbytes)

    @property
    def tensor(self) -> Array:
        return self.raw.view(self.like.dtype).reshape(self.like.shape)

    @property
    def elements(self) -> Array:
        """A flat view whose elements compare by their bits."""
        return bit_patterns(self.tensor)


def bit_patterns(array: Array) -> Array:
    size = array.itemsize
    return np.ascontiguousarray(array).reshape(-1).view(f"u{size}" if size <= 8 else f"V{size}")


def differing_spans(left: Array, right: Array) -> Iterator[slice]:
    """The stretches of two flat, contiguous arrays that are not the same, found without a copy."""
    addresses = left.ctypes.data, right.ctypes.data
    for start in range(0, left.nbytes, _SPAN_BYTES):
        length = min(_SPAN_BYTES, left.nbytes - start)
        if _memcmp(addresses[0] + start, addresses[1] + start, length):
            yield slice(start // left.itemsize, (start + length) // left.itemsize)
