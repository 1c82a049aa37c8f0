"""The tensors of one call, on their way through shared memory."""

import math
from typing import Any, Self

import numpy as np

from opbuild.calling.messages import Address, Addresses, Form, Forms
from opbuild.runtime.ports import Arrays
from opbuild.sim.kernel import Array
from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.workers.shared_blocks import Block, pool

_ALIGNMENT_BYTES = 512
# A smaller output is copied out, which takes no longer than lending its block.
_LEAST_LENT_BYTES = 2**18

# The name of an input or output, and the position among its tensors.
_Key = tuple[str, int]


class SharedTensors:
    """Its blocks go back to the pool at the end of its `with`, unless an output keeps one."""

    def __init__(self) -> None:
        self._blocks: dict[int, Block] = {}
        # The blocks that hold one output and nothing else.
        self._lendable: set[int] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        while self._blocks:
            pool.give_back(self._blocks.popitem()[1])

    def copy_in(self, arrays: Arrays, forms: Forms) -> Addresses:
        addresses = _by_name(self._in_one_block(_sizes(forms)), forms)
        for name, items in arrays.items():
            for array, form, address in zip(items, forms[name], addresses[name], strict=True):
                np.copyto(self.view(address, form), array)
        return addresses

    def reserve(self, forms: Forms) -> Addresses:
        """Memory for outputs. A large one gets a block of its own, which can then be lent."""
        sizes = _sizes(forms)
        large = [key for key, size in sizes.items() if size >= _LEAST_LENT_BYTES]
        places: dict[_Key, Address] = {}
        for key in large[: max(pool.loans_left, 0)]:
            places |= self._in_one_block({key: sizes.pop(key)})
        self._lendable.update(number for number, _ in places.values())
        return _by_name(places | self._in_one_block(sizes), forms)

    def view(self, address: Address, form: Form) -> Array:
        """It is valid only inside the `with`."""
        return array_in(self._blocks[address[0]].memory, address[1], form)

    def keep(self, address: Address, form: Form) -> Array:
        """An array that is the caller's own."""
        number = address[0]
        if number in self._lendable and size_bytes(form) >= _LEAST_LENT_BYTES:
            return array_in(pool.lend(self._blocks.pop(number)), 0, form)
        return self.view(address, form).copy()

    def _in_one_block(self, sizes: dict[_Key, int]) -> dict[_Key, Address]:
        if not sizes:
            return {}
        offsets, end = {}, 0
        for key, size in sizes.items():
            offsets[key] = end
            end += size + -size % _ALIGNMENT_BYTES
        block = pool.take(end)
        self._blocks[block.number] = block
        return {key: (block.number, offset) for key, offset in offsets.items()}


def _sizes(forms: Forms) -> dict[_Key, int]:
    return {
        (name, index): size_bytes(form)
        for name, items in forms.items()
        for index, form in enumerate(items)
    }


def _by_name(places: dict[_Key, Address], forms: Forms) -> Addresses:
    return {name: [places[name, i] for i in range(len(items))] for name, items in forms.items()}


def array_in(memory: Any, offset_bytes: int, form: Form) -> Array:
    shape, dtype = form
    return np.ndarray(shape, numpy_dtype(dtype), memory, offset_bytes)


def size_bytes(form: Form) -> int:
    return math.prod(form[0]) * numpy_dtype(form[1]).itemsize
