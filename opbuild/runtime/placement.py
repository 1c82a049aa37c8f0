"""Chooses a column of the information library for a request, as CANN's front end does.

Where no column fits as it is, Cast and TransData go round the operator.
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from opbuild.model.dtypes import DTYPES
from opbuild.model.formats import PLAIN_FORMATS, LayoutError
from opbuild.model.info import Cell, Column, InfoEntry, columns, flag
from opbuild.model.prototype import Input, Tensor
from opbuild.registry import Instance, OperatorError, TensorDesc
from opbuild.registry.descriptions import tensors_of
from opbuild.registry.resolution import find_chip, find_config, fits
from opbuild.runtime.locations import SourceSite
from opbuild.runtime.ports import as_port
from opbuild.sim.kernel import Array
from opbuild.sim.machine.numbers.conversion import convert, numpy_dtype
from opbuild.testing.cases.golden import Arrays
from opbuild.testing.failure import CaseFailure

_HALVES = ("float16", "bfloat16")
# A column that keeps the dtypes beats any that does not, and widening beats losing precision.
_TRANS_DATA, _WIDENING, _NARROWING = 1, 100, 10_000


@dataclass(frozen=True)
class Placement:
    # The operator as its kernel sees it.
    op: Instance
    inputs: Arrays
    # Such as "Cast x: float32 to float16".
    inserted: tuple[str, ...] = ()
    # The least precise float type that a Cast went through.
    narrowed_to: str | None = None


def place(op: Instance, soc: str, site: SourceSite, inputs: Arrays) -> Placement:
    config = find_config(op.operator, find_chip(op.chips, soc))
    entry = site.entry(op.operator, config)
    table = config.columns() if config.aicpu_columns else columns(entry)
    try:
        resolved = op.resolve(soc).columns
    except OperatorError:
        costs = {column: _cost(op, column, entry) for column in table}
        possible = {column: cost for column, cost in costs.items() if cost is not None}
        if not possible:
            raise
        return _adapted(op, min(possible, key=possible.__getitem__), inputs)

    if not flag(entry, "dynamicFormat") and not set(resolved) & set(table):
        message = "the installed information library lacks this combination of dtypes and formats"
        raise CaseFailure("not-installed", config.location, message)
    return Placement(op, inputs)


def cast(array: Array, dtype: str) -> Array:
    return array if array.dtype.name == dtype else convert(array, numpy_dtype(dtype), "round")


def _tensors(op: Instance, column: Column) -> Iterator[tuple[Tensor, TensorDesc, Cell | None]]:
    prototype = op.declaration.prototype
    for declared, ports, cells in (
        (prototype.inputs, op.inputs, column.inputs),
        (prototype.outputs, op.outputs, column.outputs),
    ):
        for position, tensor in enumerate(declared):
            for desc in tensors_of(ports.get(tensor.name)):
                yield tensor, desc, cells[position] if position < len(cells) else None


def _cost(op: Instance, column: Column, entry: InfoEntry) -> int | None:
    """None if no conversion leads to this column."""
    may_narrow = entry.get("precision_reduce", {}).get("flag", "").lower() != "false"
    total = 0
    for tensor, desc, cell in _tensors(op, column):
        if cell is None:
            return None
        if cell.dtype not in (None, desc.dtype):
            if tensor.dtype in op.attrs:
                return None
            if _holds(cell.dtype, desc.dtype):
                total += _WIDENING
            elif may_narrow and desc.dtype == "float32" and cell.dtype in _HALVES:
                total += _NARROWING + _HALVES.index(cell.dtype)
            else:
                return None
        try:
            _ = _in_cell(desc, cell).storage_shape
        except LayoutError:
            return None
        total += _TRANS_DATA * (not fits(Cell(None, desc.format), cell))
    return total


def _holds(wide: str, narrow: str) -> bool:
    """Whether every value of `narrow` is one of `wide`, of the same kind."""
    families = {"float": "float", "int": "integer", "uint": "integer"}
    kinds = {families.get(DTYPES[name].kind) for name in (wide, narrow)}
    if len(kinds) > 1 or None in kinds or DTYPES[narrow].bits < 8 or DTYPES[wide].bits < 8:
        return False
    return bool(np.can_cast(numpy_dtype(narrow), numpy_dtype(wide), "safe"))


def _in_cell(desc: TensorDesc, cell: Cell) -> TensorDesc:
    keeps_format = fits(Cell(None, desc.format), cell)
    stored = desc.format if keeps_format else cell.format or "ND"
    names_axes = stored in PLAIN_FORMATS and stored != "ND"
    if names_axes and not keeps_format and len(desc.shape) != len(stored):
        raise LayoutError(f"the rank does not fit {stored}")
    return replace(desc, dtype=cell.dtype or desc.dtype, format=stored)


def _adapted(op: Instance, column: Column, inputs: Arrays) -> Placement:
    prototype = op.declaration.prototype
    placed = copy.copy(op)
    placed.inputs, placed.outputs, placed.stated_outputs = {}, {}, dict(op.stated_outputs)
    arrays: Arrays = {}
    for tensor, cell in zip(prototype.inputs, column.inputs, strict=False):
        descs = [_in_cell(desc, cell) for desc in tensors_of(op.inputs.get(tensor.name))]
        pairs = zip(inputs.get(tensor.name, []), descs, strict=True)
        arrays[tensor.name] = [cast(array, desc.dtype) for array, desc in pairs]
        placed.inputs[tensor.name] = as_port(tensor, descs)
    outputs = {}
    for output, cell in zip(prototype.outputs, column.outputs, strict=False):
        descs = [_in_cell(desc, cell) for desc in tensors_of(op.outputs.get(output.name))]
        outputs[output.name] = as_port(output, descs)
        if output.prefilled and output.name in inputs:
            arrays[output.name] = list(map(cast, inputs[output.name], (d.dtype for d in descs)))
        for desc in descs[:1]:
            placed.set_output(output.name, dtype=desc.dtype, format=desc.format)
    placed.outputs = outputs

    return Placement(placed, arrays, *_conversions(op, column))


def _conversions(op: Instance, column: Column) -> tuple[tuple[str, ...], str | None]:
    inserted, narrowed_to = [], None
    for tensor, desc, cell in _tensors(op, column):
        assert cell is not None
        stored = _in_cell(desc, cell)
        ends = (desc, stored) if isinstance(tensor, Input) else (stored, desc)
        if stored.dtype != desc.dtype:
            inserted.append(f"Cast {tensor.name}: {ends[0].dtype} to {ends[1].dtype}")
            narrowed_to = stored.dtype if stored.dtype in _HALVES else narrowed_to
        if stored.format != desc.format:
            inserted.append(f"TransData {tensor.name}: {ends[0].format} to {ends[1].format}")
    return tuple(inserted), narrowed_to
