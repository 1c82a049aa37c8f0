"""Reads ATK's case lists. They are for an aclnn function, whose arguments lead to the kernel's."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from opbuild.model.cases import Case, TensorData
from opbuild.model.diagnostic import Location
from opbuild.model.info import Cell
from opbuild.model.prototype import Attr, Input, Prototype
from opbuild.model.tolerance import is_inexact
from opbuild.testing.failure import CaseFailure
from opbuild.testing.shipped.listed import (
    ListedCase,
    NotForThisKernel,
    attr_value,
    drawn_data,
    dtype_named,
    fixed_data,
    shape_of,
)

_ABSENT = ("default", "null", ["null"], None)
_CASE_START = re.compile(r'"inputs"\s*:')
# aclnn and the OpDef spell a name differently.
_DECORATION = re.compile(r"_|(optional|ref)+$")
_VERSION = re.compile(r"^aclnn|inplace|v\d+$")
_DEVIATIONS = 2

Declared = TypeVar("Declared", Input, Attr)


class _Argument(NamedTuple):
    name: str
    # Several for a list.
    items: list[dict[str, Any]]

    @property
    def is_tensor(self) -> bool:
        return str(self.items[0]["type"]).startswith("tensor")

    @property
    def is_absent(self) -> bool:
        return self.items[0].get("range_values") in _ABSENT

    @property
    def value(self) -> Any:
        """Of an argument that is no tensor."""
        values = [_one_value(item) for item in self.items]
        return values[0] if self.items[0]["type"] in ("attr", "scalar") else values


def read_atk_file(
    file: str, text: str, op_type: str, prototype: Prototype, *, is_prepared: bool
) -> Iterator[ListedCase | CaseFailure]:
    """`is_prepared` says that an executor beside the list changes the data that ATK draws."""
    try:
        listed = json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        yield CaseFailure("bad-case", Location(file, getattr(error, "lineno", 1)), str(error))
        return
    function = file.rpartition("atk_")[2].removesuffix(".json")
    lines = _lines_of_cases(text)
    for number, stated in enumerate(listed if isinstance(listed, list) else [listed]):
        label = stated.get("id", number) if isinstance(stated, dict) else number
        blank = Case(f"{function}-{label}", Location(file, next(lines, 1)), is_shipped=True)
        try:
            is_own = _plain_function(function.partition("_")[0]) == _plain_function(op_type)
            found = _case(stated, blank, prototype, None if is_own else function)
            dtypes = (cell.dtype or "" for cell in found.input_cells.values())
            yield replace(found, has_guessed_data=is_prepared and not all(map(is_inexact, dtypes)))
        except NotForThisKernel as reason:
            yield ListedCase(blank, skipped=str(reason))
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
            yield CaseFailure("bad-case", blank.location, f"the case cannot be read: {error!r}")


def _lines_of_cases(text: str) -> Iterator[int]:
    line, position = 1, 0
    for start in _CASE_START.finditer(text):
        line, position = line + text.count("\n", position, start.start()), start.start()
        yield line


def _case(
    stated: dict[str, Any], blank: Case, prototype: Prototype, other_function: str | None
) -> ListedCase:
    """A function with another name counts only if it has just the kernel's arguments."""
    if stated.get("expected_error_msg"):
        raise NotForThisKernel("it expects an error from the aclnn function")
    groups = (each if isinstance(each, list) else [each] for each in stated["inputs"])
    arguments = [_Argument(_plain(str(items[0].get("name"))), items) for items in groups if items]
    outputs = {_plain(each.name) for each in prototype.outputs} | {"out", "output"}
    outputs -= {_plain(each.name) for each in prototype.inputs}
    tensors = [each for each in arguments if each.is_tensor and each.name not in outputs]
    others = [each for each in arguments if not each.is_tensor]

    # An input may be a number or a list of numbers to the aclnn function.
    by_input = _by_name(prototype.inputs, [*tensors, *others])
    by_attr = _by_name(prototype.attrs, [each for each in others if each not in by_input.values()])
    scalars = [each for each in others if each.items[0]["type"].startswith("scalar")]
    rest = [each for each in tensors if each not in by_input.values()]
    _by_position(prototype.inputs, by_input, rest)
    if any(each not in by_input.values() and not each.is_absent for each in rest):
        raise NotForThisKernel("the aclnn function takes a tensor that the kernel does not")
    taken = [*by_input.values(), *by_attr.values()]
    required = [each for each in prototype.inputs if each.kind != "optional"]
    _by_position(required, by_input, [each for each in scalars if each not in taken])
    taken = [*by_input.values(), *by_attr.values()]
    _by_position(
        [a for a in prototype.attrs if a.required], by_attr, [e for e in others if e not in taken]
    )

    taken = [*by_input.values(), *by_attr.values()]
    has_rest = any(each not in taken for each in (*tensors, *others))
    if other_function and (has_rest or not all(each.is_tensor for each in by_input.values())):
        raise NotForThisKernel(f"only {other_function}'s own code knows how it calls this kernel")

    by_input = {name: each for name, each in by_input.items() if not each.is_absent}
    by_attr = {name: each for name, each in by_attr.items() if not each.is_absent}
    needed = [*(each.name for each in required), *(a.name for a in prototype.attrs if a.required)]
    if missing := [name for name in needed if name not in by_input and name not in by_attr]:
        raise NotForThisKernel(f"only the aclnn function's own code gives {missing[0]}")
    inputs = {name: _data(blank.location, each) for name, each in by_input.items()}
    attrs = {
        attr.name: attr_value(attr, by_attr[attr.name].value)
        for attr in prototype.attrs
        if attr.name in by_attr and not _is_numbered_choice(attr, by_attr[attr.name].value)
    }
    cells = {
        name: Cell(dtype_named(each.items[0]["dtype"]), None)
        for name, each in by_input.items()
        if each.is_tensor
    }
    outputs_like = _shapes_of_lists(prototype, inputs)
    case = Case(
        blank.name, blank.location, inputs, attrs, output_shapes=outputs_like, is_shipped=True
    )
    return ListedCase(case, cells, is_for_aclnn=True, is_indirect=other_function is not None)


