"""The cube unit's tiles. A fractal is 16 rows: of one block each in an input, of 16 sums in L0C."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.buffers import Space, capacity_bytes
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES
from opbuild.sim.machine.numbers.conversion import Array, NumpyDType
from opbuild.sim.machine.operations.table import OperandTypes

SIDE = 16
FRACTAL_BYTES = SIDE * BLOCK_BYTES


def whole(count: int, unit: int = SIDE) -> int:
    """How many units hold `count`."""
    return -(-count // unit)


def per_block(dtype: NumpyDType) -> int:
    return BLOCK_BYTES // dtype.itemsize


def alignment(space: Space, dtype: NumpyDType) -> int:
    if space == "L0C":
        return SIDE * SIDE * dtype.itemsize
    return {"GM": 1, "L0A": FRACTAL_BYTES, "L0B": FRACTAL_BYTES}.get(space, BLOCK_BYTES)


def require_spaces(types: OperandTypes, **allowed: Collection[Space]) -> None:
    """Takes the memories of each operand, in order. Trailing operands may be absent."""
    for (found, _), (name, spaces) in zip(types, allowed.items(), strict=False):
        require(found in spaces, f"{name} must be in {' or '.join(spaces)}, not {found}")


def require_room(chip: Chip, space: Space, size_bytes: int) -> None:
    """Refuses an impossible operand before an index of its size is built."""
    message = f"an operand of {size_bytes} bytes cannot fit {space}"
    require(size_bytes <= capacity_bytes(chip, space), message, "out-of-bounds")


WINDOW_PARAMETERS: dict[str, range | None] = {
    "image_size": range(1, 32768),
    "pad": range(256),
    "stride": range(1, 64),
    "filter_size": range(1, 256),
    "dilation": range(1, 256),
}


class Windows(NamedTuple):
    """A filter sliding over planes of pixels, row by row. Pairs are (height, width)."""

    image_size: tuple[int, int]
    # Left, right, top, bottom.
    pad: tuple[int, int, int, int]
    stride: tuple[int, int]
    filter_size: tuple[int, int]
    dilation: tuple[int, int]

    @property
    def first(self) -> tuple[int, int]:
        """The top left corner of the first window."""
        return -self.pad[2], -self.pad[0]

    @property
    def total(self) -> int:
        return self._fitting(0, self.first[0]) * self._fitting(1, self.first[1])

    def _fitting(self, axis: int, corner: int) -> int:
        """How many windows fit along an axis, from `corner` on."""
        end = self.image_size[axis] + self.pad[1 if axis else 3]
        reach = (self.filter_size[axis] - 1) * self.dilation[axis] + 1
        return max((end - reach - corner) // self.stride[axis] + 1, 0)

    def tap(self, plane: int, place: tuple[int, int]) -> int:
        """Taps count along the filter's rows, and then through the planes."""
        return (plane * self.filter_size[0] + place[0]) * self.filter_size[1] + place[1]

    def pixels(self, corner: tuple[int, int], windows: Array, taps: Array) -> Array:
        """The number of the pixel under each tap of each window, or -1 where there is none.

        `windows` counts from the one at `corner`, and broadcasts against `taps`.
        """
        per_row = self._fitting(1, self.first[1])
        require(self.total, "the filter is larger than the padded image")
        later = windows - self._fitting(1, corner[1])
        row = np.where(later < 0, 0, 1 + later // per_row)
        left = np.where(
            later < 0,
            corner[1] + windows * self.stride[1],
            self.first[1] + later % per_row * self.stride[1],
        )
        plane, place = np.divmod(taps, self.filter_size[0] * self.filter_size[1])
        y = corner[0] + row * self.stride[0] + place // self.filter_size[1] * self.dilation[0]
        x = left + place % self.filter_size[1] * self.dilation[1]
        height, width = self.image_size
        inside = (y >= 0) & (y < height) & (x >= 0) & (x < width)
        exists = row < self._fitting(0, corner[0])
        return np.where(inside & exists, (plane * height + y) * width + x, -1)


def pixels_or_padding(image: Array, pixels: Array, padding: Array) -> Array:
    """The last two axes of `image` are its pixels and their channels."""
    return np.where(pixels[..., None] < 0, padding, image.take(pixels, axis=-2))
