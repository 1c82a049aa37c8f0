"""Folds columns of dtypes and formats into named variants, keeping the columns' order."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from opbuild.model.variants import Variant

# The dtypes or formats that one tensor has in each column, by SoC.
Lists = dict[str, tuple[str, ...]]
# A mapping of `variants`: it multiplies out, with its first name changing slowest.
Table = dict[str, list[str]]


class TableField(NamedTuple):
    position: int  # counts inputs and then outputs
    key: str  # dtype, format or unknownshape_format


class Naming(NamedTuple):
    # A dtype, a format or a variant's name.
    words: dict[TableField, str]
    variants: dict[str, Lists]


def name_variants(slots: Mapping[TableField, Lists]) -> Naming:
    """Tensors share a variant if they agree on every SoC that lists both."""
    words: dict[TableField, str] = {}
    variants: dict[str, Lists] = {}
    for letter in "TF":
        groups: list[tuple[list[TableField], Lists]] = []
        for slot, lists in slots.items():
            if (slot.key == "dtype") != (letter == "T"):
                continue
            distinct = {word for listed in lists.values() for word in listed}
            if len(distinct) == 1:
                words[slot] = distinct.pop()
            elif group := next((each for each in groups if _agree(each[1], lists)), None):
                group[0].append(slot)
                group[1].update(lists)
            else:
                groups.append(([slot], dict(lists)))
        for number, (members, lists) in enumerate(groups, 1):
            name = f"{letter}{number}" if len(groups) > 1 else letter
            words |= dict.fromkeys(members, name)
            variants[name] = lists
    return Naming(words, variants)


def _agree(first: Lists, second: Lists) -> bool:
    common = first.keys() & second.keys()
    return bool(common) and all(first[soc] == second[soc] for soc in common)


def rows_on(soc: str, variants: Mapping[str, Lists]) -> list[Variant]:
    """The distinct columns of a SoC; none if it lists no variant. Every row has every name."""
    width = max((len(lists.get(soc, ())) for lists in variants.values()), default=0)
    filled = (
        lists.get(soc) or next(iter(lists.values()))[:1] * width for lists in variants.values()
    )
    rows = dict.fromkeys(zip(*filled, strict=True))
    return [dict(zip(variants, row, strict=True)) for row in rows]


def fold(rows: Sequence[Variant]) -> list[Table]:
    """Tables that multiply out to `rows`, in order: CANN prefers the earlier of two columns."""
    tables = []
    start = 0
    while start < len(rows):
        table, length = _longest_product(rows, start)
        tables.append(table)
        start += length
    return tables


def _longest_product(rows: Sequence[Variant], start: int) -> tuple[Table, int]:
    """Grows a block from the name that changes fastest to the one that changes slowest."""
    first = rows[start]
    varying: Table = {}
    length = 1
    while start + length < len(rows):
        changed = [name for name in first if rows[start + length][name] != first[name]]
        if len(changed) != 1 or changed[0] in varying:
            break
        [name] = changed
        block = rows[start : start + length]
        values = [first[name]]
        for offset in range(start + length, len(rows), length):
            value = rows[offset][name]
            if rows[offset : offset + length] != [row | {name: value} for row in block]:
                break
            values.append(value)
        if len(values) == 1:
            break
        varying = {name: values} | varying
        length *= len(values)
    in_order = iter(varying)
    names = (next(in_order) if name in varying else name for name in first)
    return {name: varying.get(name, [first[name]]) for name in names}, length


def multiply_out(
    choices: Sequence[tuple[str, ...]], apart: int, limit: int
) -> list[tuple[str, ...]]:
    """Columns for tensors that each list their dtypes alone, as REG_OP and the AI CPU do.

    Tensors with the same choices are taken to have the same dtype, unless only one of them is
    among the first `apart`. One that would take the columns past `limit` is left open.
    """
    keys = [(frozenset(listed), position < apart) for position, listed in enumerate(choices)]
    kept = {}
    width = 1
    for key, listed in zip(keys, choices, strict=True):
        if listed and key not in kept and width * len(listed) <= limit:
            kept[key] = listed
            width *= len(listed)
    lists = dict(zip(kept, zip(*product(*kept.values()), strict=True), strict=True))
    return [lists.get(key, ()) for key in keys]
