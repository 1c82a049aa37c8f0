"""Ends a run in one line, and not in a traceback, after Ctrl-C or on a full disk."""

import os
import signal
import sys
from collections.abc import Callable
from functools import wraps
from sqlite3 import OperationalError
from types import TracebackType
from typing import Any

from doit.dependency import DatabaseException, SqliteDB
from doit.exceptions import InvalidCommand


def end_quietly_on_interrupt() -> None:
    """doit lets a KeyboardInterrupt through."""
    show_traceback = sys.excepthook

    def show(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if kind is not KeyboardInterrupt:
            show_traceback(kind, error, trace)
            return
        print("\ninterrupted", file=sys.stderr, flush=True)
        # An orderly exit would wait for the workers of doit's other threads.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.kill(os.getpid(), signal.SIGINT)

    sys.excepthook = show


def explain_failures_of_doits_database() -> None:
    """A dodo.py can choose among doit's own backends, but cannot add one."""
    for name in ("__init__", "remove", "dump"):
        setattr(SqliteDB, name, _explained(getattr(SqliteDB, name)))


def _explained(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(database: SqliteDB, *arguments: Any, **keywords: Any) -> Any:
        try:
            return method(database, *arguments, **keywords)
        except (OperationalError, DatabaseException) as error:
            reason = error if isinstance(error, OperationalError) else error.__context__
            raise InvalidCommand(cannot_write(database.name, reason)) from None

    return call


def cannot_write(place: str, error: object) -> str:
    return f"cannot write to {place}: {error}; check that the disk has room"
