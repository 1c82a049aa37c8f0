"""Sorting, and the suppression of overlapping boxes."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from opbuild.sim.machine.operations.table import check_range
from opbuild.sim.source import refusal
from opbuild.sim.tbe.tik import nodes
from opbuild.sim.tbe.tik.api.vector import check_repeats
from opbuild.sim.tbe.tik.nodes import Node
from opbuild.sim.tbe.tik.program import Store
from opbuild.sim.tbe.tik.scalars import Scalar
from opbuild.sim.tbe.tik.tensor import Tensor
from opbuild.sim.tbe.tik.tracer import Family, as_tensor

_RUNS = 4


def _of_field(instruction: str) -> Callable[..., None]:
    def method(
        self: Family, dst: Tensor, src: Tensor, repeat_times: object, mode_number: object
    ) -> None:
        check_repeats(self._tracer, repeat_times)
        self._tracer.call(instruction, (dst, src), (repeat_times, mode_number))

    return method


class Proposals(Family):
    vconcat = _of_field("vconcat")
    vextract = _of_field("vextract")

    def _repeated(
        self, name: str, operands: Sequence[Tensor], repeat_times: object, *scalars: Node
    ) -> None:
        check_repeats(self._tracer, repeat_times)
        self._tracer.call(name, operands, [repeat_times], scalars)

    def vrpsort16(self, dst: Tensor, src: Tensor, repeat_times: object) -> None:
        self._repeated("vrpsort16", (dst, src), repeat_times)

    def vsort32(self, dst: Tensor, src0: Tensor, src1: Tensor, repeat_times: object) -> None:
        self._repeated("vsort32", (dst, src0, src1), repeat_times)

    def vmrgsort4(
        self,
        dst: Tensor,
        src_list: Sequence[Tensor],
        element_lengths: Any,
        if_exhausted_suspension: bool,
        valid_bit: object,
        repeat_times: object = 1,
        vms4_sr_scalar_array: Any = None,
    ) -> list[Scalar]:
        """Gives the status register: how many records the merge took from each run."""
        if len(src_list) != _RUNS:
            raise refusal("bad-argument", f"src_list must have {_RUNS} tensors")
        bits = int(valid_bit, 2) if isinstance(valid_bit, str) else valid_bit
        options = bits, if_exhausted_suspension, repeat_times
        self._merge("vmrgsort4", dst, src_list, element_lengths, options, vms4_sr_scalar_array)
        return self._merge_status

    def vmrgsort(
        self,
        dst: Tensor,
        src_list: Sequence[Tensor],
        element_count_list: Any,
        if_exhausted_suspension: bool,
        repeat_times: object = 1,
        vms4_sr_scalar_array: Any = None,
    ) -> None:
        if not 2 <= len(src_list) <= _RUNS:
            raise refusal("bad-argument", f"src_list must have 2 to {_RUNS} tensors")
        options = (1 << len(src_list)) - 1, if_exhausted_suspension, repeat_times
        self._merge("vmrgsort", dst, src_list, element_count_list, options, vms4_sr_scalar_array)

    def _merge(
        self,
        name: str,
        dst: Tensor,
        runs: Sequence[Tensor],
        lengths: Any,
        options: tuple[object, bool, object],
        counts: Any,
    ) -> None:
        _, suspends, repeat_times = options
        check_repeats(self._tracer, repeat_times)
        lengths = lengths if isinstance(lengths, list | tuple) else [lengths] * len(runs)
        if len(lengths) != len(runs):
            raise refusal("bad-argument", f"{len(runs)} runs need {len(runs)} lengths")
        self._tracer.call(name, (dst, *runs), (lengths, *options), results=self._merge_status)
        if counts is not None:
            if not suspends:
                raise refusal("bad-argument", "only a merge that suspends gives counts")
            self.mov_vmrgsort4_sr_to_scalar(counts, self._merge_status)

    @cached_property
    def _merge_status(self) -> list[Scalar]:
        return [Scalar(self._tracer, "int64", "vms4_sr", is_global=True) for _ in range(_RUNS)]

    def mov_vmrgsort4_sr_to_scalar(self, scalar_list: Any, vms4_sr: object) -> None:
        if vms4_sr is not self._merge_status:
            raise refusal("bad-argument", "vms4_sr must be what vmrgsort4 returned")
        for scalar, count in zip(scalar_list, self._merge_status, strict=False):
            scalar.set_as(count)

    @cached_property
    def _rpn_offset(self) -> Tensor:
        """What is added to a box's width and height. It is 1 until the kernel sets it."""
        tracer = self._tracer
        register = tracer.register("the RPN offset", 4).reinterpret_cast_to("float32")
        first = Store(tracer.site(), *register.address(), nodes.constant(1, "float32"))
        # A new register is declared at the very start.
        tracer.root.body.insert(1, first)
        return register

    def set_rpn_offset(self, offset: object, offset_dtype: str = "float16") -> None:
        chip = self._tracer.chip
        if not chip.abilities.rpn_offset:
            raise refusal("unsupported-on-soc", f"{chip.name} does not have set_rpn_offset")
        if offset_dtype not in ("float16", "float32"):
            raise refusal("bad-argument", f"the offset cannot be {offset_dtype}")
        self._rpn_offset.set_as(Scalar(self._tracer, offset_dtype, "offset", offset))

    def _offset_for(self, dst: Tensor) -> Node:
        return nodes.cast(self._rpn_offset.element(), as_tensor(dst, "dst").dtype)

    def vrpac(self, dst: Tensor, src: Tensor, repeat_times: object) -> None:
        self._repeated("vrpac", (dst, src), repeat_times, self._offset_for(dst))

    def viou(self, dst: Tensor, src0: Tensor, src1: Tensor, repeat_times: object) -> None:
        self._repeated("viou", (dst, src0, src1), repeat_times, self._offset_for(dst))

    def vaadd(self, dst: Tensor, src0: Tensor, src1: Tensor, repeat_times: object) -> None:
        self._repeated("vaadd", (dst, src0, src1), repeat_times)

    @cached_property
    def _suppressed(self) -> Tensor:
        return self._tracer.register("RPN_COR_IR", 2).reinterpret_cast_to("uint16")

    def set_rpn_cor_ir(self, number: object) -> Tensor:
        if isinstance(number, int):
            with self._tracer.refusing():
                check_range("number", number, range(65536))
        self._suppressed.set_as(number)
        return self._suppressed

    def mov_rpn_cor_ir_to_scalar(self, scalar: Scalar, rpn_cor_ir: Tensor) -> None:
        scalar.set_as(as_tensor(rpn_cor_ir, "rpn_cor_ir"))

    def rpn_cor(
        self,
        src0: Tensor,
        src1: Tensor,
        src0_rep_stride: object,
        src1_rep_stride: object,
        repeat_times: object,
    ) -> Tensor:
        check_repeats(self._tracer, repeat_times)
        parameters = repeat_times, (src0_rep_stride, src1_rep_stride)
        self._tracer.call("rpn_cor", (self._suppressed, src0, src1), parameters)
        return self._suppressed

    def rpn_cor_diag(self, dst: Tensor, src: Tensor, src_register: Tensor) -> None:
        if src_register is not self._suppressed:
            raise refusal("bad-argument", "src_register must come from set_rpn_cor_ir or rpn_cor")
        self._tracer.call("rpn_cor_diag", (dst, src, src_register))
