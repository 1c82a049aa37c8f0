"""Proposes sketches, the most telling first. The planner keeps those that the operator accepts."""

import math
import random
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import count, cycle, pairwise, zip_longest

from msgspec.structs import replace

from opbuild.model.cases import Generation
from opbuild.testing.generated.sizes import Sizes, align_up
from opbuild.testing.generated.sketch import Sketch, Stretch
from opbuild.testing.generated.space import Space

# Which kernel and tiling key a sketch gets; None if it is refused.
Route = Callable[[Sketch], Hashable]

_MEDIUM_ELEMENTS = 40_000
_MEDIUM_ROWS = 150
_BULK_ROWS = 1000
_ALIGNMENTS = tuple(2**power for power in range(15))
_LARGEST_SEARCHED = 2**18
# None is 1, so that every axis counts.
_OUTER_DIMS = (2, 3, 2, 3, 5, 2, 2, 3)


class Strategies:
    def __init__(
        self, space: Space, sizes: Sizes, bounds: Generation, route: Route, chance: random.Random
    ) -> None:
        self._space = space
        self._sizes = sizes
        self._bounds = bounds
        self._route = route
        self._chance = chance
        self._turns = count()

    def proposals(
        self, base: Sketch, boundaries: list[Sketch], *, with_bulk: bool
    ) -> Iterator[Sketch]:
        """`base` is a small sketch that the operator accepts. This never ends."""
        yield from self._ragged(base)
        yield from boundaries
        if with_bulk:
            yield from self._bulk(base, boundaries)
        # What is listed twice gives two sketches in each turn.
        edges, broadcasts = self._edges(base), self._broadcasts(base)
        yield from in_turn(
            edges,
            self._degenerate(base),
            broadcasts,
            edges,
            self._long(base),
            broadcasts,
            self._shares(base),
            self._options(base),
        )
        while True:
            yield self.anything()

    def first_guesses(self) -> Iterator[Sketch]:
        """Small sketches, among which to find one that the operator accepts."""
        attrs = {name: choices[0] for name, choices in self._space.attrs.items()}
        for size in (3, 16, 1, 64, 256, 2048):
            for rank in dict.fromkeys(self._space.ranks):
                named = {name: _shown_size(name) or size for name in self._space.names}
                yield Sketch(named, (size,) * rank, attrs)
        while True:
            yield self.anything()

    def anything(self) -> Sketch:
        chance, space = self._chance, self._space
        blank = Sketch(dict.fromkeys(space.names, 1), (1,) * chance.choice(space.ranks))
        sketch = self._varied(blank)
        if sketch.sizes:
            position = chance.randrange(len(sketch.sizes))
            sketch = self.fitted(
                sketch, position, chance.choice(self._sizes.edges + self._sizes.shares)
            )
        stretches = {name: self._any_stretch(len(sketch.run)) for name in space.broadcast}
        absent = tuple(name for name in space.optional if chance.random() < 0.3)
        return replace(sketch, stretches=stretches, absent=absent, count=chance.randint(1, 3))

    def any_medium(self, base: Sketch) -> Sketch:
        inner, outers = self._space.axes(base)
        elements = self._chance.randint(_MEDIUM_ELEMENTS // 16, _MEDIUM_ELEMENTS // 2)
        rows = self._chance.randint(1, _MEDIUM_ROWS) if outers else 1
        sketch = self.smallest(base)
        for position, size in ((inner, elements // rows), *zip(outers, [rows], strict=False)):
            sketch = self.accepted(sketch.resized(position, size), position)
        return self.filled(sketch)

    def _varied(self, sketch: Sketch) -> Sketch:
        """Other small sizes, and the next attribute values."""
        turn = next(self._turns)
        attrs = {
            name: choices[turn % len(choices)] if index == 0 else self._chance.choice(choices)
            for index, (name, choices) in enumerate(self._space.attrs.items())
        }
        sizes = [self._chance.choice(self._sizes.small) for _ in sketch.sizes]
        return replace(sketch.with_sizes(sizes), attrs=attrs)

    def fitted(self, sketch: Sketch, position: int, size: int) -> Sketch:
        """Sets one dim, and cuts the others down while the case is large."""
        sketch = sketch.resized(position, size)
        while self._is_large(sketch, size):
            others = [(s, index) for index, s in enumerate(sketch.sizes) if index != position]
            largest, index = max(others, default=(1, 0))
            if largest <= 1:
                break
            sketch = sketch.resized(index, 3 if largest > 3 else largest - 1)
        return sketch

    def _is_large(self, sketch: Sketch, size: int) -> bool:
        space = self._space
        has_many_rows = space.rows(sketch) > max(_MEDIUM_ROWS, size)
        return has_many_rows or space.elements(sketch) > max(_MEDIUM_ELEMENTS, 3 * size)

    def _counts_rows(self, sketch: Sketch, position: int) -> bool:
        return self._space.rows(sketch.resized(position, _LARGEST_SEARCHED)) >= _LARGEST_SEARCHED

    def _with_fallback(self, base: Sketch, position: int, size: int) -> Sketch:
        """The varied sketch if the operator accepts it, or else `base` with this one size."""
        varied = self.fitted(self._varied(base), position, size)
        if self._route(varied) is not None:
            return varied
        return self.accepted(self.fitted(base, position, size), position)

    def is_accepted(self, sketch: Sketch) -> bool:
        return self._route(sketch) is not None

    def accepted(self, sketch: Sketch, position: int) -> Sketch:
        """With that dim rounded up, if the operator takes only multiples of a power of two."""
        size = sketch.sizes[position]
        multiples = dict.fromkeys(align_up(size, unit) for unit in _ALIGNMENTS)
        aligned = (sketch.resized(position, multiple) for multiple in multiples)
        return next((each for each in aligned if self._route(each) is not None), sketch)

    def smallest(self, base: Sketch) -> Sketch:
        """With each dim 1 that may be."""
        for position in range(len(base.sizes)):
            if self._route(base.resized(position, 1)) is not None:
                base = base.resized(position, 1)
        return base

    def filled(self, sketch: Sketch) -> Sketch:
        """With a few in each dim of 1 that does not make the largest input larger."""
        for position in [at for at, size in enumerate(sketch.sizes) if size == 1]:
            larger = sketch.resized(position, 5)
            is_free = self._space.elements(larger) == self._space.elements(sketch)
            sketch = larger if is_free and self.is_accepted(larger) else sketch
        return sketch

    def _ragged(self, base: Sketch) -> Iterator[Sketch]:
        for position in reversed(range(len(base.sizes))):
            yield self._with_fallback(base, position, self._sizes.ragged)

    def _edges(self, base: Sketch) -> Iterator[Sketch]:
        """Each as the length of a row, and then as that of the outer dims in turn."""
        innermost = len(base.sizes) - 1
        if innermost < 0:
            return
        outer = cycle(reversed(range(innermost)))
        for turn, size in enumerate(self._sizes.edges):
            # A single row makes the size the tensor's own, and several start off a block.
            if self._is_flat(base) and turn % 3 != 2:
                yield self._with_fallback(replace(base, run=(1,)), 0, size)
            else:
                yield self._with_fallback(base, innermost, size)
            if base.named and innermost and turn % 2 == 0:
                yield self._with_fallback(base, next(outer), size)

    def _shares(self, base: Sketch) -> Iterator[Sketch]:
        """A dim is the only one above 1 in every other case, so that it is also the total."""
        lone = base.with_sizes([1] * len(base.sizes))
        positions = cycle(reversed(range(len(base.sizes))))
        for turn, (size, position) in enumerate(zip(self._sizes.shares, positions, strict=False)):
            alone = lone.resized(position, size)
            is_alone = turn % 2 == 0 and self._route(alone) is not None
            yield alone if is_alone else self._with_fallback(base, position, size)

    def _is_flat(self, base: Sketch) -> bool:
        return 1 in self._space.ranks and not base.named

    def _long(self, base: Sketch) -> Iterator[Sketch]:
        for position in reversed(range(len(base.sizes))):
            counts_rows = self._counts_rows(base, position)
            for size in [self._sizes.many] if counts_rows else self._sizes.long:
                yield self.accepted(self.fitted(base, position, size), position)

    def _bulk(self, base: Sketch, boundaries: list[Sketch]) -> Iterator[Sketch]:
        """For each kernel and key, a case with a great deal of work for every core."""
        seen: set[Hashable] = set()
        for start in (*self._ragged(base), *boundaries):
            route = self._route(start)
            if route is None or route in seen:
                continue
            # The first kernel gets the most. The others get enough for a few rounds a core.
            target = min(self._sizes.bulk, self._bounds.elements // 2) // (1 + 15 * bool(seen))
            seen.add(route)
            yield self._grown(start, target)

    def _grown(self, sketch: Sketch, elements: int) -> Sketch:
        """Doubles one dim after another, as long as the kernel and key stay the same."""
        space, route = self._space, self._route(sketch)
        growing = list(range(len(sketch.sizes)))
        while growing and space.elements(sketch) < elements:
            position = growing.pop(0)
            size = sketch.sizes[position]
            factor = min(2, elements / max(space.elements(sketch), 1))
            odd = (math.ceil(size * factor) + 1) | 1
            larger = self.accepted(sketch.resized(position, odd), position)
            fits = space.rows(larger) <= max(_BULK_ROWS, space.rows(sketch))
            if fits and self._route(larger) == route:
                sketch = larger
                growing += [position] * (size < elements)
        return sketch

    def _degenerate(self, base: Sketch) -> Iterator[Sketch]:
        ones = base.with_sizes([1] * len(base.sizes))
        yield ones
        ranks = sorted({*self._space.ranks, self._highest_rank(base)} - {len(base.run)})
        # The lowest and the highest tell the most.
        for rank in dict.fromkeys((*ranks[:1], *reversed(ranks))):
            varied = self._varied(replace(base, run=(1,) * rank))
            yield replace(varied, run=_OUTER_DIMS[:rank]) if rank > 3 else varied

    def _highest_rank(self, base: Sketch) -> int:
        """The operator's own limit, if it has one that is within reach."""
        usual = max(self._space.ranks)
        if len(self._space.ranks) == 1:
            return usual
        run = base.run
        while len(run) <= len(_OUTER_DIMS):
            if self._route(replace(base, run=(1, *run))) is None:
                return len(run)
            run = (1, *run)
        return usual

    def _options(self, base: Sketch) -> Iterator[Sketch]:
        ragged = next(self._ragged(base), base)
        for name in self._space.optional:
            yield replace(ragged, absent=(name,))
        if self._space.optional:
            yield replace(ragged, absent=tuple(self._space.optional))
        for name, choices in self._space.attrs.items():
            # The cases before these have had the first few.
            for value in reversed(choices):
                yield replace(ragged, attrs=ragged.attrs | {name: value})

    def _broadcasts(self, base: Sketch) -> Iterator[Sketch]:
        names = self._space.broadcast
        if not names or not base.run:
            return
        rank = 3 if 3 in self._space.ranks else len(base.run)
        inner = cycle((self._sizes.ragged, 5, self._sizes.edges[0]))
        last = rank - 1
        outer = (2, 3, 5, 3)[:last]
        kinds = (Stretch(ones=(last,)), Stretch(rank), Stretch(last), Stretch(ones=(1,)))
        crossed = [
            {first: Stretch(ones=(last,)), second: Stretch(ones=tuple(range(last)))}
            for first, second in pairwise([*names, names[0]])
        ]
        # Each kind comes once before any comes again, on another input.
        lone = [
            {names[(index + shift) % len(names)]: stretch}
            for shift in range(len(names))
            for index, stretch in enumerate(kinds)
        ]
        small = [
            replace(base, run=(*outer, next(inner)), stretches=stretches)
            for stretches in (*lone[: len(kinds)], *crossed, *lone[len(kinds) :])
        ]
        yield from small[: len(kinds)]
        yield from in_turn(self._large_broadcasts(base), small[len(kinds) :])

    def _large_broadcasts(self, base: Sketch) -> Iterator[Sketch]:
        """Over the most axes, and over tiles and cores that begin in the middle of a row."""
        names, rank = self._space.broadcast, self._highest_rank(base)
        alternating = {
            name: Stretch(ones=tuple(range(1 - index % 2, rank, 2)))
            for index, name in enumerate(names)
        }
        yield replace(base, run=_OUTER_DIMS[:rank], stretches=alternating)
        if 2 in self._space.ranks:
            large = replace(base, run=(self._sizes.edges[0], self._sizes.many))
            for name, stretch in zip(cycle(names), (Stretch(2), Stretch(1), Stretch(ones=(1,)))):
                yield replace(large, stretches={name: stretch})

    def _any_stretch(self, rank: int) -> Stretch:
        chance = self._chance
        ones = tuple(axis for axis in range(rank) if chance.random() < 0.2)
        return Stretch(chance.randint(0, rank) if chance.random() < 0.2 else 0, ones)

    def boundaries(self, base: Sketch) -> Iterator[Sketch]:
        """Both sides of each size at which the kernel, the tiling key or acceptance changes."""
        crossed: set[Hashable] = set()
        for position in reversed(range(len(base.sizes))):
            steps = [2**power for power in range(_LARGEST_SEARCHED.bit_length())]
            routes = {size: self._route(base.resized(position, size)) for size in steps}
            for low, high in pairwise(steps):
                change = (routes[low], routes[high])
                if routes[low] == routes[high] or (position, change) in crossed:
                    continue
                crossed.add((position, change))
                while high - low > 1:
                    middle = (low + high) // 2
                    is_low = self._route(base.resized(position, middle)) == change[0]
                    low, high = (middle, high) if is_low else (low, middle)
                if None in change or change not in crossed:
                    crossed.add(change)
                    yield from (self._lean(base, position, size) for size in (low, high))

    def _lean(self, base: Sketch, position: int, size: int) -> Sketch:
        """With the other dims cut down, unless that moves the boundary."""
        plain, fitted = base.resized(position, size), self.fitted(base, position, size)
        is_limit = self._route(base.resized(position, size + 1)) is None
        keeps_route = self._route(fitted) == self._route(plain)
        return fitted if keeps_route or (is_limit and self._route(fitted)) else plain


def _shown_size(name: str) -> int | None:
    """The size that a dim had in the named case from which it comes."""
    return int(name[1:]) if name.startswith("=") else None


def in_turn(*sources: Iterable[Sketch]) -> Iterator[Sketch]:
    return (sketch for group in zip_longest(*sources) for sketch in group if sketch is not None)
