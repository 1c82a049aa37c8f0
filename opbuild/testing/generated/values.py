"""The data that a generated case gives an input: ordinary values, or a flavour of unusual ones."""

import dataclasses
import math
from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from opbuild.model.cases import TensorData
from opbuild.model.dtypes import DTYPES
from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.testing.cases.data import limits_of
from opbuild.testing.generated.domains import Range

# Where kernels compare and round. The first are left out where golden cannot take a zero.
_TIES = (0, -0.0, 1, -1, 0.5, -0.5, 1.5, -1.5, 2, -2, 2.5, -2.5, 3)
# Bounds on large floats, each tried until golden's results fit their dtype. Cubes of the first
# fit float32, and so do squares of 250 float16, exp(500) float64, exp(80) float32 and so on.
_LARGE_FLOATS = (1e12, 6e4, 4e3, 500, 250, 80, 10)
_FAR_FLOATS = (1000, 80, 8)
# Bounds on large integers, as the bits that they leave free for sums, or as a part for products.
_SPARE_BITS = (0, 1, 2, 7)
_PARTS_OF_BITS = (2, 3)


@dataclasses.dataclass(frozen=True)
class Slot:
    """What is known of one tensor of an input."""

    # Its shape and ordinary range.
    data: TensorData
    dtype: str
    # The values that the input may have. Either end may be infinite.
    domain: Range
    # A tensor of parameters, such as a scale for each channel, keeps to ordinary sizes.
    is_main: bool
    # Whether NaN and infinity may be put into it.
    is_open: bool
    # The case's attributes, and the numbers in golden.py.
    constants: Sequence[int | float]

    @property
    def is_float(self) -> bool:
        return DTYPES[self.dtype].kind == "float"

    @property
    def is_integer(self) -> bool:
        return DTYPES[self.dtype].kind in ("int", "uint")

    @property
    def row(self) -> int:
        return max((self.data.shape or (1,))[-1], 1)

    def within(self, low: float, high: float) -> TensorData | None:
        """None if the input can have no such values."""
        least, greatest = limits_of(self.dtype)
        low, high = max(low, self.domain[0], least), min(high, self.domain[1], greatest)
        if not (self.is_float or self.is_integer) or low >= high:
            return None
        return replace(self.data, range=(low, high), mix=())

    def mixed(self, numbers: Sequence[int | float], share: float) -> TensorData:
        return replace(self.data, mix=tuple(map(str, numbers)), share=float(f"{share:.3g}"))


@dataclasses.dataclass(frozen=True)
class Flavour:
    # The word in `special:` that asks for it.
    kind: str | None
    # The data to try, the boldest first. With none, the tensor gets ordinary values.
    attempts: Callable[[Slot], Sequence[TensorData | None]]


def _ordinary(slot: Slot) -> list[TensorData | None]:
    return []


def _wide(slot: Slot) -> list[TensorData | None]:
    """exp(2x) still fits float16, and x**3 int32."""
    bound = 5 if slot.is_float else 1000 if DTYPES[slot.dtype].itemsize >= 4 else 10
    return [slot.within(-bound, bound)] if slot.domain == (-math.inf, math.inf) else []


def _negative(slot: Slot) -> list[TensorData | None]:
    """A maximum that starts from zero, or takes in zeroed padding, is wrong only here."""
    return [slot.within(-2, -0.1) if slot.is_float else slot.within(-10, -1)]


def _rising(slot: Slot) -> list[TensorData | None]:
    """Each tile brings a new maximum, whose index is as large as can be."""
    return [replace(slot.data, is_sorted=True)] if slot.is_main else []


def _ties(slot: Slot) -> list[TensorData | None]:
    """All inputs draw from the same few numbers, so they often equal each other too."""
    if not (slot.is_float or slot.is_integer):
        return []
    numbers = [*_TIES, *(sign * number for number in slot.constants for sign in (1, -1))]
    if slot.is_float:
        half = numpy_dtype(slot.dtype).type(0.5)
        numbers.append(float(np.nextafter(half, 0 * half)))
    numbers = list({str(n): n for n in numbers if _can_hold(slot, n)}.values())
    choices = (numbers, [number for number in numbers if number])
    return [slot.mixed(each, 0.9) if len(each) > 2 else None for each in choices]


def _zeros(slot: Slot) -> list[TensorData | None]:
    return [slot.mixed([0], 1)] if slot.is_main and _can_hold(slot, 0) else []


def _tiny(slot: Slot) -> list[TensorData | None]:
    """Here an epsilon counts, and float16 loses what float32 keeps."""
    if not (slot.is_main and slot.is_float) or slot.domain[0] > 0:
        return []
    if slot.domain[0] == 0:
        return [slot.within(1e-6, 1e-3), slot.within(1e-4, 1e-2)]
    return [slot.within(-1e-3, 1e-3), slot.within(-1e-2, 1e-2)]


def _minute(slot: Slot) -> list[TensorData | None]:
    """Their squares and products are zero in the dtype."""
    bound = 5e-5 if slot.dtype == "float16" else 1e-30
    is_signed = slot.is_main and slot.is_float and slot.domain[0] < 0
    return [slot.within(-bound, bound)] if is_signed else []


def _for_parameters(flavour: Flavour, least_bits: int = 0) -> Flavour:
    """The same values for the smaller float inputs, while the main ones stay ordinary."""

    def attempts(slot: Slot) -> Sequence[TensorData | None]:
        if slot.is_main or not slot.is_float or DTYPES[slot.dtype].bits < least_bits:
            return []
        return flavour.attempts(dataclasses.replace(slot, is_main=True))

    return Flavour(flavour.kind, attempts)


