"""`auto_schedule` and `build`, which end a DSL kernel."""

from collections.abc import Mapping
from typing import Any

from opbuild.sim.source import unsupported
from opbuild.sim.tbe.build_context import BadArgument, current_build
from opbuild.sim.tbe.dsl import casts, shapes
from opbuild.sim.tbe.dsl.dynamic import declared_variables
from opbuild.sim.tbe.dsl.graph import DslKernel, in_order
from opbuild.sim.tbe.dsl.operands import require_tensors
from opbuild.sim.tbe.dsl.tensor import Tensor

_KEEP_THEIR_DTYPE = (
    "elewise_binary_vcmpv",
    "elewise_multiple_sel|bit",
    "emit_insn_elewise_binary_cmp",
    "pooling2d_",
)


class _Schedule:
    """An automatic schedule decides how fast a kernel is, and at most the dtype of a result."""

    def __init__(self, graph: list[Tensor], replacements: Mapping[Tensor, Tensor]) -> None:
        self.graph = set(graph)
        self.replacements = replacements

    def __getitem__(self, tensor: Any) -> Any:
        raise unsupported("changing a schedule by hand")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        raise unsupported(f"the schedule's {name}")


def auto_schedule(outs: Any, option: Any = None) -> _Schedule:
    results = shapes.listed(outs)
    require_tensors("auto_schedule", *results)
    graph = in_order(results)
    dtype = None if current_build.get().dynamic_source else _restored_dtype(graph)
    if dtype is None:
        return _Schedule(graph, {})
    return _Schedule(graph, {x: casts.cast_to(x, dtype) for x in results if _is_restored(x, dtype)})


def _restored_dtype(graph: list[Tensor]) -> str | None:
    """The dtype to which the scheduler casts results back, undoing the automatic casts.

    It is that of the last input that a depth-first walk meets. One deliberate cast anywhere in the
    graph turns this off.
    """
    dtypes = [tensor.dtype for tensor in graph if tensor.evaluate is None]
    tags = [tensor.op.tag for tensor in graph if tensor.evaluate is not None]
    if len(tags) < 2 or casts.DELIBERATE in tags or set(tags) == {casts.AUTOMATIC}:
        return None
    return dtypes[-1] if dtypes and dtypes[-1] not in ("bool", "uint64") else None


def _is_restored(result: Tensor, dtype: str) -> bool:
    if result.dtype == "int32" and dtype in ("float16", "float32"):
        return False
    return not result.op.tag.startswith(_KEEP_THEIR_DTYPE)


def build(sch: Any, config_map: Mapping[str, Any] | None = None) -> None:
    schedules = shapes.listed(sch)
    if not schedules or not all(isinstance(schedule, _Schedule) for schedule in schedules):
        raise BadArgument(f"build needs the result of auto_schedule, not {sch!r}")
    arguments = list((config_map or {}).get("tensor_list") or ())
    if arguments and isinstance(arguments[0], list | tuple):
        if len(arguments) > 1:
            raise unsupported("choosing between several graphs that the kernel built itself")
        arguments = list(arguments[0])
    arguments = [tensor for tensor in arguments if tensor is not None]
    if not arguments:
        raise BadArgument(
            "the configuration needs a tensor_list of the inputs and then the outputs"
        )
    require_tensors("tensor_list", *arguments)
    for tensor in arguments:
        if tensor.evaluate is not None and not any(tensor in each.graph for each in schedules):
            raise BadArgument(
                f"{tensor.name} is in tensor_list, but auto_schedule was not given it"
            )
    arguments = [schedules[0].replacements.get(tensor, tensor) for tensor in arguments]
    context = current_build.get()
    context.kernels.append(DslKernel(arguments, list(declared_variables().values()), context))


cce_build_code = build
