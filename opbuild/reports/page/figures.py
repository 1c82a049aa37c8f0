"""Numbers as people read them, and the paths of the page's small drawings."""

import math
import re
from collections.abc import Sequence

from opbuild.reports.results import ErrorMap

CORE_CHART_HEIGHT = 20
_MAX_CORE_BARS = 128


def size(size_bytes: int) -> str:
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if size_bytes >= scale:
            return f"{size_bytes / scale:.1f}".removesuffix(".0") + f" {unit}"
    return f"{size_bytes} B"


def grouped(number: int) -> str:
    return f"{number:,}"


def percent(part: int, whole: int) -> int:
    """Only nothing is 0 and only all is 100."""
    if not part or not whole:
        return 0
    return 100 if part >= whole else min(max(round(100 * part / whole), 1), 99)


def core_bars(instructions: Sequence[int]) -> tuple[int, str]:
    """The chart's width and its path. Of many cores, a bar shows the busiest of its neighbours."""
    step = math.ceil(len(instructions) / _MAX_CORE_BARS) or 1
    bars = [max(instructions[start : start + step]) for start in range(0, len(instructions), step)]
    most = max([1, *bars])
    heights = (math.ceil(CORE_CHART_HEIGHT * bar / most) for bar in bars)
    return len(bars), "".join(f"M{x}.5 {CORE_CHART_HEIGHT}v-{h}" for x, h in enumerate(heights))


def map_paths(error_map: ErrorMap) -> dict[int, str]:
    """The cells of each shade from 1 to 9."""
    paths: dict[int, str] = {}
    for y, row in enumerate(error_map["rows"]):
        for run in re.finditer(r"([1-9])\1*", row):
            shade, width = int(run[1]), len(run[0])
            paths[shade] = f"{paths.get(shade, '')}M{run.start()} {y}h{width}v1h-{width}z"
    return paths


def map_extent(error_map: ErrorMap) -> tuple[int, int]:
    """The rows and columns of the tensor that the map covers."""
    *leading, last = error_map["shape"] or [1]
    return math.prod(leading), last
