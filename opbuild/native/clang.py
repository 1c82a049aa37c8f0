"""The clang that the package ziglang brings, set up to go with the system's C++ compiler."""

import os
import platform
import subprocess
from functools import cache
from pathlib import Path

import ziglang

from opbuild.model.diagnostic import UserError
from opbuild.native.compiler import Compiler
from opbuild.native.inputs import INCLUDE_PATH_VARIABLES
from opbuild.store.probes import release_of

_FOLDER = Path(ziglang.__file__).parent


@cache
def bundled_clang(system: Compiler) -> Compiler:
    """It reads the C and C++ headers of `system`, which can therefore link its objects."""
    target = f"--target={platform.machine()}-linux-gnu"
    folders = _header_folders(system)
    own_headers = _FOLDER / "lib" / "include"
    search = [f"-isystem{own_headers if _is_built_in(each) else each}" for each in folders]
    return Compiler(
        command=(str(_FOLDER / "zig"), "clang", target, "-nostdinc", *search),
        # The program is too large to hash at every build.
        identity=(release_of("ziglang"), target, *map(str, folders)),
        is_clang=True,
    )


def _header_folders(system: Compiler) -> list[Path]:
    """Where `system` looks for `#include <...>`, in order."""
    environment = {k: v for k, v in os.environ.items() if k not in INCLUDE_PATH_VARIABLES}
    answer = subprocess.run(
        [*system.command, "-x", "c++", "-E", "-v", os.devnull],
        env=environment | {"LC_ALL": "C"},
        capture_output=True,
    )
    printed = os.fsdecode(answer.stderr)
    listed = printed.partition("<...> search starts here:\n")[2].partition("End of search list")[0]
    if not listed:
        raise UserError(
            f"the C++ compiler {system.command[0]} does not list its headers: set CXX to a "
            f"working g++ or clang++. It printed: {printed.strip()[-300:]}"
        )
    return [Path(os.path.normpath(line.strip())) for line in listed.splitlines()]


def _is_built_in(folder: Path) -> bool:
    """Each compiler has a folder of headers that only it can read."""
    return (folder / "stdarg.h").exists() and not (folder / "stdio.h").exists()
