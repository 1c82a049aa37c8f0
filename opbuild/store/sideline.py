"""Does one short piece of work on another core. A process pool would take longer to start."""

import marshal
import os
import threading
from collections.abc import Callable
from typing import TypeVar

from opbuild.store.cores import core_count

Value = TypeVar("Value")


def beside(other_work: Callable[[], Value], own_work: Callable[[], object]) -> Value | None:
    """Does `own_work` here, and gives the plain data that `other_work` made meanwhile.

    The result is None where no second process can run, so the caller must be able to do without.
    """
    if threading.active_count() > 1 or core_count() == 1:
        return None
    source, sink = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.close(source)
            with open(sink, "wb") as stream:
                marshal.dump(other_work(), stream)  # type: ignore[arg-type]
            os._exit(0)
        finally:
            os._exit(1)
    os.close(sink)
    with open(source, "rb") as stream:
        own_work()
        content = stream.read()
    _, status = os.waitpid(child, 0)
    value: Value | None = marshal.loads(content) if status == 0 else None
    return value
