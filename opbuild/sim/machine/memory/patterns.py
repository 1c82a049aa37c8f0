"""Which elements an operand touches, counted from its start address."""

from functools import cached_property, lru_cache
from math import prod
from typing import Any

import numpy as np

from opbuild.sim.machine.numbers.conversion import Array, NumpyDType, numpy_dtype

BLOCK_BYTES = 32
BLOCKS_PER_REPEAT = 8
REPEAT_BYTES = BLOCK_BYTES * BLOCKS_PER_REPEAT

BYTE = np.dtype(np.uint8)

# One start address, or one for each iteration of a batch.
Starts = int | slice | Array


def whole_blocks(size_bytes: int) -> int:
    """The size rounded up to blocks, in bytes."""
    return -(-size_bytes // BLOCK_BYTES) * BLOCK_BYTES


class Pattern:
    """Build one with `strided`, `contiguous` or `indexed`. Patterns compare by identity."""

    def __init__(
        self,
        dtype: NumpyDType,
        shape: tuple[int, ...],
        strides_bytes: tuple[int, ...],
        alignment_bytes: int,
        index: Array | None = None,
    ) -> None:
        self.dtype = dtype
        self.shape = shape
        self.strides_bytes = strides_bytes
        self.alignment_bytes = alignment_bytes
        # Element numbers, for a pattern that strides cannot express.
        self.index = index
        self.shadow_dtype = numpy_dtype(f"u{dtype.itemsize}")
        self.size_bytes = prod(shape) * dtype.itemsize
        # From the start address to the end of the last element.
        self.extent_bytes: int
        if index is None:
            self.extent_bytes, self.self_overlapping = _span(dtype.itemsize, shape, strides_bytes)
        else:
            self.extent_bytes = (int(index.max()) + 1) * dtype.itemsize
            self.self_overlapping = len(np.unique(index)) < index.size
        self.dense = not self.self_overlapping and self.size_bytes == self.extent_bytes

    def window(self, memory: Array, dtype: NumpyDType) -> Array:
        """A view of `memory` whose first axis is the start address."""
        starts = len(memory) - self.extent_bytes + 1
        if self.index is None:
            return np.ndarray((starts, *self.shape), dtype, memory, 0, (1, *self.strides_bytes))
        length = self.extent_bytes // dtype.itemsize
        return np.ndarray((starts, length), dtype, memory, 0, (1, dtype.itemsize))

    def read(self, memory: Array, starts: Starts, dtype: NumpyDType) -> Array:
        return self.window(memory, dtype)[self.subscript(starts)]  # type: ignore[no-any-return]

    def write(self, memory: Array, starts: Starts, dtype: NumpyDType, values: Array | int) -> None:
        self.window(memory, dtype)[self.subscript(starts)] = values

    def subscript(self, starts: Starts) -> Any:
        if self.index is None:
            return starts, ...
        if isinstance(starts, np.ndarray):
            return starts.reshape((-1,) + (1,) * self.index.ndim), self.index
        return starts, self.index

    @cached_property
    def packed(self) -> bool:
        """Whether the elements lie end to end, in their own order."""
        if self.index is not None or not self.dense:
            return False
        strides = [
            s for s, length in zip(self.strides_bytes, self.shape, strict=True) if length > 1
        ]
        return strides == sorted(strides, reverse=True)

    def element_offsets(self) -> Array:
        """The byte offset of each element, in the pattern's shape."""
        if self.index is not None:
            return self.index * self.dtype.itemsize
        return _offsets(self.shape, self.strides_bytes)

    @cached_property
    def runs(self) -> tuple[Array, int]:
        """Where each run of adjacent bytes starts, and the length that all runs share."""
        if self.dense:
            return np.zeros(1, np.int64), self.extent_bytes
        if self.index is None and self.strides_bytes[-1] == self.dtype.itemsize:
            starts = _offsets(self.shape[:-1], self.strides_bytes[:-1])
            return starts.ravel(), self.shape[-1] * self.dtype.itemsize
        return self.element_offsets().ravel(), self.dtype.itemsize


@lru_cache(maxsize=8192)
def strided(
    dtype: NumpyDType,
    shape: tuple[int, ...],
    strides_bytes: tuple[int, ...],
    alignment_bytes: int = BLOCK_BYTES,
) -> Pattern:
    return Pattern(dtype, shape, strides_bytes, alignment_bytes)


def contiguous(
    dtype: NumpyDType, shape: tuple[int, ...], alignment_bytes: int = BLOCK_BYTES
) -> Pattern:
    strides = tuple(dtype.itemsize * prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return strided(dtype, shape, strides, alignment_bytes)


def indexed(dtype: NumpyDType, offsets_bytes: Array, alignment_bytes: int = BLOCK_BYTES) -> Pattern:
    """Elements at any offsets that are whole elements and not negative."""
    index = offsets_bytes.astype(np.int64) // dtype.itemsize
    return Pattern(dtype, index.shape, (), alignment_bytes, index)


def in_write_order(pattern: Pattern) -> Pattern:
    """The same elements, such that the last write to each one wins.

    NumPy promises that for an index, but not for overlapping strides.
    """
    if pattern.index is None and pattern.self_overlapping:
        return indexed(pattern.dtype, pattern.element_offsets(), pattern.alignment_bytes)
    return pattern


def _offsets(shape: tuple[int, ...], strides: tuple[int, ...]) -> Array:
    offsets: Array = np.zeros((), np.int64)
    for length, stride in zip(shape, strides, strict=True):
        offsets = offsets[..., None] + np.arange(length) * stride
    return offsets


def _span(itemsize: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> tuple[int, bool]:
    """The extent, and whether two elements may share an address."""
    extent, overlapping = itemsize, False
    for stride, length in sorted(zip(strides, shape, strict=True)):
        overlapping |= length > 1 and stride < extent
        extent += stride * (length - 1)
    return extent, overlapping
