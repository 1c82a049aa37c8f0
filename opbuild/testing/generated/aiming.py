"""Proposes cases from what earlier runs showed: their tiles, their strides and their cost."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, product

from msgspec.structs import replace

from opbuild.testing.generated.hints import Hints
from opbuild.testing.generated.plans import Observation
from opbuild.testing.generated.sizes import Sizes, align_up
from opbuild.testing.generated.sketch import Sketch, Stretch
from opbuild.testing.generated.space import Space
from opbuild.testing.generated.strategies import Strategies, in_turn

_MOST_TILES, _MOST_AXES = 2, 2
_SHORT_ROW = 3
# How many rows a kernel may take at a time.
_BATCHES = range(24, 1025)
# What a core's share is often rounded up to, in elements, besides a block and a repeat.
_ALIGNMENTS = (32, 64, 128, 256, 512, 1024)
# The most bursts of one copy.
_MAX_BURSTS = 4095


class Aimer:
    def __init__(
        self,
        space: Space,
        sizes: Sizes,
        strategies: Strategies,
        hints: Hints,
        seen: Sequence[Observation],
    ) -> None:
        self._space = space
        self._sizes = sizes
        self._strategies = strategies
        self._hints = hints
        self._seen = sorted(seen, key=lambda each: -space.elements(each.sketch))
        most = max((each.cores for each in seen), default=1)
        # A kernel that used most cores uses all of them at other sizes.
        self._cores = sizes.cores if 2 * most > sizes.cores else most

    @property
    def needs_large_cases(self) -> bool:
        return self._suspects_narrow_integers or self._batches_rows

    @property
    def _batches_rows(self) -> bool:
        """Whether one copy took many rows, so that only far more of them would fill a tile."""
        return self._space.has_rows and any(map(self._copies_all_rows, self._seen))

    def _copies_all_rows(self, seen: Observation) -> bool:
        share = -(-self._space.rows(seen.sketch) // seen.cores)
        row_bytes = self._row(seen.sketch) * self._sizes.itemsize
        return share >= _BATCHES.start and (seen.is_strided or seen.tile_bytes == share * row_bytes)

    @property
    def _suspects_narrow_integers(self) -> bool:
        return self._hints.has_narrow_integers or any(each.is_strided for each in self._seen)

    def instructions(self, sketch: Sketch) -> float:
        """An estimate from above: no dim costs more than in proportion."""
        estimates = (each.instructions * self._growth(each.sketch, sketch) for each in self._seen)
        return min(estimates, default=math.inf)

    def _growth(self, seen: Sketch, sketch: Sketch) -> float:
        pairs = zip(self._cost_dims(seen), self._cost_dims(sketch), strict=True)
        return math.prod(max(1, new / max(old, 1)) for old, new in pairs)

    def _cost_dims(self, sketch: Sketch) -> tuple[int, ...]:
        """As many whatever the rank."""
        if not self._space.has_rows:
            return (self._space.elements(sketch),)
        run = sketch.run or (1,)
        return math.prod(run[:-1]), run[-1], *sketch.named.values()

    def proposals(self, base: Sketch) -> Iterator[Sketch]:
        if not base.sizes:
            return
        small = self._strategies.smallest(base)
        inner, outers = self._space.axes(base)
        outers = outers if self._space.has_rows else []
        short = self._sized(small, {inner: _SHORT_ROW})
        short = short if self._strategies.is_accepted(short) else small
        tiles = self._tiles()[:_MOST_TILES]
        kinds = [self._whole_tiles(small, tile, sketch) for tile, sketch in tiles]
        if self._suspects_narrow_integers:
            kinds.append(self._past_16_bits(small, short, inner, outers))
        kinds += [self._many_rows(short, position) for position in outers[:2]]
        if self._batches_rows:
            kinds.append(self._full_batches(small, inner, outers[:1]))
        # In turn, so that no kind takes the whole budget.
        yield from in_turn(*kinds)
        # A number in the source may count elements or bytes.
        numbers = (*self._hints.sizes, *reversed(self._space.constants))
        sizes = (*numbers, *(number // self._sizes.itemsize for number in numbers if number > 1024))
        for size in dict.fromkeys(size for size in sizes if size >= 2 * self._sizes.block):
            yield from (self._sized(small, {inner: n}) for n in (size, 2 * size, size + 1))

    def _many_rows(self, short: Sketch, position: int) -> Iterator[Sketch]:
        """More for a core than an instruction has repeats, or than a number in the source."""
        batches = sorted(
            size for size in (*self._hints.sizes, *self._space.constants) if size in _BATCHES
        )
        counts = [257 * self._cores + 1]
        counts += [self._cores * (batch + 3) for batch in batches[-1:] if batch > 256]
        counts += [self._cores * batch for batch in batches[-2:]]
        counts.append(self._sizes.past_short * 9 // 8)
        return (self._sized(short, {position: count}) for count in counts)

    def _full_batches(self, small: Sketch, inner: int, outers: list[int]) -> Iterator[Sketch]:
        """So many ragged rows that each core's share is more than its unified buffer holds."""
        sizes = self._sizes
        for position in outers:
            for row in (_SHORT_ROW, 2 * sizes.block + 2):
                count = sizes.buffer // align_up(row, sizes.block) + 1
                yield self._sized(small, {inner: row, position: self._cores * count})

    def _sized(self, sketch: Sketch, sizes: dict[int, int]) -> Sketch:
        for position, size in sizes.items():
            sketch = self._strategies.accepted(sketch.resized(position, size), position)
        return self._strategies.filled(sketch)

    def _tiles(self) -> list[tuple[int, Sketch]]:
        """In elements, each with a case in which a core went through more than one."""
        found: dict[int, Sketch] = {}
        for each in self._seen:
            tile, sketch = each.tile_bytes // self._sizes.itemsize, each.sketch
            is_one_row = self._space.has_rows and 0 <= tile - self._row(sketch) < self._sizes.block
            if 1 < tile * each.cores * 1.25 < self._space.elements(sketch) and not is_one_row:
                found.setdefault(tile, sketch)
        return list(found.items())

    def _row(self, sketch: Sketch) -> int:
        return max(sketch.sizes[self._space.axes(sketch)[0]], 1) if sketch.sizes else 1

    def _whole_tiles(self, small: Sketch, tile: int, seen: Sketch) -> Iterator[Sketch]:
        """Shares with no rest, in which the last tile's length is easily taken for zero."""
        cores, row = self._cores, self._row(seen)
        inner, outers = self._space.axes(small)
        if self._space.has_rows and outers and tile % row == 0:
            batch = tile // row
            for count in (cores * batch, cores * (batch + 1), 2 * cores * batch, batch):
                yield self._sized(small, {inner: row, outers[0]: count})
            return
        lengths = [tile, 2 * tile, tile + 1]
        # Unless the tile is a part of a row, and a core takes whole rows.
        if not (self._space.names and outers and row > tile):
            units = (1, self._sizes.block, self._sizes.repeat, *_ALIGNMENTS)
            # Shares that are rounded up leave only the last core a whole tile.
            lengths += [(cores - 1) * align_up(tile, unit) + tile for unit in units]
            lengths += [cores * tile + self._sizes.block + 1, 2 * cores * tile]
        yield from (self._sized(small, {inner: length}) for length in lengths)

    def _past_16_bits(
        self, small: Sketch, short: Sketch, inner: int, outers: list[int]
    ) -> Iterator[Sketch]:
        sizes, cores = self._sizes, self._cores
        count = sizes.past_short + sizes.repeat
        for position, row_bytes in product(outers[:1], (count, count * 3 // 2)):
            # As a gap in bytes between the rows of one copy.
            yield self._sized(small, {inner: row_bytes // sizes.itemsize, position: cores + 1})
        yield self._sized(small, {inner: count})
        yield from (self._sized(small, {inner: sizes.block, at: count}) for at in outers[2:])
        yield from self._wide_broadcasts(small, count)
        yield from self._on_other_axes(small, short, count)
        for position in outers[:1]:
            # As a stride in blocks.
            yield self._sized(small, {inner: count * sizes.block, position: 2})
            # As an offset within a core's rows, whose length the operator may limit.
            rows = (sizes.past_stride, 8 * sizes.repeat, sizes.repeat)
            shares = ({inner: row, position: cores * (count // row + 2)} for row in rows)
            sketches = (self._sized(small, share) for share in shares)
            yield from islice(filter(self._strategies.is_accepted, sketches), 1)
            yield self._sized(short, {position: (_MAX_BURSTS + 2) * cores})
        yield self._sized(small, {inner: cores * count})

    def _wide_broadcasts(self, small: Sketch, count: int) -> Iterator[Sketch]:
        """An index or a stride passes 16 bits in an input that is broadcast."""
        for name in self._space.broadcast if 3 in self._space.ranks else ():
            for stretch in (Stretch(2), Stretch(ones=(1,))):
                yield replace(small, run=(2, 2, count), stretches={name: stretch})

    def _on_other_axes(self, small: Sketch, short: Sketch, count: int) -> Iterator[Sketch]:
        """An integer attribute may say which dim is which."""
        inner, outers = self._space.axes(small)
        names = [name for name, kind in self._space.free_attrs.items() if kind == "int"]
        for name, position in product(names, outers[:1]):
            sketches = (
                self._sized(short, {position: count}),
                self._sized(small, {inner: count, position: 2}),
            )
            for sketch, value in product(sketches, self._space.attrs[name][:_MOST_AXES]):
                yield replace(sketch, attrs=sketch.attrs | {name: value})
