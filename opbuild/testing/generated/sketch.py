"""A generated case before it has data: sizes, which inputs are there, and attribute values."""

from typing import Any

from msgspec.structs import replace

from opbuild.model.record import Record


class Stretch(Record, frozen=True):
    """How an input is broadcast: it lacks the first `dropped` axes, and has 1 on the `ones`."""

    dropped: int = 0
    ones: tuple[int, ...] = ()


class Sketch(Record, frozen=True):
    # The dims that patterns name.
    named: dict[str, int]
    # The dims that `...` stands for, which inputs without a pattern share.
    run: tuple[int, ...]
    attrs: dict[str, Any] = {}
    stretches: dict[str, Stretch] = {}
    absent: tuple[str, ...] = ()
    # How many tensors each dynamic input has.
    count: int = 2
    # The axis of the run in which those tensors differ, and whether one of them is empty.
    uneven_axis: int | None = None
    has_empty_item: bool = False
    # A name in `values.FLAVOURS`.
    values: str = "ordinary"

    @property
    def sizes(self) -> tuple[int, ...]:
        """Every dim that can vary by itself."""
        return (*self.run, *self.named.values())

    def resized(self, position: int, size: int) -> "Sketch":
        sizes = list(self.sizes)
        sizes[position] = size
        return self.with_sizes(sizes)

    def with_sizes(self, sizes: list[int]) -> "Sketch":
        rank = len(self.run)
        named = dict(zip(self.named, sizes[rank:], strict=True))
        return replace(self, run=tuple(sizes[:rank]), named=named)
