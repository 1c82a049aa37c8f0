"""Proposes the cases that every variant gets besides its sizes: unusual values, and extremes."""

from collections.abc import Hashable, Iterator, Sequence

from msgspec.structs import replace

from opbuild.model.cases import SPECIAL_KINDS, Generation
from opbuild.testing.generated.sizes import Sizes
from opbuild.testing.generated.sketch import Sketch
from opbuild.testing.generated.space import Space
from opbuild.testing.generated.strategies import Route, Strategies
from opbuild.testing.generated.values import FLAVOURS

# Each further kernel or tiling key gets these, and rows of several tiles get the next.
_FOR_EVERY_ROUTE = ("ties", "nan", "large", "infinite")
_FOR_LONG_ROWS = ("few_nan", "masked", "ties", "large_negative", "far")
_LONG_ROW = 20_011
_LEAST_ROWS = 9
# With these, an index or a count of equal values passes 16 bits.
_FOR_LONGEST_ROWS = ("rising", "zeros")
# No kernel that sums or squares a row could take these.
_ELEMENTWISE_ONLY = ("least", "greatest", "minute")
_MOST_ATTRIBUTE_VALUES = 4
_ODD_FLOAT, _LARGE_FLOAT, _HUGE_FLOATS = 0.3, 100.0, (2.0**30, -(2.0**30))
_ODD_INTEGERS = (-2, 300, 70_000)
_MEDIUM_CASES = 5
# Past a group of 32 or 64 tensors, and past 8 bits.
_LONG_LISTS = (33, 65, 257)
# CANN passes a TBE kernel at most 64 inputs beside its tiling data.
_LONGEST_TBE_LIST = 33


