"""The memory that a kernel shares with the simulator. opbuild/wire.h declares the same layouts.

One launch runs at a time, so all launches of a process use the same memory.
"""

import ctypes
import mmap
from functools import cache
from typing import Any

import numpy as np

from opbuild.native.pages import Pages
from opbuild.sim.machine.numbers.conversion import Array, numpy_dtype

WORD_BYTES = 8
CALL_WORDS = 160
# A key starts with the number of its call, and from this bit on the core's `switched_modes`.
MODES_SHIFT = 16
KEYS, KEY_WORDS = 1 << 16, 1 << 21
_TRACE_CALLS = _TRACE_WORDS = 1 << 15
_STACK_BYTES, _GUARD_BYTES = 4 << 20, 1 << 16
_FEWEST_SEATS = 64
_MOST_EXPOSED = 128
_Word = ctypes.c_uint64

Serve = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)


def _words_named(names: str) -> list[tuple[str, Any]]:
    return [(name, _Word) for name in names.split()]


class Run(ctypes.Structure):
    _fields_ = _words_named("start end")

    def close(self) -> None:
        self.start, self.end = 2**64 - 1, 0


class Region(ctypes.Structure):
    _fields_ = (
        *_words_named("data shadow size reach is_input is_global is_by_pointer"),
        ("runs", Run * 2),
    )


class Core(ctypes.Structure):
    _fields_ = (
        *_words_named("index resume has_ended call_count word_count queue_state pipe"),
        ("mask", _Word * 5),
        *_words_named("counter_site switched_modes"),
    )


class Key(ctypes.Structure):
    _fields_ = _words_named("first_word word_count is_answered result queue_state next")


class Seat(ctypes.Structure):
    _fields_ = (
        ("core", Core),
        *_words_named("stack calls words globals"),
        ("exposed", _Word * 2 * (_MOST_EXPOSED + 1)),
    )


class Shared(ctypes.Structure):
    _fields_ = (
        ("data", _Word * CALL_WORDS),
        ("serve", Serve),
        ("take_seat", ctypes.CFUNCTYPE(None, _Word)),
        *_words_named("turn turn_count is_alike defers"),
        ("rereads_left", ctypes.c_int64),
        ("polls_input", _Word),
        ("globals", Run * 2),
        ("constants", Run),
        ("local", Run),
        *_words_named("seats stack_bytes"),
        *_words_named("keys key_words buckets key_count key_word_count"),
        ("core", Core),
        *_words_named("block_count task_ratio tiling_key arena slot_bits slot_count"),
        ("slots", ctypes.POINTER(_Word)),
        ("arguments", ctypes.POINTER(_Word)),
        *_words_named("system_workspace user_workspace reserved_workspace_bytes"),
    )


def _sparse(dtype: Any, *shape: int) -> Array:
    """Zeros that cost memory only where they are touched."""
    size_bytes = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.ndarray(shape, dtype, mmap.mmap(-1, size_bytes, flags=mmap.MAP_PRIVATE))


shared = Shared()
data = memoryview(shared).cast("B")[: CALL_WORDS * WORD_BYTES].cast("Q")
signed_data = np.frombuffer(data, np.int64)


class KeyTable:
    """Native code gives each distinct key the next number."""

    def __init__(self) -> None:
        self.keys = (Key * KEYS).from_buffer(_sparse(np.uint8, KEYS * ctypes.sizeof(Key)).data)
        self._words = _sparse(np.uint64, KEY_WORDS)
        self._buckets = _sparse(np.uint32, 2 * KEYS)
        shared.keys = ctypes.addressof(self.keys)
        shared.key_words, shared.buckets = self._words.ctypes.data, self._buckets.ctypes.data

    def clear(self) -> None:
        self._buckets.fill(0)
        shared.key_count, shared.key_word_count = 1, 0

    @property
    def is_full(self) -> bool:
        return bool(shared.key_count == KEYS or shared.key_word_count > KEY_WORDS - CALL_WORDS)

    def words_of(self, number: int) -> list[int]:
        key = self.keys[number]
        return self._words[key.first_word : key.first_word + key.word_count].tolist()  # type: ignore[no-any-return]


class Seats:
    """A stack and a trace for each core that has started and not ended."""

    def __init__(self, count: int) -> None:
        self._seats = (Seat * count)()
        self.cores = [seat.core for seat in self._seats]
        self.calls = _sparse(np.uint32, count, _TRACE_CALLS)
        self.words = _sparse(np.int64, count, _TRACE_WORDS)
        self._turn: Any = (_Word * count)()
        pitch = _GUARD_BYTES + _STACK_BYTES
        pages = Pages(count * pitch)
        self.stacks_address = pages.addresses.start
        self.stacks = pages.view(self.stacks_address, count * pitch)
        for number, seat in enumerate(self._seats):
            seat.stack = self.stacks_address + number * pitch + _GUARD_BYTES
            pages.open(seat.stack, _STACK_BYTES, is_sparse=True)
            seat.calls, seat.words = self.calls[number].ctypes.data, self.words[number].ctypes.data

    def publish(self) -> None:
        shared.seats, shared.turn = ctypes.addressof(self._seats), ctypes.addressof(self._turn)
        shared.stack_bytes = _STACK_BYTES

    def stack_in_use(self, seat: int) -> bytes:
        """That of a core which has given way. Its registers are in it too."""
        resume = self.cores[seat].resume
        return ctypes.string_at(resume, self._seats[seat].stack + _STACK_BYTES - resume)

    def give_turn(self, seats: list[int]) -> None:
        self._turn[: len(seats)] = seats
        shared.turn_count = len(seats)


@cache
def key_table() -> KeyTable:
    return KeyTable()


_seats = cache(Seats)


def seats_for(cores: int) -> Seats:
    return _seats(max(cores, _FEWEST_SEATS))


@cache
def data_as(dtype: str) -> Array:
    """The data words, each seen as the scalar in its low bytes."""
    return np.ndarray(CALL_WORDS, numpy_dtype(dtype), data, 0, WORD_BYTES)


def words(values: list[int]) -> Any:
    return (_Word * len(values))(*values)
