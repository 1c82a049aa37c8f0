"""Times several functions in turn, so that a busy spell of the machine slows them alike."""

from collections.abc import Callable


def best_in_turns(
    *functions: Callable[[], object], clock: Callable[[], float], runs: int
) -> list[float]:
    """The shortest time of each function, in seconds."""

    def once(function: Callable[[], object]) -> float:
        started = clock()
        function()
        return clock() - started

    turns = [list(map(once, functions)) for _ in range(runs)]
    return [min(times) for times in zip(*turns, strict=True)]