def _is_numbered_choice(attr: Attr, value: Any) -> bool:
    """Only the aclnn function knows which text a number stands for, so the default serves."""
    return attr.type == "string" and not attr.required and isinstance(value, int)


def _by_name(declared: Sequence[Declared], arguments: list[_Argument]) -> dict[str, _Argument]:
    found = {}
    for each in declared:
        name = _plain(each.name)
        spellings = (name, "eps") if name == "epsilon" else (name,)
        if match := next((one for one in arguments if one.name in spellings), None):
            found[each.name] = match
    return found


def _by_position(
    declared: Sequence[Declared], found: dict[str, _Argument], rest: list[_Argument]
) -> None:
    found.update(
        zip([each.name for each in declared if each.name not in found], rest, strict=False)
    )


def _data(at: Location, argument: _Argument) -> tuple[TensorData, ...]:
    if not argument.is_tensor:
        return (fixed_data(at, argument.value),)
    return tuple(
        drawn_data(at, shape_of(each["shape"] or ()), _tensor_bounds(each))
        for each in argument.items
    )


def _tensor_bounds(item: dict[str, Any]) -> list[Any]:
    """The lists give indices a range that ends at the size of their axis."""
    bounds = _bounds(item)
    if _is_range(bounds) and "int" in str(item["dtype"]) and bounds[1] - bounds[0] >= 2:
        return [bounds[0], bounds[1] - 1]
    return bounds


def _one_value(item: dict[str, Any]) -> Any:
    """The ends of a float's range may be excluded, as 0 is for a tolerance."""
    bounds = _bounds(item)
    is_float = str(item["dtype"]).startswith(("float", "double", "fp"))
    return sum(bounds) / 2 if is_float and _is_range(bounds) else bounds[0]


def _is_range(bounds: list[Any]) -> bool:
    are_numbers = all(isinstance(each, int | float) and math.isfinite(each) for each in bounds)
    return len(bounds) == 2 and are_numbers


def _bounds(item: dict[str, Any]) -> list[Any]:
    stated = item["range_values"]
    if isinstance(stated, dict):
        # A normal distribution, whose mean and deviation are drawn from ranges themselves.
        mean, deviation = (sum(stated[key]) / len(stated[key]) for key in ("mean", "std"))
        return [mean - _DEVIATIONS * deviation, mean + _DEVIATIONS * deviation]
    if isinstance(stated, str) and stated.startswith("(") and item["type"].startswith("tensor"):
        return [float(each) for each in stated.strip("()").split(",")]
    return stated if isinstance(stated, list) else [stated]


def _shapes_of_lists(
    prototype: Prototype, inputs: dict[str, tuple[TensorData, ...]]
) -> dict[str, tuple[tuple[int, ...], ...]]:
    """Inference needs the length of a list of outputs, which the aclnn function's caller gives."""
    lists = (inputs.get(each.name, ()) for each in prototype.inputs if each.kind == "dynamic")
    shapes = tuple(data.shape or () for data in next(lists, ()))
    return {each.name: shapes for each in prototype.outputs if each.kind == "dynamic" and shapes}


def _plain(name: str) -> str:
    return _DECORATION.sub("", name.lower())


def _plain_function(name: str) -> str:
    return _VERSION.sub("", name.lower().replace("_", "").replace("backward", "grad"))
