"""The combinations of dtypes and formats that an operator supports."""

from opbuild.model.dtypes import DTYPES
from opbuild.model.info import Cell
from opbuild.model.operator import Operator
from opbuild.model.prototype import Prototype

# A dtype for each input and then each output; None allows any.
DtypeRow = tuple[str | None, ...]

_OPEN = Cell(None, None)


def dtype_rows(operator: Operator) -> list[DtypeRow]:
    """The combinations of op.yaml and of any SoC. They are what the prototype accepts."""
    prototype = operator.prototype or Prototype()
    tensors = (*prototype.inputs, *prototype.outputs)
    fixed = [tensor.dtype if tensor.dtype in DTYPES else None for tensor in tensors]
    rows: dict[DtypeRow, None] = {}
    tables = [configs[0].columns() for configs in operator.configs_by_entry()]
    for table in (*tables, operator.unused_columns):
        for column in table:
            cells = (
                *_padded(column.inputs, len(prototype.inputs)),
                *_padded(column.outputs, len(prototype.outputs)),
            )
            row = (cell.dtype or dtype for cell, dtype in zip(cells, fixed, strict=True))
            rows[tuple(row)] = None
    return list(rows) or [tuple(fixed)]


def _padded(cells: tuple[Cell, ...], length: int) -> tuple[Cell, ...]:
    return (cells + (_OPEN,) * length)[:length]
