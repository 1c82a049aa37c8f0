"""Registers of the scalar unit: `Scalar`, `ScalarArray` and `InputScalar`."""

from collections.abc import Iterator
from typing import Any

from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.sim.source import refusal
from opbuild.sim.tbe.tik import nodes
from opbuild.sim.tbe.tik.expressions import BasicExpr, Expr, checked_dtype, known, to_node
from opbuild.sim.tbe.tik.nodes import Node
from opbuild.sim.tbe.tik.program import Allocation, Assign, field_of
from opbuild.sim.tbe.tik.tensor import Tensor
from opbuild.sim.tbe.tik.tracer import Tracer


class Scalar(BasicExpr):
    def __init__(
        self,
        tracer: Tracer,
        dtype: str = "int64",
        name: str = "reg_buf",
        init_value: object = None,
        is_global: bool = False,
    ) -> None:
        self.tracer = tracer
        self.name = name
        self.slot = tracer.new_slot()
        self._node = Node("register", checked_dtype(dtype), (self.slot,))
        (tracer.root if is_global else tracer.scope).registers[self.slot] = f"Scalar {name}"
        if init_value is not None:
            self._assign(init_value, None, declares=not is_global)
        elif not is_global:
            tracer.emit(Assign(tracer.site(), self.slot, None, name, declares=True))

    @property
    def node(self) -> Node:
        return self._node

    def __repr__(self) -> str:
        return self.name

    def set_as(self, value: object, src_offset: object = None) -> None:
        self._assign(value, src_offset, declares=False)

    def _assign(self, value: object, src_offset: object, declares: bool) -> None:
        field = None
        if isinstance(value, Tensor):
            element = value.element(src_offset, self.dtype)
            value, field = Expr(element), field_of(element)
        node = to_node(value, self.node.dtype)
        self.tracer.emit(Assign(self.tracer.site(), self.slot, node, self.name, declares, field))


class _ArrayItem(Scalar):
    def __init__(self, place: Tensor) -> None:
        self.name = place.name
        self._place = place
        self._node = place.element()

    @property
    def node(self) -> Node:
        return self._place.element()

    @property
    def dtype(self) -> str:
        return self._place.dtype

    def set_as(self, value: object, src_offset: object = None) -> None:
        self._place.set_as(value, src_offset=src_offset)


class ScalarArray:
    def __init__(
        self,
        tracer: Tracer,
        dtype: str = "int64",
        length: int = 1,
        name: str = "reg_buf",
        init_value: object = None,
    ) -> None:
        self.dtype, self.length, self.name = checked_dtype(dtype), known(length), name
        if not isinstance(self.length, int) or self.length < 1:
            raise refusal("bad-argument", f"the length of a ScalarArray cannot be {length!r}")
        size = nodes.constant(self.length * numpy_dtype(self.dtype).itemsize, "int64")
        shape = (nodes.literal(self.length),)
        allocation = Allocation(
            name, "REG", self.dtype, shape, size, tracer.new_slot(), tracer.site()
        )
        tracer.place(allocation, free=True)
        self._storage = Tensor(tracer, allocation, self.dtype, [self.length])
        if init_value is not None:
            self.set_as(init_value)

    def __getitem__(self, index_in: object) -> Scalar:
        return _ArrayItem(self._storage[known(index_in)])

    def __setitem__(self, index: object, value: object) -> None:
        self[index].set_as(value)

    def __iter__(self) -> Iterator[Scalar]:
        return (self[index] for index in range(self.length))

    def set_as(self, value: Any) -> None:
        values = value if isinstance(value, list | tuple) else [value] * self.length
        if len(values) != self.length:
            raise refusal("bad-argument", f"{self.name} has {self.length} items, not {len(values)}")
        for item, new in zip(self, values, strict=True):
            item.set_as(new)


class InputScalar(Expr):
    """A launch argument that is passed by value."""

    def __init__(self, tracer: Tracer, dtype: str = "int64", name: str = "input_scalar") -> None:
        self.name = name
        self.slot = tracer.new_slot()
        self.site = tracer.site()
        super().__init__(Node("register", checked_dtype(dtype), (self.slot,)))
