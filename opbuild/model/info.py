"""An entry of the information library, and the table of dtypes and formats in it."""

from collections.abc import Iterator, Sequence
from itertools import count, zip_longest
from typing import Any, Literal

from opbuild.model.dtypes import canonical_dtype, info_library_dtype
from opbuild.model.formats import canonical_format
from opbuild.model.prototype import ATTR_TYPES, ATTR_ZEROS, Attr
from opbuild.model.record import Record

# The setting `group.key=value` is `entry[group][key]`, spelt as the vendor spells it.
InfoEntry = dict[str, dict[str, str]]

# The keys of a tensor's group that have one item for each column.
COLUMN_KEYS = ("dtype", "format", "unknownshape_format")

Direction = Literal["input", "output"]


class Cell(Record, frozen=True):
    """A tensor's place in a column, in canonical names. None where the entry leaves it open."""

    dtype: str | None
    format: str | None


class Column(Record, frozen=True):
    """One supported combination: position i of every tensor's dtype and format list."""

    inputs: tuple[Cell, ...]
    outputs: tuple[Cell, ...]


def split_list(value: str) -> list[str]:
    return value.split(",") if value else []


def tensor_groups(entry: InfoEntry, direction: Direction) -> Iterator[dict[str, str]]:
    """The settings of `input0`, `input1` and so on, in order."""
    for index in count():
        group = entry.get(f"{direction}{index}")
        if group is None:
            return
        yield group


def attr_names(entry: InfoEntry) -> list[str]:
    return split_list(entry.get("attr", {}).get("list", ""))


def flag(entry: InfoEntry, group: str) -> bool:
    """Whether `<group>.flag` is set."""
    return entry.get(group, {}).get("flag", "").lower() == "true"


def columns(entry: InfoEntry) -> list[Column]:
    """The distinct columns of an AI Core entry."""
    inputs = [_cells(group) for group in tensor_groups(entry, "input")]
    outputs = [_cells(group) for group in tensor_groups(entry, "output")]
    width = max((len(cells) for cells in inputs + outputs), default=0)

    def at(row: list[Cell], index: int) -> Cell:
        return row[index] if index < len(row) else Cell(None, None)

    table = (
        Column(tuple(at(row, index) for row in inputs), tuple(at(row, index) for row in outputs))
        for index in range(max(width, 1))
    )
    return list(dict.fromkeys(table))


def _cells(group: dict[str, str]) -> list[Cell]:
    dtypes = [canonical_dtype(name) for name in split_list(group.get("dtype", ""))]
    formats = [canonical_format(name) for name in split_list(group.get("format", ""))]
    return [Cell(*pair) for pair in zip_longest(dtypes, formats)]


def op_build_group(attr: Attr) -> dict[str, str]:
    """An attribute as op_build writes it: with no list of values, and floats in six digits."""
    group = {"type": ATTR_TYPES[attr.type], "value": "all"}
    if attr.required:
        return group | {"paramType": "required"}
    default = ATTR_ZEROS.get(attr.type, []) if attr.default is None else attr.default
    return group | {"paramType": "optional", "defaultValue": _spelled(default)}


def _spelled(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_spelled, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


def with_columns(entry: InfoEntry, columns: Sequence[Column]) -> InfoEntry:
    entry = dict(entry)
    for side, rows in (
        ("input", [column.inputs for column in columns]),
        ("output", [column.outputs for column in columns]),
    ):
        for index, cells in enumerate(zip(*rows, strict=True)):
            entry[f"{side}{index}"] = entry[f"{side}{index}"] | {
                "dtype": ",".join(info_library_dtype(cell.dtype) for cell in cells),
                "format": ",".join(cell.format for cell in cells),
            }
    return entry
