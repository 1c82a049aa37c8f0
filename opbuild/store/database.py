"""SQLite files under build/."""

import sqlite3
from contextlib import closing
from pathlib import Path


def discard_if_damaged(file: Path) -> None:
    """Call this under the run's lock, before the file is used."""
    try:
        with closing(sqlite3.connect(file)) as connection:
            connection.execute("select count(*) from sqlite_master")
    except sqlite3.DatabaseError:
        file.unlink(missing_ok=True)
