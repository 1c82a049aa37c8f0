"""Where each row of a batch starts: one int for them all, or else a range or an array."""

import numpy as np

from opbuild.sim.machine.memory.patterns import Starts
from opbuild.sim.machine.numbers.conversion import Array

Offsets = int | range | Array


def as_array(offsets: Offsets) -> Array:
    if isinstance(offsets, range):
        return np.arange(offsets.start, offsets.stop, offsets.step)
    return np.asarray(offsets)


def offsets_from(addresses: Array, origin: int) -> Offsets:
    """The simplest form of each address's distance from `origin`."""
    listed = addresses.tolist()
    first, step = listed[0], listed[-1] - listed[-2] if len(listed) > 1 else 0
    if not step and listed.count(first) == len(listed):
        return int(first - origin)
    if step and listed == list(range(first, first + step * len(listed), step)):
        return range(first - origin, first - origin + step * len(listed), step)
    return addresses - origin


def shifted_range(offsets: range, distance: int) -> range:
    return range(offsets.start + distance, offsets.stop + distance, offsets.step)


def bounds(offsets: Offsets) -> tuple[int, int]:
    if isinstance(offsets, int):
        return offsets, offsets
    if isinstance(offsets, range):
        return (offsets[0], offsets[-1]) if offsets.step > 0 else (offsets[-1], offsets[0])
    return int(offsets.min()), int(offsets.max())


def difference(first: Offsets, second: Offsets) -> int | Array:
    if isinstance(first, int) and isinstance(second, int):
        return first - second
    if isinstance(first, range) and isinstance(second, range) and first.step == second.step:
        return first.start - second.start
    gaps = as_array(first) - as_array(second)
    return int(gaps[0]) if (gaps == gaps[0]).all() else gaps


def as_starts(offsets: Offsets, base: int = 0) -> Starts:
    """As a subscript that gives a view where it can, and always a leading axis."""
    if isinstance(offsets, int):
        return slice(base + offsets, base + offsets + 1)
    if isinstance(offsets, range) and offsets.step > 0:
        return slice(base + offsets.start, base + offsets[-1] + 1, offsets.step)
    return as_array(offsets) + base
