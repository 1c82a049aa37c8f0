"""Chooses a column of the information library for a request, as CANN's front end does.

Where no column fits as it is, Cast and TransData go round the operator.
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from opbuild.model.dtypes import DTYPES
from opbuild.model.formats import PLAIN_FORMATS, LayoutError, default_origin
from opbuild.model.info import Cell, Column, InfoEntry, columns, flag, with_columns
from opbuild.model.operator import AICPU, Operator
from opbuild.model.prototype import Input, Tensor
from opbuild.model.soc import ChipTable
from opbuild.registry import Instance, OperatorError, TensorDesc
from opbuild.registry.declaration import Declaration
from opbuild.registry.descriptions import tensors_of
from opbuild.registry.resolution import find_chip, find_config, fits
from opbuild.runtime.failure import RunFailure
from opbuild.runtime.ports import as_port
from opbuild.runtime.source_tree import SourceTree
from opbuild.runtime.tbe_kernels import offered_columns
from opbuild.sim.kernel import Array
from opbuild.sim.machine.numbers.conversion import convert, numpy_dtype

_HALVES = ("float16", "bfloat16")
# A column that keeps the dtypes beats any that does not, and widening beats losing precision.
_TRANS_DATA, _WIDENING, _NARROWING = 1, 100, 10_000


@dataclass(frozen=True)
class Placement:
    # The operator as its kernel sees it.
    op: Instance
    # Such as "Cast x: float32 to float16".
    inserted: tuple[str, ...] = ()
    # The least precise float type that a Cast went through.
    narrowed_to: str | None = None


def engines(operator: Operator, chips: ChipTable, soc: str) -> list[str]:
    """Where an operator may run, in CANN's order. Raises `OperatorError` if nowhere."""
    fallback = [AICPU] if operator.config_for(AICPU) else []
    try:
        find_config(operator, find_chip(chips, soc))
    except OperatorError:
        if not fallback and operator.socs:
            raise
        return fallback or [soc]
    return list(dict.fromkeys([soc, *fallback]))


def expected_origin(op: Instance, family: str, position: int, rank: int) -> str:
    """A bare array has no format, so it is taken to have the one that its input expects."""
    columns = op.declaration.columns.get(family, [])
    stored = (cell.format or "ND" for column in columns for cell in column.inputs[position:][:1])
    origins = (each for each in map(default_origin, stored) if each != "ND")
    fitting = next((each for each in origins if len(each) == rank), "ND")
    return op.declaration.prototype.inputs[position].origin_format or fitting


def ask_for_origin_formats(op: Instance) -> None:
    """Asks for the inferred outputs as bare arrays, which is what brings in TransData."""
    outputs = dict(op.outputs)
    for output in op.declaration.prototype.outputs:
        descs = [replace(d, format=d.origin_format) for d in tensors_of(outputs.get(output.name))]
        if descs:
            op.set_output(output.name, format=descs[0].format)
            outputs[output.name] = as_port(output, descs)
    op.outputs = outputs


def with_kernels_table(
    op: Instance, soc: str, files: SourceTree
) -> tuple[Instance, tuple[Column, ...]]:
    """The inferred `op` with the columns of its kernel's `op_select_format`, and those columns.

    Without such a function, it comes back unchanged, with no columns.
    """
    chip = op.chips.find(soc)
    config = op.operator.config_for(chip.family) if chip else None
    if chip is None or config is None or not config.may_select_formats:
        return op, ()
    # Of several kernels, CANN asks the one that the entry names.
    table = offered_columns(op, config, config.kernels[0], files, chip)
    if table is None:
        return op, ()
    if not table:
        raise OperatorError("refused", "op_select_format offers no dtype or format for this case")
    narrowed = copy.copy(op)
    config = replace(config, entry=with_columns(config.entry, table))
    others = (each for each in op.operator.socs if each.soc != config.soc)
    narrowed.operator = replace(op.operator, socs=(config, *others))
    narrowed.declaration = Declaration(narrowed.operator)
    return narrowed, tuple(table)


def place(op: Instance, soc: str, files: SourceTree, *, may_cast: bool = True) -> Placement:
    config = find_config(op.operator, find_chip(op.chips, soc))
    entry = files.entry(op.operator, config)
    table = config.columns() if config.aicpu_columns else columns(entry)
    try:
        resolved = op.resolve(soc).columns
    except OperatorError:
        costs = {column: _cost(op, column, entry, may_cast) for column in table}
        possible = {column: cost for column, cost in costs.items() if cost is not None}
        if not possible:
            raise
        return _adapted(op, min(possible, key=possible.__getitem__))

    if not flag(entry, "dynamicFormat") and not set(resolved) & set(table):
        message = "the installed information library lacks this combination of dtypes and formats"
        raise RunFailure("not-installed", config.location, message)
    return Placement(op)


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


def _cost(op: Instance, column: Column, entry: InfoEntry, may_cast: bool) -> int | None:
    """None if no conversion leads to this column."""
    may_narrow = entry.get("precision_reduce", {}).get("flag", "").lower() != "false"
    total = 0
    for tensor, desc, cell in _tensors(op, column):
        if cell is None:
            return None
        if cell.dtype not in (None, desc.dtype):
            if tensor.dtype in op.attrs or not may_cast:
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


def _adapted(op: Instance, column: Column) -> Placement:
    prototype = op.declaration.prototype
    placed = copy.copy(op)
    placed.inputs, placed.outputs, placed.stated_outputs = {}, {}, dict(op.stated_outputs)
    for tensor, cell in zip(prototype.inputs, column.inputs, strict=False):
        descs = [_in_cell(desc, cell) for desc in tensors_of(op.inputs.get(tensor.name))]
        placed.inputs[tensor.name] = as_port(tensor, descs)
    outputs = {}
    for output, cell in zip(prototype.outputs, column.outputs, strict=False):
        descs = [_in_cell(desc, cell) for desc in tensors_of(op.outputs.get(output.name))]
        outputs[output.name] = as_port(output, descs)
        for desc in descs[:1]:
            placed.set_output(output.name, dtype=desc.dtype, format=desc.format)
    placed.outputs = outputs

    return Placement(placed, *_conversions(op, column))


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
