"""A case as a repository lists it, before it is fitted to a column of the operator."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from opbuild.model.cases import Case, TensorData, number_in
from opbuild.model.diagnostic import Location
from opbuild.model.dtypes import canonical_dtype
from opbuild.model.formats import PLAIN_FORMATS
from opbuild.model.info import Cell, Column
from opbuild.model.prototype import Attr, Prototype, Tensor
from opbuild.model.record import Record

_SPECIAL_NUMBERS = ("inf", "-inf", "nan")
_FLOAT = re.compile(r"[-+]?(inf|nan|(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)", re.IGNORECASE)


class NotForThisKernel(Exception):
    """Why a case cannot run on the operator. That is no fault of either."""


class ListedCase(Record, frozen=True):
    case: Case
    # By tensor name. A tensor that is left out takes any.
    input_cells: dict[str, Cell] = {}
    output_cells: dict[str, Cell] = {}
    # The short names of the chips that it is for; none means all.
    families: tuple[str, ...] = ()
    skipped: str | None = None
    # Whether a script that cannot run here gives the integer inputs their real values.
    has_guessed_data: bool = False
    is_for_aclnn: bool = False
    # Whether it is for a function with another name, which may call this kernel for only some.
    is_indirect: bool = False

    @property
    def elements(self) -> int:
        shapes = [data.shape or () for items in self.case.inputs.values() for data in items]
        shapes += (shape for shapes in self.case.output_shapes.values() for shape in shapes)
        return sum(map(math.prod, shapes))

    def columns_among(self, prototype: Prototype, columns: Sequence[Column]) -> list[Column]:
        """Those with ND come first."""
        fitting = [
            column
            for column in columns
            if all(_fits(prototype.inputs, column.inputs, self.input_cells))
            and all(_fits(prototype.outputs, column.outputs, self.output_cells))
        ]
        return sorted(fitting, key=lambda column: any(c.format != "ND" for c in column.inputs))


def _fits(
    tensors: Sequence[Tensor], cells: Sequence[Cell], wanted: dict[str, Cell]
) -> Iterator[bool]:
    for tensor, cell in zip(tensors, cells, strict=False):
        wish = wanted.get(tensor.name, Cell(None, None))
        yield wish.dtype in (None, cell.dtype)
        formats = {cell.format, wish.format or "ND"}
        yield formats <= PLAIN_FORMATS and len(formats - {"ND"}) <= 1


def dtype_named(name: object) -> str:
    dtype = canonical_dtype(str(name).removeprefix("torch."))
    if dtype is None:
        raise NotForThisKernel(f"opbuild does not know the dtype {name}")
    return dtype


def shape_of(dims: Any) -> tuple[int, ...]:
    shape = tuple(map(int, dims))
    if min(shape, default=0) < 0:
        raise NotForThisKernel("a shape has an unknown dim")
    return shape


def drawn_data(at: Location, shape: tuple[int, ...], bounds: Sequence[Any]) -> TensorData:
    """`bounds` has one value, or the ends of a range. Any further number is mixed in."""
    if not bounds or None in bounds[:2]:
        return TensorData(at, shape)
    texts = [_number_text(each) for each in bounds]
    if len(set(texts)) == 1:
        return TensorData(at, shape, value=(texts[0],))
    finite = sorted(number_in(text) for text in texts[:2] if text not in _SPECIAL_NUMBERS)
    mixed = [text for text in texts[:2] if text in _SPECIAL_NUMBERS] + texts[2:]
    ends = (finite[0], finite[1]) if finite[1:] else None
    return TensorData(at, shape, range=ends, mix=tuple(mixed))


def fixed_data(at: Location, values: Any, shape: tuple[int, ...] | None = None) -> TensorData:
    flat = list(_flattened(values))
    if shape is None or math.prod(shape) != len(flat):
        shape = (len(flat),)
    return TensorData(at, shape, value=tuple(map(_number_text, flat)) or None)


def attr_value(attr: Attr, value: Any) -> Any:
    """The lists have numbers where C++ has booleans, and one number for a list of one."""
    if attr.type.startswith("list_"):
        item = replace(attr, type=attr.type.removeprefix("list_"))
        return [
            attr_value(item, each)
            for each in (value if isinstance(value, list | tuple) else [value])
        ]
    is_number = isinstance(value, int | float)
    if attr.type == "float" and (is_number or _FLOAT.fullmatch(str(value))):
        return float(value)
    if attr.type in ("int", "bool") and is_number and value % 1 == 0:
        return bool(value) if attr.type == "bool" else int(value)
    if attr.type == "string" and isinstance(value, str):
        return value
    raise NotForThisKernel(f"the attribute {attr.name} is {attr.type}, and cannot be {value!r}")


def _flattened(values: Any) -> Iterator[Any]:
    if isinstance(values, list | tuple):
        yield from (each for item in values for each in _flattened(item))
    else:
        yield values


def _number_text(value: Any) -> str:
    if not (isinstance(value, int | float) or _FLOAT.fullmatch(str(value))):
        raise NotForThisKernel(f"only the list's own tool knows the values {value!r}")
    return str(int(value)) if isinstance(value, int) else repr(float(value))
