"""Reads the trees of `sources:` into build/sources, and writes nothing into them.

A build runs this module as a program, with the project's path, when a file in a tree has changed.
"""

import os
import sys
from pathlib import Path

from opbuild.importers.source_memory import SourceMemory
from opbuild.model.diagnostic import UserError
from opbuild.store import places
from opbuild.store.lock import RunLock


def read_in_place(root: Path) -> None:
    lock = RunLock(root / places.STATE / "sources.lock", lambda: None)
    memory = SourceMemory(root, lock.time_ns())
    if not memory.holds:
        # Most edits leave the reading as it is, and this module is slow to import.
        from opbuild.importers.source_reading import read_sources

        if not read_sources(root, memory):
            return
    memory.save()


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    try:
        read_in_place(Path.cwd())
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(1)
