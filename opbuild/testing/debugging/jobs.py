"""Wrappers that change how a job runs, and not what it finds."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, get_args
from urllib.parse import quote

from opbuild.reports.results import CaseResult, case_title
from opbuild.store.digests import digest_of
from opbuild.testing import evidence
from opbuild.testing.case_jobs import AnyCaseJob
from opbuild.testing.runner import Job

if TYPE_CHECKING:
    from opbuild.sim.kernel import Array

_MAX_NAME_LENGTH = 200


def identity_of(job: AnyCaseJob) -> CaseResult:
    """A result that only says which case it is."""
    return job.verdict([], completed=False)


@dataclass
class Watched:
    """Keeps the tensors of a case, and saves them if there is a folder to dump into."""

    job: AnyCaseJob
    dump: Path | None
    tensors: dict[evidence.Role, dict[str, Array]] = field(default_factory=dict)

    @property
    def folder(self) -> Path | None:
        case = identity_of(self.job)
        names = map(_file_name, (case["op"], case["soc"], case_title(case)))
        return self.dump and self.dump.joinpath(*names)

    def perform(self) -> CaseResult:
        folder = self.folder
        for role in get_args(evidence.Role):
            self.tensors[role] = {}
            for earlier in folder.glob(f"{role}_*.npy") if folder else ():
                earlier.unlink()

        def keep(role: evidence.Role, name: str, array: Array) -> None:
            self.tensors[role][name] = array
            if folder:
                _save(folder / f"{role}_{_file_name(name)}.npy", array)

        evidence.current().on_tensor = keep
        return self.job.perform()


@dataclass(frozen=True)
class WithoutBreakpoints:
    job: Job

    def perform(self) -> object:
        import pdb

        sys.breakpointhook = pdb.set_trace = lambda *arguments, **keywords: None
        return self.job.perform()


def _save(file: Path, array: Array) -> None:
    import numpy as np

    # .npy has no name for bfloat16 and its like, all of whose values float32 holds.
    is_numpys_own = array.dtype.type.__module__ == "numpy"
    np.save(file, array if is_numpys_own else array.astype(np.float32))


def _file_name(text: str) -> str:
    """Different for each text, and never a path."""
    name = quote(os.fsencode(text), safe="[]=,+")
    name = name.replace(".", "%2E") if name.startswith(".") else name
    if len(name) > _MAX_NAME_LENGTH:
        return f"{name[:_MAX_NAME_LENGTH]}-{digest_of(text)}"
    return name
