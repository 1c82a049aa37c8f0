"""The on-chip values of a batch's rows. A large tile is not copied while GM has the same bytes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from opbuild.sim.machine.memory.buffers import Memory
from opbuild.sim.machine.memory.offsets import as_starts, shifted_range
from opbuild.sim.machine.memory.patterns import BYTE, Pattern, contiguous
from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.machine.operations.bound import Place


class _Tile(NamedTuple):
    """Bytes `start` to `end` of an on-chip memory, whose values lie in global memory instead."""

    memory: Memory
    start: int
    end: int
    remote: Memory
    offsets: range

    def from_byte(self, start: int) -> "_Tile":
        return self._replace(start=start, offsets=shifted_range(self.offsets, start - self.start))


class RowValues:
    """`arrays` has the rows of each on-chip memory. Call `settle` before using them directly."""

    def __init__(self, arrays: Mapping[Memory, Array]) -> None:
        self.arrays = arrays
        self.count = len(next(iter(arrays.values())))
        self.tiles: list[_Tile] = []
        self._flat = {m: Memory(m.space, rows.ravel(), None) for m, rows in arrays.items()}

    def window(self, memory: Memory, start: int, pattern: Pattern) -> tuple[Array, Any]:
        """An array, and the subscript of the elements in it. It takes no notice of tiles."""
        starts = slice(start, None, self.arrays[memory].shape[1])
        return self._flat[memory].windows[pattern], pattern.subscript(starts)

    def own_view(self, place: Place) -> Array:
        buffer, offset, pattern = place
        window, subscript = self.window(buffer.memory, buffer.start_bytes + offset, pattern)
        return window[subscript]  # type: ignore[no-any-return]

    def _in_tile(self, place: Place) -> Array | None:
        """A view of global memory, or None once the rows themselves hold the elements."""
        buffer, offset, pattern = place
        start = buffer.start_bytes + offset
        end = start + pattern.extent_bytes
        for tile in self.tiles[:]:
            if tile.start < end and start < tile.end and tile.memory is buffer.memory:
                if tile.start <= start and end <= tile.end:
                    starts = as_starts(tile.offsets, start - tile.start)
                    return tile.remote.windows[pattern][pattern.subscript(starts)]  # type: ignore[no-any-return]
                self._fetch(tile)
        return None

    def read(self, place: Place, own_view: Array | None = None) -> Array:
        if self.tiles and (view := self._in_tile(place)) is not None:
            return view
        return self.own_view(place) if own_view is None else own_view

    def before_write(self, place: Place) -> None:
        buffer, offset, pattern = place
        start = buffer.start_bytes + offset
        end = start + pattern.extent_bytes
        for tile in self.tiles[:]:
            if tile.start < end and start < tile.end and tile.memory is buffer.memory:
                if not (pattern.dense and start <= tile.start):
                    self._fetch(tile)
                    continue
                self.tiles.remove(tile)
                if end < tile.end:
                    self.tiles.append(tile.from_byte(end))

    def refer(self, place: Place, remote: Memory, offsets: range) -> None:
        """From now on, a dense place has the bytes at `offsets`, which must not change."""
        self.before_write(place)
        buffer, offset, pattern = place
        start = buffer.start_bytes + offset
        self.tiles.append(_Tile(buffer.memory, start, start + pattern.size_bytes, remote, offsets))

    def settle(self) -> None:
        while self.tiles:
            self._fetch(self.tiles[-1])

    def _fetch(self, tile: _Tile) -> None:
        self.tiles.remove(tile)
        pattern = contiguous(BYTE, (tile.end - tile.start,))
        values = tile.remote.windows[pattern][as_starts(tile.offsets)]
        self.arrays[tile.memory][:, tile.start : tile.end] = values
