"""Moves to and from L0C."""

from collections.abc import Mapping
from typing import Any

from opbuild.sim.machine.memory.patterns import BLOCK_BYTES
from opbuild.sim.machine.operations.fractals import SIDE, whole
from opbuild.sim.machine.operations.table import check_range
from opbuild.sim.source import refusal, unsupported
from opbuild.sim.tbe.tik import nodes
from opbuild.sim.tbe.tik.expressions import to_node
from opbuild.sim.tbe.tik.nodes import Node
from opbuild.sim.tbe.tik.tensor import Tensor
from opbuild.sim.tbe.tik.tracer import Family, Tracer, as_tensor

_QUANTIZING = {("float32", "float16"): "fp322fp16", ("int32", "float16"): "int322fp16"}
# The modes of `data_move` that need no scale, and whether each has a ReLU.
_CONVERSION_MODES = {0: False, 1: False, 2: True, 4: False, 5: True}


def involves_accumulator(*operands: object) -> bool:
    return any(isinstance(x, Tensor) and x.allocation.space == "L0C" for x in operands)


def mode_has_relu(args: tuple[Any, ...], argv: Mapping[str, Any]) -> bool:
    mode = args[0] if args else argv.get("ConvReluMode", 0)
    if mode not in _CONVERSION_MODES:
        raise unsupported(f"data_move with ConvReluMode {mode}")
    return _CONVERSION_MODES[mode]


def move_accumulator(
    tracer: Tracer,
    operands: tuple[Tensor, Tensor],
    bursts: tuple[object, ...],
    relu: bool,
    deqscale: object = None,
    block_mode: str = "m",
) -> None:
    """`bursts` is their number, their length, and the gaps of the source and the destination."""
    if block_mode not in ("", "m"):
        raise unsupported(f"a move of L0C in block mode {block_mode!r}")
    if isinstance(deqscale, int) or getattr(deqscale, "dtype", "float16") != "float16":
        raise unsupported("a deqscale that is not float16")
    scale, scales, scalars = _scale(deqscale, "float16", "lanes")
    tracer.call("move_l0c", (*operands, *scales), (*bursts, scale, bool(relu)), scalars)


def _scale(value: object, dtype: str, vector: str) -> tuple[str, list[Tensor], list[Node]]:
    """The machine's name for this kind of scale, with its operands and its scalars."""
    if value is None:
        return "", [], []
    if not isinstance(value, Tensor):
        return "scalar", [], [nodes.cast(to_node(value, dtype), "float32")]
    if value.dtype != dtype:
        raise refusal("bad-argument", f"the scales must be {dtype}, not {value.dtype}")
    return vector, [value], []


def _quantizing_scale(dst: Tensor, src: Tensor, options: Mapping[str, Any]) -> object:
    given = options.get("quantize_params") or {}
    mode = _QUANTIZING.get((src.dtype, dst.dtype))
    if given.get("mode") != mode:
        wanted = f"quantize_params with mode {mode}" if mode else "no quantize_params"
        raise refusal("bad-argument", f"fixpipe from {src.dtype} to {dst.dtype} takes {wanted}")
    if mode != "int322fp16" and given.get("mode_param") is not None:
        raise refusal("bad-argument", "only the mode int322fp16 takes a mode_param")
    return given.get("mode_param")


class Accumulator(Family):
    def fixpipe(
        self,
        dst: Tensor,
        src: Tensor,
        cburst_num: int,
        burst_len: int,
        dst_stride: int,
        src_stride: int,
        extend_params: Mapping[str, Any] | None = None,
    ) -> None:
        """A burst is 16 columns. `src_stride` counts fractals, and the other sizes blocks."""
        dst, src, options = as_tensor(dst, "dst"), as_tensor(src, "src"), extend_params or {}
        self._check_fixpipe_sizes(cburst_num, burst_len, dst_stride, src_stride)
        can_add = self._tracer.chip.abilities.fixpipe_adds
        adding = {"bias": "columns", "element-wise-add": "elements"} if can_add else {}
        if unknown := options.keys() - {"quantize_params", "relu", *adding}:
            raise refusal("bad-argument", f"extend_params cannot have {min(unknown)} on this chip")
        added = {kind: options[key] for key, kind in adding.items() if options.get(key) is not None}
        by_column = self._tracer.chip.abilities.fixpipe_scales_columns
        kind = ("float32", "columns") if by_column else ("float16", "lanes")
        scale, scales, scalars = _scale(_quantizing_scale(dst, src, options), *kind)
        relu = bool(options.get("relu"))
        if len(added) + (relu or bool(scales)) > 1 or (relu and scalars and not by_column):
            message = "bias and element-wise-add exclude each other, relu and a tensor of scales"
            raise refusal("bad-argument", f"{message}; relu also excludes a lone scale")
        rows = burst_len * BLOCK_BYTES // src.itemsize // SIDE
        source_rows = (whole(rows) + src_stride) * SIDE
        pitch_bytes = rows * SIDE * dst.itemsize + dst_stride * BLOCK_BYTES
        layout = rows, cburst_num * SIDE, source_rows, pitch_bytes, False
        operands = dst, src, *added.values(), *scales
        self._tracer.call("fixpipe", operands, (*layout, "".join(added), scale, relu), scalars)

    def _check_fixpipe_sizes(self, count: int, length: int, *strides: int) -> None:
        if not all(isinstance(size, int) for size in (count, length, *strides)):
            raise refusal(
                "bad-argument", "the sizes and strides of fixpipe must be Python integers"
            )
        with self._tracer.refusing():
            check_range("cburst_num", count, range(1, 4096))
            check_range("burst_len", length, range(1, 65536))
            check_range("a stride", strides, range(65536))

    def data_move_quant(
        self,
        dst: Tensor,
        src: Tensor,
        sid: object,
        nburst: object,
        burst: object,
        src_stride: object,
        dst_stride: object,
        quant_param: object,
        relu_flag: bool = False,
    ) -> None:
        if relu_flag and not isinstance(quant_param, Tensor):
            raise unsupported("data_move_quant with relu_flag and a lone scale")
        bursts = nburst, burst, src_stride, dst_stride
        move_accumulator(self._tracer, (dst, src), bursts, relu_flag, quant_param)

    def broadcast_ub_to_l0c(
        self, dst: Tensor, src: Tensor, nburst: object, burst_len: object, *strides: object
    ) -> None:
        if len(strides) != 2:
            raise refusal("bad-argument", "it takes the gap of src and the gap of dst")
        self._tracer.call("broadcast_ub_to_l0c", (dst, src), (nburst, burst_len, *strides))
