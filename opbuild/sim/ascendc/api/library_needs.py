"""How each elementwise function of the library uses its working space.

The figures are from the kernel headers of CANN 8.1.RC1.
"""

from functools import cache, partial
from typing import NamedTuple

from opbuild.model.releases import Release
from opbuild.model.scratch_sizes import rounds_through_int32, scratch_sizes
from opbuild.model.soc import Chip
from opbuild.sim.ascendc.api.working_space import Need, Runs, need_of
from opbuild.sim.machine.memory.patterns import REPEAT_BYTES, whole_blocks


class _Parts(NamedTuple):
    """The space is cut into equal parts, and the source is taken in pieces that fit one part."""

    number: int
    bytes_per_element: int = 4
    # A part holds a whole multiple of so many elements.
    step: int = 32
    # The last ones only count in the division.
    unused: int = 0
    # Whether the parts for a short piece lie end to end.
    closes_up: bool = False
    # Whether a part gets only a bit for each element.
    is_mask: bool = False
    # Constants come before the parts.
    head_bytes: int = 0

    def written(self, elements: int, size_bytes: int) -> list[Runs]:
        room = (size_bytes - self.head_bytes) // (self.number * self.bytes_per_element)
        room -= room % self.step
        piece = min(elements, room)
        if self.closes_up:
            room = -(-piece // self.step) * self.step
        size = whole_blocks(-(-piece // 8)) if self.is_mask else piece * self.bytes_per_element
        parts = Runs(
            size, self.number - self.unused, room * self.bytes_per_element, self.head_bytes
        )
        return [runs for runs in (Runs(self.head_bytes), parts) if runs.size_bytes and runs.number]


_close = partial(_Parts, closes_up=True)
_of_halves = partial(_Parts, bytes_per_element=2)


@cache
def _layouts(through_int32: bool) -> dict[str, _Parts]:
    """With the keys of `scratch_sizes`. A call that is not here needs no space."""
    more = int(through_int32)
    only_divided = _Parts(1, unused=1 - more)
    # For float and for half.
    pairs: dict[str, tuple[_Parts | None, _Parts | None]] = {
        **dict.fromkeys(("Acos", "Asin"), (_Parts(4, unused=2), _Parts(3))),
        **dict.fromkeys(("Acosh", "Atanh"), (_Parts(1), _close(2))),
        **dict.fromkeys(("Atan", "Erfc"), (_Parts(5), _Parts(6))),
        **dict.fromkeys(("Ceil", "Trunc"), (only_divided, _Parts(1))),
        **dict.fromkeys(("Cos", "Erf", "Sin"), (_Parts(3), _Parts(4))),
        **dict.fromkeys(("Floor", "Log2"), (None, _Parts(1))),
        **dict.fromkeys(("Sinh", "Tanh"), (_Parts(1), _Parts(2))),
        "Asinh": (_close(3), _close(3)),
        "Axpy": (_Parts(1), _Parts(2)),
        "Clamp": (_Parts(1, 1, 64, is_mask=True), _Parts(1, 1, 128, is_mask=True)),
        "Cosh": (_Parts(2), _Parts(3)),
        "Exp": (_Parts(3, step=8), _Parts(4, step=16)),
        "Fmod": (only_divided, _Parts(4, unused=1 - more)),
        "Frac": (None, _Parts(2)),
        "GeGLU": (None, _close(2, step=16)),
        "ReGlu": (None, _Parts(3)),
        "SwiGLU": (None, _close(3, step=16)),
        "Lgamma": (_Parts(8), _Parts(13)),
        "Round": (_Parts(1) if more else None, _Parts(1 + more, unused=more)),
        "Sigmoid": (_Parts(1, step=8), _of_halves(1, step=16)),
        "Sign": (_Parts(3), _of_halves(3)),
        "Tan": (_close(4), _close(5)),
        "Xor": (None, _of_halves(1)),
    }
    layouts = {
        f"{call} {itemsize}": parts
        for call, pair in pairs.items()
        for itemsize, parts in zip((4, 2), pair, strict=True)
        if parts is not None
    }
    for call, number in (("FasterGelu", 1), ("Gelu", 2), ("FasterGeluV2", 3)):
        layouts[f"{call} 4"], layouts[f"{call} 2"] = _Parts(number), _of_halves(number)
        layouts[f"{call} 2 precise"] = _Parts(number + 1)
    for variant, scalars in (("", 0), (" scalar", 1)):
        layouts[f"Power 4{variant}"] = _Parts(4 + scalars + more, head_bytes=REPEAT_BYTES)
        layouts[f"Power 2{variant}"] = _Parts(7 + more, head_bytes=REPEAT_BYTES)
        layouts[f"Power int{variant}"] = _Parts(6 + scalars + more)
    return layouts


def need_for(chip: Chip, release: Release, key: str, elements: int, may_reuse: bool) -> Need:
    """`key` is as in `scratch_sizes`."""
    parts = _layouts(rounds_through_int32(chip)).get(key)
    if parts is None:
        return need_of(0)
    if may_reuse and f"{key} reuses" in scratch_sizes(chip):
        if key.split()[0] in release.reusing_calls:
            parts = parts._replace(number=parts.number - 1)
        key += " reuses"
    least = parts.head_bytes + parts.number * parts.step * parts.bytes_per_element
    # One host function serves every Gelu.
    documented = scratch_sizes(chip)["Gelu 4" if "Gelu" in key else key]
    return Need(least, partial(parts.written, elements), documented.least_bytes)
