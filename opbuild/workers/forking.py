"""Spreads opbuild's own work over processes that share all that is imported already."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from opbuild.workers.lifetime import end_with_parent

Item = TypeVar("Item")
Value = TypeVar("Value")

_CHUNK = 16
# Below this, starting processes costs more than it saves.
_MIN_ITEMS = 64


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
    # A child that outlived a killed build would keep its lock.
    with ProcessPoolExecutor(jobs, context, initializer=end_with_parent) as pool:
        yield from pool.map(function, items, chunksize=_CHUNK)
