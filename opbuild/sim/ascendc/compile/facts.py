"""What a compiled kernel states about itself. include/opbuild/facts.h declares the same layout."""

import ctypes
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple


class FactKind(IntEnum):
    DEFAULT_TASK_TYPE = 0
    TASK_TYPE_OF_KEY = 1
    # ASCENDC_CUBE_ONLY was defined where a Matmul header was included.
    CUBE_ONLY = 2
    HAS_MATMUL = 3
    REGISTERS_MATMUL = 4
    DECLARES_ARGUMENTS = 5
    SELECTS_ARGUMENTS = 6
    ENTRY_IS_NOT_CALLED = 7
    # By its number, the address of what calls the kernel of a launch.
    LAUNCH = 8


class Fact(NamedTuple):
    value: int
    text: str


class _Link(ctypes.Structure):
    _fields_ = (
        ("kind", ctypes.c_uint64),
        ("key", ctypes.c_uint64),
        ("value", ctypes.c_uint64),
        ("text", ctypes.c_char_p),
        ("earlier", ctypes.c_void_p),
    )


class Facts:
    def __init__(self, library: ctypes.CDLL) -> None:
        self._latest: dict[tuple[int, int], Fact] = {}
        for link in _links(library):
            fact = Fact(link.value, link.text.decode(errors="replace"))
            self._latest.setdefault((link.kind, link.key), fact)

    def get(self, kind: FactKind, key: int = 0) -> Fact | None:
        return self._latest.get((kind, key))

    def __contains__(self, kind: FactKind) -> bool:
        return self.get(kind) is not None


def _links(library: ctypes.CDLL) -> Iterator[_Link]:
    address = ctypes.c_void_p.in_dll(library, "opbuild_facts").value
    while address:
        link = _Link.from_address(address)
        yield link
        address = link.earlier
