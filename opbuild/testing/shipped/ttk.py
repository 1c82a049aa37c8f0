"""Reads TTK's csv files: a kernel's case in each row, with Python literals in the cells."""

import ast
import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from opbuild.model.cases import Case, TensorData
from opbuild.model.diagnostic import Location
from opbuild.model.formats import canonical_format
from opbuild.model.info import Cell
from opbuild.model.prototype import Prototype, Tensor
from opbuild.model.tolerance import ShareTolerance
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

_OFF = ("0", "0.0", "false", "no")
_SHAPES_COLUMN = re.compile(r"\binput_shapes\b")
# These are no literals of Python's.
_SPECIAL_NUMBER = re.compile(
    r"""float\(\s*['"]([-+]?\w+)['"]\s*\)|(?<![\w'"])(-?(?:inf|nan))\b(?!['"])"""
)

Row = Mapping[str, str | None]


def read_ttk_file(file: str, text: str, prototype: Prototype) -> Iterator[ListedCase | CaseFailure]:
    """A file for an aclnn function, or for a framework, has no case for a kernel."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    rows = csv.DictReader(io.StringIO(text, newline=None))
    if "input_shapes" not in (rows.fieldnames or ()):
        if column := _SHAPES_COLUMN.search(text):
            at = Location(file, text.count("\n", 0, column.start()) + 1)
            message = "TTK takes the names of the columns from the first line, with commas between"
            yield CaseFailure("bad-case", at, message)
        return
    for row in (row for row in rows if (row["input_shapes"] or "").strip()):
        at = Location(file, rows.line_num)
        blank = Case(_text(row, "testcase_name") or f"row-{at.line}", at, is_shipped=True)
        try:
            yield _case(row, blank, prototype)
        except NotForThisKernel as reason:
            yield ListedCase(blank, skipped=str(reason))
        except (ValueError, TypeError, SyntaxError, RecursionError, OverflowError) as error:
            yield CaseFailure("bad-case", at, f"the row cannot be read: {error}")


def _case(row: Row, blank: Case, prototype: Prototype) -> ListedCase:
    if _text(row, "is_enabled").lower() in _OFF:
        raise NotForThisKernel("is_enabled is off")
    at, given = blank.location, dict(_literal(row, "attributes") or {})
    shapes, ranges = _literal(row, "input_shapes"), _literal(row, "input_data_ranges")
    inputs: dict[str, tuple[TensorData, ...]] = {}
    for position, (tensor, own) in enumerate(_shapes_by_tensor(prototype.inputs, shapes)):
        if own and given.get(tensor.name) is not None:
            inputs[tensor.name] = (fixed_data(at, given[tensor.name], own[0]),)
        elif own:
            bounds = _item(ranges, position) if _is_nested(ranges) else ranges
            inputs[tensor.name] = tuple(
                drawn_data(
                    at, shape, (_item(bounds, index) if _is_nested(bounds) else bounds) or ()
                )
                for index, shape in enumerate(own)
            )
    stated = _shapes_by_tensor(
        prototype.outputs, (_literal(row, "output_shapes") or ())[: len(prototype.outputs)]
    )
    outputs = {tensor.name: own for tensor, own in stated if own}
    attrs = {
        a.name: attr_value(a, given[a.name])
        for a in prototype.attrs
        if given.get(a.name) is not None
    }
    case = Case(
        blank.name,
        at,
        inputs,
        attrs,
        output_shapes=outputs,
        is_shipped=True,
        share_tolerances=dict(_tolerances(row, prototype)),
    )
    series = re.findall(r"\w+", _text(row, "soc_series").lower())
    return ListedCase(
        case,
        _cells(row, "input", prototype.inputs, inputs),
        _cells(row, "output", prototype.outputs, outputs),
        tuple(series),
    )


def _shapes_by_tensor(
    tensors: Sequence[Tensor], shapes: Any
) -> Iterator[tuple[Tensor, tuple[tuple[int, ...], ...]]]:
    if len(shapes) > len(tensors):
        raise NotForThisKernel(
            f"it has {len(shapes)} tensors where the operator has {len(tensors)}"
        )
    for tensor, given in zip(tensors, shapes, strict=False):
        listed = () if given is None else given if _is_nested(given) else [given]
        yield tensor, tuple(shape_of(each) for each in listed if each is not None)


def _cells(
    row: Row, side: str, tensors: Sequence[Tensor], present: Mapping[str, Any]
) -> dict[str, Cell]:
    dtypes, formats = (_literal(row, f"{side}_{aspect}") for aspect in ("dtypes", "formats"))
    cells = {}
    for position, tensor in enumerate(tensors):
        dtype, layout = (_item(_item(each, position), 0) for each in (dtypes, formats))
        if tensor.name in present:
            stored = layout and (canonical_format(layout) or layout)
            cells[tensor.name] = Cell(dtype and dtype_named(dtype), stored)
    return cells


def _tolerances(row: Row, prototype: Prototype) -> Iterator[tuple[str, ShareTolerance]]:
    pairs, absolute = _literal(row, "precision_tolerances"), _literal(row, "absolute_precision")
    for position, output in enumerate(prototype.outputs):
        pair = _item(pairs, position) if _is_nested(pairs) else pairs
        pair = _item(pair, 0) if _is_nested(pair) else pair
        if pair and None not in pair:
            atol = _item(_item(absolute, position), 0) or 0
            yield output.name, ShareTolerance(float(pair[0]), float(atol), float(pair[1]))


def _text(row: Row, column: str) -> str:
    return (row.get(column) or "").strip()


def _literal(row: Row, column: str) -> Any:
    text = _SPECIAL_NUMBER.sub(lambda number: repr(number[1] or number[2]), _text(row, column))
    return text if text.isidentifier() and text != "None" else ast.literal_eval(text or "None")


def _item(values: Any, position: int) -> Any:
    """One value serves all, and so does the last of a list that is too short."""
    if not isinstance(values, list | tuple):
        return values
    return values[min(position, len(values) - 1)] if values else None


def _is_nested(values: Any) -> bool:
    return isinstance(values, list | tuple) and any(isinstance(v, list | tuple) for v in values)
