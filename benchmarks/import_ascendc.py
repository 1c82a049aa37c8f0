"""Imports public Ascend C projects one by one, and runs `doit validate` on each.

    python benchmarks/import_ascendc.py PROJECTS.json CHECKOUTS [--keep DIR]

PROJECTS.json has a list `kernels` of {"repo": "owner/name", "dir": ...}, and CHECKOUTS has each
repository as `owner+name`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from opbuild.importers.importing import import_source
from opbuild.model.diagnostic import UserError


def listed_projects(listing: Path) -> list[Path]:
    """Their folders, relative to the checkouts."""
    items = json.loads(listing.read_text())["kernels"]
    return [Path(item["repo"].replace("/", "+"), item["dir"]) for item in items]


def failure(source: Path, project: Path, cache: Path) -> str | None:
    try:
        result = import_source(source, project, cache=cache)
    except UserError as error:
        return str(error)
    if not all(operator.draft.kernels for operator in result.operators):
        return "no kernel was found"
    command = [sys.executable, "-m", "doit", "validate"]
    run = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    return run.stdout + run.stderr if run.returncode else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("listing", type=Path)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--keep", type=Path, help="leave the imported projects in this folder")
    arguments = parser.parse_args()

    listed = listed_projects(arguments.listing)
    passed = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name in listed:
            project = (arguments.keep or Path(scratch)) / "+".join(name.parts)
            if reason := failure(arguments.checkouts / name, project, Path(scratch, "cache")):
                print(f"{name}: {reason[:600]}", flush=True)
            passed += reason is None
    print(f"{passed} of {len(listed)} import and pass `doit validate`")


if __name__ == "__main__":
    main()
