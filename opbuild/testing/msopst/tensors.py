"""Turns a tensor of a case, which is given as it is stored, into opbuild's origin terms."""

import math
from pathlib import Path

import numpy as np

from opbuild.model.diagnostic import Location
from opbuild.model.formats import PLAIN_FORMATS, LayoutError, UnknownLayout, default_origin
from opbuild.registry import TensorDesc
from opbuild.sim.kernel import Array
from opbuild.testing.failure import CaseFailure, unsupported_at
from opbuild.testing.msopst.model import MsopstTensor
from opbuild.testing.vendor import data


def described(tensor: MsopstTensor) -> TensorDesc:
    shape, stored = tensor.origin_shape, tensor.format
    if shape is None or tensor.origin_format is None:
        return _without_origin(tensor)
    desc = TensorDesc(shape, tensor.dtype, stored, tensor.origin_format)
    found = stored_shape(desc, tensor.location)
    if found == tensor.shape:
        return desc
    if stored in PLAIN_FORMATS and math.prod(found) == math.prod(tensor.shape):
        return _without_origin(tensor)
    message = f"ori_shape {list(shape)} is stored in {stored} as {list(found)}, but shape is "
    raise CaseFailure("bad-case", tensor.location, f"{message}{list(tensor.shape)}")


def stored_shape(desc: TensorDesc, at: Location) -> tuple[int, ...]:
    try:
        return desc.storage_shape
    except UnknownLayout as error:
        raise unsupported_at(at, str(error)) from error
    except LayoutError as error:
        raise CaseFailure("bad-case", at, f"the origin shape does not fit: {error}") from error


def _without_origin(tensor: MsopstTensor) -> TensorDesc:
    """The origin that fills the stored shape without padding, where the format tells it."""
    shape, stored, dtype = tensor.shape, tensor.format, tensor.dtype
    origin: tuple[int, ...] | None = None
    if stored == "NC1HWC0" and len(shape) == 5:
        n, c1, h, w, c0 = shape
        origin = (n, c1 * c0, h, w)
    elif stored == "NDC1HWC0" and len(shape) == 6:
        n, d, c1, h, w, c0 = shape
        origin = (n, c1 * c0, d, h, w)
    elif stored == "FRACTAL_NZ" and len(shape) >= 4:
        *batch, column_blocks, row_blocks, rows, columns = shape
        origin = (*batch, row_blocks * rows, column_blocks * columns)
    if origin is not None:
        axes = default_origin(stored)
        wanted = tensor.origin_format or axes
        if sorted(wanted) == sorted(axes) and axes != "ND":
            origin, axes = tuple(origin[axes.index(axis)] for axis in wanted), wanted
        desc = TensorDesc(origin, dtype, stored, axes)
        if desc.storage_shape == shape:
            return desc
    return TensorDesc(shape, dtype, stored, stored)


def contents(root: Path, tensor: MsopstTensor, random: np.random.Generator) -> Array:
    shape, dtype, at = tensor.shape, tensor.dtype, tensor.location
    if tensor.value is None:
        value_range = tensor.value_range or data.DEFAULT_RANGE
        return data.drawn(random, shape, dtype, tensor.distribution, value_range, at)
    if isinstance(tensor.value, str):
        return data.from_file(root / tensor.value, shape, dtype, at, exact=True)
    values = data.stated(tensor.value, dtype, at)
    if values.size != math.prod(shape):
        message = f"value has {values.size} elements, but the shape {list(shape)} does not"
        raise CaseFailure("bad-data", at, message)
    return values.reshape(shape)
