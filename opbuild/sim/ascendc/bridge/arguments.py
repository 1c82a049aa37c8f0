"""The kinds of argument that a call takes: how C++ packs each one, and how Python unpacks it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

import numpy as np

from opbuild.sim.ascendc.bridge import wire
from opbuild.sim.ascendc.bridge.buffers import LocalBuffer
from opbuild.sim.machine.faults import Fault
from opbuild.sim.machine.numbers.conversion import Array, numpy_dtype

_KINDS = {"f": "float", "B": "bfloat", "i": "int", "u": "uint", "p": "pointer", "V": "struct"}
# Two of its elements share the one byte that is its `itemsize`.
INT4 = "int4"
_NAMED = {"b": "bool", "n": INT4}


class Local(NamedTuple):
    buffer: LocalBuffer
    offset: int
    size_bytes: int
    dtype: str
    itemsize: int

    @property
    def size(self) -> int:
        return self.size_bytes // self.itemsize

    def viewed(self, dtype: str) -> "Local":
        return self._replace(dtype=dtype, itemsize=numpy_dtype(dtype).itemsize)

    def as_bits(self) -> "Local":
        """For an instruction that only moves elements."""
        return self.viewed(f"uint{8 * self.itemsize}")

    def moved(self, distance_bytes: int) -> "Local":
        return self._replace(offset=self.offset + distance_bytes)


class Global(NamedTuple):
    """Its address differs from run to run of one plan, and is in data word `word`."""

    word: int
    dtype: str
    itemsize: int
    offset: int = 0

    def moved(self, distance_bytes: int) -> "Global":
        return self._replace(offset=self.offset + distance_bytes)


Tensor = Local | Global


class Value(NamedTuple):
    """A scalar that is read when the plan runs, as `values[word]`."""

    values: Array | Sequence[Any]
    word: int
    # Whether it is one of the call's data words.
    is_word: bool = True

    def get(self) -> Any:
        return self.values[self.word]

    def column(self, words: Array, first_word: int) -> Array:
        """Its value in each row of data words, where the call's start at `first_word`."""
        assert isinstance(self.values, np.ndarray)
        return words[:, first_word + self.word, None].view(self.values.dtype)[:, 0]


class MaskRegister(NamedTuple):
    is_counter: int
    is_bits: int
    low: int
    high: int
    # The count or the number of lanes that the call was given, even if it does not set the mask.
    argument: int


class Reader:
    """Hands out the words of a call's key, and the numbers of its data words."""

    def __init__(self, key: Sequence[int], buffer_of: Callable[[int], LocalBuffer]) -> None:
        self.key: Iterator[int] = iter(key)
        self.data: Iterator[int] = iter(range(len(wire.data)))
        self.buffer_of = buffer_of


@dataclass(frozen=True)
class Kind:
    """`declaration`, `key` and `data` are C++, with {0} for the argument."""

    declaration: str
    key: tuple[str, ...]
    data: tuple[str, ...]
    read: Callable[[Reader], Any]


def dtype_of(code: int) -> tuple[str, int]:
    """The name and size of the type for which C++ computed `kDType`."""
    itemsize, letter = code >> 8, chr(code & 0xFF)
    return _NAMED.get(letter) or f"{_KINDS[letter]}{8 * itemsize}", itemsize


def signed(word: int) -> int:
    return word - (1 << 64) if word >> 63 else word


def integer(c_type: str) -> Kind:
    convert = bool if c_type == "bool" else int if c_type.startswith("uint") else signed
    return Kind(f"{c_type} {{0}}", ("{0}",), (), lambda reader: convert(next(reader.key)))


def local_tensor(element: str) -> Kind:
    def read(reader: Reader) -> Local:
        buffer = reader.buffer_of(next(reader.key))
        offset, size_bytes = signed(next(reader.key)), next(reader.key)
        return Local(buffer, offset, size_bytes, *dtype_of(next(reader.key)))

    key = ("{0}.region_", "int32_t({0}.offset_)", "{0}.bytes_", f"opbuild::kDType<{element}>")
    return Kind(f"const AscendC::LocalTensor<{element}> &{{0}}", key, (), read)


