"""The command line that starts gdb at a kernel's entry."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from opbuild.model.diagnostic import UserError
from opbuild.native.cache import DEBUGGER_VARIABLE
from opbuild.native.places import WORKING_FOLDER, Places
from opbuild.store import places
from opbuild.testing.case_jobs import AnyCaseJob


def gdb_command(root: Path, job: AnyCaseJob, program: Sequence[str]) -> list[str]:
    operator = job.context.operator
    kernels = [kernel for config in operator.socs for kernel in config.kernels]
    entries = {
        "Compute" if kernel.mode == "aicpu" else kernel.entry
        for kernel in kernels
        if kernel.mode in ("ascendc", "aicpu")
    }
    if not entries and not operator.host.files:
        raise UserError(f"{operator.type} has no C++; use debug=pdb")
    commands = [
        *_settings(root),
        *(f"break -function {function}" for function in sorted(entries)),
        "run" if entries else "echo Set breakpoints in the host code, and type `run`.\\n",
    ]
    return ["gdb", "-q", *(word for each in commands for word in ("-ex", each)), "--args", *program]


def _settings(root: Path) -> Iterator[str]:
    yield f"set environment {DEBUGGER_VARIABLE} 1"
    yield "set breakpoint pending on"
    yield "set print thread-events off"
    yield "set print inferior-events off"
    # Objects name their sources by aliases, so that the compile cache can move.
    aliases = Places(root, places.compile_cache_folder(root)).aliases
    folders = {**aliases, str(root): WORKING_FOLDER}
    for folder, alias in folders.items():
        quoted = folder.replace("\\", "\\\\").replace('"', '\\"')
        yield f'set substitute-path {alias} "{quoted}"'
