"""Keeps a child process from outliving its parent."""

import os
import signal
import threading
from collections.abc import Callable


def end_after(wait_for_parent: Callable[[], object]) -> None:
    """Call this in a child that leads a process group. The whole group ends with the parent."""

    def watch() -> None:
        wait_for_parent()
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
