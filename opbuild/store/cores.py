"""How many processes can work at once."""

import os


def core_count() -> int:
    """Of those that this process may use, which in a container are often not all."""
    return len(os.sched_getaffinity(0))