class Hazards:
    def __init__(
        self, space: Space, sizes: Sizes, bounds: Generation, route: Route, strategies: Strategies
    ) -> None:
        self._space = space
        self._sizes = sizes
        self._bounds = bounds
        self._route = route
        self._strategies = strategies

    def values(
        self, base: Sketch, boundaries: Sequence[Sketch], flavours: Sequence[str]
    ) -> Iterator[Sketch]:
        carrier = self._with_row(base, self._sizes.ragged)
        for position in self._space.axes(base)[1][:1]:
            # A second input, such as indices, needs room for the unusual values too.
            longer = carrier.resized(position, max(carrier.sizes[position], _LEAST_ROWS))
            carrier = longer if self._route(longer) == self._route(carrier) else carrier
        if self._space.has_rows:
            flavours = [flavour for flavour in flavours if flavour not in _ELEMENTWISE_ONLY]
        yield from (replace(carrier, values=flavour) for flavour in flavours)
        for name, choices in self._space.attrs.items():
            # Any attribute but a float may choose another formula.
            crossed = ("ties",) if isinstance(choices[0], float) else _FOR_EVERY_ROUTE
            for value in choices[:_MOST_ATTRIBUTE_VALUES]:
                other = replace(carrier, attrs=carrier.attrs | {name: value})
                yield from (replace(other, values=f) for f in crossed if f in flavours)

        routes: set[Hashable] = {self._route(carrier), None}
        for other in (base, *boundaries):
            if self._route(other) not in routes:
                routes.add(self._route(other))
                yield from (replace(other, values=f) for f in _FOR_EVERY_ROUTE if f in flavours)
        if self._space.has_rows:
            long = self._with_row(base, _LONG_ROW)
            yield from (replace(long, values=f) for f in _FOR_LONG_ROWS if f in flavours)
            longest = self._with_row(
                self._strategies.smallest(base), self._sizes.past_short * 9 // 8
            )
            yield from (replace(longest, values=f) for f in _FOR_LONGEST_ROWS if f in flavours)

    def attributes(self, base: Sketch, flavours: Sequence[str]) -> Iterator[Sketch]:
        """Values that float16, or an integer of 8 or 16 bits, does not hold."""
        carrier = self._with_row(base, self._sizes.ragged)
        for name, kind in self._space.free_attrs.items():
            for value in self._odd_values(name, kind, with_large="large" in flavours):
                sketch = replace(carrier, attrs=carrier.attrs | {name: value})
                if kind == "int" and not self._strategies.is_accepted(sketch):
                    # It may be a position in a row.
                    sketch = self._with_row(sketch, int(value) + self._sizes.ragged)
                if value != _LARGE_FLOAT:
                    yield sketch
                if kind == "float" and abs(value) >= _LARGE_FLOAT:
                    yield replace(sketch, values="large")

    def _odd_values(self, name: str, kind: str, *, with_large: bool) -> Sequence[float]:
        if kind == "int":
            return _ODD_INTEGERS
        # An attribute without negative values is an epsilon, and is never zero or large either.
        if min(self._space.attrs[name]) >= 0:
            return [_ODD_FLOAT]
        if not with_large:
            return [_ODD_FLOAT, 0.0]
        return [_ODD_FLOAT, 0.0, _LARGE_FLOAT, *(_HUGE_FLOATS if self._sizes.itemsize > 2 else ())]

    def empty(self, base: Sketch) -> Iterator[Sketch]:
        if self._bounds.empty is False:
            return
        yield from (base.resized(position, 0) for position in range(len(base.sizes)))
        for axis in (0, -1) if self._space.lists and base.run else ():
            yield replace(base, count=3, uneven_axis=axis, has_empty_item=True)

    def lists(self, base: Sketch, *, is_tbe: bool) -> Iterator[Sketch]:
        if not self._space.lists:
            return
        carrier = self._with_row(base, self._sizes.edges[0])
        longest = _LONGEST_TBE_LIST if is_tbe else _LONG_LISTS[-1]
        while longest > 1 and self._route(replace(carrier, count=longest)) is None:
            longest -= 1
        counts = [count for count in (*_LONG_LISTS, 1, 3, 32) if count < longest]
        yield from (replace(carrier, count=count) for count in (longest, *counts))
        for axis in (0, -1) if base.run else ():
            yield replace(carrier, count=longest, uneven_axis=axis)

    def medium(self, base: Sketch) -> Iterator[Sketch]:
        """Of any size at which all cores have work, and none has much."""
        return (self._strategies.any_medium(base) for _ in range(_MEDIUM_CASES) if base.sizes)

    def widths(self, base: Sketch, boundaries: Sequence[Sketch]) -> Iterator[Sketch]:
        """Each dim past 8 bits, and several long rows for each core, whose stride then matters."""
        sizes, strategies = self._sizes, self._strategies
        if not (self._space.has_rows and base.sizes):
            return
        inner, outers = self._space.axes(base)
        alike = (each for each in boundaries if strategies.is_accepted(each))
        limits = (each.sizes[inner] for each in alike if each.sizes[inner] <= sizes.past_stride)
        lengths = (sizes.past_stride, sizes.repeat + 4 * sizes.block, max(limits, default=0))
        for position in outers[:1]:
            many = strategies.smallest(base).resized(position, 2 * sizes.cores + 3)
            for length in filter(None, (*lengths, sizes.ragged)):
                yield strategies.filled(strategies.accepted(many.resized(inner, length), inner))
        for position in range(len(base.sizes)):
            yield strategies.accepted(strategies.fitted(base, position, sizes.past_byte), position)
        yield self._with_row(base, sizes.past_short)

    def _with_row(self, base: Sketch, length: int) -> Sketch:
        """Or with rows as long as the operator takes. Where it fixes them, another dim will do."""
        strategies = self._strategies
        inner, outers = self._space.axes(base)
        while length > max(base.sizes, default=length):
            for position in (inner, *outers) if length <= self._sizes.ragged else (inner,):
                sketch = strategies.accepted(strategies.fitted(base, position, length), position)
                if strategies.is_accepted(sketch):
                    return strategies.filled(sketch)
            length = length * 2 // 3
        return base


def flavours_for(bounds: Generation, *, has_infinity: bool) -> list[str]:
    """A chip that saturates has no NaN and no infinity, so it gets them only on request."""
    kinds = set(SPECIAL_KINDS if bounds.special is None else bounds.special)
    if not (has_infinity or bounds.wants_all):
        kinds -= {"nan", "inf"}
    unusual = [name for name, flavour in FLAVOURS.items() if flavour.kind in kinds]
    return [*unusual[:4], "negative", *unusual[4:], "rising", *["everything"] * bounds.wants_all]
