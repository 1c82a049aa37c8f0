"""Sets up the fork server, which runs no code of ours but the modules that it imports."""

import atexit
import gc
import os
import sys


def _resume_collector() -> None:
    # Visiting the server's objects would copy every page that holds one.
    gc.freeze()
    gc.enable()


if "multiprocessing.forkserver import main" in " ".join(sys.orig_argv):
    # Imports make little garbage, and the collector would take a fifth of their time.
    gc.disable()
    os.register_at_fork(after_in_child=_resume_collector)
    # It has nothing to save, and whoever reads the build's output waits until it has gone.
    atexit.register(os._exit, 0)
