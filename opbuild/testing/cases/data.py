"""Makes the input arrays of a case."""

import math
import zlib
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from opbuild.model.cases import TensorData, number_in
from opbuild.model.diagnostic import Location
from opbuild.model.dtypes import DTYPES
from opbuild.model.tolerance import is_inexact
from opbuild.sim.kernel import Array
from opbuild.sim.machine.numbers.conversion import float_limits, numpy_dtype
from opbuild.testing.element_types import element_type
from opbuild.testing.failure import CaseFailure

# Small enough that a sum or a product of two fits every dtype.
DEFAULT_RANGES = {"float": (-1, 1), "complex": (-1, 1), "int": (-10, 10), "uint": (0, 10)}
_INT4_LIMITS = (-8, 7)


def random_source(seed: int, *names: str) -> np.random.Generator:
    """A stream of its own for each tensor, so that no filter or edit changes another's data."""
    return np.random.default_rng([seed, *(zlib.crc32(name.encode()) for name in names)])


def make_array(root: Path, data: TensorData, dtype: str, random: np.random.Generator) -> Array:
    if dtype == "int4":
        return _int4_array(root, data, random)
    target = element_type(dtype, data.location)
    if data.file is not None:
        return _cast(_load(root, data.file, data), dtype, data.location)
    assert data.shape is not None
    if data.value is None:
        drawn = np.asarray(_draw(data, dtype, random))
        array = (np.sort(drawn) if data.is_sorted and drawn.ndim else drawn).astype(target)
        _mix_in(array, data, dtype, random)
        return _with_special_values(array, dtype, random) if data.special else array
    values = _cast(np.array(data.numbers, dtype=object), dtype, data.location)
    return np.full(data.shape, values[0]) if len(values) == 1 else values.reshape(data.shape)


def _int4_array(root: Path, data: TensorData, random: np.random.Generator) -> Array:
    """NumPy has no int4, so an int8 holds each."""
    least, greatest = _INT4_LIMITS
    low, high = data.range or _INT4_LIMITS
    within = replace(data, range=(max(low, least), min(high, greatest)))
    array = make_array(root, within, "int8", random)
    is_given = data.file is not None or data.value is not None
    if is_given and ((array < least) | (array > greatest)).any():
        raise CaseFailure("bad-data", data.location, "a value does not fit int4")
    return np.asarray(array.clip(least, greatest))


def _draw(data: TensorData, dtype: str, random: np.random.Generator) -> Array:
    kind = DTYPES[dtype].kind
    low, high = data.range or DEFAULT_RANGES.get(kind, (0, 1))
    # One range serves all variants, so each dtype takes the part that it can hold.
    least, greatest = limits_of(dtype)
    low, high = max(low, least), min(high, greatest)
    if not is_inexact(dtype) and low <= high:
        low, high = math.ceil(low), math.floor(high)
    if not low <= high:
        raise CaseFailure("bad-data", data.location, f"the range holds no {dtype}")
    if data.is_distinct:
        return _distinct_integers(data, dtype, int(low), int(high), random)

    def floats() -> Array:
        # Halved, so that the width of the widest range is finite.
        values = np.asarray(random.uniform(low / 2, high / 2, data.shape))
        values *= 2
        if data.is_logarithmic:
            values[...] = np.sign(values) * np.abs(values) ** random.random(data.shape)
        return np.clip(values, low, high, out=values)

    if is_inexact(dtype):
        return floats() + 1j * floats() if kind == "complex" else floats()
    shape = data.shape or ()
    values = random.integers(int(low), int(high), shape, numpy_dtype(dtype), endpoint=True)
    if data.is_logarithmic and dtype != "bool":
        bits = int(max(abs(low), abs(high), 1)).bit_length()
        values = np.clip(values >> random.integers(0, bits, shape, values.dtype), low, high)
    return np.asarray(values)


def _distinct_integers(
    data: TensorData, dtype: str, low: int, high: int, random: np.random.Generator
) -> Array:
    shape = data.shape or ()
    count = math.prod(shape)
    if is_inexact(dtype) or count > high - low + 1:
        message = f"`distinct` needs {count} different integers, and the range has fewer of {dtype}"
        raise CaseFailure("bad-data", data.location, message)
    values = [high, low][:count]
    if count > len(values):
        between = min(high - low - 1, np.iinfo(np.int64).max)
        offsets = random.choice(between, count - len(values), replace=False)
        values += [low + 1 + offset for offset in offsets.tolist()]
    return random.permutation(np.array(values, numpy_dtype(dtype))).reshape(shape)


def _mix_in(array: Array, data: TensorData, dtype: str, random: np.random.Generator) -> None:
    """An integer type leaves out the numbers that it cannot hold."""
    numbers = list(map(number_in, data.mix))
    if not is_inexact(dtype):
        least, greatest = limits_of(dtype)
        numbers = [number for number in numbers if least <= number <= greatest and number % 1 == 0]
    if not numbers:
        return
    count = min(max(round(data.share * array.size), len(numbers)), array.size)
    choices = _cast(np.array(numbers, dtype=object), dtype, data.location)
    positions = random.choice(array.size, count, replace=False)
    array.flat[positions] = np.resize(random.permutation(choices), count)


def _with_special_values(array: Array, dtype: str, random: np.random.Generator) -> Array:
    values: list[float] = [0]
    if DTYPES[dtype].kind == "float":
        limits = float_limits(array.dtype)
        tiny = float(limits.smallest_subnormal)
        values += [-0.0, math.inf, -math.inf, math.nan, tiny, -tiny]
    elif DTYPES[dtype].kind in ("int", "uint"):
        values += limits_of(dtype)
    positions = random.permutation(array.size)[: len(values)]
    for position, value in zip(positions, values, strict=False):
        array.flat[position] = value
    return array


def _load(root: Path, file: str, data: TensorData) -> Array:
    try:
        with open(root / file, "rb") as stream:
            array: Array = np.lib.format.read_array(stream, allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise CaseFailure("bad-data", data.location, f"cannot read {file}: {error}") from error
    if array.dtype.kind not in "biufc":
        raise CaseFailure("bad-data", data.location, f"{file} does not hold numbers")
    if data.shape not in (None, array.shape):
        message = f"{file} has shape {list(array.shape)}, not {list(data.shape or ())}"
        raise CaseFailure("bad-data", data.location, message)
    return array


def _cast(values: Array, dtype: str, at: Location) -> Array:
    """Floats are rounded, but data that an integer type cannot hold is refused."""
    if DTYPES[dtype].kind in ("float", "complex"):
        widest = np.complex128 if DTYPES[dtype].kind == "complex" else np.float64
        with np.errstate(over="ignore"):
            return values.astype(widest).astype(numpy_dtype(dtype), order="C")
    least, greatest = limits_of(dtype)
    with np.errstate(invalid="ignore"):
        fits = (values >= least) & (values <= greatest) & (values % 1 == 0)
    if not np.all(fits):
        raise CaseFailure("bad-data", at, f"{values[~fits].flat[0]} is no {dtype}")
    return values.astype(numpy_dtype(dtype), order="C")


def limits_of(dtype: str) -> tuple[float, float]:
    """The least and the greatest finite value."""
    if dtype == "bool":
        return 0, 1
    if is_inexact(dtype):
        largest = float(float_limits(numpy_dtype(dtype)).max)
        return -largest, largest
    limits = np.iinfo(dtype)
    return int(limits.min), int(limits.max)
