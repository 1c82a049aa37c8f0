"""The tensors of one call, on their way through shared memory."""

import math
from collections.abc import Iterator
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
        places = self._packed([form for items in forms.values() for form in items])
        addresses = {name: [next(places) for _ in items] for name, items in forms.items()}
        for name, items in arrays.items():
            for array, form, address in zip(items, forms[name], addresses[name], strict=True):
                np.copyto(self.view(address, form), array)
        return addresses

    def reserve(self, forms: Forms) -> Addresses:
        """Memory for outputs."""
        listed = [form for items in forms.values() for form in items]
        large = [at for at, form in enumerate(listed) if size_bytes(form) >= _LEAST_LENT_BYTES]
        alone = {at: next(self._packed([listed[at]])) for at in large[: max(pool.loans_left, 0)]}
        self._lendable.update(number for number, _ in alone.values())
        others = self._packed([form for at, form in enumerate(listed) if at not in alone])
        places = (alone.get(at) or next(others) for at in range(len(listed)))
        return {name: [next(places) for _ in items] for name, items in forms.items()}

    def view(self, address: Address, form: Form) -> Array:
        """It is valid only inside the `with`."""
        return array_in(self._blocks[address[0]].memory, address[1], form)

    def keep(self, address: Address, form: Form) -> Array:
        """An array that is the caller's own."""
        number = address[0]
        if number in self._lendable and size_bytes(form) >= _LEAST_LENT_BYTES:
            return array_in(pool.lend(self._blocks.pop(number)), 0, form)
        return self.view(address, form).copy()

    def _packed(self, forms: list[Form]) -> Iterator[Address]:
        """Their places in one block."""
        sizes = [-(-size_bytes(form) // _ALIGNMENT_BYTES) * _ALIGNMENT_BYTES for form in forms]
        block = pool.take(sum(sizes))
        self._blocks[block.number] = block
        offset = 0
        for size in sizes:
            yield block.number, offset
            offset += size


def array_in(memory: Any, offset_bytes: int, form: Form) -> Array:
    shape, dtype = form
    return np.ndarray(shape, numpy_dtype(dtype), memory, offset_bytes)


def size_bytes(form: Form) -> int:
    return math.prod(form[0]) * numpy_dtype(form[1]).itemsize
