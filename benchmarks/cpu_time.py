"""Measures CPU time, which a busy machine disturbs less than wall time."""

import resource
import time
import timeit
from collections.abc import Callable


def children_seconds() -> float:
    """Of the child processes that have ended and were waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds() -> float:
    return time.process_time() + children_seconds()


def best_seconds(work: Callable[[], object], runs: int = 5, calls: int = 1) -> float:
    """The time of one call, in the best of `runs` runs of `calls` calls each."""
    # timeit would turn the collector off, though its work is part of the cost.
    times = timeit.repeat(work, "import gc; gc.enable()", cpu_seconds, repeat=runs, number=calls)
    return min(times) / calls
