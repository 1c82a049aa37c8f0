"""Tensors and their views. As an operand, a view is only a start address."""

import operator
from collections.abc import Callable, Sequence
from math import prod
from typing import Any

from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.sim.source import refusal, unsupported
from opbuild.sim.tbe.tik import nodes
from opbuild.sim.tbe.tik.expressions import (
    BasicExpr,
    Expr,
    checked_dtype,
    integer_node,
    is_static,
    known,
    to_node,
)
from opbuild.sim.tbe.tik.nodes import Node
from opbuild.sim.tbe.tik.program import Allocation, Assign, Store, field_of
from opbuild.sim.tbe.tik.recorder import Recorder
from opbuild.sim.tbe.tik.scopes import SCOPES

# An int, or an integer expression.
Index = Any


def wide(value: object, what: str) -> Index:
    """Addresses are worked out in 64 bits, whatever the dtype of an index."""
    if type(value) is int:
        return value
    return known(Expr(nodes.cast(integer_node(value, what), "int64")))


def dimensions(shape: object) -> list[Index]:
    if not isinstance(shape, list | tuple):
        raise refusal("bad-argument", f"a shape must be a list or tuple, not {shape!r}")
    lengths = [int(n) if isinstance(n, float) else n for n in map(known, shape)]
    for length in lengths:
        if is_static(length) and length <= 0:
            raise refusal("bad-argument", f"the shape {lengths} has a length below 1")
        integer_node(length, "a length")
    return lengths


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[["Tensor", Any], Any]:
    def method(self: "Tensor", other: Any) -> Any:
        if other is None or isinstance(other, str):
            return NotImplemented
        return compare(self.fetched(), other.fetched() if isinstance(other, Tensor) else other)

    return method


