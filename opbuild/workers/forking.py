"""Spreads opbuild's own work over processes that share all that is imported already."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from opbuild.workers.lifetime import end_with_parent

Item = TypeVar("Item")
Value = TypeVar("Value")

_LONGEST_PART = 32
# Below this, starting processes costs more than it saves.
_MIN_ITEMS = 64

# In a worker, the function and the items. Both came with the fork, so neither is pickled.
_work: tuple[Callable[[Any], Any], Sequence[Any]]


def forked_map(
    function: Callable[[Item], Value], items: Sequence[Item], jobs: int
) -> Iterator[Value]:
    # Forking is safe only while this process has no other thread.
    if len(items) < _MIN_ITEMS or jobs == 1 or threading.active_count() > 1:
        yield from map(function, items)
        return

    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(jobs, context, _take_on, (function, items)) as pool:
        for values in pool.map(_map_part, _parts(len(items), jobs)):
            yield from values


def _parts(count: int, jobs: int) -> Iterator[slice]:
    """Long ones need few messages, and short ones at the end leave no worker waiting."""
    start = 0
    while start < count:
        length = min(1 + (count - start) // (4 * jobs), _LONGEST_PART)
        yield slice(start, start + length)
        start += length


def _take_on(function: Callable[[Any], Any], items: Sequence[Any]) -> None:
    global _work
    _work = (function, items)
    # A child that outlived a killed build would keep its lock.
    end_with_parent()


def _map_part(part: slice) -> list[Any]:
    function, items = _work
    return list(map(function, items[part]))
