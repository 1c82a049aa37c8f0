"""Address space in which only chosen pages can be touched, so that a stray access faults."""

import ctypes
import mmap
import os
import weakref

import numpy as np
from numpy.typing import NDArray

_NO_ACCESS = 0

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = ctypes.c_ssize_t
_libc.mmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long)
_libc.munmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t)
_libc.mprotect.argtypes = _libc.madvise.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)


class Pages:
    """They start inaccessible and zero, and stay mapped for as long as any view of them lives."""

    def __init__(self, size_bytes: int, wished_address: int | None = None) -> None:
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
        base = _checked(_libc.mmap(wished_address, size_bytes, _NO_ACCESS, flags, -1, 0))
        self.addresses = range(base, base + size_bytes)
        memory = (ctypes.c_uint8 * size_bytes).from_address(base)
        weakref.finalize(memory, _libc.munmap, base, size_bytes)
        self._bytes = np.frombuffer(memoryview(memory), np.uint8)

    def open(
        self, address: int, size_bytes: int, *, read_only: bool = False, is_sparse: bool = False
    ) -> NDArray[np.uint8]:
        """`address` is the start of a page."""
        access = mmap.PROT_READ if read_only else mmap.PROT_READ | mmap.PROT_WRITE
        _checked(_libc.mprotect(address, size_bytes, access))
        # Faulting small pages in one by one costs more than most kernels do.
        advice = mmap.MADV_NOHUGEPAGE if is_sparse else mmap.MADV_HUGEPAGE
        _libc.madvise(address, size_bytes, advice)
        return self.view(address, size_bytes)

    def view(self, address: int, size_bytes: int) -> NDArray[np.uint8]:
        return self._bytes[address - self.addresses.start :][:size_bytes]

    def release(self) -> None:
        """Gives the memory back now, without waiting for the collector."""
        _libc.madvise(self.addresses.start, len(self.addresses), mmap.MADV_DONTNEED)

    def reset(self) -> None:
        """Makes them as they were at first."""
        self.release()
        _checked(_libc.mprotect(self.addresses.start, len(self.addresses), _NO_ACCESS))


def _checked(result: int) -> int:
    if result == -1:
        raise MemoryError(os.strerror(ctypes.get_errno()))
    return result
