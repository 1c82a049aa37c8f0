"""Links an operator's host code, which is a part of its repository's larger library."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from opbuild.native.cache import Built, CompileCache, compile_all
from opbuild.native.compile_errors import CompileError

_UNDEFINED = re.compile(r"undefined reference to [`']([\w.$]+)'")
_BEFORE_NAMES = re.compile(r"_Z(?:T[VIS])?(?:N[rVKRO]*)?")
_LENGTH = re.compile(r"\d+")
_STUB = """extern "C" void opbuild_stub_{number}() asm("{symbol}");
void opbuild_stub_{number}() {{
  opbuild::Unsupported("a call of {name}, which is code for another architecture,");
  throw 0;
}}
"""


class Spares(NamedTuple):
    # Each is linked only if it has something that the others need.
    sources: Sequence[str] = ()
    # These are for other architectures. What they define gets a stub.
    foreign: Sequence[str] = ()


NO_SPARES = Spares()


def link_with_spares(
    cache: CompileCache,
    objects: Sequence[Built],
    flags: Sequence[str],
    spares: Spares,
    compile_one: Callable[[Path | str], Built],
) -> Built:
    linked, unused = list(objects), list(spares.sources)
    stubbed: list[str] = []

    def having(symbol: str, files: Sequence[str]) -> list[str]:
        return [file for file in files if _may_define(Path(cache.places.project, file), symbol)]

    while unused or spares.foreign:
        try:
            return cache.link(linked, (*flags, "-Wl,--no-demangle"))
        except CompileError as error:
            missing = sorted(set(_UNDEFINED.findall(error.output)) - set(stubbed))
        if wanted := sorted({file for symbol in missing for file in having(symbol, unused)}):
            linked += compile_all(compile_one, wanted)
            unused = [file for file in unused if file not in wanted]
        elif elsewhere := [symbol for symbol in missing if having(symbol, spares.foreign)]:
            linked.append(compile_one(cache.generated("stubs.cpp", _stubs(elsewhere))))
            stubbed += elsewhere
        else:
            break
    return cache.link(linked, flags)


def _stubs(symbols: Sequence[str]) -> str:
    return "#include <opbuild/log.h>\n" + "".join(
        _STUB.format(number=number, symbol=symbol, name=_names_in(symbol)[-1])
        for number, symbol in enumerate(symbols)
    )


def _may_define(file: Path, symbol: str) -> bool:
    """This only saves compiles. The linker has the last word."""
    *scopes, name = (each.encode() for each in _names_in(symbol))
    text = file.read_bytes()
    definition = rb"\b%b\b\s*(?:::|\([^;{}]*\{|[^;(){}]*[={])" % re.escape(name)
    has_names = all(each in text for each in (*scopes[-1:], name))
    return has_names and re.search(definition, text) is not None


def _names_in(symbol: str) -> list[str]:
    """The parts of a qualified name. In a mangled one, each follows its length."""
    start = _BEFORE_NAMES.match(symbol)
    names, position = [], start.end() if start else len(symbol)
    is_nested = start is not None and "N" in start[0]
    while length := _LENGTH.match(symbol, position):
        position = length.end() + int(length[0])
        names.append(symbol[length.end() : position])
        if not is_nested:
            break
    return names or [symbol]
