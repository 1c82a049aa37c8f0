"""Lines of a program's source, for messages."""

import re
from pathlib import Path

from opbuild.sim.source import SourceLine

_VARIABLE = re.compile(r"aclrtMalloc\w*\([^,]*?&\s*\(?([\w.\[\]>-]+)|(\w+)\s*=[^=;]*GmAlloc")


def text_at(place: SourceLine) -> str:
    """Empty if there is no such file, as after a #line directive."""
    path = Path(place.file)
    lines = path.read_bytes().splitlines() if path.is_file() else []
    return b"".join(lines[place.line - 1 : place.line]).decode("utf-8-sig", errors="replace")


def allocation_name(place: SourceLine) -> str:
    """The variable that takes the memory, if the line has just one."""
    variables = [first or second for first, second in _VARIABLE.findall(text_at(place))]
    return variables[0] if len(variables) == 1 else f"the memory of {place.file}:{place.line}"
