"""TransData: moves tensors between their origin layout and their storage format."""

import math

import numpy as np

from opbuild.model.dtypes import DTYPES
from opbuild.model.formats import CUBE_ROWS, PLAIN_FORMATS, default_origin
from opbuild.registry import TensorDesc
from opbuild.sim.kernel import Array


def is_modelled(dtype: str) -> bool:
    """Whether a NumPy array can hold a tensor of this dtype."""
    description = DTYPES[dtype]
    return description.kind != "opaque" and description.bits >= 8 and dtype != "complex32"


def packed_int4(values: Array) -> Array:
    """From int8 values. Of two in a byte, the first has the low bits."""
    nibbles = np.pad(values.reshape(-1).astype(np.uint8) & 15, (0, values.size % 2))
    return np.asarray(nibbles[0::2] | nibbles[1::2] << 4)


def unpacked_int4(storage: Array, shape: tuple[int, ...]) -> Array:
    """Storage of another dtype, such as a table of numbers, gives each byte's entry twice."""
    if storage.dtype != np.uint8:
        values = np.repeat(storage, 2)
    else:
        values = np.stack([storage << 4, storage], axis=-1).view(np.int8) >> 4
    return values.reshape(-1)[: math.prod(shape)].reshape(shape)


def to_storage(array: Array, desc: TensorDesc) -> Array:
    """A new contiguous array. Its padding is zero."""
    shape = desc.storage_shape
    if is_stored_as_is(desc):
        return np.array(array, order="C")
    if desc.format in PLAIN_FORMATS:
        return np.array(_reordered(array, desc.origin_format, desc.format), order="C")

    c0 = shape[-1]
    if desc.format == "FRACTAL_NZ":
        blocks = _split(_split(np.atleast_2d(array), -1, c0), -3, CUBE_ROWS)
        arranged = np.moveaxis(blocks, -2, -4)
    else:
        # N, (D,) C1, C0, H, W
        axes = default_origin(desc.format).replace("CD", "DC")
        blocks = _split(_reordered(array, desc.origin_format, axes), -3, c0)
        arranged = np.moveaxis(blocks, -3, -1)
        if desc.format.startswith("FRACTAL_Z"):
            arranged = _split(np.moveaxis(arranged, 0, -2), -2, CUBE_ROWS)
    return np.array(arranged, order="C").reshape(shape)


def from_storage(storage: Array, desc: TensorDesc) -> Array:
    if is_stored_as_is(desc):
        return storage.reshape(desc.max_shape)
    # Storing each element's number shows where it went, so the layouts are written only once.
    size = math.prod(desc.max_shape)
    counting = np.arange(1, size + 1, dtype=np.min_scalar_type(size))
    numbers = to_storage(counting.reshape(desc.max_shape), desc)
    flat = np.empty(size + 1, storage.dtype)
    flat[numbers] = storage.reshape(numbers.shape)
    return flat[1:].reshape(desc.max_shape)


def padding_mask(desc: TensorDesc) -> Array | None:
    """True for each stored element that is no part of the tensor."""
    if math.prod(desc.storage_shape) == math.prod(desc.max_shape):
        return None
    return ~to_storage(np.ones(desc.max_shape, bool), desc)


def is_stored_as_is(desc: TensorDesc) -> bool:
    is_unnamed = desc.origin_format == "ND" and desc.format in PLAIN_FORMATS
    return is_unnamed or desc.format in (desc.origin_format, "ND")


def _reordered(array: Array, axes: str, wanted: str) -> Array:
    return array.transpose([axes.index(axis) for axis in wanted])


def _split(array: Array, axis: int, block: int) -> Array:
    """Pads an axis to whole blocks, and makes it two: the block, and the place in it."""
    axis %= array.ndim
    blocks = -(-array.shape[axis] // block)
    padding = [(0, 0)] * array.ndim
    padding[axis] = (0, blocks * block - array.shape[axis])
    shape = (*array.shape[:axis], blocks, block, *array.shape[axis + 1 :])
    return np.pad(array, padding).reshape(shape)
