"""Operators and projects as JSON.

An entry that several SoCs share is written once, and stays shared when it is read back.
"""

from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from opbuild.model.info import InfoEntry
from opbuild.model.operator import Operator
from opbuild.model.project import Project, Settings
from opbuild.model.record import Record


class _SharedEntry(Record, frozen=True):
    socs: list[str]
    entry: InfoEntry


class _Packed(Record, frozen=True):
    # Its SoCs have empty entries.
    operator: Operator
    entries: list[_SharedEntry]


class _PackedProject(Record, frozen=True):
    settings: Settings
    operators: list[_Packed]


def encode_operators(operators: Iterable[Operator]) -> bytes:
    return msgspec.json.encode(list(map(_pack, operators)))


def decode_operators(text: bytes) -> tuple[Operator, ...]:
    return tuple(map(_unpack, msgspec.json.decode(text, type=list[_Packed])))


def encode_project(settings: Settings, parts: Iterable[bytes]) -> bytes:
    """Each part is what `encode_operators` gave, and is not parsed again."""
    operators = b",".join(array[1:-1] for array in parts if array != b"[]")
    return b'{"settings":%b,"operators":[%b]}' % (msgspec.json.encode(settings), operators)


def decode_project(text: bytes) -> Project:
    packed = msgspec.json.decode(text, type=_PackedProject)
    return Project(packed.settings, tuple(map(_unpack, packed.operators)))


def _pack(operator: Operator) -> _Packed:
    entries = [
        _SharedEntry([config.soc for config in configs], configs[0].entry)
        for configs in operator.configs_by_entry()
    ]
    socs = tuple([replace(config, entry={}) for config in operator.socs])
    return _Packed(replace(operator, socs=socs), entries)


def _unpack(packed: _Packed) -> Operator:
    entries = {soc: shared.entry for shared in packed.entries for soc in shared.socs}
    socs = tuple([replace(config, entry=entries[config.soc]) for config in packed.operator.socs])
    return replace(packed.operator, socs=socs)
