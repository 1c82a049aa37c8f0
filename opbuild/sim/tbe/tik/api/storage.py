"""Declarations of tensors and scalars."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from opbuild.sim.machine.memory.buffers import Space, capacity_bytes
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES
from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.sim.source import refusal, unsupported
from opbuild.sim.tbe.standins.platform_constants import scope_bt, scope_fb0, scope_smask
from opbuild.sim.tbe.tik import nodes, scalars, tensor
from opbuild.sim.tbe.tik.expressions import checked_dtype, is_static, to_node
from opbuild.sim.tbe.tik.program import Allocation
from opbuild.sim.tbe.tik.scalar_math import limits
from opbuild.sim.tbe.tik.scopes import SPACES
from opbuild.sim.tbe.tik.tracer import Family

_UNMODELLED_SCOPES = (scope_smask, scope_fb0, scope_bt)


def space_of(scope: object) -> Space:
    if scope in _UNMODELLED_SCOPES:
        raise unsupported(f"a tensor in {scope}")
    if not isinstance(scope, str) or scope not in SPACES:
        raise refusal("bad-argument", f"{scope!r} is not a scope, such as tik.scope_ubuf")
    return SPACES[scope]


class Storage(Family):
    def Tensor(
        self,
        dtype: str,
        shape: Sequence[Any],
        scope: str,
        name: str,
        enable_buffer_reuse: bool = False,
        no_reuse_list: object = None,
        reuse_list: object = None,
        is_workspace: bool = False,
        is_atomic_add: bool = False,
        max_mem_size: int | None = None,
        init_value: Any = None,
        is_global_tensor: bool = False,
        start_addr: int | None = None,
    ) -> tensor.Tensor:
        tracer, space = self._tracer, space_of(scope)
        if not isinstance(name, str) or not (name.isascii() and name.isidentifier()):
            raise refusal("bad-argument", f"a tensor's name must be a C identifier, not {name!r}")
        dtype, lengths = checked_dtype(dtype), tensor.dimensions(shape)
        size = prod(tensor.wide(length, "a length") for length in lengths)
        size = max_mem_size or size * numpy_dtype(dtype).itemsize
        # Dynamic kernels declare the largest shape there is.
        size_node = to_node(min(size, limits("int64")[1]) if is_static(size) else size, "int64")
        shape_nodes = tuple(map(to_node, lengths))
        allocation = Allocation(
            name, space, dtype, shape_nodes, size_node, tracer.new_slot(), tracer.site()
        )
        if space == "GM":
            allocation.is_workspace, allocation.is_atomic_add = is_workspace, is_atomic_add
            if init_value is not None or is_atomic_add or is_global_tensor:
                allocation.initial = _initial(allocation, 0 if init_value is None else init_value)
            tracer.global_tensors.append(allocation)
        elif init_value is not None:
            raise refusal("bad-argument", "init_value is only for tensors in GM")
        elif start_addr is not None and start_addr % BLOCK_BYTES:
            raise refusal("misaligned", f"start_addr {start_addr} is not on a 32-byte boundary")
        else:
            allocation.address = start_addr
            tracer.place(allocation, free=bool(reuse_list))
        return tensor.Tensor(tracer, allocation, dtype, lengths)

    def Scalar(
        self, dtype: str = "int64", name: str = "reg_buf", init_value: object = None
    ) -> scalars.Scalar:
        return scalars.Scalar(self._tracer, dtype, name, init_value)

    def global_scalar(
        self, dtype: str = "int64", name: str = "reg_buf", init_value: object = None
    ) -> scalars.Scalar:
        return scalars.Scalar(self._tracer, dtype, name, init_value, is_global=True)

    def ScalarArray(
        self, dtype: str = "int64", length: int = 1, name: str = "reg_buf", init_value: Any = None
    ) -> scalars.ScalarArray:
        return scalars.ScalarArray(self._tracer, dtype, length, name, init_value)

    def InputScalar(self, dtype: str = "int64", name: str = "input_scalar") -> scalars.InputScalar:
        return scalars.InputScalar(self._tracer, dtype, name)

    def get_available_buffer_size(self, buffer_scope: str | None = None) -> int:
        space = space_of(buffer_scope)
        return capacity_bytes(self._tracer.chip, space) - self._tracer.used_bytes(space)

    def get_left_buffer_size(self, scope: str) -> int:
        return self.get_available_buffer_size(scope)


def _initial(allocation: Allocation, value: Any) -> Any:
    values = np.asarray(value).astype(numpy_dtype(allocation.dtype)).reshape(-1)
    if np.ndim(value) and values.nbytes != nodes.value_of(allocation.size_bytes):
        raise refusal("bad-argument", f"init_value does not have the size of {allocation.name}")
    return values
