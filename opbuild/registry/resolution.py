"""Whether an operator supports a request on a SoC, and if not, which fact stops it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count

from opbuild.model import info
from opbuild.model.diagnostic import suggest
from opbuild.model.formats import PLAIN_FORMATS
from opbuild.model.info import Cell, Column, Direction
from opbuild.model.operator import AICPU, Operator, SocConfig
from opbuild.model.record import Record
from opbuild.model.soc import Chip, ChipTable
from opbuild.registry.descriptions import dtype_name, format_name
from opbuild.registry.errors import OperatorError


class Request(Record, frozen=True):
    """A cell for each tensor in prototype order. None, or a missing cell, asks for nothing."""

    inputs: tuple[Cell | None, ...] = ()
    outputs: tuple[Cell | None, ...] = ()


class Resolution(Record, frozen=True):
    config: SocConfig
    # Every column that fits; the first is the one chosen.
    columns: tuple[Column, ...]


def find_chip(chips: ChipTable, soc: str) -> Chip | None:
    """None for the AI CPU."""
    if soc.lower() == AICPU:
        return None
    chip = chips.find(soc)
    if chip is None:
        hint = suggest(soc, [*chips.names(), AICPU])
        raise OperatorError("unknown-soc", f"'{soc}' is not a SoC; {hint}")
    return chip


def find_config(operator: Operator, chip: Chip | None) -> SocConfig:
    family = chip.family if chip else AICPU
    config = operator.config_for(family)
    if config is None:
        others = ", ".join(each.soc for each in operator.socs) or "no SoC"
        message = f"{operator.type} has no entry for {family}; it is declared for {others}"
        raise OperatorError("unsupported-soc", message, operator.location)
    return config


def fits(wanted: Cell | None, offered: Cell) -> bool:
    return wanted is None or (_dtype_fits(wanted, offered) and _format_fits(wanted, offered))


def _dtype_fits(wanted: Cell, offered: Cell) -> bool:
    return wanted.dtype is None or offered.dtype in (None, wanted.dtype)


def _format_fits(wanted: Cell, offered: Cell) -> bool:
    """ND takes a tensor in any plain format, as it is."""
    if offered.format == "ND" and wanted.format in PLAIN_FORMATS:
        return True
    return wanted.format is None or offered.format in (None, wanted.format)


def resolve(
    operator: Operator, config: SocConfig, request: Request, columns: Sequence[Column] = ()
) -> Resolution:
    """Narrows the SoC's columns, by all dtypes and then by all formats. Raises `OperatorError`."""
    columns = columns or config.columns()
    asked = list(_asked(operator, config, request, columns[0]))
    settled: list[str] = []
    for aspect, matches in (("dtype", _dtype_fits), ("format", _format_fits)):
        for direction, position, name, wanted in asked:
            cells = [_side(column, direction)[position] for column in columns]
            fitting = [c for c, cell in zip(columns, cells, strict=True) if matches(wanted, cell)]
            value = getattr(wanted, aspect)
            if not fitting:
                choices = ", ".join(dict.fromkeys(getattr(cell, aspect) for cell in cells))
                given = f" with {', '.join(settled)}" if settled else ""
                message = (
                    f"on {config.soc}, {direction} {name} of {operator.type} cannot be {value}"
                    f"{given}; it can be {choices}"
                )
                raise OperatorError(f"unsupported-{aspect}", message, config.location)
            if len(fitting) < len(columns):
                settled.append(f"{name} {value}")
            columns = fitting
    return Resolution(config, tuple(columns))


def tensor_names(operator: Operator, config: SocConfig, direction: Direction) -> list[str]:
    if prototype := operator.prototype:
        return [t.name for t in (prototype.inputs if direction == "input" else prototype.outputs)]
    groups = enumerate(info.tensor_groups(config.entry, direction))
    return [group.get("name", f"{direction}{position}") for position, group in groups]


def _side(column: Column, direction: Direction) -> tuple[Cell, ...]:
    return column.inputs if direction == "input" else column.outputs


def _asked(
    operator: Operator, config: SocConfig, request: Request, sample: Column
) -> Iterator[tuple[Direction, int, str, Cell]]:
    sides: dict[Direction, tuple[Cell | None, ...]]
    sides = {"input": request.inputs, "output": request.outputs}
    for direction, cells in sides.items():
        names = tensor_names(operator, config, direction)
        for position, (name, wanted) in enumerate(zip(names, cells, strict=False)):
            if wanted is None:
                continue
            if position < len(_side(sample, direction)):
                yield direction, position, name, wanted
            elif config.soc != AICPU:  # whose entries need not list their tensors
                message = f"on {config.soc}, {operator.type} has no {direction} {name}"
                raise OperatorError("unsupported-tensor", message, config.location)


def request_from_words(
    operator: Operator, config: SocConfig, dtypes: Sequence[str], formats: Sequence[str]
) -> Request:
    """Reads words such as `x=float16`, or `float16,int32` for the tensors in order."""
    inputs = tensor_names(operator, config, "input")
    names = inputs + tensor_names(operator, config, "output")
    dtype_at = _by_position(dtypes, names, dtype_name)
    format_at = _by_position(formats, names, format_name)
    cells = tuple(
        Cell(dtype_at.get(at), format_at.get(at)) if at in dtype_at or at in format_at else None
        for at in range(len(names))
    )
    return Request(cells[: len(inputs)], cells[len(inputs) :])


def _by_position(
    words: Sequence[str], names: list[str], canonical: Callable[[str], str]
) -> dict[int, str]:
    values = {}
    unnamed = count()
    for item in (item for word in words for item in word.split(",")):
        name, _, value = item.strip().rpartition("=")
        if name and name not in names:
            raise OperatorError(
                "unknown-name", f"there is no tensor '{name}'; {suggest(name, names)}"
            )
        position = names.index(name) if name else next(unnamed)
        if position >= len(names):
            message = f"'{value}' has no tensor to go with: there are only {len(names)}"
            raise OperatorError("unknown-name", message)
        values[position] = canonical(value)
    return values
