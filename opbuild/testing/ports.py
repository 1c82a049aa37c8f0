"""A declared tensor stands for one value, for none if it is absent, or for a list if dynamic."""

from typing import TypeVar

from opbuild.model.prototype import Tensor

Item = TypeVar("Item")


def as_port(tensor: Tensor, items: list[Item]) -> Item | list[Item] | None:
    return items if tensor.kind == "dynamic" else next(iter(items), None)