def global_tensor(element: str) -> Kind:
    return Kind(
        f"const AscendC::GlobalTensor<{element}> &{{0}}",
        (f"opbuild::kDType<{element}>",),
        ("{0}.address_",),
        lambda reader: Global(next(reader.data), *dtype_of(next(reader.key))),
    )


def scalar(c_type: str) -> Kind:
    def read(reader: Reader) -> Value:
        return Value(wire.data_as(dtype_of(next(reader.key))[0]), next(reader.data))

    key = (f"opbuild::kDType<{c_type}>",)
    return Kind(f"const {c_type} &{{0}}", key, ("opbuild::BitCast<uint64_t>({0})",), read)


def element_type() -> Kind:
    return Kind("typename {0}", ("opbuild::kDType<{0}>",), (), lambda r: dtype_of(next(r.key))[0])


def varying(declaration: str, word: str = "{0}") -> Kind:
    """An integer that no plan depends on, such as an address."""
    return Kind(declaration, (), (word,), lambda reader: Value(wire.data, next(reader.data)))


def optional(tensor: Kind) -> Kind:
    def read(reader: Reader) -> Local | None:
        own = Reader([next(reader.key) for _ in tensor.key], reader.buffer_of)
        with suppress(Fault):
            return cast(Local, tensor.read(own))
        return None

    return replace(tensor, read=read)


def mask(declaration: str, argument: str = "0") -> Kind:
    """The header declares `mask_` from the argument and the mask register."""
    key = (*(f"mask_.{field}" for field in MaskRegister._fields[:-1]), argument, "mask_.is_spent")

    def read(reader: Reader) -> MaskRegister:
        *fields, is_spent = (next(reader.key) for _ in key)
        if is_spent:
            raise Fault(
                "bad-argument",
                "this call does not set the mask, and an earlier ReduceMax, ReduceMin or "
                "ReduceSum has overwritten it: call SetVectorMask again",
            )
        return MaskRegister(*fields)

    return Kind(declaration, key, (), read)


def mask_mode() -> Kind:
    """Whether counter mode is on when the call begins. Kernels do not pass this argument."""
    declaration = "opbuild::Mask {0} = opbuild::wire->core.mask"
    return Kind(declaration, ("{0}.is_counter",), (), lambda reader: bool(next(reader.key)))


def enumeration(c_type: str, names: Sequence[str]) -> Kind:
    def read(reader: Reader) -> str:
        number = next(reader.key)
        if number >= len(names):
            raise Fault("bad-argument", f"{c_type} has no value {signed(number)}")
        return names[number]

    return Kind(f"{c_type} {{0}}", ("{0}",), (), read)


def record(c_type: str, fields: dict[str, Kind]) -> Kind:
    def words(part: str) -> tuple[str, ...]:
        return tuple(
            word.format(f"{{0}}.{name}")
            for name, kind in fields.items()
            for word in getattr(kind, part)
        )

    def read(reader: Reader) -> SimpleNamespace:
        return SimpleNamespace(**{name: kind.read(reader) for name, kind in fields.items()})

    return Kind(f"const {c_type} &{{0}}", words("key"), words("data"), read)


def array(item: Kind, length: int) -> Kind:
    declaration = item.declaration.replace("&", "").format(f"{{0}}[{length}]")
    return Kind(
        declaration if declaration.startswith("const") else f"const {declaration}",
        tuple(word.format(f"{{0}}[{i}]") for i in range(length) for word in item.key),
        tuple(word.format(f"{{0}}[{i}]") for i in range(length) for word in item.data),
        lambda reader: tuple(item.read(reader) for _ in range(length)),
    )
