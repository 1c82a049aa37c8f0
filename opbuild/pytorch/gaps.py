"""Functions that the library lacks. A test that calls none of them still runs."""

import re
from collections.abc import Iterable

from opbuild.sim import KernelError, Unsupported

_STUB = """extern "C" [[gnu::weak]] void Stub{number}() __asm__("{symbol}");
void Stub{number}() {{ opbuild_missing("{symbol}"); }}
"""
_DEFINITION = re.compile(r"(\w+)\s*\([^;{}]*\)[\s\w]*\{")
_MANGLED_PART = re.compile(r"_ZN?K?|(\d+)")


class Gaps:
    def __init__(self) -> None:
        # By the name of each function in a file that did not compile.
        self._causes: dict[str, KernelError | Unsupported] = {}

    def leave_out(self, text: str, cause: KernelError | Unsupported) -> None:
        self._causes |= dict.fromkeys(_DEFINITION.findall(text), cause)

    def stubs(self, symbols: Iterable[str]) -> str:
        stubs = (_STUB.format(number=n, symbol=each) for n, each in enumerate(sorted(symbols)))
        return 'extern "C" void opbuild_missing(const char *);\n' + "".join(stubs)

    def cause_of(self, symbol: str) -> KernelError | Unsupported | None:
        return self._causes.get(function_name(symbol))


def function_name(symbol: str) -> str:
    """A mangled name has each scope and then the function's own name, each after its length."""
    name, position = symbol, 0
    while part := _MANGLED_PART.match(symbol, position):
        position = part.end() + int(part[1] or 0)
        name = symbol[part.end() : position] or name
        if not symbol.startswith("_ZN") and part[1]:
            break
    return name
