"""Memory that a process shares with its worker.

The first touch of fresh shared memory costs twenty times a copy, so blocks are used again. A block
can also be lent to an array, and then comes back when that array and its views have died.
"""

import ctypes
import itertools
import mmap
import os
import threading
import weakref
from collections import deque
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from opbuild.workers.worker import path_of

_LEAST_BYTES = 2**16
_MAX_IDLE_BYTES = 2**28
# Each block holds two descriptors, of which a process often has only 1,024.
_MAX_IDLE_BLOCKS = 16
_MAX_LENT_BLOCKS = 32
_MAP_FIXED = 0x10

_mmap = ctypes.CDLL(None, use_errno=True).mmap
_mmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long)
_mmap.restype = ctypes.c_void_p

_numbers = itertools.count()


class Block:
    def __init__(self, size_bytes: int) -> None:
        self.number = next(_numbers)
        self.size_bytes = size_bytes
        self._file = open(os.memfd_create("opbuild"), "r+b", buffering=0)  # noqa: SIM115
        self._file.truncate(size_bytes)
        self.memory = mmap.mmap(self._file.fileno(), size_bytes)
        self.path = path_of(self._file.fileno())
        self._close = weakref.finalize(self, self._file.close)

    def make_private(self) -> None:
        """Keeps its address and content, but later writes reach no other process."""
        address = np.frombuffer(self.memory, np.uint8).ctypes.data
        access, flags = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | _MAP_FIXED
        if _mmap(address, self.size_bytes, access, flags, self._file.fileno(), 0) != address:
            raise OSError(ctypes.get_errno(), "cannot make an output private to this process")

    def free(self) -> None:
        """The memory goes at once, although the worker may still map it."""
        self._file.truncate(0)
        self._close()


class BlockPool:
    """For any number of threads. Call the `fork` methods around `os.fork`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._blocks: dict[int, Block] = {}
        # The one that was used longest ago comes first.
        self._idle: list[Block] = []
        self._lent: set[Block] = set()
        # An array may die in any thread, also in one that holds the lock.
        self._returned: deque[Block] = deque()

    def take(self, size_bytes: int) -> Block:
        """Its content is whatever its last user left."""
        size_bytes = max(size_bytes, _LEAST_BYTES)
        with self._lock:
            self._settle()
            fitting = [b for b in self._idle if size_bytes <= b.size_bytes <= 2 * size_bytes]
            if fitting:
                block = min(reversed(fitting), key=lambda block: block.size_bytes)
                self._idle.remove(block)
                return block
            block = Block(size_bytes)
            self._blocks[block.number] = block
            return block

    def give_back(self, block: Block) -> None:
        self._returned.append(block)
        if self._lock.acquire(blocking=False):
            try:
                self._settle()
            finally:
                self._lock.release()

    @property
    def loans_left(self) -> int:
        return _MAX_LENT_BLOCKS - len(self._lent)

    def lend(self, block: Block) -> NDArray[np.uint8]:
        """The bytes of a block that was taken. Do not give it back."""
        array = np.frombuffer(block.memory, np.uint8)
        with self._lock:
            self._lent.add(block)
        weakref.finalize(array, self.give_back, block).atexit = False
        return array

    def paths(self) -> dict[int, str]:
        """Of all its blocks, for `Mappings.update`."""
        with self._lock:
            return {number: block.path for number, block in self._blocks.items()}

    def before_fork(self) -> None:
        """Lent blocks leave the pool, so that each process has arrays of its own."""
        self._lock.acquire()
        self._settle()
        while self._lent:
            block = self._lent.pop()
            del self._blocks[block.number]
            block.make_private()

    def after_fork_in_parent(self) -> None:
        self._lock.release()

    def after_fork_in_child(self) -> None:
        self._blocks.clear()
        self._idle.clear()
        self._lock.release()

    def _settle(self) -> None:
        while self._returned:
            block = self._returned.popleft()
            self._lent.discard(block)
            if block.number not in self._blocks:
                continue
            if block.size_bytes > _MAX_IDLE_BYTES:
                self._blocks.pop(block.number).free()
            else:
                self._idle.append(block)
        while (
            len(self._idle) > _MAX_IDLE_BLOCKS
            or sum(block.size_bytes for block in self._idle) > _MAX_IDLE_BYTES
        ):
            self._blocks.pop(self._idle.pop(0).number).free()


class Mappings:
    """The blocks as the worker sees them."""

    def __init__(self) -> None:
        self._paths: Mapping[int, str] = {}
        self._mapped: dict[int, mmap.mmap] = {}

    def update(self, paths: Mapping[int, str]) -> None:
        self._paths = paths
        for number in self._mapped.keys() - paths.keys():
            del self._mapped[number]

    def __getitem__(self, number: int) -> mmap.mmap:
        if number not in self._mapped:
            with open(self._paths[number], "r+b") as file:
                self._mapped[number] = mmap.mmap(file.fileno(), 0)
        return self._mapped[number]


# One for the process, so that its bounds hold however many workers there are.
pool = BlockPool()
os.register_at_fork(
    before=pool.before_fork,
    after_in_parent=pool.after_fork_in_parent,
    after_in_child=pool.after_fork_in_child,
)
