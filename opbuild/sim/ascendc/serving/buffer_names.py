"""Names a buffer, for messages, after the variable that the author gave to InitBuffer."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from opbuild.sim.machine.faults import Site
from opbuild.sim.source import SourceLine

_VARIABLE = re.compile(r"InitBuffer\(\s*(?:this->)?([\w.\[\]]+)")


def buffer_name(
    root: Path, line_of: Callable[[Site], SourceLine], site: Site, all_sites: Iterable[Site]
) -> str:
    """`all_sites` made the kernel's buffers. The calls of one line are compiled in their order."""
    place = line_of(site)
    lines = (root / place.file).read_bytes().splitlines()[place.line - 1 : place.line]
    names: list[str] = _VARIABLE.findall(b"".join(lines).decode(errors="replace"))
    if len(names) > 1 and isinstance(site, int):
        calls = sorted(s for s in set(all_sites) if isinstance(s, int) and line_of(s) == place)
        if len(calls) == len(names):
            return names[calls.index(site)]
    return " or ".join(names) or f"the buffer of line {place.line}"