class Tensor:
    def __init__(
        self,
        tracer: Recorder,
        allocation: Allocation,
        dtype: str,
        shape: Sequence[Index],
        strides: Sequence[Index] | None = None,
        offset: Index = 0,
        original_shape: Sequence[Index] | None = None,
    ) -> None:
        self.tracer = tracer
        self.allocation = allocation
        self.dtype = dtype
        self._shape = shape
        if strides is None:
            lengths = [wide(length, "a length") for length in shape]
            strides = [prod(lengths[axis + 1 :]) for axis in range(len(shape))]
        # Strides and the offset count elements.
        self.strides = strides
        self.offset = offset
        self.original_shape = shape if original_shape is None else original_shape

    @property
    def name(self) -> str:
        return self.allocation.name

    @property
    def scope(self) -> str:
        return SCOPES[self.allocation.space]

    @property
    def shape(self) -> list[Index]:
        return list(self._shape)

    @property
    def size(self) -> Index:
        return known(prod(self._shape))

    @property
    def buffer_size(self) -> Index:
        return known(Expr(self.allocation.size_bytes))

    @property
    def is_workspace(self) -> bool:
        return self.allocation.is_workspace

    @property
    def is_atomic_add(self) -> bool:
        return self.allocation.is_atomic_add

    @property
    def itemsize(self) -> int:
        return numpy_dtype(self.dtype).itemsize

    def __repr__(self) -> str:
        return self.name

    def __getattr__(self, name: str) -> Any:
        if name in ("access_ptr", "buffer", "change_shape", "clean_shape", "set_address_value"):
            raise unsupported(f"Tensor.{name}")
        raise AttributeError(f"'Tensor' object has no attribute {name!r}", name=name, obj=self)

    def address(self, further_elements: object = 0) -> tuple[Allocation, Node]:
        """The allocation, and the byte offset in it."""
        if not self.allocation.live:
            raise refusal("bad-argument", f"{self.name} is used after its scope has closed")
        offset = self.offset + wide(further_elements, "an offset")
        return self.allocation, to_node(offset * self.itemsize, "int64")

    def _view(self, shape: Any, strides: Any, offset: Index, original: Any) -> "Tensor":
        return Tensor(self.tracer, self.allocation, self.dtype, shape, strides, offset, original)

    def __getitem__(self, index_in: Any) -> "Tensor":
        items = index_in if isinstance(index_in, tuple | list) else (index_in,)
        shape, original = self._shape, self.original_shape
        strides, offset = self.strides, self.offset
        if len(items) == 1 and len(shape) > 1:
            # A flat index counts from the start of the buffer, even on a view, like the vendor's.
            shape = original = [known(prod(wide(length, "a length") for length in original))]
            strides, offset = strides[-1:], 0
        if len(items) != len(shape):
            message = (
                f"{self.name} has {len(shape)} dimensions, so it takes that many indices or one"
            )
            raise refusal("bad-argument", message)
        lengths, steps = [], []
        for item, length, stride in zip(items, shape, strides, strict=True):
            start, count, step = self._select(item, length)
            offset = offset + start * stride
            lengths.append(count)
            steps.append(stride * step)
        return self._view(lengths, steps, known(offset), original)

    __call__ = __getitem__

    def _select(self, item: Any, length: Index) -> tuple[Index, Index, int]:
        """The start, count and step of one index or slice."""
        # Code that cannot run may index past the end, as the empty tail of a full tile does.
        checked = is_static(length) and not self.tracer.scope.dead
        if not isinstance(item, slice):
            start = self._bound(item, length)
            if checked and is_static(item) and not 0 <= start < length:
                message = f"{self.name} has {length} elements here, so it has no index {item}"
                raise refusal("out-of-bounds", message)
            return start, 1, 1
        start = 0 if item.start is None else self._bound(item.start, length)
        stop = length if item.stop is None else self._bound(item.stop, length)
        step = 1 if item.step is None else operator.index(item.step)
        if step < 1:
            raise unsupported(f"a slice with the step {step}")
        written_out = is_static(0 if item.start is None else item.start, item.stop)
        if checked and written_out and not 0 <= start < stop <= length:
            message = f"the slice {item.start}:{item.stop} of {self.name} is not within {length}"
            raise refusal("out-of-bounds", message)
        span = stop - start
        if isinstance(item.start, BasicExpr) and isinstance(item.stop, BasicExpr):
            # Before they are widened, the common part of bounds such as i:i + 8 still cancels.
            span = wide(item.stop - item.start, "an index")
        return start, known((span + step - 1) // step), step

    @staticmethod
    def _bound(index: object, length: Index) -> Index:
        position = wide(index, "an index")
        return position + length if isinstance(index, int) and index < 0 else position

    def __setitem__(self, index: Any, value: object) -> None:
        self[index].set_as(value)

    def __iter__(self) -> Any:
        raise refusal("bad-argument", f"Python cannot iterate over {self.name}; use for_range")

    def reshape(self, new_shape: Sequence[Index]) -> "Tensor":
        shape = dimensions(new_shape)
        if is_static(*shape, *self._shape) and prod(shape) != prod(self._shape):
            raise refusal(
                "bad-argument", f"{self.name} of shape {self.shape} cannot become {shape}"
            )
        return self._view(shape, None, self.offset, shape)

    def flatten(self) -> "Tensor":
        return self.reshape([self.size])

    def is_single_point(self) -> bool:
        return all(is_static(length) and length == 1 for length in self._shape)

    def reinterpret_cast_to(self, dtype: str) -> "Tensor":
        """A narrower dtype adds a last dimension, and a wider one shortens the last."""
        dtype = checked_dtype(dtype)
        shape, original = list(self._shape), list(self.original_shape)
        if numpy_dtype(dtype).itemsize < self.itemsize:
            factor = self.itemsize // numpy_dtype(dtype).itemsize
            strides = [*(stride * factor for stride in self.strides), 1]
            shape, original, offset = [*shape, factor], [*original, factor], self.offset * factor
        else:
            factor = numpy_dtype(dtype).itemsize // self.itemsize
            if is_static(shape[-1]) and shape[-1] % factor:
                message = f"the last dimension of {self.name}, {shape[-1]}, is not whole {dtype}s"
                raise refusal("bad-argument", message)
            shape[-1], original[-1] = shape[-1] // factor, original[-1] // factor
            strides = [*(stride // factor for stride in self.strides[:-1]), 1]
            offset = self.offset // factor
        return Tensor(self.tracer, self.allocation, dtype, shape, strides, offset, original)

    def element(self, further_elements: object = None, dtype: str | None = None) -> Node:
        """A load by the scalar unit. With a `dtype`, the bytes there are taken as one of those."""
        self._check_scalar_access(reaches_global=self.tracer.chip.abilities.scalar_reads_gm)
        return Node("load", dtype or self.dtype, self.address(_or_zero(further_elements)))

    def fetched(self) -> Expr:
        """The first element as it is now, kept in a register."""
        slot, element = self.tracer.new_slot(), self.element()
        site, field = self.tracer.site(), field_of(element)
        self.tracer.emit(Assign(site, slot, element, self.name, declares=True, field=field))
        return Expr(Node("register", self.dtype, (slot,)))

    def set_as(self, value: object, dst_offset: object = 0, src_offset: object = None) -> None:
        self._check_scalar_access(reaches_global=self.tracer.chip.abilities.scalar_writes_gm)
        source = Expr(value.element(src_offset)) if isinstance(value, Tensor) else value
        allocation, offset = self.address(dst_offset)
        node, field = to_node(source, self.dtype), field_of(to_node(source))
        allocation.copied_from = None
        self.tracer.emit(Store(self.tracer.site(), allocation, offset, node, field))

    def _check_scalar_access(self, reaches_global: bool) -> None:
        space = self.allocation.space
        if space == "GM" and not reaches_global:
            message = f"set_as cannot reach {self.name} in GM on {self.tracer.chip.name}"
            raise refusal("unsupported-on-soc", message)
        if space not in ("GM", "UB", "REG"):
            raise refusal("bad-argument", f"set_as cannot reach {self.name} in {space}")

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __hash__ = object.__hash__


def _or_zero(offset: object) -> object:
    return offset if isinstance(offset, BasicExpr) else offset or 0
