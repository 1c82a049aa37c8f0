"""Measures CPU time, which a busy machine disturbs less than wall time."""

import resource
import timeit
from collections.abc import Callable


def children_seconds() -> float:
    """Of the child processes that have ended and were waited for."""
    return _seconds_used(resource.RUSAGE_CHILDREN)


def cpu_seconds() -> float:
    # time.process_time moves in whole ticks while C++ runs under its CPU timer.
    return _seconds_used(resource.RUSAGE_SELF) + children_seconds()


def best_seconds(work: Callable[[], object], runs: int = 5, calls: int = 1) -> float:
    """The time of one call, in the best of `runs` runs of `calls` calls each."""
    # timeit would turn the collector off, though its work is part of the cost.
    times = timeit.repeat(work, "import gc; gc.enable()", cpu_seconds, repeat=runs, number=calls)
    return min(times) / calls


def _seconds_used(who: int) -> float:
    usage = resource.getrusage(who)
    return usage.ru_utime + usage.ru_stime
