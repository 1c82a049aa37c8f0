"""The order that streams and events give. Work runs at once, and counts as done only when known to.

A clock has, for each stream, how much of its work is done before what comes next.
"""

from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from opbuild.programs.faults import Refused, Stack
from opbuild.sim.kernel import Array

DEFAULT_STREAM = 0
_FIRST_HANDLE = 0x1000

Clock = dict[int, int]
# The starts and the ends, in bytes.
Ranges = tuple[Array, Array]


class Task(NamedTuple):
    """A piece of work in a stream, or with no stream a call that the host waits for."""

    # Such as "the launch".
    what: str
    stack: Stack
    stream: int | None
    clock: Clock

    def is_done_by(self, clock: Clock) -> bool:
        return self.stream is None or self.clock[self.stream] <= clock.get(self.stream, 0)


class Streams:
    def __init__(self) -> None:
        self.host: Clock = {}
        self._streams: dict[int, Clock] = {DEFAULT_STREAM: {}}
        # None until it is recorded.
        self._events: dict[int, Clock | None] = {}
        self._handles = count(_FIRST_HANDLE, 16)

    def create_stream(self) -> int:
        handle = next(self._handles)
        self._streams[handle] = {}
        return handle

    def create_event(self) -> int:
        handle = next(self._handles)
        self._events[handle] = None
        return handle

    def task(self, what: str, stack: Stack, stream: int | None) -> Task:
        if stream is None:
            return Task(what, stack, None, dict(self.host))
        clock = self._clock_of(stream)
        _join(clock, [self.host])
        clock[stream] = clock.get(stream, 0) + 1
        return Task(what, stack, stream, dict(clock))

    def synchronize(self, stream: int) -> None:
        _join(self.host, [self._clock_of(stream)])

    def synchronize_all(self) -> None:
        _join(self.host, self._streams.values())

    def destroy_stream(self, stream: int) -> None:
        """That waits for its work."""
        self.synchronize(stream)
        if stream != DEFAULT_STREAM:
            del self._streams[stream]

    def record(self, event: int, stream: int) -> None:
        self.recorded(event)
        self._events[event] = self.task("the event", (), stream).clock

    def reset(self, event: int) -> None:
        self.recorded(event)
        self._events[event] = None

    def wait(self, stream: int, event: int) -> None:
        if (clock := self.recorded(event)) is None:
            message = "a wait for an event that has yet to be recorded is not modelled"
            raise Refused("unsupported", message)
        _join(self._clock_of(stream), [clock])

    def synchronize_event(self, event: int) -> None:
        _join(self.host, [self.recorded(event) or {}])

    def destroy_event(self, event: int) -> None:
        self.recorded(event)
        del self._events[event]

    def recorded(self, event: int) -> Clock | None:
        if event not in self._events:
            raise Refused("bad-argument", "the event was never created, or has been destroyed")
        return self._events[event]

    def _clock_of(self, stream: int) -> Clock:
        if stream not in self._streams:
            raise Refused("bad-argument", "the stream was never created, or has been destroyed")
        return self._streams[stream]


def _join(clock: Clock, others: Iterable[Clock]) -> None:
    for other in others:
        for stream, done in other.items():
            clock[stream] = max(clock.get(stream, 0), done)
