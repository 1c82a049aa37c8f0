"""Primitives on lists, and on shapes in particular."""

from collections.abc import Callable
from functools import reduce
from itertools import chain

from opbuild.expr import arithmetic
from opbuild.expr.arithmetic import when_known
from opbuild.expr.values import (
    ANY_DIM,
    MAX_STEPS,
    UNKNOWN,
    ExpressionError,
    Value,
    between,
    bounds,
    describe,
    is_known,
    join,
    meet,
)


def too_much_work() -> ExpressionError:
    return ExpressionError("work-limit", f"the expression takes more than {MAX_STEPS} steps")


def length(items: Value) -> Value:
    return ANY_DIM if items is UNKNOWN else len(items)


@when_known
def at(items: Value, index: int) -> Value:
    if not -len(items) <= index < len(items):
        raise ExpressionError("bad-index", f"index {index} is outside a list of {len(items)}")
    return items[index]


def _require_step(step: int) -> None:
    if step == 0:
        raise ExpressionError("bad-value", "the step is zero")


@when_known
def slice_of(items: Value, start: int, stop: int, step: int) -> Value:
    _require_step(step)
    return items[start:stop:step]


def slice_len(dim: Value, start: Value, stop: Value, step: Value) -> Value:
    """How many of `dim` elements `[start:stop:step]` selects."""
    if not all(map(is_known, (dim, start, stop, step))):
        return between(0, max(0, bounds(dim).high))
    _require_step(step)
    return len(range(dim)[start:stop:step])


@when_known
def range_of(start: int, stop: int, step: int) -> Value:
    _require_step(step)
    if -((start - stop) // step) > MAX_STEPS:
        raise too_much_work()
    return tuple(range(start, stop, step))


@when_known
def repeat(items: Value, times: int) -> Value:
    if len(items) * times > MAX_STEPS:
        raise too_much_work()
    return items * times


def flatten(lists: Value) -> Value:
    if lists is UNKNOWN or UNKNOWN in lists:
        return UNKNOWN
    return tuple(chain.from_iterable(lists))


def zip_lists(lists: Value) -> Value:
    if UNKNOWN in lists:
        return UNKNOWN
    if len(set(map(len, lists))) > 1:
        lengths = describe(tuple(map(len, lists)))
        raise ExpressionError(
            "bad-value", f"zip needs lists of one length, but got lengths {lengths}"
        )
    return tuple(zip(*lists, strict=True))


def contains(item: Value, items: Value) -> Value:
    if items is UNKNOWN:
        return UNKNOWN
    return arithmetic.any_of(tuple(arithmetic.equal(item, other) for other in items))


@when_known
def index_of(items: Value, item: Value) -> Value:
    for index, other in enumerate(items):
        same = arithmetic.equal(item, other)
        if same is not False:
            return UNKNOWN if same is UNKNOWN else index
    raise ExpressionError("bad-value", "the item is not in the list")


@when_known
def sort(items: Value) -> Value:
    if all(map(is_known, items)):
        return tuple(sorted(items))
    return (reduce(join, items),) * len(items)


def folding(step: Callable[[Value, Value], Value], start: Value = None) -> Callable[..., Value]:
    def fold(items: Value) -> Value:
        if start is not None:
            return reduce(step, items, start)
        if not items:
            raise ExpressionError("bad-value", "an empty list has no minimum or maximum")
        return reduce(step, items)

    return when_known(fold)


product = folding(arithmetic.multiply, 1)


def axis(position: Value, rank: Value) -> Value:
    """A possibly negative axis, counted from the front."""
    if not is_known(position):
        return between(0, max(0, bounds(rank).high - 1))
    highest = bounds(rank).high
    if not -highest <= position < highest:
        raise ExpressionError("bad-index", f"axis {position} is outside rank {describe(rank)}")
    return position if position >= 0 else arithmetic.add(position, rank)


def broadcast(shapes: Value) -> Value:
    if shapes is UNKNOWN:
        return UNKNOWN
    result = reduce(_broadcast_pair, (shape for shape in shapes if shape is not UNKNOWN), ())
    return UNKNOWN if UNKNOWN in shapes else result


def _broadcast_pair(first: Value, second: Value) -> Value:
    rank = max(len(first), len(second))
    padded = ((1,) * (rank - len(shape)) + shape for shape in (first, second))
    dims = []
    for a, b in zip(*padded, strict=True):
        outcomes = [meet(a, b)]
        outcomes += [other for one, other in ((a, b), (b, a)) if meet(one, 1) is not None]
        possible = [outcome for outcome in outcomes if outcome is not None]
        if not possible:
            shapes = f"{describe(first)} and {describe(second)}"
            raise ExpressionError("bad-shape", f"cannot broadcast {shapes}")
        dims.append(reduce(join, possible))
    return tuple(dims)


def reshape(shape: Value, target: Value) -> Value:
    """`target`, with its one -1 replaced so that it holds as many elements as `shape`."""
    if target is UNKNOWN:
        return UNKNOWN
    fault = ExpressionError("bad-shape", f"cannot reshape {describe(shape)} to {describe(target)}")
    if target.count(-1) > 1 or any(bounds(dim).high < -1 for dim in target):
        raise fault
    # An entry that is not known may itself be the -1.
    dims = tuple(ANY_DIM if bounds(dim).low < 0 else dim for dim in target)
    size = product(shape)
    if -1 not in target:
        if meet(size, product(dims)) is None:
            raise fault
        return dims
    free = target.index(-1)
    rest = product(dims[:free] + dims[free + 1 :])
    if rest == 0 or meet(arithmetic.modulo(size, rest), 0) is None:
        raise fault
    return (*dims[:free], arithmetic.floor_div(size, rest), *dims[free + 1 :])