def _can_hold(slot: Slot, number: float) -> bool:
    least, greatest = limits_of(slot.dtype)
    if not max(slot.domain[0], least) <= number <= min(slot.domain[1], greatest):
        return False
    if not slot.is_float:
        return slot.is_integer and isinstance(number, int)
    # A kernel and golden would each round any other number in their own way.
    return float(numpy_dtype(slot.dtype).type(number)) == number


def _not_finite(numbers: Sequence[float], share: Callable[[Slot], float]) -> Flavour:
    def attempts(slot: Slot) -> list[TensorData | None]:
        if not (slot.is_float and slot.is_main and slot.is_open):
            return []
        allowed = [number for number in numbers if number != -math.inf or slot.domain[0] < 0]
        return [slot.mixed(allowed, share(slot))] if allowed else []

    return Flavour("nan" if math.isnan(numbers[0]) else "inf", attempts)


def _everything(slot: Slot) -> list[TensorData | None]:
    return [replace(slot.data, special=True)] if slot.is_main and slot.is_open else []


def _bounds(slot: Slot) -> list[int | float]:
    """As many for each dtype, so that all inputs take the same step down."""
    greatest = limits_of(slot.dtype)[1]
    if not slot.is_integer:
        return [
            min(bound, _LARGE_FLOATS[1]) if greatest < bound else bound for bound in _LARGE_FLOATS
        ]
    bits = int(greatest).bit_length()
    widths = [bits - spare for spare in _SPARE_BITS] + [bits // part for part in _PARTS_OF_BITS]
    return [2 ** max(width, 2) - 1 for width in widths]


def _large(low: float, high: float, *, is_logarithmic: bool = False) -> Flavour:
    """`low` and `high` are parts of the bound."""

    def attempt(slot: Slot, bound: float) -> TensorData | None:
        ends = [bound if part == 1 else type(bound)(part * bound) for part in (low, high)]
        if slot.is_integer and low == -1:
            ends[0] = -bound - 1
        data = slot.within(*ends)
        if data is None or data.range is None:
            return None
        if data.range[0] == 0 and slot.data.range and slot.data.range[0] > 0:
            # Golden took this input only without zeros.
            data = replace(data, range=(slot.data.range[0], data.range[1]))
        ends_too = tuple(map(str, data.range or ())) if is_logarithmic else ()
        return replace(data, is_logarithmic=is_logarithmic, mix=ends_too, share=0.02)

    def attempts(slot: Slot) -> list[TensorData | None]:
        return [attempt(slot, bound) for bound in _bounds(slot)] if slot.is_main else []

    return Flavour("large", attempts)


def _largest(sign: int) -> Flavour:
    """Near the end of the dtype, where even a sum of two overflows."""

    def attempts(slot: Slot) -> list[TensorData | None]:
        greatest = limits_of(slot.dtype)[1]
        ends = sorted(float(f"{sign * part * greatest:.2g}") for part in (0.5, 0.9))
        return [slot.within(*ends)] if slot.is_main and slot.is_float else []

    return Flavour("large", attempts)


def _limit(end: int) -> Flavour:
    """Only an integer's least or greatest value, which a kernel may start a search from."""

    def attempts(slot: Slot) -> list[TensorData | None]:
        if not (slot.is_main and slot.is_integer):
            return []
        limit = limits_of(slot.dtype)[end]
        return [slot.mixed([limit], 1)] if _can_hold(slot, limit) else []

    return Flavour("large", attempts)


def _far(slot: Slot) -> list[TensorData | None]:
    """Values close together and far from zero, whose differences a narrow type loses."""
    if not slot.is_main:
        return []
    if slot.is_integer:
        return [slot.within(bound - 8, bound) for bound in _bounds(slot)[1:]]
    return [slot.within(centre - 2, centre + 2) for centre in _FAR_FLOATS]


# In the order in which a small budget takes them.
FLAVOURS = {
    "ordinary": Flavour(None, _ordinary),
    "wide": Flavour(None, _wide),
    "ties": Flavour("ties", _ties),
    "nan": _not_finite([math.nan], lambda slot: 0.3),
    "large": _large(-1, 1, is_logarithmic=True),
    "infinite": _not_finite([math.inf, -math.inf], lambda slot: 0.3),
    "negative": Flavour(None, _negative),
    "rising": Flavour(None, _rising),
    # Most rows have one or none.
    "few_nan": _not_finite([math.nan], lambda slot: 0.7 / slot.row),
    # Most rows keep an element or two, as under an attention mask.
    "masked": _not_finite([-math.inf], lambda slot: 1 - min(2 / slot.row, 0.5)),
    "far": Flavour("large", _far),
    "large_negative": _large(-1, -0.5),
    "large_positive": _large(0.5, 1),
    "least": _largest(-1),
    "greatest": _largest(1),
    "least_integer": _limit(0),
    "greatest_integer": _limit(1),
    "tiny": Flavour("tiny", _tiny),
    "zeros": Flavour("ties", _zeros),
    "lowest": _not_finite([-math.inf], lambda slot: 1),
    "highest": _not_finite([math.inf], lambda slot: 1),
    "minute": Flavour("tiny", _minute),
    "nan_parameters": _for_parameters(_not_finite([math.nan], lambda slot: 0.3)),
    "tiny_parameters": _for_parameters(Flavour("tiny", _tiny), least_bits=32),
    "large_parameters": _for_parameters(_large(-1, 1, is_logarithmic=True), least_bits=32),
    # Only under `special: true`.
    "everything": Flavour(None, _everything),
}
