"""The doit graph. A project's dodo.py is the one line `from opbuild.tasks import *`."""

from typing import Any

__all__ = ["DOIT_CONFIG", "OPBUILD_TASKS"]


def __getattr__(name: str) -> Any:
    """Starts the run only when dodo.py asks, so that importing a module of this package is free."""
    if name not in __all__:
        raise AttributeError(name)
    from opbuild.tasks.accidents import end_quietly_on_interrupt

    end_quietly_on_interrupt()
    from opbuild.tasks.graph import load

    return load()[name]
