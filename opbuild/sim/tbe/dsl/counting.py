"""What can be counted of a DSL kernel without knowing the schedule that its compiler picks."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from opbuild.sim.tbe.dsl.binding import byte_count
from opbuild.sim.tbe.dsl.tensor import Tensor
from opbuild.sim.work import Work

_Call = Callable[..., Any]


def counted(calls: Mapping[str, _Call]) -> dict[str, _Call]:
    """The same calls, which now leave their names on the tensors that they give the author."""
    return {name: _naming(name, call) for name, call in calls.items()}


def _naming(name: str, call: _Call) -> _Call:
    @wraps(call)
    def named(*args: Any, **kwargs: Any) -> Any:
        result = call(*args, **kwargs)
        # A cast or broadcast with nothing to do gives back its operand.
        if not any(result is argument for argument in (*args, *kwargs.values())):
            for tensor in result if isinstance(result, list) else [result]:
                if isinstance(tensor, Tensor):
                    tensor.call = name
        return result

    return named


def graph_work(shapes: Mapping[Tensor, tuple[int, ...]], arguments: list[Tensor]) -> Work:
    """`shapes` has every tensor that one run read or computed."""
    calls: Counter[str] = Counter()
    elements: Counter[str] = Counter()
    tensor_bytes: Counter[str] = Counter()
    for tensor, shape in shapes.items():
        if tensor.call:
            calls[tensor.call] += 1
            elements[tensor.call] += math.prod(shape)
        if tensor.evaluate is None:
            tensor_bytes["inputs"] += byte_count(tensor, math.prod(shape))
    for tensor in arguments:
        if tensor.evaluate is not None:
            tensor_bytes["outputs"] += byte_count(tensor, math.prod(shapes[tensor]))
    return Work(moved_bytes=dict(tensor_bytes), instructions=dict(calls), elements=dict(elements))
