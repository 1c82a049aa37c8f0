"""Compiles a project's generated host C++ against real CANN headers, with warnings as errors.

python benchmarks/host_headers.py PROJECT INCLUDE_DIR... [--cann 8.5] [--only op_def]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from msgspec.structs import replace

from opbuild.emit.cpp import host_libraries, host_tree
from opbuild.emit.cpp.libraries import compile_flags, distinct_units
from opbuild.native.compiler import find_compiler
from opbuild.spec import load_project
from opbuild.store.atomic import write_atomically


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("include_dirs", type=Path, nargs="+")
    parser.add_argument("--cann", help="generate for this release instead of the project's")
    parser.add_argument("--only", default="", help="only the units with this in their name")
    arguments = parser.parse_args()

    project = load_project(arguments.project)
    if arguments.cann:
        major, minor = map(int, arguments.cann.split("."))
        project = replace(project, settings=replace(project.settings, cann=(major, minor)))
    flags = compile_flags(project.settings.cann)
    command = [*find_compiler().command, *flags, "-Wall", "-Wextra", "-Werror", "-I."]
    command += [f"-isystem{folder.absolute()}" for folder in arguments.include_dirs]
    units = [u for u in distinct_units(host_libraries(project)) if arguments.only in u.source]

    clean = 0
    with tempfile.TemporaryDirectory() as tree:
        for path, content in host_tree(project, arguments.project).items():
            write_atomically(Path(tree, path), content)
        for unit in units:
            own = [*unit.flags, *(f"-I{folder}" for folder in unit.include_dirs)]
            step = [*command, *own, "-c", unit.source, "-o", "unit.o"]
            clean += subprocess.run(step, cwd=tree).returncode == 0
    print(f"{clean} of {len(units)} units compile without a warning")
    return 0 if units and clean == len(units) else 1


if __name__ == "__main__":
    sys.exit(main())
