"""`classify`: puts a dynamic-shape kernel's inputs into the form that its pattern expects.

The vendor's function returns a case for each way to tile. Tiling changes no result, so here there
is always one case.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from opbuild.sim.source import unsupported
from opbuild.sim.tbe.build_context import BadArgument, current_build
from opbuild.sim.tbe.dsl import shapes

Description = dict[str, Any]

# The key under which a description says how its sizes follow from the arrays of a run.
ROLE = "_opbuild_role"
# Marks inputs whose unknown sizes the pattern takes to be the same.
SHARED = "_opbuild_shared"
# Where the axes of the array were merged, the cuts between the groups.
CUTS = "_opbuild_cuts"
_MAX_RANK = 8


def classify(ins: list[Any], mode: str, extra_params: Description | None = None) -> list[Any]:
    if mode not in PATTERNS:
        raise unsupported(f"classify with the pattern {mode!r}")
    extra = extra_params or {}
    current_build.get().state["always_broadcast"] = extra.get("disable_optimization", False)
    return [PATTERNS[mode](list(ins), extra)]


def _reshaped(description: Description, shape: Sequence[int], **more: Any) -> Description:
    ranges = [(0, None) if size < 0 else (size, size) for size in shape]
    mode = "original" if -1 in shape else "const"
    return description | {"shape": list(shape), "range": ranges, "mode": mode} | more


def shape_of(description: Description) -> list[int]:
    shape = list(description["shape"])
    return [-1] * _MAX_RANK if -2 in shape else shape or [1]


def _elementwise(ins: list[Any], extra: Description) -> list[Any]:
    def flat(description: Description) -> Description:
        shape = shape_of(description)
        return _reshaped(description, [-1 if -1 in shape else math.prod(shape)]) | {SHARED: True}

    return [flat(each) if isinstance(each, dict) else each for each in ins]


def _broadcast(ins: list[Any], extra: Description) -> list[Any]:
    rank = max(len(shape_of(each)) for each in ins if isinstance(each, dict))
    return [
        _reshaped(each, shapes.padded(shape_of(each), rank)) if isinstance(each, dict) else each
        for each in ins
    ]


def _axes(description: Description, axes: Any) -> list[int]:
    if -2 in description["shape"] or isinstance(axes, str) or axes is None:
        raise unsupported("a reduction whose axes or rank only the host's tiling knows")
    rank = len(shape_of(description))
    indices = sorted({shapes.axis_index(axis, rank) for axis in shapes.listed(axes)})
    _refuse_padded_channels(description, indices)
    return indices


def _refuse_padded_channels(description: Description, axes: Sequence[int]) -> None:
    layout = description.get("ori_format", "")
    origin = description.get("ori_shape", ())
    is_blocked = description.get("format") in ("NC1HWC0", "NDC1HWC0")
    if not is_blocked or "C" not in layout or len(layout) != len(origin):
        return
    shape = description["shape"]
    if len(shape) - 1 in axes and origin[layout.index("C")] % shape[-1]:
        raise unsupported("a reduction that skips the padding channels of NC1HWC0")


def _is_axes(description: Description) -> bool:
    return description.get("rel_pos_to_reduce") == "axis"


def _reduce(ins: list[Any], extra: Description) -> list[Any]:
    axes = next(filter(_is_axes, ins), None)
    tensors = [each for each in ins if not _is_axes(each)]
    if axes is None or not tensors:
        raise BadArgument("classify needs a tensor, and an input whose rel_pos_to_reduce is 'axis'")
    full = max(tensors, key=lambda each: len(shape_of(each)))
    rank = len(shape_of(full))
    wanted = axes.get("value")
    empty_means_all = extra.get("noop_with_empty_axes") is False
    if extra.get("reduce_axes_type") == "all" or (wanted in ([], ()) and empty_means_all):
        indices = _axes(full | {"shape": shape_of(full)}, range(rank))
    elif wanted is None:
        return _reduce_at_run_time(ins)
    else:
        indices = _axes(full, wanted)

    def case(description: Description) -> Description:
        if _is_axes(description):
            return _reshaped(description, [len(indices)], value=indices)
        shape = shape_of(description)
        if description.get("rel_pos_to_reduce") == "after":
            return _reshaped(description, shape)
        return _reshaped(description, shapes.padded(shape, rank)) | {SHARED: True}

    return list(map(case, ins))


def _reduce_at_run_time(ins: list[Any]) -> list[Any]:
    if any(each.get("rel_pos_to_reduce") == "after" for each in ins):
        raise unsupported("a reduction over run-time axes with an input of the reduced shape")
    rank = 1 + max(len(shape_of(each)) for each in ins if not _is_axes(each))
    return [
        _reshaped(each, [-1], value=list(range(1, rank, 2)), **{ROLE: "axes"})
        if _is_axes(each)
        else _reshaped(each, [-1] * rank, **{ROLE: "folded", SHARED: True})
        for each in ins
    ]


def _norm(ins: list[Any], extra: Description) -> list[Any]:
    """Tensors that broadcast to one shape, and then the axes to reduce."""
    *tensors, axes = ins
    if "disable_fuse_axes" in extra:
        # The vendor's function leaves here the axes' numbers in each case.
        extra["disable_fuse_axes"] = [extra["disable_fuse_axes"]]
    full = max(tensors, key=lambda each: len(shape_of(each)))
    return [*_broadcast(tensors, extra), _axes(full, axes)]


def _transpose(ins: list[Any], extra: Description) -> list[Any]:
    if "axes" not in extra or -2 in ins[0]["shape"]:
        raise unsupported("a transposition whose order only the host's tiling knows")
    return [_reshaped(ins[0], shape_of(ins[0])), list(extra["axes"])]


def _concat(ins: list[Any], extra: Description) -> list[Any]:
    tensors = ins[0]
    (axis,) = _axes(tensors[0] | {"format": "ND"}, extra.get("axis"))
    return [[_reshaped(each, shape_of(each)) for each in tensors], axis]


def _split(ins: list[Any], extra: Description) -> list[Any]:
    tensor, axis, *rest = ins
    (index,) = _axes(tensor | {"format": "ND"}, _constant(axis))
    length, count = shape_of(tensor)[index], extra["num_split"]
    if length == -1:
        raise unsupported("splitting along an axis of unknown size")
    lengths = [length // count] * count if extra.get("avg_split") else list(_constant(rest[0]))
    remainder = length - sum(size for size in lengths if size != -1)
    return [tensor, index, [remainder if size == -1 else size for size in lengths]]


def _constant(value: Any) -> Any:
    """An attribute, or an input whose values are known while the kernel is built."""
    known = value.get("const_value") if isinstance(value, dict) else value
    if known is None or isinstance(known, str):
        raise unsupported("classify with an axis or size that only the host's tiling knows")
    return known


def _gather_nd(ins: list[Any], extra: Description) -> list[Any]:
    params, indices, batch_dims = ins
    if -2 in (*params["shape"], *indices["shape"]):
        raise unsupported("gathering from a tensor of unknown rank")
    batch = _constant(batch_dims)
    return [params, indices, batch + len(indices["shape"]) if batch < 0 else batch]


def _gather(ins: list[Any], extra: Description) -> list[Any]:
    """Kernels count on the form [batch, before, axis, after], with indices [batch, count]."""
    params, indices, batch = _gather_nd([ins[0], ins[1], ins[3]], extra)
    rank = len(shape_of(params))
    axis = shapes.axis_index(batch if ins[2] is None else _constant(ins[2]), rank)
    return [_merged(params, (batch, axis, axis + 1)), _merged(indices, (batch,)), 2, 1]


def merge(shape: Sequence[int], cuts: Sequence[int]) -> list[int]:
    """One size for each stretch of axes between the cuts."""
    parts = [shape[start:stop] for start, stop in pairwise([0, *cuts, len(shape)])]
    return [-1 if -1 in part else math.prod(part) for part in parts]


def _merged(description: Description, cuts: Sequence[int]) -> Description:
    return _reshaped(description, merge(shape_of(description), cuts)) | {CUTS: cuts}


def _unchanged(ins: list[Any], extra: Description) -> list[Any]:
    if extra.get("op_name") == "scatter_nd":
        raise unsupported("scattering into a tensor whose shape is the value of an input")
    if any(-2 in each["shape"] for each in ins if isinstance(each, dict)):
        raise unsupported("scattering or segmenting a tensor of unknown rank")
    return ins


PATTERNS: dict[str, Callable[[list[Any], Description], list[Any]]] = {
    "elewise": _elementwise,
    "ElemWise": _elementwise,
    "broadcast": _broadcast,
    "Broadcast": _broadcast,
    "reduce": _reduce,
    "CommReduce": _reduce,
    "norm": _norm,
    "tuple_reduce": _norm,
    "transpose": _transpose,
    "concat": _concat,
    "split": _split,
    "segment": _unchanged,
    "scatter": _unchanged,
    "scatter_nd": _unchanged,
    "gather": _gather,
    "gather_nd": _gather_nd,
}
