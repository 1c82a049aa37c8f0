"""Starts the workers' server. It imports little itself, so that a build can do so early."""

import os

from opbuild.workers.pool import start_server

_FOR_ANY_KERNEL = (
    "opbuild.testing.generated.shrinking",
    "numpy.random",
    "opbuild.testing.worker_tables",
)
PRELOAD = (*_FOR_ANY_KERNEL, "opbuild.testing.tbe_tables")


def limit_threads() -> None:
    """The workers fill the cores already."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def warm_up(*, expects_tbe: bool) -> None:
    """A wrong guess costs only time: a worker then imports what it lacks."""
    limit_threads()
    start_server(PRELOAD if expects_tbe else _FOR_ANY_KERNEL)
