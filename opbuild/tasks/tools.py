"""Identifies the programs and libraries that decide a result, without loading or running them."""

import os
import shutil
import sys
from collections.abc import Iterable
from functools import cache

from opbuild.native.inputs import COMPILER_VARIABLES
from opbuild.store.digests import digest_of
from opbuild.store.probes import VARIABLE, release_of, variables_digest
from opbuild.tasks.session import Session

_ARITHMETIC_LIBRARIES = ("numpy", "ml_dtypes")
# They take effect before any of the author's code runs.
_PROCESS_VARIABLES = (
    *("PYTHONPATH", "PYTHONOPTIMIZE", "PYTHONWARNINGS", "PYTHONHASHSEED", "PYTHONUTF8"),
    *("LD_LIBRARY_PATH", "LD_PRELOAD"),
)


def simulation_facts(
    session: Session, variables: Iterable[str], *, compiles: bool
) -> dict[str, str]:
    """All but files that decides what a run of kernels finds."""
    facts = {f"the variable {name}": repr(getattr(session.options, name)) for name in variables}
    facts["Python"] = sys.version
    facts |= _variable_facts(session, _PROCESS_VARIABLES)
    if compiles:
        facts |= compiler_facts(session)
    return facts | {name: release_of(name) for name in _ARITHMETIC_LIBRARIES}


@cache
def compiler_facts(session: Session) -> dict[str, str]:
    command = os.environ.get("CXX", "")
    programs = filter(None, map(shutil.which, command.split() or ("g++", "clang++", "c++")))
    compiler = digest_of(command, release_of("ziglang"), *map(session.digests.of, programs))
    return {"the compiler": compiler, **_variable_facts(session, COMPILER_VARIABLES)}


@cache
def _variable_facts(session: Session, names: tuple[str, ...]) -> dict[str, str]:
    present = filter(os.environ.__contains__, names)
    return {VARIABLE + name: variables_digest([name], session.root) for name in present}
