"""Starts the workers' server. It imports little itself, so that a build can do so early."""

import os

from opbuild.workers.pool import start_server

PRELOAD = (
    "opbuild.testing.generated.shrinking",
    "opbuild.sim.tbe.tik",
    "numpy.random",
    "opbuild.testing.worker_tables",
)


def limit_threads() -> None:
    """The workers fill the cores already."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def warm_up() -> None:
    limit_threads()
    start_server(PRELOAD)
