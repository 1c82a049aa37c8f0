"""The working space that the vendor's host code states for each elementwise library call.

The figures are those of the Get*MaxMinTmpSize and Get*TmpBufferFactorSize functions of CANN 8.5.
"""

from functools import cache
from typing import NamedTuple

from opbuild.model.releases import NEWEST_RELEASE
from opbuild.model.soc import Chip

_REPEAT_BYTES = 256
_FLOAT, _HALF = 4, 2


class ScratchSize(NamedTuple):
    least_bytes: int
    # The most that is of use: so much for each element, and the extra, but at least the floor.
    bytes_per_element: int
    extra_bytes: int
    floor_bytes: int
    # How many tensors of the source's size it is said to hold.
    factor: int


# The factors for float and for half. The least size is one repeat of each such tensor.
_FACTORS = {
    **dict.fromkeys(("Acos", "Asin", "Cosh"), (2, 6)),
    **dict.fromkeys(("Acosh", "Ceil", "Trunc"), (1, 2)),
    **dict.fromkeys(("Asinh", "Sign"), (3, 3)),
    **dict.fromkeys(("Atanh", "Axpy", "Sinh", "Tanh"), (1, 4)),
    **dict.fromkeys(("Cos", "Erf", "Exp", "Sin"), (3, 8)),
    **dict.fromkeys(("Log", "Log10", "Silu", "Swish"), (0, 0)),
    **dict.fromkeys(("Mean", "Sigmoid", "Xor"), (1, 1)),
    **dict.fromkeys(("ReGlu", "SwiGLU"), (0, 6)),
    "Atan": (5, 12),
    "Erfc": (7, 16),
    "Floor": (0, 2),
    "Fmod": (1, 8),
    "Frac": (0, 4),
    "GeGLU": (0, 4),
    "Lgamma": (8, 26),
    "Log2": (0, 2),
    "Tan": (4, 10),
}


def rounds_through_int32(chip: Chip) -> bool:
    """Without a Cast from float to a whole float, some calls need one more tensor."""
    return "f322f32r" not in chip.intrinsics.get("vconv", ())


def _size(factor: int, itemsize: int, unit: int = _REPEAT_BYTES, extra: int = 0) -> ScratchSize:
    least = factor * unit + extra
    return ScratchSize(least, factor * itemsize, extra, least, factor)


@cache
def scratch_sizes(chip: Chip) -> dict[str, ScratchSize]:
    """By the call and the bytes of an element, as in "Sin 4". A variant follows: "Sin 4 reuses"."""
    more = int(rounds_through_int32(chip))
    sizes = {}
    for call, (floats, halves) in (_FACTORS | {"Round": (more, 1 + more)}).items():
        sizes[f"{call} 4"], sizes[f"{call} 2"] = _size(floats, _FLOAT), _size(halves, _HALF)
        if call in NEWEST_RELEASE.reusing_calls:
            # The source stands for one of the tensors.
            sizes[f"{call} 4 reuses"] = _size(floats - 1, _FLOAT)
    for variant, scalars in (("", 0), (" scalar", 1)):
        sizes[f"Power 4{variant}"] = _size(4 + scalars + more, _FLOAT, extra=_REPEAT_BYTES)
        sizes[f"Power 2{variant}"] = _size(14 + 2 * more, _HALF, _REPEAT_BYTES // 2, _REPEAT_BYTES)
        sizes[f"Power int{variant}"] = _size(6 + scalars + more, _FLOAT)
    for itemsize in (_FLOAT, _HALF):
        sizes[f"Gelu {itemsize}"] = _size(3, _FLOAT)
        sizes[f"Clamp {itemsize}"] = _size(1, 1, _REPEAT_BYTES // itemsize)
    # These depart from the rule.
    sizes["Acosh 4"] = sizes["Acosh 4"]._replace(floor_bytes=_REPEAT_BYTES * _FLOAT)
    sizes["Axpy 4"] = _size(0, _FLOAT)._replace(factor=1)
    sizes["Exp 2"] = _size(8, _HALF, _REPEAT_BYTES // 2)
    sizes["Lgamma 2"] = sizes["Lgamma 2"]._replace(factor=13)
    sizes["Log2 2"] = _size(2, _HALF, _REPEAT_BYTES // 2)
    sizes["ReGlu 4"] = ScratchSize(_REPEAT_BYTES, 0, 0, _REPEAT_BYTES, 0)
    return sizes
