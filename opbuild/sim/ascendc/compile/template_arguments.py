"""The arguments of a templated entry, from the lists that template_argument.h turned into text."""

import re
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import NamedTuple

from opbuild.sim.ascendc.compile.facts import FactKind, Facts
from opbuild.sim.machine.faults import Fault

_FIELD = re.compile(r'\["([^"]*)",\s*"([^"]*)",([^]]*)\]')
_INTEGER = re.compile(r"(?:(0x[0-9a-f]+|0b[01]+|[1-9]\d*)|(0[0-7]*))[ul]*")
_BOOLS = {"false": 0, "true": 1}
# How the values of a UINT are listed.
_RANGES, _LIST = 0, 1


class _Field(NamedTuple):
    kind: str
    name: str
    # Its bits, and then its values.
    words: list[str]

    def values(self) -> list[int]:
        numbers = [_number(word) for word in self.words[1:]]
        if self.kind != "uint" or not numbers:
            return numbers
        form, *listed = numbers
        if form == _LIST or not listed:
            return listed
        # A count of ranges, then the first and last value of each. Single values may follow.
        end = 1 + 2 * listed[0]
        ranges = zip(listed[1:end:2], listed[2:end:2], strict=False)
        values = [value for first, last in ranges for value in range(first, last + 1)]
        return values if form == _RANGES else values + listed[end:]


class TemplateArguments:
    """Those that the host gave, or else those that the tiling key encodes. Raises Fault."""

    def __init__(self, facts: Facts, key: int, given: Sequence[int]) -> None:
        declaration = facts.get(FactKind.DECLARES_ARGUMENTS)
        selections = facts.get(FactKind.SELECTS_ARGUMENTS)
        self._fields = _fields(declaration.text) if declaration else []
        self._selections = selections.text if selections else ""
        self._values = list(given) or list(_decoded(self._fields, key))

    def spelled(self) -> tuple[str, ...]:
        types = {index for index, field in enumerate(self._fields) if field.kind == "typename"}
        return tuple(
            f"::opbuild::TypeOf<{value}>::type" if index in types else str(value)
            for index, value in enumerate(self._values)
        )

    def task_type(self) -> int | None:
        """The value of a macro such as ASCENDC_TPL_AIV_ONLY, if the lists give one."""
        arguments = list(zip(self._fields, self._values, strict=False))
        for field, value in arguments:
            if field.kind == "task type":
                return value
        by_name = {field.name: value for field, value in arguments}
        for selection in map(_fields, self._selections.split(";")):
            stated = [field for field in selection if field.kind == "task type"]
            others = (field for field in selection if field.kind != "task type")
            if stated and all(by_name.get(field.name) in field.values() for field in others):
                return next(iter(stated[0].values()), None)
        return None


def selected_arguments(facts: Facts) -> list[tuple[int, ...]]:
    """Enough of the allowed combinations to have each value of each selection once."""
    declaration = facts.get(FactKind.DECLARES_ARGUMENTS)
    selections = facts.get(FactKind.SELECTS_ARGUMENTS)
    declared = _fields(declaration.text) if declaration else []
    combinations: list[tuple[int, ...]] = []
    for selection in map(_fields, selections.text.split(";") if selections else ()):
        chosen = {field.name or field.kind: field.values() for field in selection}
        lists = [
            chosen.get(field.name) or chosen.get(field.kind) or field.values() for field in declared
        ]
        if selection and lists and all(lists):
            combinations += islice(zip(*map(cycle, lists), strict=False), max(map(len, lists)))
    return list(dict.fromkeys(combinations))


def _fields(text: str) -> list[_Field]:
    return [
        _Field(kind, name, [word.strip() for word in words.split(",") if word.strip()])
        for kind, name, words in _FIELD.findall(text)
    ]


def _decoded(fields: Sequence[_Field], key: int) -> Iterator[int]:
    """The first argument has the lowest bits. Those of a UINT are the position of its value."""
    rest = key
    for field in fields:
        rest, code = divmod(rest, 1 << _number(field.words[0]))
        if field.kind != "uint":
            yield code
        elif code < len(values := field.values()):
            yield values[code]
        else:
            message = f"the tiling key {key} gives the template argument {field.name} no value"
            raise Fault("compile-error", message)


def _number(word: str) -> int:
    bare = word.strip("() ").lower()
    if bare in _BOOLS:
        return _BOOLS[bare]
    if integer := _INTEGER.fullmatch(bare):
        return int(integer[1], 0) if integer[1] else int(integer[2], 8)
    message = f"'{word}' in a list of template arguments is not modelled; use a number or a macro"
    raise Fault("unsupported", message)
