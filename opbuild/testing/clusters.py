"""Says where in a tensor the wrong elements lie."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from opbuild.sim.kernel import Array

MAP_ROWS, MAP_COLUMNS = 24, 64

# An element may be right by luck, so a region counts once this share of it is wrong.
_DENSE = 0.5
# Only then are the errors said to be in it, and not scattered in it.
_FULL = 0.9
# So few errors that lie in no region are not said to lie anywhere.
_FEW = 4
# Two stretches always repeat.
_LEAST_REPEATS = 3
_COMMONEST_DISTANCES = 3
_SAMPLE_SIZE = 256
_WIDEST_STRIPE = 0.97
_USUAL_PERIODS = tuple(2**power for power in range(3, 17))
# Errors that do not fill a region are said to lie in it only if random ones would this rarely.
_MAX_CHANCE = 1e-6


class _Region(NamedTuple):
    """It holds every wrong element."""

    size: int
    text: str


def describe_cluster(wrong: Array) -> str:
    """The smallest simple region, such as "in the last 5 elements of each row"."""
    positions = np.flatnonzero(wrong)
    if len(positions) in (1, wrong.size):
        return ""
    regions = [_box(wrong), _stretch(positions, wrong.size), *_stripes(positions, wrong.size)]
    supported = (each for each in regions if _is_supported(each, len(positions), wrong.size))
    best = min(supported, key=lambda region: region.size, default=None)
    if best is None:
        return "all over the tensor" if len(positions) > _FEW else ""
    is_dense = len(positions) >= _FULL * best.size
    return f"in {best.text}" if is_dense else f"scattered in {best.text}"


def _is_supported(region: _Region, count: int, size: int) -> bool:
    """Whether it is full, or so many errors at random places would hardly all lie in it."""
    if region.size == size:
        return False
    if count == region.size:
        return True
    ways_inside = math.lgamma(region.size + 1) - math.lgamma(region.size - count + 1)
    ways_anywhere = math.lgamma(size + 1) - math.lgamma(size - count + 1)
    is_narrow = count >= _FULL * region.size or region.size <= size // 2
    return is_narrow and math.exp(ways_inside - ways_anywhere) < _MAX_CHANCE


def map_rows(wrong: Array) -> list[str]:
    """The rows of an `ErrorMap`."""
    grid = wrong.reshape(-1, wrong.shape[-1] if wrong.ndim else 1)
    downs, acrosses = _edges(len(grid), MAP_ROWS), _edges(grid.shape[1], MAP_COLUMNS)
    counts = np.add.reduceat(grid, acrosses[:-1], axis=1, dtype=np.int64)
    counts = np.add.reduceat(counts, downs[:-1], axis=0)
    sizes = np.outer(np.diff(downs), np.diff(acrosses))
    digits = np.where(counts == 0, 0, 1 + 8 * counts // sizes)
    return ["".join(map(str, row)) for row in digits.tolist()]


def _edges(length: int, most_cells: int) -> Array:
    cells = min(length, most_cells)
    return np.arange(cells + 1) * length // cells


def _box(wrong: Array) -> _Region:
    hit = [
        np.flatnonzero(wrong.any(axis=tuple(a for a in range(wrong.ndim) if a != axis)))
        for axis in range(wrong.ndim)
    ]
    spans = [range(indices[0], indices[-1] + 1) for indices in hit]
    narrow = [axis for axis, span in enumerate(spans) if len(span) < wrong.shape[axis]]
    if narrow == [wrong.ndim - 1]:
        text = _part(spans[-1], wrong.shape[-1], "element")
        text += " of each row" if wrong.size > wrong.shape[-1] else ""
    elif narrow == [wrong.ndim - 2]:
        text = _part(spans[-2], wrong.shape[-2], "row")
        text += " of each matrix" if math.prod(wrong.shape[:-2]) > 1 else ""
    else:
        slices = (f"{s.start}:{s.stop}" if axis in narrow else ":" for axis, s in enumerate(spans))
        text = f"[{', '.join(slices)}]"
    return _Region(math.prod(map(len, spans)), text)


def _stretch(positions: Array, size: int) -> _Region:
    span = range(positions[0], positions[-1] + 1)
    return _Region(len(span), f"{_part(span, size, 'element')} of the flat tensor")


def _stripes(positions: Array, size: int) -> Iterator[_Region]:
    """The same part of every tile, or of every core's share, whatever the tensor's shape."""
    starts = positions[np.diff(positions, prepend=-2) > 1]
    distances, counts = np.unique(np.diff(starts), return_counts=True)
    commonest = distances[np.argsort(-counts, kind="stable")[:_COMMONEST_DISTANCES]].tolist()
    # It rules most periods out without going through a large tensor again.
    sample = positions[:: len(positions) // _SAMPLE_SIZE + 1]
    for period in (*commonest, *_USUAL_PERIODS) if len(starts) >= _LEAST_REPEATS else ():
        if np.ptp(sample % period) >= _WIDEST_STRIPE * (period - 1):
            continue
        tiles, offsets = np.divmod(positions, period)
        span = range(offsets.min(), offsets.max() + 1)
        repeats = int(np.count_nonzero(np.diff(tiles))) + 1
        count = size // period * len(span) + len(range(span.start, min(span.stop, size % period)))
        is_dense = len(positions) >= _DENSE * count
        chance = (len(span) / period) ** (repeats - 1)
        if repeats >= _LEAST_REPEATS and (is_dense or chance < _MAX_CHANCE):
            yield _Region(count, f"{_part(span, period, 'element')} of every {period}")


def _part(span: range, length: int, noun: str) -> str:
    counted = noun if len(span) == 1 else f"{len(span)} {noun}s"
    if span.stop == length:
        return f"the last {counted}"
    if span.start == 0:
        return f"the first {counted}"
    return f"{noun} {span.start}" if len(span) == 1 else f"{noun}s {span.start} to {span[-1]}"
