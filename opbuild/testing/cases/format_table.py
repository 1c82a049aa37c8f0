"""Asks a kernel's `op_select_format` about one case. This happens inside a worker."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from opbuild.model.formats import LayoutError, UnknownLayout, default_origin, storage_shape
from opbuild.model.info import Cell, Column
from opbuild.registry import Instance, OperatorError
from opbuild.registry.descriptions import tensors_of
from opbuild.runtime.failure import RunFailure
from opbuild.runtime.tbe_kernels import offered_columns
from opbuild.sim import KernelError, Unsupported
from opbuild.testing.cases.planned import Offer, PlannedCase
from opbuild.testing.cases.trial import inferred_operator
from opbuild.testing.context import TestContext
from opbuild.testing.failure import CaseFailure
from opbuild.testing.installed import files_of
from opbuild.testing.plan import Run

# The function wants some dtype even of a tensor that declares none. The first that works is used.
_OPENING_DTYPES = ("float16", "float32", "int32", "int8", "bool")


class _NoTable(Exception):
    """The kernel file has no `op_select_format`."""


def ask_kernel(context: TestContext, runs: Sequence[Run]) -> Offer | None:
    try:
        answers = {run.column: _columns_for(context, run) for run in runs}
    except _NoTable:
        return None
    except (Unsupported, RunFailure) as error:
        return Offer(findings=(error.finding,))
    except KernelError as error:
        return Offer(findings=error.findings)
    offered = dict.fromkeys(column for columns in answers.values() for column in columns)
    return Offer(tuple(offered), tuple(column for column in answers if not answers[column]))


def _columns_for(context: TestContext, run: Run) -> list[Column]:
    """A table may depend on the dtypes that it is asked with, so each set of them is asked."""
    openings = dict.fromkeys(_filled(run.column, dtype) for dtype in _OPENING_DTYPES)
    for opening in openings:
        table = _table(context, run, opening)
        if table is not None:
            break
    else:
        # The case is refused before any format is chosen, and its trial will judge that.
        return [next(iter(openings))]

    tables = {_dtypes(opening): table}
    columns = []
    agreeing = [column for column in table if _agrees(run.column, column)]
    # The dtype of an optional input that is absent rules out no column.
    present = _without_absent_inputs(context, run)
    for column in agreeing or [column for column in table if _agrees(present, column)]:
        dtypes = _dtypes(column)
        if dtypes not in tables:
            answer = _table(context, run, _as_declared(column, opening))
            tables[dtypes] = [column] if answer is None else answer
        columns += [each for each in tables[dtypes] if _dtypes(each) == dtypes]
    return columns


def _without_absent_inputs(context: TestContext, run: Run) -> Column:
    prototype = context.operator.prototype
    assert prototype is not None
    pairs = zip(prototype.inputs, run.column.inputs, strict=False)
    cells = (cell if tensor.name in run.case.inputs else Cell(None, None) for tensor, cell in pairs)
    return Column(tuple(cells), run.column.outputs)


def _table(context: TestContext, run: Run, column: Column) -> list[Column] | None:
    """None if the operator refuses the case in this column."""
    try:
        op = inferred_operator(PlannedCase(context, replace(run, column=column)))
        config, kernel = op.resolve(run.soc).config, op.select_kernel(run.soc)
    except (OperatorError, CaseFailure):
        return None
    chip, files = op.chips.find(run.soc), files_of(context)
    if chip is None or kernel.mode not in ("dsl", "tik"):
        raise _NoTable
    try:
        table = offered_columns(op, config, kernel, files, chip)
    except KernelError as error:
        if run.case.error is None or error.findings[0].code == "crash":
            raise
        return None
    if table is None:
        raise _NoTable
    return [each for each in table if all(_can_store(op, each))]


def _can_store(op: Instance, column: Column) -> Iterator[bool]:
    """Tables offer NC1HWC0 also for shapes that have no channel axis."""
    prototype = op.declaration.prototype
    for declared, ports, cells in (
        (prototype.inputs, op.inputs, column.inputs),
        (prototype.outputs, op.outputs, column.outputs),
    ):
        for tensor, cell in zip(declared, cells, strict=False):
            stored = cell.format or "ND"
            origin = tensor.origin_format or default_origin(stored)
            for desc in tensors_of(ports.get(tensor.name)):
                try:
                    storage_shape(desc.max_shape, origin, stored, desc.dtype)
                except LayoutError as error:
                    yield isinstance(error, UnknownLayout)


def _filled(column: Column, dtype: str) -> Column:
    def fill(cells: tuple[Cell, ...]) -> tuple[Cell, ...]:
        return tuple(Cell(cell.dtype or dtype, cell.format or "ND") for cell in cells)

    return Column(fill(column.inputs), fill(column.outputs))


def _as_declared(column: Column, declared: Column) -> Column:
    """The dtypes of `column` in the formats of `declared`."""

    def merge(cells: tuple[Cell, ...], others: tuple[Cell, ...]) -> tuple[Cell, ...]:
        pairs = zip(cells, others, strict=True)
        return tuple(Cell(cell.dtype, other.format) for cell, other in pairs)

    return Column(merge(column.inputs, declared.inputs), merge(column.outputs, declared.outputs))


def _dtypes(column: Column) -> tuple[str | None, ...]:
    return tuple(cell.dtype for cell in (*column.inputs, *column.outputs))


def _agrees(declared: Column, offered: Column) -> bool:
    pairs = zip(_dtypes(declared), _dtypes(offered), strict=True)
    return all(wanted in (None, dtype) for wanted, dtype in pairs)
