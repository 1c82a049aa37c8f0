"""Identifies the programs and libraries that decide a result, without loading or running them."""

import os
import shutil
import sys
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from opbuild.store.digests import digest_of
from opbuild.tasks.session import Session

_ARITHMETIC_LIBRARIES = ("numpy", "ml_dtypes")


def simulation_facts(
    session: Session, variables: Iterable[str], *, compiles: bool
) -> dict[str, str]:
    """All but files that decides what a run of kernels finds."""
    facts = {f"the variable {name}": repr(getattr(session.options, name)) for name in variables}
    facts["Python"] = sys.version
    facts["PYTHONPATH"] = os.environ.get("PYTHONPATH", "").replace(str(session.root), ".")
    if compiles:
        facts["the compiler"] = compiler_digest(session)
    return facts | {name: release_of(name) for name in _ARITHMETIC_LIBRARIES}


@cache
def compiler_digest(session: Session) -> str:
    command = os.environ.get("CXX", "")
    programs = filter(None, map(shutil.which, command.split() or ("g++", "clang++")))
    return digest_of(command, *map(session.digests.of, programs))


@cache
def release_of(library: str) -> str:
    """By the name of its metadata folder, since parsing that would slow every build."""
    spec = find_spec(library)
    if spec is None or spec.origin is None:
        return "not installed"
    return " ".join(
        sorted(p.name for p in Path(spec.origin).parents[1].glob(f"{library}[-_]*-info"))
    )
