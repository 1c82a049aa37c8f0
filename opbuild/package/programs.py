"""Runs another program whose output matters only if it fails."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path


def output_if_failed(
    command: Sequence[str], cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> str | None:
    finished = subprocess.run(
        command,
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
    return finished.stdout.rstrip() if finished.returncode != 0 else None
