"""Hands the host's tiling data to a kernel's flowtable, and checks that the two agree."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opbuild.model.tiling import TilingData
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.numbers.conversion import is_float, numpy_dtype
from opbuild.sim.tbe.tik.scalars import InputScalar

_CODE = "tiling-layout"


def _items(tiling: TilingData) -> list[tuple[str, str, int]]:
    """The name, dtype and byte offset of every number that the host wrote."""
    return [
        (
            field.name if field.count == 1 else f"{field.name}[{index}]",
            field.dtype,
            field.offset_bytes + index * numpy_dtype(field.dtype).itemsize,
        )
        for field in tiling.layout
        for index in range(field.count)
    ]


def _natural_items(scalars: Sequence[InputScalar], size_bytes: int) -> list[tuple[str, str, int]]:
    items, end, widest = [], 0, 1
    for scalar in scalars:
        width = numpy_dtype(scalar.dtype).itemsize
        start = -(-end // width) * width
        items.append((scalar.name, scalar.dtype, start))
        end, widest = start + width, max(widest, width)
    message = f"the flowtable takes {end} bytes, but the host wrote {size_bytes}"
    require(end <= size_bytes <= -(-end // widest) * widest, message, _CODE)
    return items


def decode(tiling: TilingData, scalars: Sequence[InputScalar]) -> list[Any]:
    items = _items(tiling) or _natural_items(scalars, len(tiling.data))
    message = (
        f"the flowtable has {len(scalars)} InputScalars, but the host wrote {len(items)} fields"
    )
    require(len(items) == len(scalars), message, _CODE)
    values = []
    for scalar, (name, dtype, offset) in zip(scalars, items, strict=True):
        read, written = numpy_dtype(scalar.dtype), numpy_dtype(dtype)
        if (read.itemsize, is_float(read)) != (written.itemsize, is_float(written)):
            message = f"InputScalar {scalar.name} is {read}, but the host wrote {name} as {written}"
            raise Fault(_CODE, message)
        values.append(np.frombuffer(tiling.data, read, 1, offset)[0])
    return values


def check_field(tiling: TilingData | None, offset: int | None, dtype: str) -> None:
    """A scalar is read from the tiling tensor, at an offset that may not be known."""
    if tiling is None:
        return
    width = numpy_dtype(dtype).itemsize
    if offset is not None and offset + width > len(tiling.data):
        message = f"reads {dtype} at byte {offset} of the tiling data, but the host wrote "
        raise Fault(_CODE, f"{message}{len(tiling.data)} bytes")
    for field in tiling.layout:
        size = numpy_dtype(field.dtype).itemsize
        inside = offset is None or 0 <= offset - field.offset_bytes < size * field.count
        if inside and size == width:
            return
        if inside and offset is not None:
            message = f"reads {dtype} at byte {offset} of the tiling data, where the host wrote "
            raise Fault(_CODE, f"{message}{field.name} as {field.dtype}")
    require(not tiling.layout, f"reads {dtype} from tiling data that has none there", _CODE)
