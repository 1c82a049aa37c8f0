"""Describes each input tensor of a sketch: its ordinary values, and what else it may have."""

import math
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from opbuild.model.cases import Generation, Shape, TensorData
from opbuild.model.dtypes import DTYPES
from opbuild.testing.generated.domains import INDEX, Domain, Domains
from opbuild.testing.generated.drafting import Drafter
from opbuild.testing.generated.sketch import Sketch
from opbuild.testing.generated.space import Space
from opbuild.testing.generated.values import Slot
from opbuild.testing.plan import Run

Slots = dict[str, list[Slot]]

_NO_VALUES = (1, 0)


class SlotMaker:
    def __init__(
        self,
        run: Run,
        space: Space,
        drafter: Drafter,
        bounds: Generation,
        constants: Sequence[int | float],
    ) -> None:
        self._at = run.case.location
        self._space = space
        self._drafter = drafter
        self._bounds = bounds
        self._constants = constants
        cells = zip(space.inputs, run.column.inputs, strict=True)
        self.dtypes = {tensor.name: str(cell.dtype) for tensor, cell in cells}

    def choices(self, sketch: Sketch, domains: Domains) -> Iterator[Slots]:
        """One, unless an index may run over any of the dims. Then the longest comes first."""
        shapes = self._drafter.shapes(sketch)
        stated = {name: self._drafter.stated_range(sketch, name) for name in shapes}
        ranks = {name: len(items[0]) for name, items in shapes.items() if items}
        indices = [name for name in shapes if domains.get(name) == INDEX]
        main = self._main_inputs({name: ranks[name] for name in ranks if name not in indices})
        for length in _lengths(sketch, shapes) if indices else [1]:
            ranges = stated | dict.fromkeys(indices, (0, length - 1))
            yield {
                name: [
                    self._slot(sketch, name, shape, ranges[name], domains, is_main=name in main)
                    for shape in items
                ]
                for name, items in shapes.items()
            }

    def _slot(
        self,
        sketch: Sketch,
        name: str,
        shape: Shape,
        bounds: tuple[int | float, int | float] | None,
        domains: Domains,
        *,
        is_main: bool,
    ) -> Slot:
        dtype = self.dtypes[name]
        domain = Domain(bounds) if bounds else domains[name]
        data = TensorData(self._at, shape, domain.ordinary)
        if bounds and DTYPES[dtype].kind in ("int", "uint") and math.prod(shape) > 1:
            data = replace(data, mix=tuple(map(str, bounds)), share=0)
        if name in self._space.value_inputs:
            # Its values decide shapes or tiling, so only an author knows which ones are good.
            data = data if bounds else self._shown_value(sketch, name, shape) or data
            return Slot(data, dtype, _NO_VALUES, is_main=False, is_open=False, constants=())
        is_open = domain.reach != "ordinary" or (bounds is not None and self._bounds.wants_all)
        numbers = (*_numbers_in(list(sketch.attrs.values())), *self._constants)
        return Slot(data, dtype, domain.limits, is_main, is_open, numbers)

    def _shown_value(self, sketch: Sketch, name: str, shape: Shape) -> TensorData | None:
        shown = [data for case in self._space.examples for data in case.inputs.get(name, ())]
        constants = [each for each in shown if each.value and each.shape == shape]
        constants = constants or [replace(each, shape=shape) for each in shown if each.range]
        if not constants:
            return None
        return replace(constants[sum(sketch.sizes) % len(constants)], location=self._at)

    def _main_inputs(self, ranks: dict[str, int]) -> set[str]:
        """Those of the highest rank, and the floats of the highest rank that floats have."""
        floats = {name: ranks[name] for name in ranks if DTYPES[self.dtypes[name]].kind == "float"}
        return {
            name for some in (ranks, floats) for name in some if some[name] == max(some.values())
        }


def _lengths(sketch: Sketch, shapes: dict[str, list[Shape]]) -> list[int]:
    dims = {dim for items in shapes.values() for shape in items for dim in shape}
    dims |= {value for value in sketch.attrs.values() if isinstance(value, int)}
    return sorted({dim for dim in dims if dim > 0} | {1}, reverse=True)


def _numbers_in(value: object) -> Iterator[int | float]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _numbers_in(item)
    elif isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value):
        yield int(value) if value % 1 == 0 else value
