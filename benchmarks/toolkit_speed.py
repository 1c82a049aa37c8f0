"""Times `doit package` on a copy of a project, with a toolkit to compile the host C++ against.

python benchmarks/toolkit_speed.py PROJECT TOOLKIT
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cpu_time import children_seconds

REPEATS = 3


def package(root: Path, toolkit: Path) -> tuple[float, float]:
    """The seconds of CPU and of wall time."""
    environment = os.environ | {"ASCEND_HOME_PATH": str(toolkit.absolute())}
    command = [sys.executable, "-m", "doit", "package"]
    cpu, wall = children_seconds(), time.perf_counter()
    subprocess.run(command, cwd=root, env=environment, stdout=subprocess.DEVNULL, check=True)
    return children_seconds() - cpu, time.perf_counter() - wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("toolkit", type=Path)
    arguments = parser.parse_args()
    outputs = shutil.ignore_patterns("build", "dist", ".*")
    times: dict[str, list[tuple[float, float]]] = {"cold": [], "nothing changed": []}
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as scratch:
            root = shutil.copytree(arguments.project, Path(scratch, "project"), ignore=outputs)
            for runs in times.values():
                runs.append(package(root, arguments.toolkit))
    for work, runs in times.items():
        cpu, wall = min(runs)
        print(f"{work:16} {cpu:6.2f} s of CPU {wall:6.2f} s of wall time")


if __name__ == "__main__":
    main()
